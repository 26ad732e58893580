"""The gradient of an embedding table, which touches only a few rows."""

from typing import Any, NamedTuple

import torch


class Rows(NamedTuple):
    """The non-zero rows of a gradient. No row is listed twice."""

    index: torch.Tensor  # type: ignore[assignment]
    values: torch.Tensor

    def dense(self, like: torch.Tensor) -> torch.Tensor:
        return torch.zeros_like(like).index_copy_(0, self.index, self.values)

    def plus(self, other: Any) -> "Rows":
        index, places = torch.cat([self.index, other.index]).unique(return_inverse=True)
        total = self.values.new_zeros(len(index), self.values.shape[1])
        return Rows(index, total.index_add_(0, places, torch.cat([self.values, other.values])))


Gradient = torch.Tensor | Rows
