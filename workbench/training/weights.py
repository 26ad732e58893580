"""The versions of a model's weights: those being trained, and those shown to the user."""

from collections.abc import Collection, Mapping

import torch

from workbench.training.protocol import Trainable

Snapshot = Mapping[str, torch.Tensor]


class Weights:
    """Put the averaged or best weights into a model, and take them out again to train on."""

    def __init__(self, model: Trainable, trained: Collection[str]) -> None:
        self._model = model
        self._frozen = {name for name, _ in model.named_parameters()} - set(trained)
        self._shown: Snapshot = {}
        self._trained: Snapshot = {}

    def _live(self) -> Snapshot:
        return {
            name: tensor
            for name, tensor in self._model.state_dict().items()
            if isinstance(tensor, torch.Tensor) and name not in self._frozen
        }

    def snapshot(self) -> dict[str, torch.Tensor]:
        """Copy all that training can change, buffers included."""
        return {name: tensor.clone() for name, tensor in self._live().items()}

    def load(self, snapshot: Snapshot) -> None:
        live = self._model.state_dict()
        for name, tensor in snapshot.items():
            live[name].copy_(tensor)

    def show(self, snapshot: Snapshot) -> None:
        self.put_back()
        self._trained, self._shown = self.snapshot(), snapshot
        self.load(snapshot)

    def put_back(self) -> None:
        """Undo `show`, unless someone has changed the model since: their weights then stand."""
        if self._shown:
            live = self._live()
            if all(torch.equal(live[name], tensor) for name, tensor in self._shown.items()):
                self.load(self._trained)
        self._trained, self._shown = {}, {}
