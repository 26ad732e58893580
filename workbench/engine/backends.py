"""Choose how a program's elementwise kernels are run."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

from workbench.engine import torch_kernels
from workbench.engine.statements import Kernel

if TYPE_CHECKING:
    from workbench.engine.program import Program
    from workbench.engine.workspace import Step, Workspace


KERNELS = ("auto", "fused", "torch")


class Backend:
    def bind(self, kernel: Kernel, workspace: Workspace) -> Step:
        return torch_kernels.bind(kernel, workspace)

    def start(self, workspace: Workspace) -> None:
        pass


def choose(program: Program, like: torch.Tensor, kernels: str) -> Backend:
    return Backend()
