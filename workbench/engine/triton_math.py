"""The elementwise functions as Triton source, by the same formulas as on the CPU.

Triton's own exp and division are approximate, and its interpreter cannot run libdevice's tanh.
Written out in basic operations, what is tested without a card is what runs on one.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from workbench.engine.vector_math import VectorMath


def _operation(template: str) -> Callable[..., str]:
    def write(self: Lines, *args: str) -> str:
        return self.value(template.format(*args))

    return write


class Lines:
    """The body of a kernel. Its operations have the names that LLVM's builder gives them."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.indent = 1

    def write(self, line: str) -> None:
        self.lines.append("    " * self.indent + line)

    def value(self, formula: str) -> str:
        name = f"v{len(self.lines)}"
        self.write(f"{name} = {formula}")
        return name

    add = fadd = _operation("{} + {}")
    sub = fsub = _operation("{} - {}")
    fmul = _operation("{} * {}")
    fdiv = _operation("tl.div_rn({}, {})")
    fneg = _operation("{} * -1.0")  # some versions of Triton take -x as 0 - x, which is never -0
    shl = _operation("{} << {}")
    ashr = _operation("{} >> {}")
    select = _operation("tl.where({}, {}, {})")
    fcmp_ordered = _operation("{1} {0} {2}")
    bitcast = _operation("{}.to({}, bitcast=True)")
    uitofp = _operation("{}.to({})")


_INTRINSICS = {"fmuladd": "fma", "log": "log", "sqrt": "sqrt_rn", "fabs": "abs"}


class TritonMath(VectorMath):
    """Every value is a tile of the same shape."""

    def __init__(self, lines: Lines, shape: tuple[int, int]) -> None:
        builder: Any = lines
        super().__init__(builder, 1)
        self.floats, self.ints, self.shape = "tl.float32", "tl.int32", shape

    def repeated(self, scalar: str) -> str:
        return str(self.builder.value(f"tl.full({self.shape}, {scalar}, tl.float32)"))

    def number(self, value: float) -> str:
        return self.repeated(repr(float(value)) if math.isfinite(value) else f'float("{value}")')

    def log(self, x: str) -> str:
        # The card's logarithm takes a subnormal number for zero, so scale it up first.
        factor = self._where(x, "<", 2.0**-126, self.number(2.0**24), self.number(1))
        return str(self.sub(self._llvm("log", self.mul(x, factor)), self._llvm("log", factor)))

    def _whole(self, value: int) -> str:
        return str(value)

    def _llvm(self, name: str, *args: str) -> str:
        return str(self.builder.value(f"tl.{_INTRINSICS[name]}({', '.join(args)})"))
