"""What features read from a batch of states: words, labels, and the steps that links lead to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.transitions.language import Call, Spec
from workbench.transitions.state import OUTSIDE, ROOT, State, Words

TRANSLATORS = (
    "identity",
    "history",
    "reverse-token",
    "shift-reduce-step",
    "reduce-step",
    "parent-shift-reduce-step",
)
NO_LABELS = ("<outside>", "<root>", "<none>")  # the values that come before a component's labels


class Finished(NamedTuple):
    """A component's last state and number of steps, for each sentence."""

    state: State
    steps: np.ndarray


@dataclass(frozen=True)
class Reading:
    """A whole number for each step: the word that a feature is at, its value, or a link's step."""

    spec: Spec
    source: str | None = None  # the component that gave the label, or that the link leads to
    translator: str | None = None
    parser: str | None = None  # the component whose arcs the locators follow


class Scene:
    """The states of the component that is running, with the last states of those before it."""

    def __init__(self, state: State, earlier: Mapping[str, Finished]) -> None:
        self.state, self.earlier = state, earlier
        self._views: dict[str | None, State] = {}
        self._words: dict[tuple[Call, ...], Words] = {}

    def of(self, component: str | None) -> State:
        if component is None or component not in self.earlier:
            return self.state
        if component not in self._views:
            self._views[component] = self.earlier[component].state.view(self.state.sentence)
        return self._views[component]

    def locate(self, locators: tuple[Call, ...], parser: str | None) -> Words:
        if locators not in self._words:
            name, number = locators[-1]
            if name in ("input", "stack"):
                words = getattr(self.state, name)(number)
            else:
                words = self._move(self.locate(locators[:-1], parser), name, number, parser)
            self._words[locators] = words
        return self._words[locators]

    def _move(self, words: Words, name: str, number: int, parser: str | None) -> Words:
        if name == "offset":
            moved = words + number
            return np.where((words >= 0) & (moved >= 0) & (moved < self.state.size), moved, OUTSIDE)
        tree = self.of(parser)
        for _ in range(abs(number)):
            words = tree.head(words) if name == "head" else getattr(tree, name)(words, number > 0)
        return words

    def read(self, reading: Reading) -> np.ndarray:
        spec, (kind, number) = reading.spec, reading.spec.value
        if kind == "last-action":
            return self.state.recent[:, number] + 1
        if not spec.locators:
            values = np.full(len(self.state), number if reading.translator else 0)
        else:
            values = self.locate(spec.locators, reading.parser)
        if reading.translator:
            return self._translate(values, reading)
        if kind in ("tag", "label"):
            labels = self.of(reading.source).label(values) + len(NO_LABELS)
            return np.where(values < 0, values - OUTSIDE, labels)
        return values

    def _translate(self, values: np.ndarray, reading: Reading) -> np.ndarray:
        state, done = self.state, self.earlier.get(reading.source or "")
        taken = state.step if done is None else done.steps[state.sentence]
        if reading.translator == "identity":
            steps = values
        elif reading.translator == "history":
            steps = taken - 1 - values
        elif reading.translator == "reverse-token":
            steps = state.size - 1 - values
        else:
            source, words = self.of(reading.source), np.where(values < state.size, values, OUTSIDE)
            if reading.translator == "parent-shift-reduce-step":
                words = source.head(words)
            found = source.reduced if reading.translator == "reduce-step" else source.touched
            steps = np.where(words > ROOT, found(words), -1)
        return np.where((values >= 0) & (steps >= 0) & (steps < taken), steps, -1)
