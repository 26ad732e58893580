"""Recursion over any Python data."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch

from workbench.blocks.base import Block, as_block, fix
from workbench.blocks.domains import Data, Domain, Relation
from workbench.blocks.errors import Misfit
from workbench.blocks.limits import CIRCULAR, ENDLESS, MAX_DEPTH
from workbench.blocks.plain import Evaluating
from workbench.blocks.recurrence import States, recur
from workbench.blocks.sites import Site
from workbench.blocks.terms import Term, total
from workbench.blocks.tracing import Call, Tracing
from workbench.blocks.values import (
    Unknown,
    Value,
    agree,
    describe,
    leaves,
    map_leaves,
    move,
    terms_in,
)


@dataclass(frozen=True)
class Recursion:
    """The scope key under which the steps of a Recursive are found."""

    name: str


class Again(Block):
    """The enclosing Recursive of this name, as its function receives it."""

    name: str

    @property
    def title(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return self.name

    def trace(self, given: Value, at: Tracing) -> Value:
        if Recursion(self.name) not in at.scope:
            at.fail(f"'{self.name}' is used outside its Recursive.", [], "Use the whole Recursive.")
        (argument, states), steps = at.scope[Recursion(self.name)]
        if not agree(argument, given):
            at.fail(
                f"the recursive block '{self.name}' is given two different types.",
                [("the first call", f"gives {describe(argument)}"), at.gives(given)],
                "Every call must pass the same type.",
            )
        return move(states["result"], _call(given, steps, at))

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        site: Site | None = at.site
        while site and not (isinstance(site.block, Recursive) and site.block.name == self.name):
            site = site.parent
        assert site is not None
        return (yield replace(at, site=site), given)


def _call(given: Value, steps: Domain, at: Tracing) -> Relation:
    link = Relation(Data(at.domain), steps)
    arguments = [part for part in leaves(given) if isinstance(part, Data)]
    tensors = [part for part in leaves(given) if isinstance(part, Term)]
    at.graph.calls.append(Call(link, arguments, tensors, at.path))
    return link


class Recursive(Block, init=False):
    """A block that uses itself: `Recursive(lambda encode: ... Get("child") >> encode ...)`.

    The function's parameter names the block. For mutual recursion, nest one in another.
    The input is Python data, or a tuple of data and tensors that are handed down.
    """

    encloses = True
    name: str
    body: Block

    def __init__(self, body: Callable[[Block], Block] | Block, name: str = "") -> None:
        if not name and not isinstance(body, Block):
            name = next(iter(inspect.signature(body).parameters), "")
        if not name:
            raise TypeError("Recursive needs a function of itself, as in `lambda encode: ...`.")
        if not isinstance(body, Block):
            again = Again(name)
            body = as_block(body(again))
            _check_not_hidden(again, body, hidden=False)
        fix(self, name=name, body=body)

    def arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.body, self.name), {}

    @property
    def title(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"Recursive(lambda {self.name}: {self.body!r})"

    def trace(self, given: Value, at: Tracing) -> Value:
        parts = list(leaves(given))
        if not all(isinstance(part, Data | Term | Unknown) for part in parts):
            advice = "Use Map to recurse on each item, or BottomUp for a tree of vectors."
            at.refuse(given, "Python data, or a tuple of data and tensors", advice)
        steps = Domain()

        def received(part: Value) -> Value:
            if isinstance(part, Data):
                steps.arguments.append(Data(steps, form=part.form if part.form == "tree" else None))
                return steps.arguments[-1]
            return Term("state", steps, part.shape) if isinstance(part, Term) else part

        argument = map_leaves(received, given)
        # The body may be entered from many places, so it sees none of their named steps.
        recursions = {key: value for key, value in at.scope.items() if isinstance(key, Recursion)}
        subject = (steps.arguments[0], steps) if steps.arguments else None

        def body(inside: Tracing, states: States) -> dict[str, Value]:
            known = inside.knowing({Recursion(self.name): (argument, states)})
            return {"result": known.call(0, argument)}

        inside = replace(at, domain=steps, scope=recursions, subject=subject)
        entry = _call(given, steps, at)
        results = recur(inside, body, clock=Recursive)
        # Read through a state, like any call, in case this is the inner half of a mutual recursion.
        states = States(inside, results, Recursive)
        result = move(states["result"], entry)
        states.define(results)
        at.graph.states += terms_in(states["result"], at.path)
        if not at.graph.is_trial:
            _hand_down(argument, [call for call in at.graph.calls if call.steps.target is steps])
        return result

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        data = [part for part in leaves(given) if not torch.is_tensor(part)]
        step = (at.site, *map(id, data))
        if step in at.unfinished or len(at.unfinished) > MAX_DEPTH:
            raise Misfit(CIRCULAR if step in at.unfinished else ENDLESS)
        at.unfinished.add(step)
        result = yield replace(at, subject=data[0] if data else None).call(0, given)
        at.unfinished.remove(step)
        return result


def _hand_down(argument: Value, calls: list[Call]) -> None:
    """Define each tensor argument of a step as what its caller passed."""
    for place, (_, state) in enumerate(terms_in(argument)):
        passed = [(call.tensors[place], ("add", (call.steps,))) for call in calls]
        sent = [Term("reduce", state.domain, state.shape, (term,), how) for term, how in passed]
        state.args = (total(sent),)


def _check_not_hidden(again: Again, block: Block, hidden: bool) -> None:
    if block is again and hidden:
        raise ValueError(f"Two nested Recursive blocks are both called {again.name!r}. Rename one.")
    hidden = hidden or (isinstance(block, Recursive) and block.name == again.name)
    for part in block.parts():
        _check_not_hidden(again, part, hidden)
