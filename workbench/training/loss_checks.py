"""What the losses and scores say is wrong."""

from collections.abc import Iterator, Sequence

import numpy as np

from workbench.training.findings import Finding


def divergence(losses: Sequence[float], lr: float | None) -> Iterator[Finding]:
    if len(losses) < 2:
        return
    first, recent = losses[0], float(np.mean(losses[-max(1, len(losses) // 4) :]))
    if recent > max(1.5 * first, first + 1):
        yield Finding(
            "diverging",
            None,
            f"The loss is diverging: it has risen from {first:.3g} to {recent:.3g}. "
            "The learning rate is too high.",
            f"Start again with {f'lr={lr / 10:.2g} or less' if lr else 'a tenth of the rate'}, "
            "or limit each step with max_change=2.",
        )
