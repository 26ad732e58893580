"""Apply an optimizer's elementwise rule in place, as one fused kernel."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import torch

from workbench.engine import backends
from workbench.engine.cpu_kernels import compiled
from workbench.engine.gradients import Gradient, Rows
from workbench.engine.recipes import Operand, Recipe, Store
from workbench.engine.statements import Expr
from workbench.engine.triton_kernels import Launcher, launcher


class Update:
    """A rule `(weight, gradient, *states, **scalars) -> (weight, *states)`, applied in place.

    The rule may use + - * / and `.sqrt()`, so that it runs on tensors and on formulas alike.
    `kernels` is the model's choice, which decides on a GPU. A CPU always fuses.
    """

    def __init__(
        self, rule: Callable[..., Sequence[Any]], states: int, kernels: str = "auto"
    ) -> None:
        self.rule, self.states, self.kernels = rule, states, kernels
        self._launchers: dict[Any, Launcher] = {}
        self._kernels: dict[Any, Callable[[Any, Any, int, int], None]] = {}

    def __call__(
        self, weight: torch.Tensor, gradient: Gradient, states: list[torch.Tensor], **scalars: Any
    ) -> None:
        index, values = gradient if isinstance(gradient, Rows) else (None, gradient)
        shape = weight.shape
        wanted = shape if index is None else (index.numel(), shape[1])
        if values.shape != wanted or [state.shape for state in states] != [shape] * self.states:
            raise ValueError(
                f"A weight of shape {tuple(shape)} has a gradient or state of another."
            )
        tensors = [weight, values, *states]
        fusable = all(t.dtype is torch.float32 and t.is_contiguous() for t in tensors)
        if fusable and backends.uses_triton(weight, self.kernels):
            self._launch(tensors, index, scalars)
        elif (
            fusable and weight.is_cpu and all(isinstance(s, int | float) for s in scalars.values())
        ):
            self._fused(tensors, index, scalars)
        else:
            self._plainly([weight, *states], values, index, scalars)
        torch.autograd.graph.increment_version([weight, *states])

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

    def _launch(self, tensors: list[torch.Tensor], index: Any, scalars: dict[str, Any]) -> None:
        """A scalar may be a tensor on the device, so that nobody has to wait for its value."""
        rows, width = (1, tensors[1].numel()) if index is None else tensors[1].shape
        if not rows * width:
            return
        given = [s.float() if torch.is_tensor(s) else float(s) for s in scalars.values()]
        by_value = tuple(k for k, s in enumerate(given, len(tensors)) if isinstance(s, float))
        if (key := (width, index is None, by_value, *scalars)) not in self._launchers:
            recipe = self._recipe(width, index is not None, list(scalars))
            self._launchers[key] = launcher(recipe, by_value)
        numbers, starts = (tensors[0], []) if index is None else (index.contiguous(), [0])
        self._launchers[key]([*tensors, *given], numbers, starts, 0, rows)

    def _recipe(self, width: int, by_rows: bool, scalars: list[str]) -> Recipe:
        target = Operand(width, width, 0) if by_rows else Operand(0, width, None)
        operands = [target, target._replace(index=None), *[target] * self.states]
        tensors = [Expr("load", detail=number) for number in range(len(operands))]
        named = {name: Expr("load", detail=len(tensors) + k) for k, name in enumerate(scalars)}
        results = zip([0, *range(2, len(tensors))], self.rule(*tensors, **named), strict=True)
        stores = tuple(Store(number, "set", value) for number, value in results)
        return Recipe((*operands, *[Operand(0, 1, None)] * len(scalars)), ((width, stores),))
