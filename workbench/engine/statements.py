"""The low-level form of a program: statements that read and write rows of buffers.

Row 0 of a buffer is no row: links without a target read its zeros, and their gradients are
written to it and never read. So no kernel needs a branch.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from workbench.blocks.domains import Domain, Relation
from workbench.blocks.terms import Opaque, Term
from workbench.engine.loops import Loop


@dataclass(eq=False)
class Space:
    """A domain's rows in one order: as in the batch, or, in a loop, sorted by wave."""

    domain: Domain
    loop: Loop | None


@dataclass(eq=False)
class Buffer:
    """A matrix with a row for each row of its space, or without a space, a packed weight."""

    space: Space | None
    width: int
    learns: bool = False  # whether a gradient flows into it
    rows: int = 1  # of a packed weight

    @cached_property
    def adjoint(self) -> Buffer:
        return Buffer(self.space, self.width, rows=self.rows)

    @property
    def whole(self) -> View:
        return View(self, 0, self.width)


@dataclass(frozen=True)
class View:
    buffer: Buffer
    start: int
    width: int

    @property
    def adjoint(self) -> View:
        return View(self.buffer.adjoint, self.start, self.width)

    def narrow(self, start: int, width: int) -> View:
        return View(self.buffer, self.start + start, width)


@dataclass(frozen=True)
class Index:
    """For each row of `source`, the row of `target` that the links lead to."""

    source: Space
    links: tuple[Relation, ...]
    target: Space


@dataclass(frozen=True)
class Access:
    """Where a statement's row finds its part of a buffer. A view of width 1 stands for all
    columns: it is repeated when read, and summed over when added to."""

    view: View
    index: Index | None = None
    delayed: bool = False  # the rows belong to earlier waves

    @property
    def adjoint(self) -> Access:
        return Access(self.view.adjoint, self.index, self.delayed)


@dataclass(frozen=True)
class Expr:
    """An elementwise formula: "load" of an Access, "number", or a function of other formulas."""

    op: str
    args: tuple[Expr, ...] = ()
    detail: Any = None

    @cached_property
    def _hash(self) -> int:
        return hash((self.op, self.args, self.detail))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        """Each pair of subformulas is compared once, however many ways lead to it."""
        if not isinstance(other, Expr):
            return False
        waiting, seen = [(self, other)], set()
        while waiting:
            a, b = waiting.pop()
            if a is not b and (id(a), id(b)) not in seen:
                if (a._hash, a.op, a.detail) != (b._hash, b.op, b.detail):
                    return False
                seen.add((id(a), id(b)))
                waiting += zip(a.args, b.args, strict=True)
        return True

    def __add__(self, other: Expr | float) -> Expr:
        return apply("add", self, other)

    def __radd__(self, other: float) -> Expr:
        return apply("add", other, self)

    def __sub__(self, other: Expr | float) -> Expr:
        return apply("sub", self, other)

    def __rsub__(self, other: float) -> Expr:
        return apply("sub", other, self)

    def __mul__(self, other: Expr | float) -> Expr:
        return apply("mul", self, other)

    def __rmul__(self, other: float) -> Expr:
        return apply("mul", other, self)

    def __truediv__(self, other: Expr | float) -> Expr:
        return apply("div", self, other)

    def __rtruediv__(self, other: float) -> Expr:
        return apply("div", other, self)

    def __neg__(self) -> Expr:
        return apply("neg", self)

    def sqrt(self) -> Expr:
        return apply("sqrt", self)


def load(access: Access) -> Expr:
    return Expr("load", detail=access)


def number(value: float) -> Expr:
    return Expr("number", detail=float(value))


def apply(function: str, *args: Expr | float) -> Expr:
    return Expr(function, tuple(arg if isinstance(arg, Expr) else number(arg) for arg in args))


def in_order(roots: Iterable[Expr]) -> list[Expr]:
    """Every distinct subformula, each after its arguments."""
    found: dict[Expr, None] = {}

    def visit(expr: Expr) -> None:
        if expr not in found:
            for arg in expr.args:
                visit(arg)
            found[expr] = None

    for root in roots:
        visit(root)
    return list(found)


@dataclass(eq=False)
class Statement:
    """Something done to a range of the rows of `space`."""

    space: Space

    def reads(self) -> Iterator[Access]:
        return iter(())

    def writes(self) -> Iterator[Access]:
        return iter(())


@dataclass(eq=False)
class Write(Statement):
    target: Access
    mode: str  # "set", "add" or "max"
    value: Expr
    width: int

    def reads(self) -> Iterator[Access]:
        return (expr.detail for expr in in_order([self.value]) if expr.op == "load")

    def writes(self) -> Iterator[Access]:
        yield self.target


@dataclass(eq=False)
class Kernel(Statement):
    """Writes that do not depend on each other, done in one pass over the rows."""

    members: list[Write]

    def accesses(self) -> list[Access]:
        found = (access for w in self.members for access in (*w.reads(), w.target))
        return list(dict.fromkeys(found))

    def by_width(self) -> dict[int, list[Write]]:
        widths = dict.fromkeys(write.width for write in self.members)
        return {width: [w for w in self.members if w.width == width] for width in widths}


@dataclass(eq=False)
class Product(Statement):
    """result = given @ weight.T, or for the gradient, given @ weight."""

    given: View
    weight: Buffer
    result: View
    backward: bool = False
    mode: str = "set"

    def reads(self) -> Iterator[Access]:
        yield Access(self.given)

    def writes(self) -> Iterator[Access]:
        yield Access(self.result)


@dataclass(eq=False)
class WeightGradient(Statement):
    """One product over the rows of all the waves."""

    of: Product


@dataclass(eq=False)
class Fill(Statement):
    """Bring in the rows of an "input", "lookup" or "noise" term."""

    term: Term
    result: Buffer

    def writes(self) -> Iterator[Access]:
        yield Access(self.result.whole)


@dataclass(eq=False)
class Call(Statement):
    opaque: Opaque
    given: list[tuple[View, tuple[int, ...]]]
    result: Buffer

    def reads(self) -> Iterator[Access]:
        return (Access(view) for view, _ in self.given)

    def writes(self) -> Iterator[Access]:
        yield Access(self.result.whole)


@dataclass(eq=False)
class CallGradient(Statement):
    of: Call

    def reads(self) -> Iterator[Access]:
        yield Access(self.of.result.adjoint.whole)

    def writes(self) -> Iterator[Access]:
        return (access.adjoint for access in self.of.reads() if access.view.buffer.learns)


@dataclass(eq=False)
class Stage:
    """Statements that run once over all rows, or with a loop, once for each wave."""

    loop: Loop | None = None
    statements: list[Statement] = field(default_factory=list)


@dataclass(frozen=True)
class Piece:
    """Columns of a parameter, and where they lie in a packed weight."""

    name: str
    column: int
    target: View
    row: int = 0
    rows: int = 1
