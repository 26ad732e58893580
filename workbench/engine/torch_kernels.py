"""Run a kernel with ordinary torch operations: on any device, in any precision."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch

from workbench.engine.statements import Access, Expr, Kernel, Write, in_order

if TYPE_CHECKING:
    from workbench.engine.workspace import Step, Workspace

FUNCTIONS: dict[str, Callable[..., torch.Tensor]] = {
    **{
        name: getattr(torch, name)
        for name in ["add", "sub", "mul", "div", "neg", "exp", "log", "sqrt"]
    },
    **{name: getattr(torch, name) for name in ["tanh", "sigmoid", "relu", "abs", "sign"]},
    "equal": lambda a, b: (a == b).to(a.dtype),
    "unless": lambda condition, value: torch.where(condition != 0, 0, value),
}


def _bind(kernel: Kernel, workspace: Workspace) -> Step:
    order = in_order(write.value for write in kernel.members)
    slots = {expr: slot for slot, expr in enumerate(order)}
    tensors = {access: workspace.tensor(access.view) for access in kernel.accesses()}
    numbers = workspace.program.indices

    def reader(expr: Expr) -> Callable[[list[Any], int, int], torch.Tensor]:
        if expr.op == "number":
            constant = workspace.like.new_full((1, 1), expr.detail)
            return lambda values, low, high: constant
        if expr.op != "load":
            function, args = FUNCTIONS[expr.op], [slots[arg] for arg in expr.args]
            return lambda values, low, high: function(*(values[arg] for arg in args))
        access: Access = expr.detail
        tensor = tensors[access]
        if access.view.buffer.space is None:
            return lambda values, low, high: tensor
        if access.index is None:
            return lambda values, low, high: tensor[low:high]
        number = numbers[access.index]
        return lambda values, low, high: tensor.index_select(
            0, workspace.plan.index(number, low, high)
        )

    readers = [reader(expr) for expr in order]
    writers = [
        (slots[w.value], w, tensors[w.target], numbers[w.target.index] if w.target.index else None)
        for w in kernel.members
    ]

    def step(low: int, high: int) -> None:
        values: list[torch.Tensor] = []
        for read in readers:
            values.append(read(values, low, high))
        for slot, write, tensor, number in writers:
            value = values[slot].expand(high - low, write.width)
            index = None if number is None else workspace.plan.index(number, low, high)
            _store(write, tensor, value, slice(low, high) if index is None else index)

    return step


def _store(write: Write, tensor: torch.Tensor, value: torch.Tensor, rows: Any) -> None:
    if write.target.view.width != write.width:
        value = value.sum(1, keepdim=True)
    if write.target.view.buffer.space is None:
        tensor += value.sum(0)
    elif isinstance(rows, slice):
        (tensor[rows].copy_ if write.mode == "set" else tensor[rows].add_)(value)
    elif write.mode == "max":
        tensor.scatter_reduce_(0, rows[:, None].expand_as(value), value, "amax")
    else:
        (tensor.index_copy_ if write.mode == "set" else tensor.index_add_)(0, rows, value)


class TorchKernels:
    def __init__(self, workspace: Workspace) -> None:
        pass

    def start(self, workspace: Workspace) -> None:
        pass

    def bind(self, kernel: Kernel, workspace: Workspace) -> Step:
        return _bind(kernel, workspace)

    def product(
        self, given: torch.Tensor, right: torch.Tensor, result: torch.Tensor, adding: bool
    ) -> Step:
        def step(low: int, high: int) -> None:
            result[low:high].addmm_(given[low:high], right, beta=int(adding))

        return step
