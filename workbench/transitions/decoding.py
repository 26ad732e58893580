"""Run a pipeline's components over a batch of sentences, following the oracle or the model."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from scipy.special import log_softmax

from workbench.blocks.encoding import Columns
from workbench.blocks.sweeps import previous_link
from workbench.blocks.terms import Term
from workbench.engine.encoded import Encoded
from workbench.engine.masks import Masks
from workbench.model.recording import compute
from workbench.transitions import beam
from workbench.transitions.derivations import (
    Derivations,
    Moment,
    Policy,
    by_oracle,
    scripted,
    unroll,
)
from workbench.transitions.gold import with_one_root
from workbench.transitions.readings import Reading, Scene
from workbench.transitions.state import State
from workbench.transitions.systems import ShiftOnly, Tagger
from workbench.transitions.wiring import Wiring, check_tags
from workbench.trees import Tree

if TYPE_CHECKING:
    from workbench.transitions.pipeline import Pipeline


def needs_stepping(wiring: Wiring) -> bool:
    """Whether a component's inputs depend on its own choices. If not, it runs in waves."""
    in_order = type(wiring.actions.system) in (ShiftOnly, Tagger)
    return wiring.output is not None and (not in_order or wiring.name in wiring.decisions_read())


def among_legal(scores: np.ndarray, legal: np.ndarray) -> np.ndarray:
    """Minus infinity for the illegal actions. Even a diverged network gets a legal one chosen."""
    return np.where(legal, np.fmin(np.fmax(scores, -1e30), 1e30), -np.inf)


class Network:
    """One component's network, stepped. Links to its own steps follow each state's ancestry."""

    def __init__(self, decoding: Decoding, wiring: Wiring) -> None:
        pipeline, derivations, masks = decoding.pipeline, decoding.derivations, decoding.masks
        stepper = pipeline.stepper(wiring, tuple(masks.chances) if masks else ())
        self.wiring, self._recurs = wiring, bool(stepper.states)
        beforehand = decoding.settle(stepper.beforehand)
        self._stepping = stepper.start(pipeline.weights, beforehand, masks=masks)
        self._starts = {name: steps.offsets for name, steps in derivations.steps.items()}
        # For each state, its earlier steps as the stepper numbers them; then -1, for no step.
        self._ancestry = np.full((len(derivations.trees), 1), -1)

    def scores(
        self, state: State, parents: np.ndarray, readings: Mapping[Reading, np.ndarray]
    ) -> np.ndarray:
        """`parents` has the row that each state had in the previous call."""
        wiring, steps = self.wiring, self.wiring.steps
        given: dict[Any, np.ndarray] = {ids: readings[r] + 1 for ids, r in wiring.lookups.items()}
        given[steps.example] = given[steps.up.index] = state.sentence
        given[steps.position] = np.full(len(state), state.step)
        if self._recurs:
            numbers = self._stepping.count + np.arange(len(state))
            before = self._ancestry[parents]
            given[previous_link(steps).index] = before[:, state.step - 1]
            self._ancestry = np.insert(before, state.step, numbers, axis=1)
        for link, reading in wiring.links.items():
            found = readings[reading]
            if reading.translator is None:
                rows = state.slots(found)
            elif reading.source != wiring.name:
                rows = np.where(
                    found < 0, -1, found + self._starts[reading.source or ""][state.sentence]
                )
            else:
                rows = self._ancestry[np.arange(len(state)), found] if self._recurs else found
            given[link.index] = rows
        return _as_array(self._stepping.step(len(state), given)[0])


def _as_array(scores: torch.Tensor) -> np.ndarray:
    return scores.to("cpu", torch.promote_types(scores.dtype, torch.float32)).numpy()


class Decoding:
    """The derivations of some sentences, built one component after another.

    Components in `oracle` follow it; those in `taught` follow the model, but keep the oracle's
    advice for the loss. `forced` gives an action's number by component and step. With `masks` the
    choices are made under dropout, and `encoded()` replays them under the same.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        trees: Sequence[Tree],
        oracle: Collection[str] = (),
        taught: Collection[str] = (),
        width: int | None = None,
        forced: Mapping[tuple[str, int], int] | None = None,
        until: str | None = None,
        masks: Masks | None = None,
    ) -> None:
        if pipeline.given_tags:
            check_tags(trees)
        self.pipeline, self.derivations, self.masks = pipeline, Derivations(trees), masks
        self.searches: dict[str, beam.Search] = {}
        self._forced, self._with_gold = forced or {}, {*oracle, *taught}
        self._undecided: list[Wiring] = []
        for name, wiring in pipeline.wirings.items():
            if wiring.decisions_read() & {each.name for each in self._undecided}:
                self.settle()
            if name in oracle:
                self._unroll(wiring, by_oracle)
            elif not needs_stepping(wiring):
                self._unroll(wiring, lambda moment: np.zeros(len(moment.state), dtype=np.int64))
                self._undecided += [wiring] if wiring.output else []
            elif width is None:
                self._unroll(wiring, self._greedy(wiring))
            else:
                self._search(wiring, width)
            if name == until:
                break
        self.settle()

    def encoded(self) -> Encoded:
        columns = Columns(self.pipeline.graph, self.derivations.examples())
        return Encoded(columns, self.pipeline.vocabularies, self.masks)

    def settle(self, wanted: tuple[Term, ...] = ()) -> list[torch.Tensor]:
        """Compute terms of the components that have run, and with them any taggers' choices."""
        waiting, self._undecided = self._undecided, []
        logits = tuple(wiring.layers["logits"] for wiring in waiting)
        found = compute(self.pipeline, logits + wanted, self.encoded()) if logits + wanted else []
        for wiring, scores in zip(waiting, found, strict=False):
            self._unroll(wiring, scripted(_as_array(scores).argmax(1), self.derivations.sizes))
        return found[len(waiting) :]

    def _start(self, wiring: Wiring, with_gold: bool) -> State:
        gold = wiring.actions.gold(self.derivations.trees) if with_gold else None
        return State(self.derivations.sizes, gold, wiring.actions.system.backwards)

    def _allowed(self, wiring: Wiring, step: int, legal: np.ndarray) -> np.ndarray:
        """A forced action is the only one left, in the states where it is legal."""
        if (action := self._forced.get((wiring.name, step))) is None:
            return legal
        only = legal & (np.arange(legal.shape[1]) == action)
        return only if only.any() else legal

    def _unroll(self, wiring: Wiring, policy: Policy) -> None:
        def obedient(moment: Moment) -> np.ndarray:
            action = self._forced.get((wiring.name, moment.state.step))
            chosen = policy(moment)
            if action is None:
                return chosen
            return np.where(wiring.actions.legal(moment.places)[:, action], action, chosen)

        derivations, start = self.derivations, self._start(wiring, wiring.name in self._with_gold)
        earlier = {name: derivations.steps[name].finished for name in wiring.earlier}
        steps = unroll(wiring.actions, start, wiring.readings, earlier, obedient)
        derivations.steps[wiring.name] = steps

    def _greedy(self, wiring: Wiring) -> Policy:
        network, sentences = Network(self, wiring), np.arange(len(self.derivations.trees))

        def choose(moment: Moment) -> np.ndarray:
            nonlocal sentences
            parents, sentences = (
                np.searchsorted(sentences, moment.state.sentence),
                moment.state.sentence,
            )
            scores = network.scores(moment.state, parents, moment.readings)
            return among_legal(scores, wiring.actions.legal(moment.places)).argmax(1)

        return choose

    def _search(self, wiring: Wiring, width: int) -> None:
        network, earlier = Network(self, wiring), self.derivations.finished

        def scorer(state: State, parents: np.ndarray, legal: np.ndarray) -> np.ndarray:
            scene = Scene(state, earlier)
            scores = network.scores(state, parents, {r: scene.read(r) for r in wiring.readings})
            chances = log_softmax(among_legal(scores, legal).astype(np.float64), axis=1)
            return np.where(self._allowed(wiring, state.step, legal), chances, -np.inf)

        found = beam.search(wiring.actions, self._start(wiring, False), scorer, width)
        self.searches[wiring.name] = found
        self._unroll(wiring, scripted(found.winners(), found.lengths))

    def annotations(self) -> list[dict[str, list[Any]]]:
        """For each sentence, the columns that the components have predicted."""
        columns: dict[str, list[Any]] = {}
        for name, steps in self.derivations.steps.items():
            actions = self.pipeline.wirings[name].actions
            columns |= actions.annotation(*steps.finished.state.answers())
        stops = np.cumsum(self.derivations.sizes).tolist()
        bounds = zip([0, *stops], stops, strict=False)
        found = [{name: all_[a:b] for name, all_ in columns.items()} for a, b in bounds]
        for each in found if "heads" in columns else ():
            # A user's system may leave several words without a head.
            if each["heads"].count(0) > 1:
                each["heads"] = [p + 1 for p in with_one_root([h - 1 for h in each["heads"]])]
        return found
