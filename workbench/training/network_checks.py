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


def activations(probed: Iterable[Any]) -> Iterator[Finding]:
    for activation in probed:
        path, values = activation.path, np.asarray(activation.values)
        if activation.function == "relu" and activation.feeds_head:
            yield Finding(
                "relu_on_logits",
                path,
                f"{path} is a ReLU on the logits. A class whose score goes negative gets no "
                "gradient, and once all have, the loss is the same on every batch.",
                "Remove this ReLU: the logits must be free to be negative.",
            )
        if len(values) < FEWEST_ROWS:
            continue
        if activation.function == "relu":
            dead = int((values <= 0).all(axis=0).sum())
            if dead > MOST_DEAD * values.shape[1]:
                yield Finding(
                    "dead_relu",
                    path,
                    f"{dead} of the {values.shape[1]} ReLU units at {path} are dead: they gave 0 "
                    "for every example checked, so no gradient passes through them.",
                    "Start again with a lower lr, or use Tanh here.",
                )
            continue
        slope = 4 * values * (1 - values) if activation.function == "sigmoid" else 1 - values**2
        share = float((slope < FLAT_SLOPE).mean())
        if share > MOST_SATURATED:
            yield Finding(
                "saturated",
                path,
                f"The {activation.function} at {path} is saturated: {share:.0%} of its values are "
                "at its limits, where it passes almost no gradient.",
                "Start again with a lower lr or max_change=2, and scale down any large inputs.",
            )


def vanishing(depth_gradients: Mapping[str, np.ndarray]) -> Iterator[Finding]:
    for path, norms in depth_gradients.items():
        if len(norms) == 0 or not norms[0] > 0:
            continue
        reached = int(np.flatnonzero(norms >= VANISHED * norms[0])[-1]) + 1
        if reached <= len(norms) / 2:
            yield Finding(
                "vanishing_gradient",
                path,
                f"The gradient vanishes with depth in {path}: {reached} levels below the root it "
                f"is under a millionth of the root's, and the trees have {len(norms)} levels. "
                "Deeper nodes teach the model nothing.",
                "Use a gated cell such as a Tree-LSTM, shallower trees, or labels on inner nodes.",
            )


def no_gradient(blocks: Mapping[str, str], silent: Collection[str]) -> Iterator[Finding]:
    """`blocks` gives each trained parameter's block; the `silent` ones never had a gradient."""
    heard = {block for name, block in blocks.items() if name not in silent}
    for block in dict.fromkeys(blocks.values()):
        if block not in heard:
            yield Finding(
                "no_gradient",
                block,
                f"{block} has had no gradient, so it is not learning.",
                "Check that some example reaches it, that its result is used, and that nothing "
                "after it detaches, rounds or zeroes that result. If that is meant, freeze it.",
            )
