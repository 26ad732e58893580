"""Matrix products, through the quickest of torch's routines for the processor and the shape."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

import torch
from llvmlite import binding

from workbench.engine.statements import Product, WeightGradient

if TYPE_CHECKING:
    from workbench.engine.workspace import Step, Workspace

# Below this many multiply-adds, oneDNN's cost per call outweighs its speed.
_SMALLEST_FOR_ONEDNN = 1_800_000


def spare_rows(rows: int) -> int:
    """How far past its rows a product may read, for any number of rows up to this."""
    return max(8, 1 << max(rows.bit_length() - 5, 0))


def padded(rows: int) -> int:
    """Round up to one of a few sizes, since oneDNN takes a millisecond to meet a new shape."""
    step = spare_rows(rows)
    return -(-rows // step) * step


@cache
def _onednn_is_faster() -> bool:
    """torch.mm calls MKL, which leaves AVX-512 unused on AMD processors: half their speed."""
    wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    is_amd = binding.get_host_cpu_name().startswith("znver")
    return wide and is_amd and torch.backends.mkldnn.is_available()


def _fewest_rows_for_onednn(weight: torch.Tensor) -> float:
    usable = weight.is_cpu and weight.dtype == torch.float32 and min(weight.shape) >= 16
    return _SMALLEST_FOR_ONEDNN / weight.numel() if usable and _onednn_is_faster() else torch.inf


def _onednn(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """left @ right.T"""
    return torch.ops.mkldnn._linear_pointwise.default(left, right, None, "none", [], "")  # type: ignore[no-any-return]


def bind_product(product: Product, workspace: Workspace) -> Step:
    given, result = workspace.tensor(product.given), workspace.tensor(product.result)
    weight = workspace.tensor(product.weight.whole)
    right, flipped = (weight, weight.T) if product.backward else (weight.T, weight)
    adding, many = product.mode == "add", _fewest_rows_for_onednn(weight)

    def step(low: int, high: int) -> None:
        if high - low >= many:
            found = _onednn(given[low : low + padded(high - low)], flipped)[: high - low]
            (result[low:high].add_ if adding else result[low:high].copy_)(found)
        elif adding:
            result[low:high].addmm_(given[low:high], right)
        else:
            torch.mm(given[low:high], right, out=result[low:high])

    return step


def bind_weight_gradient(statement: WeightGradient, workspace: Workspace) -> Step:
    product = statement.of
    given, seeds = workspace.tensor(product.given), workspace.tensor(product.result.adjoint)
    gradient = workspace.tensor(product.weight.adjoint.whole)
    many = 2 * _fewest_rows_for_onednn(gradient)

    def step(low: int, high: int) -> None:
        if high - low < many:
            torch.mm(seeds[low:high].T, given[low:high], out=gradient)
            return
        end = low + padded(high - low)
        # What an earlier batch left in the spare rows must not count.
        seeds[high:end].zero_()
        given[high:end].zero_()
        gradient.copy_(_onednn(seeds[low:end].T, given[low:end].T))

    return step
