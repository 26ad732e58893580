"""Blocks that compute on tensors."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import field
from typing import Any, ClassVar

import numpy as np
import torch
from torch.nn import functional

from workbench.blocks import terms
from workbench.blocks.base import Block, as_block, as_shape, check_width, fix, source
from workbench.blocks.domains import each
from workbench.blocks.inputs import POSITIONAL
from workbench.blocks.plain import Evaluating
from workbench.blocks.rowwise import RowBlock, evaluate_parts, trace_parts
from workbench.blocks.terms import Opaque, Term, pointwise
from workbench.blocks.tracing import Tracing
from workbench.blocks.values import Fields, Seq, Value, agree, describe, leaves, map_leaves
from workbench.blocks.weights import Parameters, glorot


class Linear(RowBlock):
    """W x + b, with no activation. The input width is inferred."""

    width: int
    bias: bool = True
    initial_bias: float = 0.0

    def __post_init__(self) -> None:
        check_width(self, self.width)

    def trace_row(self, given: Value, at: Tracing) -> Value:
        term = at.vector(given)

        def make(generator: torch.Generator, _: Any) -> Parameters:
            bias = torch.full((self.width,), float(self.initial_bias)) if self.bias else None
            return Parameters(weight=glorot(generator, self.width, term.width), bias=bias)

        at.weights(term.shape, make)
        bias = f"{at.path}.bias" if self.bias else None
        return terms.affine(term, self.width, f"{at.path}.weight", bias)

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        return functional.linear(given, at.module.weight, at.module.bias)


class Bilinear(RowBlock):
    """Take a vector v to `width` quadratic forms, v' V_j v."""

    width: int

    def __post_init__(self) -> None:
        check_width(self, self.width)

    def trace_row(self, given: Value, at: Tracing) -> Value:
        term = at.vector(given)

        def make(generator: torch.Generator, _: Any) -> Parameters:
            shape = (self.width, term.width, term.width)
            return Parameters(weight=torch.randn(shape, generator=generator) * 0.5 / term.width)

        def forms(module: Parameters, rows: torch.Tensor) -> torch.Tensor:
            weight: Any = module.weight
            halves = functional.linear(rows, weight.flatten(0, 1)).unflatten(1, weight.shape[:2])
            return (halves * rows[:, None, :]).sum(2)

        at.weights(term.shape, make)
        return Term("opaque", at.domain, (self.width,), (term,), Opaque(at.path, forms))

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        return at.module.weight @ given @ given


class Activation(RowBlock):
    """A function of each element."""

    function: ClassVar[str]

    def trace_row(self, given: Value, at: Tracing) -> Value:
        return pointwise(self.function, at.tensor(given))

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        return getattr(torch, self.function)(given)


class Tanh(Activation):
    function = "tanh"


class Sigmoid(Activation):
    function = "sigmoid"


class ReLU(Activation):
    function = "relu"


class Abs(Activation):
    function = "abs"


class Concat(RowBlock):
    """Flatten the tensors of a tuple, nested or not, and join them into one vector."""

    def trace(self, given: Value, at: Tracing) -> Value:
        # Applied to each item, as to any sequence, it would silently do nothing.
        item = given.item if isinstance(given, Seq) and not given.domain.tree else None
        if isinstance(item, Term) and len(item.shape or ()) == 1:
            advice = (
                "A sequence has no fixed length. Put `Pad(2) >>` before it to join two items, "
                "such as the trees of a pair, or pool them with Sum, Mean or Max."
            )
            at.refuse(given, "a tuple of tensors", advice)
        return super().trace(given, at)

    def trace_row(self, given: Value, at: Tracing) -> Value:
        parts = [at.tensor(part) for part in leaves(given)]
        return terms.concat(parts) if parts else at.refuse(given, "tensors", "It has none to join.")

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        return torch.cat([part.reshape(-1) for part in leaves(given)])


class Constant(Block):
    """A number, list or array as a tensor, whatever the input. It learns if `trainable`."""

    value: Any
    trainable: bool = False

    def __post_init__(self) -> None:
        fix(self, value=torch.as_tensor(self.value, dtype=torch.float64).detach().tolist())

    def trace(self, given: Value, at: Tracing) -> Value:
        shape = np.shape(self.value)
        if self.trainable:
            at.weights(shape, lambda *_: Parameters(value=torch.tensor(self.value)))
            return Term("weight", at.domain, shape, detail=f"{at.path}.value")
        if np.min(self.value) == np.max(self.value):
            return terms.constant(np.max(self.value), at.domain, shape)
        return terms.numbers(each(lambda _: self.value, at.domain.example), shape)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        return at.module.value if self.trainable else at.tensor(self.value)


class Zeros(Block):
    """Zeros of this width, or of this shape if given a tuple, whatever the input."""

    shape: int | tuple[int, ...]

    def __post_init__(self) -> None:
        as_shape(self, self.shape)

    def trace(self, given: Value, at: Tracing) -> Value:
        return terms.constant(0, at.domain, as_shape(self, self.shape))

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        return at.tensor(np.zeros(self.shape))


class Expect(RowBlock):
    """Pass on a tensor of this width or shape, and refuse any other.

    In a recursion, it also settles a width that nothing else does.
    """

    shape: int | tuple[int, ...]

    def __post_init__(self) -> None:
        as_shape(self, self.shape)

    def trace_row(self, given: Value, at: Tracing) -> Value:
        term, expected = at.tensor(given), terms.constant(0, at.domain, as_shape(self, self.shape))
        if not agree(term, expected):
            at.refuse(given, describe(expected), "Change the block before it, or what it expects.")
        return expected if term.shape is None else term

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        return given


class Dropout(RowBlock):
    """While training, zero values with probability `p` and divide the rest by 1 - p.

    `per` is "element", "node" (a row is kept or dropped whole) or "tree" (one mask for all the
    rows of an example). With p = 0 it costs nothing, and is a site for dropout schedules.
    """

    p: float = field(default=0.0, metadata=POSITIONAL)
    per: str = "element"

    def __post_init__(self) -> None:
        if not 0 <= self.p <= 1:
            raise ValueError(f"Dropout needs a drop probability from 0 to 1, but got {self.p!r}.")
        if self.per not in ("element", "node", "tree"):
            raise ValueError(f'Dropout is per "element", "node" or "tree", not {self.per!r}.')

    def trace_row(self, given: Value, at: Tracing) -> Value:
        at.graph.dropout[at.path] = self.p

        def dropped(part: Value) -> Term:
            term = at.tensor(part)
            return Term("dropout", at.domain, term.shape, (term,), (at.path, self.per))

        return map_leaves(dropped, given)

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        return given


_OPERATORS: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "+": ("add", operator.add),
    "-": ("sub", operator.sub),
    "*": ("mul", operator.mul),
    "/": ("div", operator.truediv),
}


class Arithmetic(RowBlock):
    """What `a + b`, `a - b`, `a * b` and `a / b` build: both get the input, and must give one
    shape. Either may be a plain number."""

    operator: str
    left: Block | float
    right: Block | float

    def __post_init__(self) -> None:
        for side in ("left", "right"):
            value = getattr(self, side)
            value = value.item() if isinstance(value, np.generic) else value
            fix(self, **{side: value if isinstance(value, int | float) else as_block(value)})

    @property
    def title(self) -> str:
        return _OPERATORS[self.operator][0].title()

    def __repr__(self) -> str:
        sides = (self.left, self.right)
        left, right = (s.operand() if isinstance(s, Block) else source(s) for s in sides)
        return f"{left} {self.operator} {right}"

    def operand(self) -> str:
        return f"({self!r})"

    def _sides(self, results: list[Any]) -> list[Any]:
        return [results.pop(0) if isinstance(s, Block) else s for s in (self.left, self.right)]

    def trace(self, given: Value, at: Tracing) -> Value:
        return self.trace_rows(trace_parts(given, at), at)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        return self.evaluate_rows((yield from evaluate_parts(given, at)), at)

    def trace_row(self, given: Value, at: Tracing) -> Value:
        operands = [at.tensor(part) for part in given.values]
        if not agree(operands[0], operands[-1]):
            at.fail(
                f"the two sides of `{self.operator}` in '{at.path}' have different shapes.",
                [at.gives(operand) for operand in operands],
                "Nothing is broadcast silently. Match the widths with Linear, or multiply a "
                "vector by a single number with AllOf(vector, number) >> Scale().",
            )
        return pointwise(_OPERATORS[self.operator][0], *self._sides(operands))

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        return _OPERATORS[self.operator][1](*self._sides(list(given.values)))


class Scale(RowBlock):
    """Take (tensor, number) to their product. The number is a scalar or a vector of width 1."""

    def trace_row(self, given: Value, at: Tracing) -> Value:
        if isinstance(given, Fields) and len(given.values) == 2:
            term, factor = map(at.tensor, given.values)
            if factor.shape in (None, (), (1,)):
                return terms.scale(term, factor)
        at.refuse(given, "(tensor, one number)", "For tensors of one shape, write `a * b`.")

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        return given.values[0] * given.values[1].reshape(())
