"""A system's moves, paired with the labels of a treebank, as numbered actions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from workbench.blocks.errors import DataError
from workbench.engine.waves import ranges
from workbench.transitions.gold import Gold, projectivise, with_one_root
from workbench.transitions.state import OUTSIDE, ROOT, State, slot_bounds
from workbench.transitions.systems import System
from workbench.trees import Tree

# Which labels a move may take in a state: none, as it is illegal; those of words; those of roots.
ILLEGAL, ON_WORD, ON_ROOT = range(3)
# What the oracle says of a move, unless it gives the number of the one right label.
WRONG, ANY_LABEL = -2, -1

Label = tuple[Any, ...]  # a value for each of the system's columns


def labels_of(system: System, tree: Tree) -> list[Label]:
    return list(zip(*(tree.column(name)[: len(tree)] for name in system.columns), strict=True))


def buildable_parents(system: System, tree: Tree, number: int = 0) -> list[int]:
    """The nearest tree to a gold one that the system can build."""
    if tree.heads is None:
        kind = "is a tree of phrases" if tree.has_phrases else "has no heads"
        raise DataError(f"Sentence {number} {kind}, but a gold dependency tree is needed: {tree}")
    parents = with_one_root([head - 1 for head in tree.heads])
    return projectivise(parents) if system.projective else parents


def collect_labels(system: System, trees: Sequence[Tree]) -> dict[str, Any]:
    """The arguments of `Actions` for a treebank, as plain data: the commonest label first."""
    counts: Counter[Label] = Counter()
    on_roots: Counter[Label] = Counter()
    for tree in trees:
        counts.update(labels := labels_of(system, tree))
        if system.parses and (heads := tree.heads):
            on_roots.update(label for label, h in zip(labels, heads, strict=True) if h == 0)
    blank = (None,) * len(system.columns)
    found = sorted(counts.keys() - {blank}, key=lambda label: (-counts[label], str(label)))
    return {
        "labels": [list(label) for label in found or [blank]],
        "roots": [k for k, label in enumerate(found) if on_roots[label]],
        "only_roots": [k for k, label in enumerate(found) if on_roots[label] == counts[label]],
    }


class Actions:
    """The moves without labels come first; then, for each label, the moves that take one.

    An arc from ROOT takes a label in `roots`, and no other arc takes one in `only_roots`.
    """

    def __init__(
        self,
        system: System,
        labels: Sequence[Sequence[Any]],
        roots: Sequence[int] = (),
        only_roots: Sequence[int] = (),
    ) -> None:
        self.system, self.labels = system, [tuple(label) for label in labels]
        if {len(label) for label in labels} - {len(system.columns)}:
            raise ValueError(f"each label of {system.name} needs a value for {system.columns}")
        if not {*roots, *only_roots} <= set(range(len(labels))):
            raise ValueError("the labels of roots must be among the labels")
        moves = system.moves
        pairs = [(k, -1) for k, move in enumerate(moves) if move not in system.labelled]
        pairs += [(moves.index(m), k) for k in range(len(labels)) for m in system.labelled]
        self.move, self.label = np.array(pairs).T
        on_word = ~np.isin(self.label, only_roots if len(only_roots) < len(labels) else ())
        on_root = np.isin(self.label, roots or self.label)
        # By move and kind of place, the actions that it allows.
        mine = self.move == np.arange(len(moves))[:, None]
        self._allowed = np.stack([mine & False, mine & on_word, mine & on_root], axis=1)

    def __len__(self) -> int:
        return len(self.move)

    @cached_property
    def label_names(self) -> list[str]:
        return [" ".join(str(part) for part in label if part is not None) for label in self.labels]

    @cached_property
    def names(self) -> list[str]:
        texts = [f"({name})" if name else "" for name in self.label_names] + [""]
        return [self.system.moves[m] + texts[k] for m, k in zip(self.move, self.label, strict=True)]

    def gold(self, trees: Sequence[Tree]) -> Gold:
        sizes = np.array([len(tree) for tree in trees])
        bounds = slot_bounds(sizes)
        slots = ranges(bounds[:-1] + 2, sizes)
        gold = Gold(bounds, np.full(bounds[-1], OUTSIDE), np.full(bounds[-1], ANY_LABEL))
        if self.system.parses:
            parents = (buildable_parents(self.system, tree, k) for k, tree in enumerate(trees))
            gold.heads[slots] = list(chain.from_iterable(parents))
        if self.system.columns:
            numbers = {label: k for k, label in enumerate(self.labels)}
            labels = chain.from_iterable(labels_of(self.system, tree) for tree in trees)
            gold.labels[slots] = [numbers.get(label, ANY_LABEL) for label in labels]
        return gold

    def places(self, state: State) -> np.ndarray:
        """For each state and move: ILLEGAL, ON_WORD or ON_ROOT."""
        system = self.system
        places = np.full((len(system.moves), len(state)), ON_WORD, dtype=np.int8)
        for move, (heads, _) in system.arcs(state).items():
            if heads is not None:
                places[system.moves.index(move), heads == ROOT] = ON_ROOT
        for move, banned, _ in system.forbids(state):
            places[system.moves.index(move), banned] = ILLEGAL
        if not (alive := places.any(0)).all():
            stack, buffer = state.contents(int(alive.argmin()))
            raise ValueError(
                f"{system.name} has no legal move, though it has not finished: the stack holds "
                f"the words {stack} and the buffer {buffer}."
            )
        return places.T

    def legal(self, places: np.ndarray) -> np.ndarray:
        """For each state and action, whether it may be taken."""
        legal = self._allowed[0].take(places[:, 0], axis=0)
        for move in range(1, places.shape[1]):
            legal |= self._allowed[move].take(places[:, move], axis=0)
        return legal

    def advice(self, state: State, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each state and move, WRONG, ANY_LABEL or the right label; and the action to follow.

        Where the oracle has no legal move, as after a mistake, that is the first legal action.
        """
        assert state.gold is not None
        system, rows = self.system, np.arange(len(state))
        advice, arcs = np.full(places.shape, WRONG), system.arcs(state)
        moves = (places != ILLEGAL).argmax(1)
        for name, right in reversed(list(system.oracle(state).items())):
            move, labels = system.moves.index(name), np.full(len(state), ANY_LABEL)
            if name in arcs:
                heads, words = arcs[name]
                labels = state.gold.labels[state.slots(words)]
                # A word that has lost its head has no right relation; nor has one that is barred.
                fits = self._allowed[move, places[:, move], self._numbers[move, labels]]
                if heads is not None:
                    fits &= state.gold_head(words) == heads
                labels = np.where(fits, labels, ANY_LABEL)
            right = right & (places[:, move] != ILLEGAL)
            advice[right, move], moves[right] = labels[right], move
        labels, first = advice[rows, moves], self._allowed.argmax(2)[moves, places[rows, moves]]
        return advice, np.where(labels < 0, first, self._numbers[moves, np.maximum(labels, 0)])

    @cached_property
    def _numbers(self) -> np.ndarray:
        """By move and label, the action."""
        numbers = np.zeros((len(self.system.moves), len(self.labels)), dtype=np.int64)
        numbers[self.move, self.label] = np.arange(len(self))
        return numbers

    def correct(self, advice: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """For each state and action, whether the oracle allows it."""
        said = advice.take(self.move, axis=1)
        return legal & ((said == ANY_LABEL) | (said == self.label))

    def apply(self, state: State, actions: np.ndarray) -> None:
        """Take one legal action in each state."""
        moves, labels = self.move[actions], self.label[actions]
        chosen = {move: moves == k for k, move in enumerate(self.system.moves)}
        for move, (heads, words) in self.system.arcs(state).items():
            if (where := chosen[move]).any():
                state.mark(where, words, labels)
                if heads is not None:
                    state.attach(where, heads, words)
        self.system.act(state, chosen)
        state.recent = np.concatenate([actions[:, None], state.recent[:, :-1]], axis=1)
        state.step += 1

    def annotation(self, heads: np.ndarray, labels: np.ndarray) -> dict[str, list[Any]]:
        """What `State.answers` gives, as a tree's columns. A word without a head is a root."""
        columns = {}
        for place, name in enumerate(self.system.columns):
            values = np.array([*(label[place] for label in self.labels), None], dtype=object)
            columns[name] = values[labels].tolist()
        if self.system.parses:
            columns["heads"] = (np.maximum(heads, ROOT) + 1).tolist()
        return columns
