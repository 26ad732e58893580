"""Float32 values of every size, and a measure of rounding error."""

import math

import numpy as np
import torch

FUNCTIONS = {
    name: getattr(torch, name)
    for name in ["exp", "log", "sqrt", "tanh", "sigmoid", "relu", "abs", "neg"]
}
_LIMITS = np.finfo(np.float32)
_EDGES = [0, _LIMITS.smallest_subnormal, _LIMITS.tiny, _LIMITS.max, math.inf, math.nan]
# Where a formula clamps its input, or its result leaves the normal numbers.
_EDGES += [math.log(2) / 2, 1, 9.02, 10, 17, 30, 87.3, 88.3, 88.4, 88.7, 88.72, 88.73, 103.9, 110]


def float32_range(count):
    """Half are random bits, and half lie where the functions change."""
    random = np.random.default_rng(0)
    anywhere = random.integers(2**32, size=count // 2, dtype=np.uint32).view(np.float32)
    near = random.uniform(-1, 1, count // 2) * random.choice([1, 12, 110], count // 2)
    edges = np.array([*_EDGES, *(-edge for edge in _EDGES)])
    finite = anywhere[np.isfinite(anywhere)]
    return torch.from_numpy(np.concatenate([edges, finite, near], dtype=np.float32))


def assert_within_ulps(found, exact, most):
    """`exact` is float64. A result below the normal numbers need only be that near to zero."""
    rounded = exact.float()
    finite = rounded.isfinite()
    torch.testing.assert_close(found[~finite], rounded[~finite], equal_nan=True)
    sizes = rounded[finite].abs().double()
    ulps = 2.0 ** (torch.frexp(sizes).exponent.double() - 24)
    allowed = torch.where(sizes < _LIMITS.tiny, float(_LIMITS.tiny), most * ulps)
    wrong = ~((found[finite] - exact[finite]).abs() <= allowed)
    assert not wrong.any(), f"{found[finite][wrong][:5]} should be {exact[finite][wrong][:5]}"
