"""Choose how a program's elementwise kernels are run."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Protocol

import torch

from workbench.engine.cpu_kernels import CpuKernels
from workbench.engine.statements import Kernel
from workbench.engine.torch_kernels import TorchKernels
from workbench.engine.triton_kernels import TritonKernels, obstacle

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
        """Multiplies a range of rows of `given` by `right`, into the same rows of `result`."""


def uses_triton(like: torch.Tensor, kernels: str) -> bool:
    """Only when asked for: "auto" takes no path that has yet to pass on a real card."""
    if not (kernels == "fused" and like.is_cuda and like.dtype == torch.float32):
        return False
    if torch.are_deterministic_algorithms_enabled():  # the kernels add atomically, in any order
        return False
    if reason := obstacle():
        warnings.warn(f"{reason}. Until then the GPU runs plain torch operations.", stacklevel=1)
    return reason is None


def choose(like: torch.Tensor, kernels: str) -> type[Backend]:
    """Fused kernels are float32. Other precisions and devices use ordinary torch operations."""
    if uses_triton(like, kernels):
        return TritonKernels
    if kernels != "torch" and like.dtype == torch.float32 and like.device.type == "cpu":
        return CpuKernels
    return TorchKernels
