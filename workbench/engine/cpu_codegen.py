"""Write recipes as LLVM functions."""

from __future__ import annotations

from typing import Any

from workbench.engine.cpu_products import MatrixProduct, write_product
from workbench.engine.llvm_writer import LONG, POINTER, Writer
from workbench.engine.recipes import Recipe, Store
from workbench.engine.sharing import Share, write_share
from workbench.engine.statements import Expr, in_order
from workbench.engine.vector_math import FLOAT, Vector


def generate(recipe: Recipe | MatrixProduct | Share, lanes: int) -> str:
    writer = Writer(lanes)
    if isinstance(recipe, MatrixProduct):
        write_product(writer, recipe)
    elif isinstance(recipe, Share):
        write_share(writer)
    else:
        _elementwise(writer, recipe)
    return writer.finish()


def _elementwise(writer: Writer, recipe: Recipe) -> None:
    operands, lanes = recipe.operands, writer.lanes
    bases = [writer.read(writer.addresses, number, POINTER) for number in range(len(operands))]
    used = dict.fromkeys(operand.index for operand in operands if operand.index is not None)
    tables = {number: writer.read(writer.indices, number, POINTER) for number in used}
    with writer.counting(writer.low, writer.high, 1) as row:
        entry = writer.builder.sub(row, LONG(1))
        numbers = {None: row} | {k: writer.read(table, entry, LONG) for k, table in tables.items()}
        rows = [
            (writer.row(base, numbers[operand.index], operand.stride), operand.width)
            for base, operand in zip(bases, operands, strict=True)
        ]
        for width, stores in recipe.passes:
            whole = width - width % lanes
            if whole:
                with writer.counting(LONG(0), LONG(whole), lanes) as column:
                    _columns(writer, rows, stores, width, column, lanes)
            if whole < width:
                _columns(writer, rows, stores, width, LONG(whole), width - whole)


def _columns(
    writer: Writer, rows: list[Any], stores: tuple[Store, ...], width: int, column: Any, count: int
) -> None:
    math, values = writer.math, dict[Expr, Vector]()
    for expr in in_order(store.value for store in stores):
        if expr.op == "number":
            values[expr] = math.number(expr.detail)
        elif expr.op != "load":
            values[expr] = getattr(math, expr.op)(*(values[arg] for arg in expr.args))
        elif rows[expr.detail][1] == width:
            values[expr] = writer.load(writer.at(rows[expr.detail][0], column), count)
        else:
            values[expr] = writer.repeated(writer.read(rows[expr.detail][0], 0))
    for store in stores:
        (row, its_width), value = rows[store.operand], values[store.value]
        if its_width != width:
            kept = writer.builder.select(writer.mask(count), value, math.number(0))
            name = f"llvm.vector.reduce.fadd.v{writer.lanes}f32"
            total = math.intrinsic(name, FLOAT, writer.read(row, 0), kept)
            total.fastmath.add("reassoc")
            writer.builder.store(total, row)
            continue
        place = writer.at(row, column)
        if store.mode != "set":
            combine = math.add if store.mode == "add" else math.maximum
            value = combine(writer.load(place, count), value)
        writer.store(value, place, count)
