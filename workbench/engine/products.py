"""Matrix products, through the quickest of torch's routines for the processor and the shape."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

import torch

from workbench import onednn
from workbench.engine import sharing
from workbench.engine.cpu_kernels import CpuKernels
from workbench.engine.statements import Product, WeightGradient
from workbench.engine.threads import large_product

if TYPE_CHECKING:
    from workbench.engine.workspace import Step, Workspace

# From this many multiply-adds on, a product repays the cost of oneDNN and of a second thread.
_LARGE = 6_000_000
_LARGEST_GENERATED = 2**19  # weights; more than that leave the cache, and need a library's packing
_REPAYS_REPACKING = 96  # rows: a library copies the whole weight at every call


def spare_rows(rows: int) -> int:
    """How far past its rows a product may read, for any number of rows up to this."""
    return max(8, 1 << max(rows.bit_length() - 5, 0))


def _padded(rows: int) -> int:
    """Round up to one of a few sizes, since each new shape costs a millisecond or two."""
    step = spare_rows(rows)
    return -(-rows // step) * step


def _fewest_rows_of_a_large(weight: torch.Tensor) -> float:
    usable = weight.is_cpu and weight.dtype == torch.float32 and min(weight.shape) >= 16
    return _LARGE / weight.numel() if usable else math.inf


def _generated_is_faster(weight: torch.Tensor) -> bool:
    """For any number of rows. It is so on AMD's AVX-512; other processors have not been timed."""
    return weight.numel() <= _LARGEST_GENERATED and onednn.is_faster() and bool(sharing.openmp())


def _large(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    if onednn.is_faster():
        multiply = partial(onednn.linear, left.contiguous(), right.T)
    else:
        multiply = partial(torch.mm, left, right)
    return large_product((left.shape, right.shape, left.stride(), right.stride()), multiply)


def bind_product(product: Product, workspace: Workspace) -> Step:
    given, result = workspace.tensor(product.given), workspace.tensor(product.result)
    weight = workspace.tensor(product.weight.whole)
    right = weight if product.backward else weight.T
    adding, many = product.mode == "add", max(_fewest_rows_of_a_large(weight), _REPAYS_REPACKING)
    small = workspace.backend.product(given, right, result, adding)
    if isinstance(workspace.backend, CpuKernels) and _generated_is_faster(weight):
        return small

    def step(low: int, high: int) -> None:
        if high - low >= many:
            found = _large(given[low : low + _padded(high - low)], right)[: high - low]
            (result[low:high].add_ if adding else result[low:high].copy_)(found)
        else:
            small(low, high)

    return step


def bind_weight_gradient(statement: WeightGradient, workspace: Workspace) -> Step:
    product = statement.of
    given, seeds = workspace.tensor(product.given), workspace.tensor(product.result.adjoint)
    gradient = workspace.tensor(product.weight.adjoint.whole)
    if isinstance(workspace.backend, CpuKernels) and _generated_is_faster(gradient):
        return workspace.backend.weight_gradient(seeds, given, gradient)
    many = _fewest_rows_of_a_large(gradient) / 2  # the other way is BLAS here, so switch sooner

    def step(low: int, high: int) -> None:
        if high - low < many:
            torch.mm(seeds[low:high].T, given[low:high], out=gradient)
            return
        end = low + _padded(high - low)
        # What an earlier batch left in the spare rows must not count.
        seeds[high:end].zero_()
        given[high:end].zero_()
        gradient.copy_(_large(seeds[low:end].T, given[low:end]))

    return step
