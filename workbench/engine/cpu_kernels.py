"""Compile recipes to machine code with LLVM. No C compiler is needed."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import llvmlite
import numpy as np
import torch
from llvmlite import binding

from workbench.engine import cpu_codegen, kernel_cache, llvm_writer, vector_math
from workbench.engine.cpu_codegen import SmallProduct
from workbench.engine.recipes import Recipe, recipe_of
from workbench.engine.statements import Kernel

if TYPE_CHECKING:
    from workbench.engine.workspace import Step, Workspace

# Calling it releases the interpreter lock.
_SIGNATURE = ctypes.CFUNCTYPE(
    None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64
)
_LOCK = threading.Lock()


@cache
def _target() -> tuple[Callable[[], Any], int, str]:
    """A maker of code generators for this processor, its lanes, and what its code depends on."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    name, features = binding.get_host_cpu_name(), binding.get_host_cpu_features()
    target = binding.Target.from_triple(binding.get_process_triple())
    make = partial(target.create_target_machine, name, features.flatten(), opt=2, jit=True)
    generator = [
        Path(str(module.__file__)).read_text("utf-8")
        for module in (cpu_codegen, llvm_writer, vector_math)
    ]
    identity = repr((binding.get_process_triple(), name, features, llvmlite.__version__, generator))
    return make, 16 if features.get("avx512f") else 8, identity


@cache
def compiled(recipe: Recipe | SmallProduct) -> Callable[[Any, Any, int, int], None]:
    with _LOCK:
        make_machine, lanes, identity = _target()

        def build() -> bytes:
            module = binding.parse_assembly(cpu_codegen.generate(recipe, lanes))
            module.triple = binding.get_process_triple()
            return bytes(make_machine().emit_object(module))

        code = kernel_cache.cached(identity + recipe.text(), build)
        engine = binding.create_mcjit_compiler(binding.parse_assembly(""), make_machine())
        engine.add_object_file(binding.ObjectFileRef.from_data(code))
        engine.finalize_object()
        function: Any = _SIGNATURE(engine.get_function_address("kernel"))
        function.engine = engine  # owns the code
        return function


class CpuKernels:
    """Fused float32 kernels, for one workspace."""

    def __init__(self, workspace: Workspace) -> None:
        self._indices = np.zeros(len(workspace.program.indices), dtype=np.int64)
        self._batches = 0

    def start(self, workspace: Workspace) -> None:
        self._batches += 1
        np.add(workspace.plan.starts * 8, workspace.plan.numbers.data_ptr(), self._indices)

    def bind(self, kernel: Kernel, workspace: Workspace) -> Step:
        recipe, accesses = recipe_of(kernel, workspace.program.indices)
        tensors = [workspace.tensor(access.view) for access in accesses]
        return partial(compiled(recipe), _addresses(tensors), self._indices.ctypes.data)

    def product(
        self, given: torch.Tensor, right: torch.Tensor, result: torch.Tensor, adding: bool
    ) -> Step:
        """`right` may be transposed. The kernel reads it by rows, so then it reads a copy."""
        by_rows = right if right.stride(1) == 1 else right.new_empty(right.shape)
        tensors, copied_for = [given, by_rows, result], -1
        recipe = SmallProduct(
            len(right), right.shape[1], tuple(t.stride(0) for t in tensors), adding
        )
        multiply = partial(compiled(recipe), _addresses(tensors), None)

        def step(low: int, high: int) -> None:
            nonlocal copied_for
            if copied_for != self._batches:
                copied_for = self._batches
                by_rows.copy_(right)
            multiply(low, high)

        return multiply if by_rows is right else step


def _addresses(tensors: list[torch.Tensor]) -> Any:
    return (ctypes.c_int64 * len(tensors))(*(tensor.data_ptr() for tensor in tensors))
