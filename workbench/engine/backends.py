"""Choose how a program's elementwise kernels are run."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

import torch

from workbench.engine.cpu_kernels import CpuKernels
from workbench.engine.statements import Kernel
from workbench.engine.torch_kernels import TorchKernels

if TYPE_CHECKING:
    from workbench.engine.workspace import Step, Workspace

KERNELS = ("auto", "fused", "torch")


class Backend(Protocol):
    def __init__(self, workspace: Workspace) -> None: ...

    def start(self, workspace: Workspace) -> None:
        """Take note of the workspace's new batch."""

    def bind(self, kernel: Kernel, workspace: Workspace) -> Step:
        """The kernel as a function of a range of rows, on the workspace's present buffers."""

    def product(
        self, given: torch.Tensor, right: torch.Tensor, result: torch.Tensor, adding: bool
    ) -> Step:
        """Sets, or adds to, rows of `result` the product of the same rows of `given` and `right`."""


def choose(like: torch.Tensor, kernels: str) -> type[Backend]:
    """Fused kernels are float32. Other precisions and devices use ordinary torch operations."""
    if kernels != "torch" and like.dtype == torch.float32 and like.device.type == "cpu":
        return CpuKernels
    return TorchKernels
