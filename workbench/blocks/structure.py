"""Blocks that connect other blocks: in a row, side by side, by cases, or as a named graph."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from workbench.blocks.base import Block, Named, as_block, fix
from workbench.blocks.domains import Data, bulk, each, subset
from workbench.blocks.errors import Misfit
from workbench.blocks.inputs import Get, read_field
from workbench.blocks.merging import merge
from workbench.blocks.plain import Evaluating
from workbench.blocks.rowwise import evaluate_parts, trace_parts
from workbench.blocks.terms import Term
from workbench.blocks.tracing import Tracing
from workbench.blocks.values import (
    Fields,
    Value,
    agree,
    describe,
    is_known,
    move,
)


class Identity(Block):
    """Pass the input on unchanged."""

    def trace(self, given: Value, at: Tracing) -> Value:
        return given

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        return given


class Pipe(Block, init=False):
    """Run blocks one after another. `a >> b` builds it."""

    blocks: tuple[Block, ...]

    def __init__(self, *blocks: Block) -> None:
        runs = (b.blocks if isinstance(b, Pipe) else (as_block(b),) for b in blocks)
        fix(self, blocks=sum(runs, ()))

    def arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return self.blocks, {}

    def trace(self, given: Value, at: Tracing) -> Value:
        for part in range(len(self.blocks)):
            given = at.call(part, given)
        return given

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        for part in range(len(self.blocks)):
            given = yield at.call(part, given)
        return given

    def __repr__(self) -> str:
        return " >> ".join(map(repr, self.blocks))

    def operand(self) -> str:
        return f"({self!r})"


class AllOf(Block, init=False):
    """Give the same input to every block, and make a tuple of their results."""

    blocks: tuple[Block, ...]

    def __init__(self, *blocks: Block) -> None:
        fix(self, blocks=tuple(map(as_block, blocks)))

    def arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return self.blocks, {}

    def trace(self, given: Value, at: Tracing) -> Value:
        return trace_parts(given, at)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        return evaluate_parts(given, at)


class Case(Named):
    """A name in paths that is not recorded."""


class Record(Block):
    """Give each field of the input to its own block: `Record({"age": Scalar(), ...})`.

    The results keep their keys, in the order written. Keys 0, 1, ... take apart a tuple.
    """

    fields: Mapping[Any, Block]

    def __post_init__(self) -> None:
        fix(self, fields={key: as_block(block) for key, block in self.fields.items()})

    def parts(self) -> list[Block]:
        return [Case(Get(key) >> block, str(key)) for key, block in self.fields.items()]

    def trace(self, given: Value, at: Tracing) -> Value:
        return Fields(trace_parts(given, at).values, tuple(self.fields))

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        return Fields((yield from evaluate_parts(given, at)).values, tuple(self.fields))


class Branching(Block):
    """Send each input to one of the parts. With one part too few, the last case gives zeros."""

    def case_of(self, data: Any) -> int:
        raise NotImplementedError

    def trace(self, given: Value, at: Tracing) -> Value:
        deciding = given.values[0] if isinstance(given, Fields) and given.values else given
        if not isinstance(deciding, Data):
            advice = "Give it the data, or a tuple that starts with the data."
            at.refuse(given, "Python data to choose a case by", advice)
        chosen = bulk(np.asarray, each(self.case_of, deciding, path=at.path))
        results, links = [], []
        for part in range(len(at.site.parts)):
            rows, link = subset(bulk(lambda case, part=part: case == part, chosen))
            results.append(at.on(rows).call(part, move(given, rows.up)))
            links.append(link)
        best = next((result for result in results if is_known(result)), results[0])
        for result in results:
            if not agree(best, result):
                at.fail(
                    f"the cases of '{at.path}' give two different types.",
                    [at.gives(best), at.gives(result)],
                    _agreement_advice(best, result),
                )
        return merge(results, links)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        part = self.case_of(given.values[0] if isinstance(given, Fields) else given)
        return (yield at.call(part, given)) if part < len(at.site.parts) else at.zeros()


def _agreement_advice(first: Value, second: Value) -> str:
    advice = "Either result can go to the next block, so they must agree."
    if isinstance(first, Term) and isinstance(second, Term):
        advice += (
            f"\nTo use width {second.width}, add `>> Linear({second.width})` "
            f"to the case that gives {describe(first)}."
        )
    return advice


class OneOf(Branching):
    """Choose a block by a key of the input: `OneOf("kind", {"leaf": ..., "branch": ...})`.

    `key` is a field name or a function of the data. All cases give the same type.
    """

    key: Any | Callable[[Any], Any]
    cases: Mapping[Any, Block]

    def __post_init__(self) -> None:
        if not self.cases:
            raise ValueError("OneOf needs at least one case.")
        fix(self, cases={key: as_block(block) for key, block in self.cases.items()})

    def parts(self) -> list[Block]:
        return [Case(block, str(key)) for key, block in self.cases.items()]

    def case_of(self, data: Any) -> int:
        key = self.key(data) if callable(self.key) else read_field(data, self.key)
        keys = list(self.cases)
        if key not in keys:
            raise Misfit(f"there is no case for the key {reprlib.repr(key)}; the cases are {keys}.")
        return keys.index(key)


class Optional(Branching):
    """Apply `present` unless the input is None or NaN; then give `absent`, or zeros."""

    present: Block
    absent: Block | None = None

    def case_of(self, data: Any) -> int:
        return int(data is None or (isinstance(data, float | np.floating) and math.isnan(data)))


class Wire(Block, init=False):
    """A graph of named steps. Each step is given the input, and reads earlier ones with `Use`.

    The result is the last step. Every step is recorded under its name.

    >>> Wire(gate=Linear(8) >> Sigmoid(), out=Use("gate") * (Linear(8) >> Tanh()))  # doctest: +SKIP
    """

    encloses = True
    steps: Mapping[str, Block]

    def __init__(self, **steps: Block) -> None:
        if not steps:
            raise ValueError(f"{self.title} needs at least one step, as in `h=Linear(8)`.")
        fix(self, steps={name: as_block(step) for name, step in steps.items()})

    def arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (), dict(self.steps)

    def __eq__(self, other: Any) -> bool:
        return super().__eq__(other) and list(self.steps) == list(other.steps)

    __hash__ = Block.__hash__

    def parts(self) -> list[Block]:
        return [Named(step, name) for name, step in self.steps.items()]

    def replace(self, **steps: Block | None) -> Block:
        """A copy with these steps changed. None removes a step; a new one goes before the last."""
        *body, last = self.steps
        changed = {**{name: self.steps[name] for name in body}, **steps}
        changed[last] = changed.pop(last, self.steps[last])
        return type(self)(**{name: step for name, step in changed.items() if step is not None})

    def trace_steps(self, given: Value, at: Tracing) -> dict[str, Value]:
        results: dict[str, Value] = {}
        for part, name in enumerate(self.steps):
            results[name] = at.knowing({"x": given, **results}).call(part, given)
        return results

    def evaluate_steps(self, given: Value, at: Evaluating) -> Any:
        results: dict[str, Value] = {}
        for part, name in enumerate(self.steps):
            results[name] = yield at.knowing({"x": given, **results}).call(part, given)
        return results

    def last(self, results: Mapping[str, Value]) -> Value:
        return results[list(self.steps)[-1]]

    def trace(self, given: Value, at: Tracing) -> Value:
        return self.last(self.trace_steps(given, at))

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        return self.last((yield from self.evaluate_steps(given, at)))


class Use(Block):
    """The value of an earlier step of an enclosing Wire or cell; `Use("x")` is its input."""

    name: str

    def trace(self, given: Value, at: Tracing) -> Value:
        if self.name not in at.scope:
            names = ", ".join(repr(name) for name in at.scope if isinstance(name, str))
            at.fail(
                f"'{at.path}' uses {self.name!r}, but no earlier step has that name.",
                [],
                f"It can use {names}." if names else "Use belongs inside a Wire or a cell.",
            )
        return at.known(self.name)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        if self.name not in at.scope:
            raise Misfit(f"it uses the step {self.name!r}. Pass it, as in `eval({self.name}=...)`.")
        return at.scope[self.name]
