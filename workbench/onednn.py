"""torch's products call MKL, which leaves AVX-512 unused on AMD processors: half their speed."""

from functools import cache

import torch
from llvmlite import binding


@cache
def is_faster() -> bool:
    wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    is_amd = binding.get_host_cpu_name().startswith("znver")
    return wide and is_amd and torch.backends.mkldnn.is_available()


def linear(
    rows: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None
) -> torch.Tensor:
    """`torch.nn.functional.linear` for float32 on the CPU, without gradients."""
    multiply = torch.ops.mkldnn._linear_pointwise.default
    return multiply(rows.contiguous(), weight, bias, "none", [], "")
