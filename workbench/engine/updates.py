"""Apply an optimizer's elementwise rule in place: on the CPU, as one fused kernel."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import torch

from workbench.engine.cpu_kernels import compiled
from workbench.engine.gradients import Gradient, Rows
from workbench.engine.recipes import Operand, Recipe, Store
from workbench.engine.statements import Expr


class Update:
    """A rule `(weight, gradient, *states, **scalars) -> (weight, *states)`, applied in place.

    The rule may use + - * / and `.sqrt()`, so that it runs on tensors and on formulas alike.
    """

    def __init__(self, rule: Callable[..., Sequence[Any]], states: int) -> None:
        self.rule, self.states = rule, states
        self._kernels: dict[Any, Callable[[Any, Any, int, int], None]] = {}

    def __call__(
        self, weight: torch.Tensor, gradient: Gradient, states: list[torch.Tensor], **scalars: Any
    ) -> None:
        index, values = gradient if isinstance(gradient, Rows) else (None, gradient)
        tensors = [weight, values, *states]
        fusable = all(t.is_cpu and t.dtype is torch.float32 and t.is_contiguous() for t in tensors)
        if fusable and all(isinstance(scalar, int | float) for scalar in scalars.values()):
            self._fused(tensors, index, scalars)
            torch.autograd.graph.increment_version([weight, *states])
        else:
            self._plainly([weight, *states], values, index, scalars)

    @torch.no_grad()
    def _plainly(self, targets: list[torch.Tensor], values: Any, index: Any, scalars: Any) -> None:
        weight, *states = (target if index is None else target[index] for target in targets)
        results = self.rule(weight, values, *states, **scalars)
        for target, result in zip(targets, results, strict=True):
            if index is None:
                target.copy_(result)
            else:
                target.index_copy_(0, index, result)

    def _fused(self, tensors: list[torch.Tensor], index: Any, scalars: dict[str, float]) -> None:
        # A dense tensor is one long row.
        rows, width = (1, tensors[1].numel()) if index is None else tensors[1].shape
        if (key := (width, index is None, *scalars)) not in self._kernels:
            self._kernels[key] = compiled(self._recipe(width, index is not None, list(scalars)))
        numbers = (ctypes.c_float * len(scalars))(*scalars.values())
        addresses = [tensor.data_ptr() for tensor in tensors]
        addresses[1] -= 0 if index is None else 4 * width  # kernels count rows from 1
        addresses += range(
            ctypes.addressof(numbers), ctypes.addressof(numbers) + 4 * len(scalars), 4
        )
        index = None if index is None else index.contiguous()
        indices = (ctypes.c_int64 * 1)(0 if index is None else index.data_ptr())
        self._kernels[key]((ctypes.c_int64 * len(addresses))(*addresses), indices, 1, rows + 1)

    def _recipe(self, width: int, by_rows: bool, scalars: list[str]) -> Recipe:
        target = Operand(width, width, 0) if by_rows else Operand(0, width, None)
        operands = [target, target._replace(index=None), *[target] * self.states]
        tensors = [Expr("load", detail=number) for number in range(len(operands))]
        named = {name: Expr("load", detail=len(tensors) + k) for k, name in enumerate(scalars)}
        results = zip([0, *range(2, len(tensors))], self.rule(*tensors, **named), strict=True)
        stores = tuple(Store(number, "set", value) for number, value in results)
        return Recipe((*operands, *[Operand(0, 1, None)] * len(scalars)), ((width, stores),))
