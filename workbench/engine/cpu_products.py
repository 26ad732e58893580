"""Write matrix products as LLVM functions.

Most waves have a few rows, and BLAS spends longer repacking the weight than multiplying them.
These also write straight into their result, and add up in one order on any number of threads.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from workbench.engine.llvm_writer import LONG, POINTER, Writer

_ROWS_IN_REGISTERS = 6
# What one pass over the columns reads again and again must fit in the cache.
_ROWS_IN_CACHE, _DEPTH_IN_CACHE = 240, 128

Range = tuple[Any, Any]


class MatrixProduct(NamedTuple):
    """Rows of operand 0 times operand 1, which is `depth` by `width`, into rows of operand 2.

    With no `depth` it is a weight's gradient: operand 0 is read transposed, the kernel's `indices`
    hold the range of rows to sum over, and the sum is added to operand 2.
    """

    depth: int | None
    width: int
    strides: tuple[int, ...]
    adding: bool

    def text(self) -> str:
        return repr(self)


def write_product(writer: Writer, product: MatrixProduct) -> None:
    rows = writer.low, writer.high
    if product.depth is None:
        summed = writer.read(writer.indices, 0, LONG), writer.read(writer.indices, 1, LONG)
        with _blocks(writer, summed, _DEPTH_IN_CACHE) as depths:
            _panels(writer, product, rows, depths)
    else:
        with _blocks(writer, rows, _ROWS_IN_CACHE) as some:
            _panels(writer, product, some, (LONG(0), LONG(product.depth)))


def _least(writer: Writer, a: Any, b: Any) -> Any:
    return writer.builder.select(writer.builder.icmp_signed("<", a, b), a, b)


@contextmanager
def _blocks(writer: Writer, whole: Range, size: int) -> Iterator[Range]:
    with writer.counting(*whole, size) as start:
        yield start, _least(writer, writer.builder.add(start, LONG(size)), whole[1])


def _panels(writer: Writer, product: MatrixProduct, rows: Range, depths: Range) -> None:
    # As many columns as leave the sums in registers: 32 of them with 16 lanes, else 16.
    panel = writer.lanes * (4 if writer.lanes == 16 else 2)
    whole = product.width - product.width % panel
    if whole:
        with writer.counting(LONG(0), LONG(whole), panel) as column:
            _panel(writer, product, rows, depths, column, panel)
    if whole < product.width:
        _panel(writer, product, rows, depths, LONG(whole), product.width - whole)


def _panel(
    writer: Writer, product: MatrixProduct, some: Range, depths: Range, column: Any, width: int
) -> None:
    builder, math, strides = writer.builder, writer.math, product.strides
    given, weight, result = (writer.read(writer.addresses, k, POINTER) for k in range(3))
    weight, result = writer.at(weight, column), writer.at(result, column)
    spans = [(start, min(writer.lanes, width - start)) for start in range(0, width, writer.lanes)]
    down, along = (1, strides[0]) if product.depth is None else (strides[0], 1)
    last = builder.sub(some[1], LONG(1))
    with writer.counting(*some, _ROWS_IN_REGISTERS) as first:
        # Past the end, the last row is done again, which stores the same numbers.
        rows = [
            _least(writer, builder.add(first, LONG(k)), last) for k in range(_ROWS_IN_REGISTERS)
        ]
        inputs = [writer.row(given, row, down) for row in rows]
        outputs = [writer.row(result, row, strides[2]) for row in rows]
        places = [(writer.at(row, start), count) for row in outputs for start, count in spans]
        sums = [writer.load(*place) if product.adding else math.number(0) for place in places]
        with writer.counting(*depths, 1, sums) as step:
            line, offset = writer.row(weight, step, strides[1]), builder.mul(step, LONG(along))
            parts = [writer.load(writer.at(line, start), count) for start, count in spans]
            for k, row in enumerate(inputs):
                factor = writer.repeated(writer.read(row, offset))
                for place, part in enumerate(parts, k * len(parts)):
                    sums[place] = math.multiply_add(factor, part, sums[place])
        for total, (address, count) in zip(sums, places, strict=True):
            writer.store(total, address, count)
