"""An exponential moving average of the weights, at a cost that ignores the vocabulary's size."""

from collections.abc import Mapping
from typing import Any

import torch

SMALLEST_SCALE = 1e-12


class MovingAverage:
    """After step t, `average += (1 - d) * (weight - average)`, with d = min(decay, t / (t + 9)).

    The early, smaller d forgets the random start quickly. What is stored is how far the average
    lags behind, `weight - average = scale * lag`. A step then only has to add its own change,
    times `gain`, to the lag: the decay of every other row is the one multiplication of `scale`.
    """

    def __init__(self, weights: Mapping[str, torch.Tensor], decay: float) -> None:
        self._weights, self._decay = weights, decay
        self.lags = {name: torch.zeros_like(weight) for name, weight in weights.items()}
        self._scale = self.gain = 1.0

    def begin_step(self, step: int) -> None:
        if self._scale < SMALLEST_SCALE:
            torch._foreach_mul_(list(self.lags.values()), self._scale)
            self._scale = 1.0
        self.gain = 1 / self._scale
        self._scale *= min(self._decay, step / (step + 9))

    @torch.no_grad()
    def current(self) -> dict[str, torch.Tensor]:
        """Return the average so far."""
        # The lag of a run that is diverging can overflow before its weights do.
        return {
            name: self.lags[name].nan_to_num(0, 0, 0).mul_(-self._scale).add_(weight)
            for name, weight in self._weights.items()
        }

    def state(self) -> list[Any]:
        return [self.lags, self._scale]

    def restore(self, state: list[Any]) -> None:
        lags, self._scale = state
        for name, lag in self.lags.items():
            lag.copy_(lags[name])
