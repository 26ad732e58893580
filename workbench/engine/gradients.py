"""The gradient of an embedding table, which touches only a few rows."""

from typing import NamedTuple

import numpy as np
import torch

from workbench.engine.planning import upload


class Rows(NamedTuple):
    """The non-zero rows of a gradient. No row is listed twice."""

    index: torch.Tensor  # type: ignore[assignment]
    values: torch.Tensor

    def dense(self, like: torch.Tensor) -> torch.Tensor:
        return torch.zeros_like(like).index_copy_(0, self.index, self.values)


def summed(ids: np.ndarray, values: torch.Tensor) -> Rows:
    """Add up the rows that have the same id. On a GPU, torch's `unique` would stop the host."""
    index, places = (upload(part, values.device) for part in np.unique(ids, return_inverse=True))
    return Rows(index, values.new_zeros(len(index), values.shape[1]).index_add_(0, places, values))


Gradient = torch.Tensor | Rows
