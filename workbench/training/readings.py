"""The learning rate, the dropout and each block's gradient norm, read now and then."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import pandas as pd
import torch

from workbench.engine.gradients import Gradient, Rows

MOST_READINGS = 200
_PARTS_OF_A_RUN, _PARTS_OF_WHAT_IS_DONE = 50, 8


class Reading(NamedTuple):
    """What one step used. `epoch` is how many times the data had been seen before it."""

    step: int
    epoch: float
    lr: float
    dropout: dict[str, float]
    norms: Mapping[str, float]


class Readings:
    """A run's readings, thinned as it goes so that a long one keeps no more than a short one."""

    def __init__(self) -> None:
        self.taken: list[Reading] = []

    def is_due(self, step: int, last_step: int) -> bool:
        """Whether the curves need this step, however fast the run is and wherever it is stopped."""
        gap = min(last_step // _PARTS_OF_A_RUN, step // _PARTS_OF_WHAT_IS_DONE)
        return not self.taken or step >= min(self.taken[-1].step + gap, last_step)

    def add(self, reading: Reading) -> None:
        taken = self.taken
        if len(taken) >= MOST_READINGS:
            first, span = taken[0].step, max(reading.step - taken[0].step, 1)
            slots = {(r.step - first) * (MOST_READINGS // 2) // span: r for r in reversed(taken)}
            taken = list(reversed(slots.values()))
        self.taken = [*taken, reading]  # a new list, since another thread may be drawing the old

    def to_frame(self) -> pd.DataFrame:
        rows = [
            {"step": reading.step, "epoch": reading.epoch, "lr": reading.lr}
            | {f"dropout/{site}": chance for site, chance in reading.dropout.items()}
            | {f"norm/{block}": norm for block, norm in reading.norms.items()}
            for reading in self.taken
        ]
        return pd.DataFrame(rows, columns=None if rows else ["step", "epoch", "lr"])


class BlockNorms(Mapping[str, float]):
    """The length of each block's gradient. `blocks` gives each trained weight's block.

    The lengths stay on the device until they are looked at, so that a step never waits for them.
    """

    def __init__(self, gradients: Mapping[str, Gradient], blocks: Mapping[str, str]) -> None:
        trained = {name: gradient for name, gradient in gradients.items() if name in blocks}
        tensors = [each.values if isinstance(each, Rows) else each for each in trained.values()]
        self._blocks, self._names = blocks, list(trained)
        self._lengths = torch.stack(torch._foreach_norm(tensors)) if tensors else torch.zeros(0)

    @cached_property
    def _norms(self) -> dict[str, float]:
        norms = dict.fromkeys(self._blocks.values(), 0.0)
        for name, length in zip(self._names, self._lengths.tolist(), strict=True):
            norms[self._blocks[name]] = math.hypot(norms[self._blocks[name]], length)
        return norms

    def __getitem__(self, block: str) -> float:
        return self._norms[block]

    def __iter__(self) -> Iterator[str]:
        return iter(self._norms)

    def __len__(self) -> int:
        return len(self._norms)
