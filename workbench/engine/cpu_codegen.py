"""Write recipes, and the products of small waves, as LLVM functions."""

from __future__ import annotations

from typing import Any, NamedTuple

from workbench.engine.llvm_writer import LONG, POINTER, Writer
from workbench.engine.recipes import Recipe, Store
from workbench.engine.statements import Expr, in_order
from workbench.engine.vector_math import FLOAT, Vector

_ROWS_IN_REGISTERS = 6


class SmallProduct(NamedTuple):
    """Rows of operand 0 times operand 1, which is `depth` by `width`, into rows of operand 2.

    Most waves have a few rows. BLAS spends longer repacking the weight than multiplying them.
    """

    depth: int
    width: int
    strides: tuple[int, ...]
    adding: bool

    def text(self) -> str:
        return repr(self)


def generate(recipe: Recipe | SmallProduct, lanes: int) -> str:
    writer = Writer(lanes)
    if isinstance(recipe, SmallProduct):
        _product(writer, recipe)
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


def _product(writer: Writer, product: SmallProduct) -> None:
    # As many columns as leave the sums in registers: 32 of them with 16 lanes, else 16.
    panel = writer.lanes * (4 if writer.lanes == 16 else 2)
    whole = product.width - product.width % panel
    if whole:
        with writer.counting(LONG(0), LONG(whole), panel) as column:
            _panel(writer, product, column, panel)
    if whole < product.width:
        _panel(writer, product, LONG(whole), product.width - whole)


def _panel(writer: Writer, product: SmallProduct, column: Any, width: int) -> None:
    builder, math, strides = writer.builder, writer.math, product.strides
    given, weight, result = (writer.read(writer.addresses, k, POINTER) for k in range(3))
    weight, result = writer.at(weight, column), writer.at(result, column)
    spans = [(start, min(writer.lanes, width - start)) for start in range(0, width, writer.lanes)]
    last = builder.sub(writer.high, LONG(1))
    with writer.counting(writer.low, writer.high, _ROWS_IN_REGISTERS) as first:
        # Past the end, the last row is done again, which stores the same numbers.
        rows = [builder.add(first, LONG(k)) for k in range(_ROWS_IN_REGISTERS)]
        rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
        inputs = [writer.row(given, row, strides[0]) for row in rows]
        outputs = [writer.row(result, row, strides[2]) for row in rows]
        places = [(writer.at(row, start), count) for row in outputs for start, count in spans]
        sums = [writer.load(*place) if product.adding else math.number(0) for place in places]
        with writer.counting(LONG(0), LONG(product.depth), 1, sums) as step:
            line = writer.row(weight, step, strides[1])
            parts = [writer.load(writer.at(line, start), count) for start, count in spans]
            for k, row in enumerate(inputs):
                factor = writer.repeated(writer.read(row, step))
                for place, part in enumerate(parts, k * len(parts)):
                    sums[place] = math.multiply_add(factor, part, sums[place])
        for total, (address, count) in zip(sums, places, strict=True):
            writer.store(total, address, count)
