"""Write a recipe as an LLVM function: kernel(operand addresses, index addresses, low, high)."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from workbench.engine.recipes import Recipe, Store
from workbench.engine.statements import Expr, in_order
from workbench.engine.vector_math import FLOAT, INT, Vector, VectorMath

LONG, POINTER = ir.IntType(64), ir.PointerType()


def generate(recipe: Recipe, lanes: int) -> str:
    module = ir.Module()
    signature = ir.FunctionType(ir.VoidType(), [POINTER, POINTER, LONG, LONG])
    function = ir.Function(module, signature, "kernel")
    _Writer(recipe, ir.IRBuilder(function.append_basic_block()), lanes).write(*function.args)
    return str(module)


class _Writer:
    def __init__(self, recipe: Recipe, builder: ir.IRBuilder, lanes: int) -> None:
        self.recipe, self.builder, self.lanes = recipe, builder, lanes
        self.math = VectorMath(builder, lanes)
        self.rows: list[Any] = []

    def _at(self, pointer: Any, offset: Any, kind: ir.Type) -> Any:
        offset = LONG(offset) if isinstance(offset, int) else offset
        return self.builder.gep(pointer, [offset], source_etype=kind)

    def _read(self, pointer: Any, offset: Any, kind: ir.Type) -> Any:
        return self.builder.load(self._at(pointer, offset, kind), typ=kind)

    @contextmanager
    def _counting(self, start: Any, stop: Any, step: int) -> Iterator[Any]:
        builder, before = self.builder, self.builder.block
        test, body, after = (builder.append_basic_block() for _ in range(3))
        builder.branch(test)
        builder.position_at_end(test)
        counter = builder.phi(LONG)
        counter.add_incoming(start, before)
        builder.cbranch(builder.icmp_signed("<", counter, stop), body, after)
        builder.position_at_end(body)
        yield counter
        counter.add_incoming(builder.add(counter, LONG(step)), builder.block)
        builder.branch(test)
        builder.position_at_end(after)

    def write(self, addresses: Any, indices: Any, low: Any, high: Any) -> None:
        builder, operands = self.builder, self.recipe.operands
        bases = [self._read(addresses, number, POINTER) for number in range(len(operands))]
        used = dict.fromkeys(operand.index for operand in operands if operand.index is not None)
        tables = {number: self._read(indices, number, POINTER) for number in used}
        with self._counting(low, high, 1) as row:
            entry = builder.sub(row, LONG(1))
            rows = {None: row} | {k: self._read(table, entry, LONG) for k, table in tables.items()}
            self.rows = [
                self._at(base, builder.mul(rows[operand.index], LONG(operand.stride)), FLOAT)
                for base, operand in zip(bases, operands, strict=True)
            ]
            for width, stores in self.recipe.passes:
                whole = width - width % self.lanes
                if whole:
                    with self._counting(LONG(0), LONG(whole), self.lanes) as column:
                        self._columns(stores, width, column, self.lanes)
                if whole < width:
                    self._columns(stores, width, LONG(whole), width - whole)
        builder.ret_void()

    def _mask(self, count: int) -> Vector:
        flags = [int(lane < count) for lane in range(self.lanes)]
        return ir.Constant(ir.VectorType(ir.IntType(1), self.lanes), flags)

    def _load(self, operand: int, column: Any, count: int) -> Vector:
        builder, math = self.builder, self.math
        if self.recipe.operands[operand].width == 1:
            single = builder.insert_element(
                math.number(0), self._read(self.rows[operand], 0, FLOAT), INT(0)
            )
            return builder.shuffle_vector(single, single, ir.Constant(math.ints, None))
        place = self._at(self.rows[operand], column, FLOAT)
        if count == self.lanes:
            return builder.load(place, typ=math.floats, align=4)
        name = f"llvm.masked.load.v{self.lanes}f32.p0"
        return math.intrinsic(name, math.floats, place, INT(4), self._mask(count), math.number(0))

    def _store(self, store: Store, value: Vector, width: int, column: Any, count: int) -> None:
        builder, math, row = self.builder, self.math, self.rows[store.operand]
        if self.recipe.operands[store.operand].width != width:
            kept = builder.select(self._mask(count), value, math.number(0))
            name = f"llvm.vector.reduce.fadd.v{self.lanes}f32"
            total = math.intrinsic(name, FLOAT, self._read(row, 0, FLOAT), kept)
            total.fastmath.add("reassoc")
            builder.store(total, row)
            return
        if store.mode != "set":
            combine = math.add if store.mode == "add" else math.maximum
            value = combine(self._load(store.operand, column, count), value)
        place = self._at(row, column, FLOAT)
        if count == self.lanes:
            builder.store(value, place, align=4)
        else:
            name = f"llvm.masked.store.v{self.lanes}f32.p0"
            math.intrinsic(name, ir.VoidType(), value, place, INT(4), self._mask(count))

    def _columns(self, stores: tuple[Store, ...], width: int, column: Any, count: int) -> None:
        values: dict[Expr, Vector] = {}
        for expr in in_order(store.value for store in stores):
            if expr.op == "load":
                values[expr] = self._load(expr.detail, column, count)
            elif expr.op == "number":
                values[expr] = self.math.number(expr.detail)
            else:
                values[expr] = getattr(self.math, expr.op)(*(values[arg] for arg in expr.args))
        for store in stores:
            self._store(store, values[store.value], width, column, count)
