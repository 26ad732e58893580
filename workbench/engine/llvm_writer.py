"""Loops and vector loads in LLVM, for the generators of CPU kernels."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from workbench.engine.vector_math import FLOAT, INT, Vector, VectorMath

LONG, POINTER = ir.IntType(64), ir.PointerType()


class Writer:
    """Writes one function: kernel(operand addresses, index addresses, low row, high row)."""

    def __init__(self, lanes: int) -> None:
        signature = ir.FunctionType(ir.VoidType(), [POINTER, POINTER, LONG, LONG])
        function = ir.Function(ir.Module(), signature, "kernel")
        self.addresses, self.indices, self.low, self.high = function.args
        self.builder, self.lanes = ir.IRBuilder(function.append_basic_block()), lanes
        self.math = VectorMath(self.builder, lanes)

    def finish(self) -> str:
        self.builder.ret_void()
        return str(self.builder.module)

    def at(self, pointer: Any, offset: Any, kind: ir.Type = FLOAT) -> Any:
        offset = LONG(offset) if isinstance(offset, int) else offset
        return self.builder.gep(pointer, [offset], source_etype=kind)

    def read(self, pointer: Any, offset: Any, kind: ir.Type = FLOAT) -> Any:
        return self.builder.load(self.at(pointer, offset, kind), typ=kind)

    def row(self, matrix: Any, row: Any, stride: int) -> Any:
        return self.at(matrix, self.builder.mul(row, LONG(stride)))

    @contextmanager
    def counting(self, start: Any, stop: Any, step: int, carried: Any = ()) -> Iterator[Any]:
        """A loop. The body may replace the values in the list `carried`, for the next turn."""
        builder, before = self.builder, self.builder.block
        test, body, after = (builder.append_basic_block() for _ in range(3))
        builder.branch(test)
        builder.position_at_end(test)
        counter, *phis = (builder.phi(value.type) for value in (start, *carried))
        for phi, value in zip((counter, *phis), (start, *carried), strict=True):
            phi.add_incoming(value, before)
        builder.cbranch(builder.icmp_signed("<", counter, stop), body, after)
        builder.position_at_end(body)
        for place, phi in enumerate(phis):
            carried[place] = phi
        yield counter
        counter.add_incoming(builder.add(counter, LONG(step)), builder.block)
        for place, phi in enumerate(phis):
            phi.add_incoming(carried[place], builder.block)
            carried[place] = phi
        builder.branch(test)
        builder.position_at_end(after)

    def mask(self, count: int) -> Vector:
        flags = [int(lane < count) for lane in range(self.lanes)]
        return ir.Constant(ir.VectorType(ir.IntType(1), self.lanes), flags)

    def repeated(self, value: Any) -> Vector:
        single = self.builder.insert_element(self.math.number(0), value, INT(0))
        return self.builder.shuffle_vector(single, single, ir.Constant(self.math.ints, None))

    def load(self, place: Any, count: int) -> Vector:
        """`count` floats, and zeros in the other lanes."""
        math = self.math
        if count == self.lanes:
            return self.builder.load(place, typ=math.floats, align=4)
        name = f"llvm.masked.load.v{self.lanes}f32.p0"
        return math.intrinsic(name, math.floats, place, INT(4), self.mask(count), math.number(0))

    def store(self, value: Vector, place: Any, count: int) -> None:
        if count == self.lanes:
            self.builder.store(value, place, align=4)
        else:
            name = f"llvm.masked.store.v{self.lanes}f32.p0"
            self.math.intrinsic(name, ir.VoidType(), value, place, INT(4), self.mask(count))
