"""The elementwise functions as LLVM vector code, to float32 rounding.

The C library's exp and tanh take one number at a time, which is twenty times slower. No
fast-math flag is set, so NaN and infinity behave as they do in torch.
"""

from __future__ import annotations

import math
from typing import Any

from llvmlite import ir

FLOAT, INT = ir.FloatType(), ir.IntType(32)
Vector = Any


class VectorMath:
    """A formula's functions are the methods of the same names."""

    def __init__(self, builder: ir.IRBuilder, lanes: int) -> None:
        self.builder, self.lanes = builder, lanes
        self.floats, self.ints = ir.VectorType(FLOAT, lanes), ir.VectorType(INT, lanes)
        self.add, self.sub, self.mul = builder.fadd, builder.fsub, builder.fmul
        self.div, self.neg = builder.fdiv, builder.fneg

    def number(self, value: float) -> Vector:
        return ir.Constant(self.floats, [value] * self.lanes)

    def _whole(self, value: int) -> Vector:
        return ir.Constant(self.ints, [value] * self.lanes)

    def intrinsic(self, name: str, result: ir.Type, *args: Any) -> Any:
        module = self.builder.module
        signature = ir.FunctionType(result, [arg.type for arg in args])
        return self.builder.call(
            module.globals.get(name) or ir.Function(module, signature, name), args
        )

    def _llvm(self, name: str, *args: Vector) -> Vector:
        return self.intrinsic(f"llvm.{name}.v{self.lanes}f32", self.floats, *args)

    def multiply_add(self, a: Vector, b: Vector, c: Vector) -> Vector:
        return self._llvm("fmuladd", a, b, c)

    def _where(
        self, left: Vector, test: str, right: float, then: Vector, otherwise: Vector
    ) -> Vector:
        """NaN fails every test."""
        return self.builder.select(
            self.builder.fcmp_ordered(test, left, self.number(right)), then, otherwise
        )

    def _clamp(self, x: Vector, low: float, high: float) -> Vector:
        x = self._where(x, "<", low, self.number(low), x)
        return self._where(x, ">", high, self.number(high), x)

    def _reduced(self, x: Vector) -> tuple[Vector, Vector]:
        """n and e^r - 1, where x = n ln 2 + r and |r| <= ln 2 / 2."""
        # Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits.
        shifted = self.multiply_add(x, self.number(1 / math.log(2)), self.number(1.5 * 2**23))
        n = self.sub(shifted, self.number(1.5 * 2**23))
        for part in (0.693359375, math.log(2) - 0.693359375):  # the first product is exact
            x = self.multiply_add(n, self.number(-part), x)
        series = self.number(1 / math.factorial(7))
        for power in range(6, 1, -1):
            series = self.multiply_add(series, x, self.number(1 / math.factorial(power)))
        whole = self.builder.sub(self.builder.bitcast(shifted, self.ints), self._whole(0x4B400000))
        return whole, self.multiply_add(series, self.mul(x, x), x)

    def _two_to(self, n: Vector) -> Vector:
        bits = self.builder.shl(self.builder.add(n, self._whole(127)), self._whole(23))
        return self.builder.bitcast(bits, self.floats)

    def exp(self, x: Vector) -> Vector:
        n, rest = self._reduced(self._clamp(x, -110, 90))
        # In two halves, so that the result can underflow and overflow.
        half = self.builder.ashr(n, self._whole(1))
        partial = self.mul(self.add(rest, self.number(1)), self._two_to(half))
        return self.mul(partial, self._two_to(self.builder.sub(n, half)))

    def sigmoid(self, x: Vector) -> Vector:
        # At the upper bound 2^n is infinity, which gives exactly 0.
        n, rest = self._reduced(self._clamp(self.neg(x), -30, 88.7))
        one = self.number(1)
        return self.div(one, self.multiply_add(self.add(rest, one), self._two_to(n), one))

    def tanh(self, x: Vector) -> Vector:
        # From e^2x - 1, which keeps its precision near zero.
        n, rest = self._reduced(self._clamp(self.add(x, x), -20, 20))
        scale = self._two_to(n)
        excess = self.multiply_add(scale, rest, self.sub(scale, self.number(1)))
        return self.div(excess, self.add(excess, self.number(2)))

    def log(self, x: Vector) -> Vector:
        return self._llvm("log", x)

    def sqrt(self, x: Vector) -> Vector:
        return self._llvm("sqrt", x)

    def abs(self, x: Vector) -> Vector:
        return self._llvm("fabs", x)

    def relu(self, x: Vector) -> Vector:
        return self._where(x, "<", 0, self.number(0), x)

    def sign(self, x: Vector) -> Vector:
        negative = self._where(x, "<", 0, self.number(-1), self.number(0))
        return self._where(x, ">", 0, self.number(1), negative)

    def equal(self, a: Vector, b: Vector) -> Vector:
        return self.builder.uitofp(self.builder.fcmp_ordered("==", a, b), self.floats)

    def unless(self, condition: Vector, value: Vector) -> Vector:
        return self._where(condition, "==", 0, value, self.number(0))

    def maximum(self, a: Vector, b: Vector) -> Vector:
        return self._llvm("maximum", a, b)
