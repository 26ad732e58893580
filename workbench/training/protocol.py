"""What the trainer needs of a model."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np
import torch

from workbench.engine.gradients import Gradient


class Encoded(Protocol):
    """Examples turned into arrays, once."""

    @property
    def unknown_share(self) -> Mapping[str, float]: ...

    def __len__(self) -> int: ...

    def batches(self, groups: Sequence[np.ndarray], seed: int | None) -> Iterator[Any]:
        """Yield a batch for each group of example indices. The seed fixes all their noise."""

    def fingerprints(self) -> np.ndarray:
        """Return a number for each example, equal for equal inputs."""


class Trainable(Protocol):
    """A torch module that encodes data, differentiates its loss and scores itself."""

    seed: int
    training: bool
    class_weights: Any

    @property
    def design(self) -> Any: ...

    @property
    def device(self) -> torch.device: ...

    @property
    def dropout(self) -> dict[str, float]:
        """The drop probability at each site, which the trainer may change between batches."""

    @property
    def metric(self) -> str:
        """The key of `evaluate` that picks the best epoch."""

    @property
    def higher_is_better(self) -> bool: ...

    def encode(self, data: Any) -> Encoded: ...

    def gradients(self, batch: Any) -> tuple[torch.Tensor, dict[str, Gradient]]:
        """Return the mean loss and its gradients by parameter name, in buffers free to change."""

    def evaluate(self, data: Any) -> dict[str, Any]: ...

    def block_of(self, name: str) -> str:
        """Return the path of the block that owns a parameter."""

    def training_session(self) -> AbstractContextManager[Any]: ...

    def probe(self, batch: Any) -> Any:
        """Return the batch's `.activations` and `.depth_gradients`."""

    def first_non_finite(self, batch: Any) -> str | None:
        """Say where a NaN or infinity first appears: "example 4, node 2, block 'Embed'"."""

    def majority_score(self, train: Any, dev: Any) -> float | None:
        """Return the accuracy on `dev` of always answering the commonest class of `train`."""

    def named_parameters(self) -> Iterator[tuple[str, torch.nn.Parameter]]: ...

    def state_dict(self) -> dict[str, Any]: ...

    def train(self, mode: bool) -> Any: ...
