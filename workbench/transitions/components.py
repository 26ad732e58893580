"""A component is a transition system, features and a network. A pipeline's design is their list."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import field
from typing import Any

import numpy as np
import torch

from workbench.blocks import terms
from workbench.blocks.base import Block, as_block, fix
from workbench.blocks.domains import Data, Domain, Relation, bulk, once, take
from workbench.blocks.heads import Head, Output
from workbench.blocks.inputs import POSITIONAL
from workbench.blocks.recurrence import States, recur
from workbench.blocks.structure import Identity
from workbench.blocks.terms import Term, gather
from workbench.blocks.tracing import Tracing
from workbench.blocks.values import Fields, Seq, Value, leaves
from workbench.blocks.vocabulary import Vocabulary
from workbench.blocks.weights import Parameters, glorot
from workbench.transitions.actions import Actions
from workbench.transitions.derivations import TARGET
from workbench.transitions.features import find_layer
from workbench.transitions.systems import System, as_system, is_built_in
from workbench.transitions.wiring import Tokens, Wiring


class Decision(Head):
    """The loss of a step: minus the log of the probability, among the legal actions, of all those
    that the oracle allows."""

    actions: Any = field(default=None, kw_only=True)

    def score(self, features: Term, path: str, vocabulary: Vocabulary | None) -> Term:
        return features

    def loss(self, scores: torch.Tensor, targets: torch.Tensor, weights: Any) -> torch.Tensor:
        places, advice = np.hsplit(targets.cpu().numpy().astype(np.int32), 2)
        legal = self.actions.legal(places)
        correct = self.actions.correct(advice, legal)
        correct = np.where(correct.any(1, keepdims=True), correct, legal)  # no advice, no loss
        # Far enough below any score to count for nothing, and quicker than a masked fill.
        barred = torch.from_numpy(np.where([legal, correct], np.float32(0), np.float32(-1e30)))
        masked = scores + barred.to(scores)
        best = masked.detach().argmax(2, keepdim=True)
        totals = masked.gather(2, best) - masked.log_softmax(2).gather(2, best)
        return (totals[0] - totals[1]).sum()


@once
def _way_back(rows: Domain, steps: Domain) -> Relation | None:
    """From each step to the row that stands for it, as in a reversed or zipped sequence."""
    link = rows.stands_for
    if link is None or rows.up.target is not steps.up.target:
        return None
    index = link.index
    while link.target is not steps:
        if (link := link.target.stands_for) is None:
            return None
        index = take(link.index, Relation(index, link.index.domain))

    def invert(places: np.ndarray, found: np.ndarray) -> np.ndarray:
        inverse = np.full(len(places), -1)
        inverse[found] = np.arange(len(found))
        return inverse

    return Relation(bulk(invert, steps.position, index), rows)


def _by_step(term: Term, steps: Domain) -> Term | None:
    if term.domain is steps:
        return term
    link = _way_back(term.domain, steps)
    return gather(term, link) if link else None


class Component(Block):
    """At each step of `system`: join the `features`, run the `network`, and score the actions.

    The network is given the sequence of steps, so it may be recurrent. Links can read its named
    blocks, and the layers "input", "output" and "logits".
    """

    encloses = True
    name: str
    system: System | str
    features: Sequence[Block]
    network: Block = field(default=Identity(), metadata=POSITIONAL)

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and re.fullmatch(r"[\w-]+", self.name)):
            raise ValueError(
                f"A component's name is one word, such as 'tagger', not {self.name!r}."
            )
        system = as_system(self.system)
        features = [self.features] if isinstance(self.features, Block | str) else [*self.features]
        if not features or any(isinstance(feature, str) for feature in features):
            raise ValueError(f'{self.name} needs features, such as [Fixed("input.word", 64)].')
        fix(self, features=list(map(as_block, features)), network=as_block(self.network))
        fix(self, system=system.name if is_built_in(system) else system)

    @property
    def title(self) -> str:
        return self.name

    def parts(self) -> list[Block]:
        return [*self.features, self.network]

    def trace(self, given: Value, at: Tracing) -> Value:
        if not isinstance(wiring := given, Wiring):
            advice = "Make a model of components with wb.Pipeline([...], train)."
            at.fail(f"'{at.path}' is not part of a pipeline.", [], advice)

        def body(inside: Tracing, states: States) -> dict[str, Value]:
            wiring.lookups.clear()  # those of a trial
            wiring.layers = self._layers(wiring, inside.knowing({Wiring: (wiring, states)}))
            return {name: find_layer(name, wiring.layers, self.name, at) for name in states.read}

        recur(at.on(wiring.steps), body, clock=object())
        if logits := wiring.layers.get("logits"):
            head = Decision(actions=wiring.actions)
            wiring.output = Output(head, f"{at.path}/logits", logits, wiring.column(TARGET), None)
            at.graph.outputs.append(wiring.output)
        return Seq(wiring.steps, wiring.layers["output"])

    def _layers(self, wiring: Wiring, at: Tracing) -> dict[str, Term]:
        steps, named_before = wiring.steps, len(at.graph.named)
        found = [at.call(part, steps.position) for part in range(len(self.features))]
        joined = terms.concat([at.tensor(part) for each in found for part in leaves(each)])
        result = at.call(len(self.features), Seq(steps, joined))
        output = isinstance(result, Seq) and _by_step(at.vector(result.item), steps)
        if not output:
            at.refuse(result, "a vector for each step", "For an LSTM, pass every_word=True.")
        layers = {"input": joined}
        for path, term in at.graph.named[named_before:]:
            if layer := _by_step(term, steps):
                layers[path.removeprefix(f"{at.path}/")] = layer
        if layers.get("logits") or layers["input"] is not joined:
            advice = "Those two layers are the component's own. Choose another name."
            at.fail(f"a block of '{at.path}' is named 'input' or 'logits'.", [], advice)
        layers.pop("output", None)
        layers["output"] = output
        if len(wiring.actions.system.moves) > 1 or wiring.actions.system.labelled:
            layers["logits"] = self._logits(output, len(wiring.actions), at)
        return layers

    def _logits(self, output: Term, count: int, at: Tracing) -> Term:
        def make(generator: torch.Generator, _: Any) -> Parameters:
            return Parameters(
                weight=glorot(generator, count, output.width), bias=torch.zeros(count)
            )

        path = f"{at.path}/logits"
        at.graph.makers[path] = (output.shape, make)
        return terms.affine(output, count, f"{path}.weight", f"{path}.bias")


class Wired(Fields):
    """Every layer of every component, with the wirings that they belong to."""

    wirings: dict[str, Wiring]


class Components(Block, init=False):
    """The design of a pipeline. It is traced with the lexicon as the form of its data."""

    components: tuple[Component, ...]

    def __init__(self, *components: Component) -> None:
        if not components or not all(isinstance(each, Component) for each in components):
            raise TypeError(f"A pipeline is a list of wb.Component, not {list(components)!r:.200}.")
        names = [component.name for component in components]
        if len(set(names)) < len(names):
            raise ValueError(f"Each component needs a name of its own, but they are {names}.")
        fix(self, components=components)

    def arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return self.components, {}

    def trace(self, given: Value, at: Tracing) -> Value:
        if not (isinstance(given, Data) and isinstance(given.form, dict)):
            at.fail("components need a pipeline.", [], "Write wb.Pipeline([...], train).")
        tokens, wirings = Tokens(given, given.form), dict[str, Wiring]()
        for part, component in enumerate(self.components):
            actions = Actions(as_system(component.system), **given.form["labels"][component.name])
            wirings[component.name] = Wiring(component.name, actions, tokens, dict(wirings))
            at.call(part, wirings[component.name])
        last = (Seq(w.steps, Fields(tuple(w.layers.values()))) for w in wirings.values())
        result = Wired(tuple(last), tuple(wirings))
        result.wirings = wirings
        return result
