"""Let SPINN's tracker choose the moves, by stepping the cell that it was trained as."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import log_softmax

from workbench.engine.stepper import Stepper
from workbench.model.recording import compute
from workbench.transitions.beam import search
from workbench.transitions.cursors import Cursors
from workbench.transitions.decoding import among_legal
from workbench.transitions.spinn_blocks import ShiftReduce, steps_through
from workbench.transitions.spinn_moves import REDUCE, SHIFT, ShiftOrReduce, built
from workbench.trees import Pair, Tree

if TYPE_CHECKING:
    from workbench.transitions.spinn import SPINN

MOVES = ShiftOrReduce()
_WORDS_AT_ONCE = 5000


def trees_of(example: Any) -> list[Tree]:
    return list(example) if isinstance(example, Pair) else [example]


def with_trees(example: Any, trees: Sequence[Tree]) -> Any:
    return example.replace(a=trees[0], b=trees[1]) if isinstance(example, Pair) else trees[0]


class Traced:
    """The cell in a model's graph: its steps, its named values, and how to step it."""

    def __init__(self, model: SPINN) -> None:
        graph = model.graph
        site = next(site for site in model.site.walk() if isinstance(site.block, ShiftReduce))
        self.steps = steps_through(graph.types[site].domain, path=site.path)
        inside = ((path, term) for path, term in graph.named if path.startswith(f"{site.path}/"))
        self.layers = {path.removeprefix(f"{site.path}/"): term for path, term in inside}
        if logits := self.layers.get("logits"):
            self.stepper = Stepper([logits], self.steps.domain, graph.examples)


class Tracker:
    """A scorer for `beam.search`, over the sentences of some examples, from the `first` on.

    A step needs its move, and the move needs the step's logits, so each legal move is run.
    """

    def __init__(self, model: SPINN, examples: Sequence[Any], first: int = 0) -> None:
        sizes = np.array([len(tree) for example in examples for tree in trees_of(example)])
        self.sizes, self._starts = sizes[first:], np.cumsum([0, *(2 * sizes - 1)])[first:]
        # The buffer does not depend on the tree, so any tree will do.
        anyhow = [with_trees(e, list(map(_left_branching, trees_of(e)))) for e in examples]
        stepper, self._steps = model.traced.stepper, model.traced.steps
        buffer = compute(model, stepper.beforehand, model.as_given(anyhow), "torch")
        self._stepping = stepper.start(model.weights, buffer)
        self._made = np.full((len(self.sizes), 2), -1)  # by hypothesis and move, its latest step
        self._under = np.full(2 * self.sizes.sum(), -1)  # by step, the item below the one it made

    def scores(self, state: Any, parents: np.ndarray, legal: np.ndarray) -> np.ndarray:
        steps, first = self._steps, self._stepping.count
        rows, moves = np.nonzero(legal)
        top = self._made[parents, state.last][rows]
        second = np.where(top < 0, -1, self._under[top])
        front = np.where(state.read < state.size, self._starts[state.sentence] + state.read, -1)
        given: dict[Any, np.ndarray] = {
            steps.move: moves,
            steps.front: front[rows],
            steps.stack[0]: top,
            steps.stack[1]: second,
        }
        (logits,) = self._stepping.step(len(rows), given)
        if len(self._under) < self._stepping.count:
            self._under = np.resize(self._under, 2 * self._stepping.count)
        self._under[first : first + len(rows)] = np.where(moves == SHIFT, top, self._under[second])
        self._made = np.full((len(state), 2), -1)
        self._made[rows, moves] = first + np.arange(len(rows))
        scores = logits.cpu().double().numpy()[self._made.max(1) - first]
        return log_softmax(among_legal(scores, legal), axis=1)


def _left_branching(sentence: Tree) -> Tree:
    return built(sentence, [SHIFT, *[SHIFT, REDUCE] * (len(sentence) - 1)])


def parse(model: SPINN, examples: Sequence[Any], beam: int) -> list[Any]:
    """The examples with the model's own trees. Those of like length are decoded together."""
    sizes = np.array([sum(map(len, trees_of(example))) for example in examples])
    order, parsed = np.argsort(sizes, kind="stable"), list(examples)
    batches = np.cumsum(sizes[order]) * beam // _WORDS_AT_ONCE
    for group in np.split(order, np.flatnonzero(np.diff(batches)) + 1):
        tracker = Tracker(model, [examples[number] for number in group])
        found = search(MOVES, Cursors.start(tracker.sizes), tracker.scores, beam)
        moves = iter(np.split(found.winners(), np.cumsum(found.lengths)))
        for number in group.tolist():
            trees = [built(tree, next(moves).tolist()) for tree in trees_of(examples[number])]
            parsed[number] = with_trees(examples[number], trees)
    return parsed
