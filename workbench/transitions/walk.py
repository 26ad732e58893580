"""One sentence, stepped through a transition system by hand."""

from __future__ import annotations

import re
from difflib import get_close_matches
from typing import Any

import numpy as np

from workbench.transitions.actions import Actions, collect_labels, labels_of
from workbench.transitions.explaining import choices_at
from workbench.transitions.sentences import annotated, as_sentence
from workbench.transitions.state import ROOT, State
from workbench.transitions.systems import System
from workbench.transitions.trace import Arc, Choice
from workbench.trees import Tree


def has_gold(system: System, tree: Tree) -> bool:
    """Whether a tree has the answers that the system's oracle needs."""
    if system.parses:
        return tree.heads is not None
    blank = (None,) * len(system.columns)
    return not system.columns or any(label != blank for label in labels_of(system, tree))


class Walk:
    """A state of a transition system. `do` takes an action, such as "LEFT_ARC(nsubj)".

    >>> walk = ArcStandard().start("Owls hoot").do("SHIFT", "SHIFT", "LEFT_ARC(nsubj)")
    >>> walk.stack, walk.buffer, walk.legal
    (['ROOT', 'hoot'], [], ['RIGHT_ARC'])
    """

    def __init__(self, actions: Actions, sentence: Tree, any_label: bool = False) -> None:
        self.actions, self.sentence, self._any_label = actions, sentence, any_label
        self.history: list[str] = []
        self._restart()

    @classmethod
    def by_hand(cls, system: System, given: Any) -> Walk:
        sentence = as_sentence(given)
        return cls(Actions(system, collect_labels(system, [sentence])["labels"]), sentence, True)

    def _restart(self) -> None:
        system, sentence = self.actions.system, self.sentence
        gold = self.actions.gold([sentence]) if has_gold(system, sentence) else None
        self.state = State(np.array([len(sentence)]), gold, system.backwards)
        history, self.history = self.history, []
        self.do(*history)

    def _words(self, nodes: list[int]) -> list[str]:
        words = [*self.sentence.words, "ROOT"]
        return [words[node] for node in nodes]

    @property
    def stack(self) -> list[str]:
        return self._words(self.state.contents()[0])

    @property
    def buffer(self) -> list[str]:
        return self._words(self.state.contents()[1])

    @property
    def arcs(self) -> list[Arc]:
        """Those made so far. Words count from 0, and ROOT is -1."""
        answers = enumerate(zip(*(part.tolist() for part in self.state.answers()), strict=True))
        return [Arc(h, word, self.actions.label_names[k]) for word, (h, k) in answers if h >= ROOT]

    @property
    def finished(self) -> bool:
        return bool(self.actions.system.finished(self.state)[0])

    @property
    def legal(self) -> list[str]:
        """The moves that may be made now."""
        places = [] if self.finished else self.actions.places(self.state)[0]
        return [m for m, place in zip(self.actions.system.moves, places, strict=False) if place]

    @property
    def choices(self) -> list[Choice]:
        """Every action, with whether it is legal and right, and why."""
        return [] if self.finished else choices_at(self.actions, self.state, self.sentence.words)

    @property
    def oracle(self) -> str | None:
        """The oracle's action. None at the end, without a gold tree, or if it has no answer."""
        return self._advised() if any(choice.correct for choice in self.choices) else None

    def _advised(self) -> str:
        _, followed = self.actions.advice(self.state, self.actions.places(self.state))
        return self.actions.names[followed[0]]

    def number(self, action: str) -> int:
        """An action's number. A move without its label takes the oracle's, or the commonest."""
        if self.finished:
            raise ValueError(f"{action} cannot be taken, because the sentence is finished.")
        system, names = self.actions.system, self.actions.names
        if action in system.labelled and action not in names:
            mine = [c for c in self.choices if c.action.startswith(f"{action}(")]
            action = max(mine, key=lambda choice: (choice.legal, bool(choice.correct))).action
        parts = re.fullmatch(r"(\w+)\((.+)\)", action)
        if action not in names and self._any_label and parts and parts[1] in system.labelled:
            values = (*parts[2].split(" "), *[None] * len(system.columns))
            label = (parts[2],) if len(system.columns) == 1 else values[: len(system.columns)]
            self.actions = Actions(system, [*self.actions.labels, label])
            self._restart()
        if action not in self.actions.names:
            near = get_close_matches(str(action).upper(), names, 3, 0.3) or names[:3]
            raise ValueError(f"{system.name} has no action {action!r}. It has {', '.join(near)}...")
        return self.actions.names.index(action)

    def explain(self, action: str) -> str:
        """Why an action is illegal, right or wrong here."""
        number = self.number(action)
        return self.choices[number].reason

    def do(self, *actions: str) -> Walk:
        """Take actions, one after another. An illegal one raises an error that says why."""
        for action in actions:
            number = self.number(action)
            if not self.actions.legal(self.actions.places(self.state))[0, number]:
                raise ValueError(f"Step {len(self.history)}, {action}. {self.explain(action)}")
            self.actions.apply(self.state, np.array([number]))
            self.history.append(self.actions.names[number])
        return self

    def undo(self) -> Walk:
        """Take back the last action."""
        self.history = self.history[:-1]
        self._restart()
        return self

    def follow(self) -> Walk:
        """Take the oracle's action, or where it has none, the first legal one."""
        if self.state.gold is None:
            needs = "heads" if self.actions.system.parses else "tags"
            raise ValueError(f"The oracle needs a gold tree, and this sentence has no {needs}.")
        return self.do(self._advised())

    def finish(self) -> Walk:
        """Follow the oracle to the end."""
        while not self.finished:
            self.follow()
        return self

    def tree(self) -> Tree:
        """The sentence with what has been decided. A word that has no head yet is a root."""
        return annotated(self.sentence, self.actions.annotation(*self.state.answers()))

    def __repr__(self) -> str:
        return f"Stack: {' '.join(self.stack)} | Buffer: {' '.join(self.buffer)}"
