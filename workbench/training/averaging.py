"""An exponential moving average of the weights, at a cost that ignores the vocabulary's size."""

import math
from collections.abc import Mapping

import torch

from workbench.engine.gradients import Gradient, Rows


class MovingAverage:
    """After step t, `average += (1 - d) * (weight - average)`, with d = min(decay, t / (t + 9)).

    The early, smaller d forgets the random start quickly. A weight that stands still can be
    averaged over all those steps at once, so each one, and each row of an embedding, is brought
    up to date only just before it changes. Its stamp is the sum of log d at that moment.
    """

    def __init__(self, weights: Mapping[str, torch.Tensor], decay: float) -> None:
        self._weights, self._decay = weights, decay
        self._values = {name: weight.detach().clone() for name, weight in weights.items()}
        self._row_stamps: dict[str, torch.Tensor] = {}
        self._dense = list(weights)
        self._now = self._dense_stamp = 0.0

    def before_step(self, gradients: Mapping[str, Gradient], step: int) -> None:
        """Account for the weights as they are, since step number `step` is about to move them."""
        for name, gradient in gradients.items():
            if isinstance(gradient, Rows):
                self._catch_up_rows(name, gradient.index)
            elif name in self._row_stamps:
                self._catch_up_rows(name, torch.arange(len(gradient), device=gradient.device))
                del self._row_stamps[name]
                self._dense.append(name)
        if self._dense:
            torch._foreach_lerp_(
                [self._values[name] for name in self._dense],
                [self._weights[name] for name in self._dense],
                -math.expm1(self._now - self._dense_stamp),
            )
        self._dense_stamp = self._now
        self._now += math.log(min(self._decay, step / (step + 9)))

    def _catch_up_rows(self, name: str, index: torch.Tensor) -> None:
        values = self._values[name]
        if name not in self._row_stamps:
            self._dense.remove(name)
            self._row_stamps[name] = values.new_full(
                (len(values), 1), self._dense_stamp, dtype=torch.float64
            )
        stamps = self._row_stamps[name]
        kept = (self._now - stamps.index_select(0, index)).exp_().to(values.dtype)
        rows = self._weights[name].index_select(0, index)
        values.index_copy_(0, index, rows.lerp_(values.index_select(0, index), kept))
        stamps.index_fill_(0, index, self._now)

    @torch.no_grad()
    def current(self) -> dict[str, torch.Tensor]:
        """Return the average so far. Asking changes nothing."""
        averages = {}
        for name, values in self._values.items():
            stamp = self._row_stamps.get(name, torch.tensor(self._dense_stamp, dtype=torch.float64))
            averages[name] = self._weights[name].lerp(values, (self._now - stamp).exp().to(values))
        return averages

    def state(self) -> dict:
        return {"values": self._values, "rows": self._row_stamps, "stamps": self._stamps}

    def restore(self, state: dict) -> None:
        self._values, self._row_stamps = state["values"], state["rows"]
        self._now, self._dense_stamp = state["stamps"]
        self._dense = [name for name in self._values if name not in self._row_stamps]

    @property
    def _stamps(self) -> list[float]:
        return [self._now, self._dense_stamp]
