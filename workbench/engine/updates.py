"""Apply an optimizer's elementwise rule in place."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from workbench.engine.gradients import Gradient, Rows


class Update:
    """A rule `(weight, gradient, *states, **scalars) -> (weight, *states)`, applied in place."""

    def __init__(self, rule: Callable[..., Sequence[Any]], states: int) -> None:
        self.rule, self.states = rule, states

    @torch.no_grad()
    def __call__(
        self, weight: torch.Tensor, gradient: Gradient, states: list[torch.Tensor], **scalars: Any
    ) -> None:
        targets = [weight, *states]
        if isinstance(gradient, Rows):
            first, *rest = (target[gradient.index] for target in targets)
            results = self.rule(first, gradient.values, *rest, **scalars)
            for target, result in zip(targets, results, strict=True):
                target.index_copy_(0, gradient.index, result)
        else:
            results = self.rule(weight, gradient, *states, **scalars)
            for target, result in zip(targets, results, strict=True):
                target.copy_(result)
