"""The losses of a run: per step, as a curve to plot, and as a row per epoch."""

import math
from typing import Any

import numpy as np
import torch

POINTS_PER_EPOCH = 25
MOST_STEPS_PER_POINT = 50


class Log:
    """Losses on a device wait in `unread`, so that a step never has to wait for one."""

    def __init__(self, examples: int, batch_size: int) -> None:
        self.examples, self.batch_size = examples, batch_size
        self.steps_per_epoch = math.ceil(examples / batch_size)
        self.losses: list[float] = []
        self.unread: list[torch.Tensor] = []
        self.curve: list[tuple[float, float]] = []
        self.epochs: list[dict[str, Any]] = []
        self.seconds = 0.0  # spent on the current epoch
        self.refused = False
        self._stride = min(math.ceil(self.steps_per_epoch / POINTS_PER_EPOCH), MOST_STEPS_PER_POINT)
        self._plotted = 0

    @property
    def steps(self) -> int:
        return len(self.losses) + len(self.unread)

    @property
    def epochs_done(self) -> float:
        """How many times the data has been seen, with the fraction of the current epoch."""
        epoch, step = divmod(self.steps, self.steps_per_epoch)
        return epoch + step * self.batch_size / self.examples

    def add(self, loss: float | torch.Tensor) -> None:
        """Record a step. A NaN marks a refused one: neither it nor any later step counts."""
        if isinstance(loss, torch.Tensor):
            self.unread.append(loss)
            return
        self.refused |= math.isnan(loss)
        if self.refused:
            return
        self.losses.append(loss)
        steps = len(self.losses)
        if steps == 1 or steps % self.steps_per_epoch % self._stride == 0:
            recent = self.losses[self._plotted :]
            self.curve.append((self.epochs_done, sum(recent) / len(recent)))
            self._plotted = steps

    def read(self) -> bool:
        """Fetch the waiting losses. Return False if a step has been refused."""
        losses = torch.stack(self.unread).tolist() if self.unread else []
        self.unread = []
        for loss in losses:
            self.add(loss)
        return not self.refused

    def epoch_loss(self) -> float:
        """Return the mean loss per example of the epoch that has just ended."""
        sizes = np.diff([*range(0, self.examples, self.batch_size), self.examples])
        return float(np.average(self.losses[-self.steps_per_epoch :], weights=sizes))

    def state(self) -> list[Any]:
        return [torch.tensor(self.losses, dtype=torch.float64), self.epochs, self.seconds]

    def restore(self, state: list[Any]) -> None:
        losses, self.epochs, self.seconds = state
        for loss in losses.tolist():
            self.add(loss)
