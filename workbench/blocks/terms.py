"""The graph that a design traces to: tensor operations, each on a row domain."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from workbench.blocks.domains import Data, Domain, Relation, bulk, occupied, once, subset, take

Shape = tuple[int, ...] | None  # None while a recursion's width is still being inferred


@dataclass(eq=False)
class Term:
    """A float tensor for each row of `domain`.

    op         args        detail
    input      -           Data: the numbers of each row
    lookup     -           Lookup
    weight     -           parameter name; every row is that parameter
    constant   -           the float in every element
    linear     x           (parameter name, ((first column, width), ...)); no bias
    pointwise  x...        name of an elementwise function
    expand     scalar      -
    concat     x...        -
    slice      x           first column
    gather     x           Relation; zeros where it has no target
    reduce     x           ("add" or "max", relations from x's rows to these)
    state      definition  Clock, or None if it has none; the only term that closes a cycle
    dropout    x           (path, "element" | "node" | "tree")
    opaque     x...        Opaque
    """

    op: str
    domain: Domain
    shape: Shape
    args: tuple[Term, ...] = ()
    detail: Any = None

    @property
    def width(self) -> int:
        assert self.shape is not None
        return math.prod(self.shape)


@dataclass(eq=False)
class Lookup:
    """Rows of an embedding table. The term has one row per distinct id in the batch."""

    path: str
    ids: Relation  # to the distinct ids; its index holds the raw values
    unknown: str | None = None  # a parameter added to the unknown row, which learns on its own


@dataclass(eq=False)
class Opaque:
    """A function of row batches that runs under ordinary autograd."""

    path: str
    call: Callable[..., Any]  # (the module at `path`, or None; *tensors) -> tensor


@dataclass(frozen=True)
class Clock:
    """States with equal clocks advance together, one step in each wave."""

    identity: Any
    path: str = field(compare=False)


def reachable(roots: Iterable[Term]) -> list[Term]:
    """Every term that the roots depend on. Each follows its arguments, except for a state."""
    order: dict[Term, None] = {}
    waiting = list(roots)[::-1]
    while waiting:
        term = waiting[-1]
        missing = [] if term.op == "state" else [arg for arg in term.args if arg not in order]
        if missing:
            waiting += missing[::-1]
        elif waiting.pop() not in order:
            order[term] = None
            waiting[:0] = term.args if term.op == "state" else ()
    return list(order)


def constant(value: float, domain: Domain, shape: Shape) -> Term:
    return Term("constant", domain, shape, detail=float(value))


def numbers(data: Data, shape: tuple[int, ...] = ()) -> Term:
    def stack(column: Any) -> np.ndarray:
        return np.asarray(column, dtype=np.float64).reshape(len(column), -1)

    return Term("input", data.domain, shape, detail=bulk(stack, data, path=data.path))


def pointwise(function: str, *args: Term | float) -> Term:
    terms = [arg for arg in args if isinstance(arg, Term)]
    shape = next((term.shape for term in terms if term.shape is not None), None)
    domain = terms[0].domain
    filled = (arg if isinstance(arg, Term) else constant(arg, domain, shape) for arg in args)
    return Term("pointwise", domain, shape, tuple(filled), function)


def total(terms: Sequence[Term]) -> Term:
    result = terms[0]
    for term in terms[1:]:
        result = pointwise("add", result, term)
    return result


def scale(term: Term, factor: Term) -> Term:
    return pointwise("mul", term, Term("expand", factor.domain, term.shape, (factor,)))


def concat(parts: Sequence[Term]) -> Term:
    known = all(part.shape is not None for part in parts)
    shape = (sum(part.width for part in parts),) if known else None
    return Term("concat", parts[0].domain, shape, tuple(parts))


def columns(term: Term, start: int, shape: tuple[int, ...]) -> Term:
    return Term("slice", term.domain, shape, (term,), start)


def affine(term: Term, width: int | None, weight: str, bias: str | None) -> Term:
    shape = None if width is None else (width,)
    spans = None if term.shape is None else ((0, term.width),)
    product = Term("linear", term.domain, shape, (term,), (weight, spans))
    if bias is None:
        return product
    return pointwise("add", product, Term("weight", term.domain, shape, detail=bias))


@once
def gather(term: Term, relation: Relation) -> Term:
    return Term("gather", relation.index.domain, term.shape, (term,), relation)


@once
def _present(link: Relation) -> tuple[Relation, Relation]:
    rows, down = subset(bulk(lambda index: index >= 0, link.index))
    return Relation(take(link.index, rows.up), link.target), down


def follow(term: Term, link: Relation) -> Term:
    """Gather through a link that many rows lack, so that products can skip those rows."""
    inner, down = _present(link)
    return gather(gather(term, inner), down)


def reduce(mode: str, term: Term) -> Term:
    """Add up, or take the maximum of, the rows of each owner. An empty sequence gives zeros."""
    items = term.domain
    if items.never_empty:
        return Term("reduce", items.up.target, term.shape, (term,), (mode, (items.up,)))
    owners, down = occupied(items)
    return gather(Term("reduce", owners, term.shape, (term,), (mode, (items.up, down))), down)


def mean(term: Term) -> Term:
    assert term.domain.lengths is not None
    shares = bulk(lambda n: 1 / n, take(term.domain.lengths, term.domain.up))
    return reduce("add", scale(term, numbers(shares)))
