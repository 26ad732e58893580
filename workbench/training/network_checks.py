"""What can be wrong inside the network: its activations and its gradients."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from workbench.training.findings import Finding

MOST_DEAD = 0.75
FEWEST_ROWS = 8
MOST_SATURATED = 0.8
# Where a sigmoid or tanh has under this share of its steepest slope, it is saturated.
FLAT_SLOPE = 0.02
VANISHED = 1e-6


def relus(probed: Iterable[Any]) -> Iterator[Finding]:
    for path, function, values, feeds_head in probed:
        if function != "relu":
            continue
        if feeds_head:
            yield Finding(
                "relu_on_logits",
                path,
                f"The logits come out of a ReLU, at {path}. A class whose score goes negative gets "
                "no gradient, and once all have, the loss is the same on every batch.",
                "Remove this ReLU: the logits must be free to be negative.",
            )
        dead = int((values <= 0).all(0).sum())
        if len(values) >= FEWEST_ROWS and dead > MOST_DEAD * values.shape[1]:
            yield Finding(
                "dead_relu",
                path,
                f"{dead} of the {values.shape[1]} ReLU units at {path} are dead: they gave 0 for "
                "every example checked, so no gradient passes through them.",
                "Start again with a lower lr, or use Tanh here.",
            )


def saturation(probed: Iterable[Any]) -> Iterator[Finding]:
    """Gates tend to saturate together, so they make one finding, at the worst of them."""
    shares = {}
    for path, function, values, _ in probed:
        if function != "relu" and len(values) >= FEWEST_ROWS:
            slope = 4 * values * (1 - values) if function == "sigmoid" else 1 - values * values
            if (share := int((slope < FLAT_SLOPE).sum()) / slope.numel()) > MOST_SATURATED:
                shares[path] = share
    if shares:
        worst, *others = sorted(shares, key=shares.__getitem__, reverse=True)
        yield Finding(
            "saturated",
            worst,
            f"{worst} is saturated: {shares[worst]:.0%} of its values are at its limits, where it "
            f"passes almost no gradient.{_likewise(others)}",
            "Start again with a lower lr or max_change=2, and scale down any large inputs.",
        )


def _likewise(paths: list[str]) -> str:
    return f" The same goes for {', '.join(paths)}." if paths else ""


def vanishing(depth_gradients: Mapping[str, np.ndarray]) -> Iterator[Finding]:
    for path, norms in depth_gradients.items():
        if len(norms) == 0 or not norms[0] > 0:
            continue
        reached = int(np.flatnonzero(norms >= VANISHED * norms[0])[-1]) + 1
        if reached <= len(norms) / 2:
            yield Finding(
                "vanishing_gradient",
                path,
                f"The gradient vanishes with depth in {path}: {reached + 1} levels down it "
                f"is under a millionth of that at the top, and the trees are {len(norms)} deep. "
                "Deeper nodes teach the model nothing.",
                "Use a gated cell such as a Tree-LSTM, shallower trees, or labels on inner nodes.",
            )


def no_gradient(blocks: Mapping[str, str], silent: Collection[str]) -> Iterator[Finding]:
    """`blocks` gives each trained parameter's block; the `silent` ones never had a gradient."""
    heard = {block for name, block in blocks.items() if name not in silent}
    if unheard := [block for block in dict.fromkeys(blocks.values()) if block not in heard]:
        *others, last = unheard  # The cut is most likely just after the last of them.
        yield Finding(
            "no_gradient",
            last,
            f"{last} has had no gradient, so it is not learning.{_likewise(others)}",
            "Check that some example reaches it, that its result is used, and that nothing after "
            "it detaches, rounds or zeroes that result. If that is meant, freeze it.",
        )
