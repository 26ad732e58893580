"""Step a component through a batch of sentences, and keep what its features read, as arrays.

Once that is known, a derivation is ordinary data, and the engine runs its network in waves.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from workbench.transitions.actions import WRONG, Actions
from workbench.transitions.readings import Finished, Reading, Scene
from workbench.transitions.state import State
from workbench.trees import Tree

ACTION, TARGET = "action", "target"  # the columns besides the readings


class Moment(NamedTuple):
    """What is known when the unfinished states are about to take a step."""

    state: State
    readings: dict[Reading, np.ndarray]
    places: np.ndarray  # by move, as `Actions.places` gives them
    advised: np.ndarray | None  # the oracle's actions


Policy = Callable[[Moment], np.ndarray]


@dataclass
class Steps:
    """One component's steps, a sentence after another."""

    finished: Finished
    columns: dict[Hashable, np.ndarray]

    def __post_init__(self) -> None:
        self.offsets = np.concatenate([[0], np.cumsum(self.finished.steps)])


@dataclass(eq=False)
class Derivations:
    """Sentences, with the steps of the components that have run on them so far."""

    trees: Sequence[Tree]
    steps: dict[str, Steps] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.sizes = np.array([len(tree) for tree in self.trees])

    @property
    def finished(self) -> dict[str, Finished]:
        return {name: steps.finished for name, steps in self.steps.items()}

    def examples(self) -> list[Example]:
        return [Example(self, number) for number in range(len(self.trees))]


class Example(NamedTuple):
    """One sentence's derivation, as the engine is given it. Neighbours come together."""

    derivations: Derivations
    number: int


def step_counts(examples: Sequence[Example], component: str) -> np.ndarray:
    derivations, first = examples[0]
    if component not in derivations.steps:
        return np.zeros(len(examples), dtype=np.int64)
    return derivations.steps[component].finished.steps[first : first + len(examples)]


def step_column(examples: Sequence[Example], component: str, key: Hashable) -> np.ndarray:
    derivations, first = examples[0]
    steps = derivations.steps[component]
    return steps.columns[key][steps.offsets[first] : steps.offsets[first + len(examples)]]


def check_progress(actions: Actions, state: State) -> None:
    """A user's system may go round in circles. No built-in one comes near this bound."""
    if state.step > 200 and state.step > 200 * state.size.min():
        raise ValueError(
            f"{actions.system.name} has not finished a sentence of {state.size.min()} words after "
            f"{state.step:,} steps. Check its `act` and `finished`."
        )


def unroll(
    actions: Actions,
    start: State,
    readings: Collection[Reading],
    earlier: Mapping[str, Finished],
    policy: Policy,
) -> Steps:
    """Run every state to its end. With gold answers, TARGET has what the loss needs."""
    state, sentences = start, []
    found: dict[Hashable, list[np.ndarray]] = {key: [] for key in (*readings, ACTION, TARGET)}
    while not (done := actions.system.finished(state)).all():
        if done.any():
            state = state.view(np.flatnonzero(~done))
        check_progress(actions, state)
        scene, places = Scene(state, earlier), actions.places(state)
        values = {reading: scene.read(reading) for reading in readings}
        if state.gold is None:
            advice, advised = np.full(places.shape, WRONG), None
        else:
            advice, advised = actions.advice(state, places)
        chosen = policy(Moment(state, values, places, advised))
        for key, column in (*values.items(), (ACTION, chosen)):
            found[key].append(column)
        found[TARGET].append(np.concatenate([places, advice], axis=1, dtype=np.int32))
        sentences.append(state.sentence)
        actions.apply(state, chosen)
    owners = np.concatenate(sentences)
    order = np.argsort(owners, kind="stable")
    columns = {key: np.concatenate(parts)[order] for key, parts in found.items()}
    return Steps(Finished(start, np.bincount(owners, minlength=len(start))), columns)


def scripted(actions: np.ndarray, counts: np.ndarray) -> Policy:
    """Take given actions: `counts` of them for each sentence in turn."""
    starts = np.cumsum(counts) - counts
    return lambda moment: actions[starts[moment.state.sentence] + moment.state.step]


def by_oracle(moment: Moment) -> np.ndarray:
    assert moment.advised is not None
    return moment.advised
