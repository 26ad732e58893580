"""Keep a model as it was after each epoch, to compare it with itself."""

import copy
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import torch

from workbench.training.callbacks import Callback

if TYPE_CHECKING:
    from workbench.training.run import Run


class KeepEpochs(Callback):
    """A callback whose `[epoch]` is a copy of the model then. Epoch 0 is before training.

    The weights are those being trained, not their moving average. Past `most` epochs or
    `megabytes`, it lets go of those that lie closest to their neighbours, but never the last.
    """

    def __init__(self, most: int = 12, megabytes: float = 250) -> None:
        self._most, self._bytes = most, megabytes * 1e6
        self._weights: dict[int, Mapping[str, torch.Tensor]] = {}
        self._model: Any = None

    def on_start(self, run: "Run") -> None:
        if not run.log.steps:
            self.on_epoch(run)

    def on_epoch(self, run: "Run") -> None:
        self._model = model = run.model
        frozen = {name for name, weight in model.named_parameters() if not weight.requires_grad}
        changing = {k: tensor for k, tensor in model.state_dict().items() if k not in frozen}
        size = sum(tensor.nbytes for tensor in changing.values())
        room = min(self._most, self._bytes // max(size, 1))
        # A new dict, since another thread may be listing the epochs.
        kept = dict(self._weights)
        if room >= 1:
            kept[len(run.log.epochs)] = {k: t.to("cpu", copy=True) for k, t in changing.items()}
        while len(kept) > room:
            epochs = list(kept)
            gaps = zip(epochs, epochs[1:], epochs[2:], strict=False)
            del kept[min(gaps, key=lambda e: e[2] - e[0], default=(0, epochs[0]))[1]]
        self._weights = kept

    def __iter__(self) -> Iterator[int]:
        return iter(self._weights)

    def __getitem__(self, epoch: int) -> Any:
        if (weights := self._weights.get(epoch)) is None:
            raise KeyError(f"Epoch {epoch} was not kept. Those kept are {list(self)}.")
        model = copy.deepcopy(self._model)
        model.load_state_dict(weights, strict=False)
        return model
