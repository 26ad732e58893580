"""Kaldi's max-change: a limit on how far one step may move each block, and the whole model."""

import math
from collections.abc import Mapping

import pandas as pd
import torch

from workbench.training.patterns import assign


class MaxChange:
    """Scale a step's changes down to their limits, and count how often that was needed."""

    def __init__(
        self,
        block_of: Mapping[str, str],
        per_block: float | Mapping[str, float],
        overall: float,
        device: torch.device,
    ) -> None:
        self.blocks = list(dict.fromkeys(block_of.values()))
        self._slot = {name: self.blocks.index(block) for name, block in block_of.items()}
        rules = per_block.items() if isinstance(per_block, Mapping) else [("*", per_block)]
        given = assign(rules, self.blocks, "block_max_change", inside=True)
        # The whole model takes the last slot of each tensor. A limit of 0 is no limit.
        limits = [*(given.get(block, 0) for block in self.blocks), overall]
        self._limits = torch.tensor([limit or math.inf for limit in limits], device=device)
        # In double, so that the square of a huge change is still finite. Apple's GPUs have none.
        self._precision = torch.float32 if device.type == "mps" else torch.float64
        self._slots: dict[tuple[str, ...], torch.Tensor] = {}
        self.bites = torch.zeros(len(limits), dtype=torch.int64, device=device)
        self.smallest = torch.ones(len(limits), device=device)

    def limit(self, changes: Mapping[str, torch.Tensor]) -> None:
        """Shrink, in place, the changes about to be added to the named parameters."""
        names, tensors = tuple(changes), list(changes.values())
        if not names:
            return
        if names not in self._slots:
            slots = [self._slot[name] for name in names]
            self._slots[names] = torch.tensor(slots, device=self._limits.device)
        norms = torch.stack(torch._foreach_norm(tensors, 2, dtype=self._precision))
        squares = norms.new_zeros(len(self.blocks))
        sizes = squares.index_add_(0, self._slots[names], norms.square()).sqrt()
        own = (self._limits[:-1] / sizes).clamp(max=1)
        shared = (self._limits[-1:] / (own * sizes).norm()).clamp(max=1)
        torch._foreach_mul_(tensors, (own * shared)[self._slots[names]].unbind())
        factors = torch.cat([own, shared])
        self.bites += factors < 1
        self.smallest.copy_(torch.fmin(self.smallest, factors))

    def report(self, steps: int) -> pd.DataFrame:
        """Return a row for each limit: how many steps it shortened, and its smallest factor."""
        table = pd.DataFrame(
            {"limit": self._limits.tolist(), "limited": self.bites.tolist()},
            index=pd.Index([*self.blocks, "(whole model)"], name="block"),
        )
        table["share"] = table["limited"] / max(steps, 1)
        table["smallest_factor"] = self.smallest.tolist()
        return table[table["limit"] < math.inf]
