"""Write a recipe as a Triton function, in which each program does one tile of rows and columns.

    kernel(each operand, numbers, each index's start, low row, high row)

Through an index, row r of the kernel is row numbers[start + r] of the operand.
"""

from __future__ import annotations

from typing import NamedTuple

from workbench.engine.recipes import Operand, Recipe, Store
from workbench.engine.statements import Expr, in_order
from workbench.engine.triton_math import Lines, TritonMath

# Four elements for each of a program's 128 threads. Narrow tiles waste little at a width of 150.
_ELEMENTS, _MOST_COLUMNS = 512, 64
_POSITIVE_NAN = 0x7FC00000


class Tiling(NamedTuple):
    rows: int
    columns: int
    across: int  # tiles to a row


def tiling(recipe: Recipe) -> Tiling:
    width = max(width for width, _ in recipe.passes)
    has_rows = any(operand.stride for operand in recipe.operands)
    columns = min(1 << (width - 1).bit_length(), _MOST_COLUMNS) if has_rows else _ELEMENTS
    return Tiling(_ELEMENTS // columns, columns, -(-width // columns))


def indices_of(recipe: Recipe) -> list[int]:
    return sorted({operand.index for operand in recipe.operands if operand.index is not None})


def generate(recipe: Recipe, by_value: tuple[int, ...]) -> str:
    """The operands in `by_value` are passed as numbers, and the others as tensors."""
    writer = _Writer(recipe, by_value)
    for width, stores in recipe.passes:
        writer.columns(width, stores)
    counts = [*(f"start{index}" for index in indices_of(recipe)), "low", "high"]
    parameters = [f"operand{number}" for number in range(len(recipe.operands))]
    parameters += ["numbers", *(f"{name}: tl.int64" for name in counts)]
    head = [
        "import triton",
        "import triton.language as tl",
        # Or Triton compiles again whenever one of these is 1 or a multiple of 16.
        f"@triton.jit(do_not_specialize={['numbers', *counts]})",
        f"def kernel({', '.join(parameters)}):",
    ]
    return "\n".join([*head, *writer.lines, ""])


class _Writer(Lines):
    def __init__(self, recipe: Recipe, by_value: tuple[int, ...]) -> None:
        super().__init__()
        self.operands, self.by_value, self.tile = recipe.operands, by_value, tiling(recipe)
        rows, columns, across = self.tile
        self.math = TritonMath(self, (rows, columns))
        self.write("program = tl.program_id(0).to(tl.int64)")
        self.write(f"first = program % {across} * {columns}")
        self.write(f"column = first + tl.arange(0, {columns})")
        self.write(f"row = low + program // {across} * {rows} + tl.arange(0, {rows})")
        for index in indices_of(recipe):
            self.write(f"row{index} = tl.load(numbers + start{index} + row, row < high, other=0)")

    def columns(self, width: int, stores: tuple[Store, ...]) -> None:
        self.write(f"if first < {width}:")
        self.indent += 1
        self.write(f"inside = (row < high)[:, None] & (column < {width})[None, :]")
        values: dict[Expr, str] = {}
        for expr in in_order(store.value for store in stores):
            if expr.op == "number":
                values[expr] = self.math.number(expr.detail)
            elif expr.op != "load":
                values[expr] = getattr(self.math, expr.op)(*(values[arg] for arg in expr.args))
            elif expr.detail in self.by_value:
                values[expr] = self.math.repeated(f"operand{expr.detail}")
            else:
                values[expr] = self.value(f"tl.load({self._tile(expr.detail, width)}, inside)")
        if any(Expr("load", detail=s.operand) in values for s in stores if s.mode == "set"):
            # In place. The thread that stores an element need not be the only one that loads it.
            self.write("tl.debug_barrier()")
        for store in stores:
            self._store(store, values[store.value], width)
        self.indent -= 1

    def _rows(self, number: int) -> str:
        operand = self.operands[number]
        return f"operand{number} + {_row(operand)} * {operand.stride}"

    def _tile(self, number: int, width: int) -> str:
        step = int(self.operands[number].width == width)
        return f"({self._rows(number)})[:, None] + column[None, :] * {step}"

    def _store(self, store: Store, value: str, width: int) -> None:
        """Every add is atomic: rows may share a target, and two operands may overlap."""
        operand, place = self.operands[store.operand], self._tile(store.operand, width)
        if store.mode == "set":
            self.write(f"tl.store({place}, {value}, inside)")
            return
        # Row 0 is never read, and all the links without a target would queue for it.
        wanted = f"(row < high) & ({_row(operand)} != 0)"
        mask = f"inside & ({wanted})[:, None]"
        if store.mode == "max":
            self._maximum(place, value, mask)
            return
        kept, narrow = f"tl.where(inside, {value}, 0.0)", operand.width != width
        if not operand.stride and narrow:
            place, value, mask = f"operand{store.operand}", f"tl.sum(tl.sum({kept}, 1), 0)", "None"
        elif not operand.stride:
            place, value = f"operand{store.operand} + column", f"tl.sum({kept}, 0)"
            mask = f"column < {width}"
        elif narrow:
            place, value, mask = self._rows(store.operand), f"tl.sum({kept}, 1)", wanted
        self.write(f'tl.atomic_add({place}, {value}, {mask}, sem="relaxed")')

    def _maximum(self, place: str, value: str, mask: str) -> None:
        """Positive floats are in the order of their bits, with NaN on top, and negative ones in
        the opposite order. Triton's atomic_max of floats can lose a NaN."""
        bits = self.bitcast(value, "tl.int32")
        bits = self.value(f"tl.where({value} == {value}, {bits}, {_POSITIVE_NAN})")
        for extreme, kind, sign in (("max", "tl.int32", ">="), ("min", "tl.uint32", "<")):
            self.write(
                f"tl.atomic_{extreme}(({place}).to(tl.pointer_type({kind})), "
                f'{self.bitcast(bits, kind)}, {mask} & ({bits} {sign} 0), sem="relaxed")'
            )


def _row(operand: Operand) -> str:
    return "row" if operand.index is None else f"row{operand.index}"
