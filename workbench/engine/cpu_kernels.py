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

from workbench.engine import (
    cpu_codegen,
    cpu_products,
    kernel_cache,
    llvm_writer,
    sharing,
    threads,
    vector_math,
)
from workbench.engine.cpu_products import MatrixProduct
from workbench.engine.recipes import Recipe, recipe_of
from workbench.engine.statements import Kernel

if TYPE_CHECKING:
    from workbench.engine.workspace import Step, Workspace

# Calling it releases the interpreter lock.
_SIGNATURE = ctypes.CFUNCTYPE(
    None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64
)
_LOCK = threading.Lock()
_WORK_OF_A_STORE = 30  # with the arithmetic before it, in multiply-adds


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
        for module in (cpu_codegen, cpu_products, llvm_writer, sharing, vector_math)
    ]
    identity = repr((binding.get_process_triple(), name, features, llvmlite.__version__, generator))
    return make, 16 if features.get("avx512f") else 8, identity


@cache
def compiled(
    recipe: Recipe | MatrixProduct | sharing.Share,
) -> Callable[[Any, Any, int, int], None]:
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


def _bound(recipe: Recipe | MatrixProduct, addresses: Any, indices: Any) -> threads.RowStep:
    """A kernel as a function of a range of rows."""
    alone = partial(compiled(recipe), addresses, indices)
    work = _work_of_a_row(recipe) if sharing.openmp() else 0
    if not work:
        return lambda low, high, depth=1: alone(low, high)
    together = sharing.shared(compiled(sharing.Share()), compiled(recipe), addresses, indices)
    return threads.by_rows(alone, together, work)


def _work_of_a_row(recipe: Recipe | MatrixProduct) -> int:
    """In multiply-adds, or 0 if two rows may write to one place and so must take turns."""
    if isinstance(recipe, MatrixProduct):
        return (recipe.depth or 1) * recipe.width
    stores = [(width, recipe.operands[s.operand]) for width, some in recipe.passes for s in some]
    if all(target.stride and target.index is None for _, target in stores):
        return _WORK_OF_A_STORE * sum(width for width, _ in stores)
    return 0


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
        return _bound(recipe, _addresses(tensors), self._indices.ctypes.data)

    def product(
        self, given: torch.Tensor, right: torch.Tensor, result: torch.Tensor, adding: bool
    ) -> Step:
        """`right` may be transposed. The kernel reads it by rows, so then it reads a copy."""
        by_rows = right if right.stride(1) == 1 else right.new_empty(right.shape)
        multiply, copied_for = _product([given, by_rows, result], len(right), adding), -1

        def step(low: int, high: int) -> None:
            nonlocal copied_for
            if copied_for != self._batches:
                copied_for = self._batches
                by_rows.copy_(right)
            multiply(low, high)

        return multiply if by_rows is right else step

    def weight_gradient(
        self, seeds: torch.Tensor, given: torch.Tensor, gradient: torch.Tensor
    ) -> Step:
        """Sets `gradient` to `seeds.T @ given`, over a range of their rows."""
        summed = (ctypes.c_int64 * 2)()
        multiply = _product([seeds, given, gradient], None, True, summed)

        def step(low: int, high: int) -> None:
            summed[:] = [low, high]
            gradient.zero_()
            multiply(0, len(gradient), high - low)

        return step


def _product(
    tensors: list[torch.Tensor], depth: int | None, adding: bool, summed: Any = None
) -> threads.RowStep:
    strides = tuple(tensor.stride(0) for tensor in tensors)
    recipe = MatrixProduct(depth, tensors[1].shape[1], strides, adding)
    return _bound(recipe, _addresses(tensors), summed)


def _addresses(tensors: list[torch.Tensor]) -> Any:
    return (ctypes.c_int64 * len(tensors))(*(tensor.data_ptr() for tensor in tensors))
