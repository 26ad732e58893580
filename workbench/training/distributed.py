"""Data-parallel training: each process takes a share of every batch, and all take the same step."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
import torch.distributed as dist

from workbench.engine.gradients import Gradient, Rows
from workbench.training.protocol import Encoded

DENSE = -1


class Team:
    """The processes of the default torch.distributed group."""

    def __init__(self, weights: Mapping[str, torch.Tensor]) -> None:
        if not dist.is_initialized():
            raise RuntimeError(
                "distributed=True needs a process group: start the script with torchrun and call "
                "torch.distributed.init_process_group() first."
            )
        self.rank, self.size = dist.get_rank(), dist.get_world_size()
        self._weights = weights
        # Sizes and flags are known on the host, and stay there whatever the model's device.
        self._host = dist.new_group(backend="gloo")

    def synchronise(self, tensors: Mapping[str, Any]) -> None:
        """Give every process the first one's values."""
        for tensor in tensors.values():
            if isinstance(tensor, torch.Tensor):
                shared = tensor.contiguous()
                dist.broadcast(shared, 0)
                tensor.copy_(shared)

    def first(self, values: Sequence[float]) -> list[float]:
        """Return the first process's numbers, so that all decide alike."""
        shared = torch.tensor(values, dtype=torch.float64)
        dist.broadcast(shared, 0, group=self._host)
        return shared.tolist()

    def anyone(self, wish: bool) -> bool:
        votes = torch.tensor(int(wish))
        dist.all_reduce(votes, group=self._host)
        return bool(votes)

    def batches(
        self, data: Encoded, groups: Sequence[np.ndarray], seed: int
    ) -> Iterator[tuple[Any, float]]:
        """Yield this process's part of each batch, and that part's share of the batch."""
        parts = [group[self.rank :: self.size].copy() for group in groups]
        shares = [len(part) / len(group) for part, group in zip(parts, groups, strict=True)]
        # A process left without an example borrows one, which counts for nothing.
        parts = [
            part if len(part) else group[:1] for part, group in zip(parts, groups, strict=True)
        ]
        return zip(data.batches(parts, seed), shares, strict=True)

    @torch.no_grad()
    def combine(
        self, loss: torch.Tensor, gradients: dict[str, Gradient], share: float
    ) -> tuple[torch.Tensor, dict[str, Gradient]]:
        """Return the loss and gradients of the whole batch. Embeddings travel as rows."""
        counts = torch.zeros(self.size, len(self._weights), dtype=torch.int64)
        counts[self.rank] = torch.tensor([_count(gradients.get(name)) for name in self._weights])
        dist.all_reduce(counts, group=self._host)

        combined: dict[str, Gradient] = {}
        dense = {}
        for (name, weight), sizes in zip(self._weights.items(), counts.T.tolist(), strict=True):
            gradient = gradients.get(name)
            if DENSE in sizes:
                gradient = gradient.dense(weight) if isinstance(gradient, Rows) else gradient
                dense[name] = torch.zeros_like(weight) if gradient is None else gradient
            elif any(sizes):
                combined[name] = self._join_rows(weight, gradient, sizes, share)

        pieces = [loss, *dense.values()]
        flat = torch.cat([piece.reshape(-1) for piece in pieces]).mul_(share)
        dist.all_reduce(flat)
        total, *sums = flat.split([piece.numel() for piece in pieces])
        for (name, like), summed in zip(dense.items(), sums, strict=True):
            combined[name] = summed.view(like.shape)
        return total[0], combined

    def _join_rows(self, weight: torch.Tensor, own: Any, sizes: list[int], share: float) -> Rows:
        index = torch.zeros(sum(sizes), dtype=torch.int64, device=weight.device)
        values = weight.new_zeros(sum(sizes), *weight.shape[1:])
        if own is not None:
            mine = slice(sum(sizes[: self.rank]), sum(sizes[: self.rank + 1]))
            index[mine], values[mine] = own.index, own.values * share
        dist.all_reduce(index)
        dist.all_reduce(values)
        distinct, place = index.unique(return_inverse=True)
        sums = values.new_zeros(len(distinct), *weight.shape[1:])
        return Rows(distinct, sums.index_add_(0, place, values))


def _count(gradient: Gradient | None) -> int:
    if gradient is None:
        return 0
    return len(gradient.index) if isinstance(gradient, Rows) else DENSE
