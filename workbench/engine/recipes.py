"""A kernel with its buffers abstracted away: what is compiled, and what caches key on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from workbench.engine.statements import Access, Expr, Kernel, in_order


class Operand(NamedTuple):
    """Columns of a matrix. For row r, counted from 1, a kernel uses row r or row index[r - 1]."""

    stride: int  # 0 for a single row that serves every row
    width: int
    index: int | None  # type: ignore[assignment]


class Store(NamedTuple):
    operand: int
    mode: str  # "set", "add" or "max"
    value: Expr  # each "load" in it has the number of an operand


class Recipe(NamedTuple):
    operands: tuple[Operand, ...]
    passes: tuple[tuple[int, tuple[Store, ...]], ...]  # the stores of each width

    def text(self) -> str:
        """A description that is equal only for equal recipes, and linear in their size."""
        stores = [(width, store) for width, some in self.passes for store in some]
        names = {expr: k for k, expr in enumerate(in_order(store.value for _, store in stores))}
        formulas = [(expr.op, [names[arg] for arg in expr.args], expr.detail) for expr in names]
        return repr((self.operands, formulas, [(w, *s[:2], names[s.value]) for w, s in stores]))


def recipe_of(kernel: Kernel, indices: Mapping[Any, int]) -> tuple[Recipe, list[Access]]:
    """The recipe, and the access that each of its operands stands for."""
    numbers = {access: number for number, access in enumerate(kernel.accesses())}
    abstract: dict[Expr, Expr] = {}
    for expr in in_order(write.value for write in kernel.members):
        detail = numbers[expr.detail] if expr.op == "load" else expr.detail
        abstract[expr] = replace(expr, args=tuple(abstract[a] for a in expr.args), detail=detail)

    def operand(access: Access) -> Operand:
        stride = access.view.buffer.width if access.view.buffer.space else 0
        return Operand(stride, access.view.width, indices[access.index] if access.index else None)

    passes = tuple(
        (width, tuple(Store(numbers[w.target], w.mode, abstract[w.value]) for w in writes))
        for width, writes in kernel.by_width().items()
    )
    return Recipe(tuple(map(operand, numbers)), passes), list(numbers)
