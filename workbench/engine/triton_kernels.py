"""Run recipes on a GPU, as Triton kernels. Triton is imported only when one is first needed."""

from __future__ import annotations

import linecache
import os
import shutil
import sysconfig
import threading
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from workbench.engine import kernel_cache, triton_codegen, triton_math, vector_math
from workbench.engine.recipes import Recipe, recipe_of
from workbench.engine.statements import Kernel
from workbench.engine.torch_kernels import TorchKernels

if TYPE_CHECKING:
    from workbench.engine.workspace import Step, Workspace

_LOCK = threading.Lock()


@cache
def obstacle() -> str | None:
    """Why Triton cannot launch kernels here, if it cannot. It builds its launcher from C."""
    if find_spec("triton") is None:
        return "Triton is not installed"
    if not (os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")):
        return "Triton needs a C compiler: install gcc, or set CC"
    # Where Triton looks. Debian's own scheme leads to /usr/local, which has no headers.
    scheme = sysconfig.get_default_scheme().replace("posix_local", "posix_prefix")
    if not Path(sysconfig.get_path("include", scheme), "Python.h").exists():
        return "Triton needs Python's C headers: install python3-dev"
    return None


@cache
def _identity() -> str:
    modules = (triton_codegen, triton_math, vector_math)
    return repr([Path(str(module.__file__)).read_text("utf-8") for module in modules])


def source_of(recipe: Recipe, by_value: tuple[int, ...] = ()) -> str:
    key = f"{_identity()}{by_value}{recipe.text()}"
    return kernel_cache.cached(
        key, lambda: triton_codegen.generate(recipe, by_value).encode()
    ).decode()


class Launcher:
    """One recipe's kernel. Triton compiles it at the first launch, and caches the machine code."""

    def __init__(self, recipe: Recipe, by_value: tuple[int, ...]) -> None:
        self.tile = triton_codegen.tiling(recipe)
        source = source_of(recipe, by_value)
        # Triton reads a function's source through `inspect`, which looks here before the disk.
        name = f"workbench_kernel_{sha256(source.encode()).hexdigest()[:16]}"
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        namespace: dict[str, Any] = {"__name__": name}
        exec(compile(source, name, "exec", dont_inherit=True), namespace)
        self.function = namespace["kernel"]

    def grid(self, rows: int) -> tuple[int, int, int]:
        return -(-rows // self.tile.rows) * self.tile.across, 1, 1

    def __call__(
        self, operands: Sequence[Any], numbers: Any, starts: Sequence[int], low: int, high: int
    ) -> Any:
        """Returns the compiled kernel, or None in Triton's interpreter."""
        # Without fusing a * b + c, a formula has the same bits in every kernel that computes it.
        # The gradient of a maximum relies on that to find the winner.
        with _LOCK, torch.cuda.device_of(numbers):
            return self.function[self.grid(high - low)](
                *operands, numbers, *starts, low, high, enable_fp_fusion=False
            )


@cache
def launcher(recipe: Recipe, by_value: tuple[int, ...] = ()) -> Launcher:
    return Launcher(recipe, by_value)


class TritonKernels(TorchKernels):
    """Fused float32 kernels, for one workspace. Products are left to cuBLAS."""

    def start(self, workspace: Workspace) -> None:
        self._numbers = workspace.plan.numbers
        self._starts = (workspace.plan.starts - 1).tolist()  # rows count from 1

    def bind(self, kernel: Kernel, workspace: Workspace) -> Step:
        recipe, accesses = recipe_of(kernel, workspace.program.indices)
        tensors = [workspace.tensor(access.view) for access in accesses]
        addresses = [tensor.data_ptr() for tensor in tensors]
        launch, indices, compiled = launcher(recipe), triton_codegen.indices_of(recipe), None

        def step(low: int, high: int) -> None:
            nonlocal compiled
            if low == high:
                return
            starts = [self._starts[index] for index in indices]
            if compiled is None:
                compiled = launch(tensors, self._numbers, starts, low, high)
                return
            # The tensors are the same at every wave, so Triton need not examine them again.
            with torch.cuda.device_of(self._numbers):
                compiled[launch.grid(high - low)](*addresses, self._numbers, *starts, low, high)

        return step
