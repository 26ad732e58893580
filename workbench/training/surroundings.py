"""What a run changes around it while it trains, and puts back afterwards."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch

from workbench.training.protocol import Trainable


class RandomState:
    """A run's own stream of torch's global random numbers, which a user's module may draw on."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self._generators = [torch.default_generator]
        if device.type == "cuda":
            torch.cuda.init()
            index = torch.cuda.current_device() if device.index is None else device.index
            self._generators.append(torch.cuda.default_generators[index])
        self._states = [
            torch.Generator(each.device).manual_seed(seed).get_state() for each in self._generators
        ]

    @contextmanager
    def in_use(self) -> Iterator[None]:
        outer = self.state()
        self._set(self._states)
        try:
            yield
        finally:
            self._states = self.state()
            self._set(outer)

    def _set(self, states: list[torch.Tensor]) -> None:
        # A checkpoint made on another kind of device has more or fewer states.
        for generator, state in zip(self._generators, states, strict=False):
            generator.set_state(state.cpu())

    def state(self) -> list[torch.Tensor]:
        """Return the generators' states, which are the run's while it is `in_use`."""
        return [generator.get_state() for generator in self._generators]

    def restore(self, state: list[torch.Tensor]) -> None:
        self._states = state


@contextmanager
def set_for_training(
    model: Trainable, trained: Collection[str], class_weights: Mapping[Any, float] | None
) -> Iterator[None]:
    """Freeze the other weights and set the class weights. Undo that, and any dropout schedule."""
    frozen = [
        weight
        for name, weight in model.named_parameters()
        if weight.requires_grad and name not in trained
    ]
    dropout, earlier_weights, mode = dict(model.dropout), model.class_weights, model.training
    try:
        for weight in frozen:
            weight.requires_grad_(False)
        if class_weights is not None:
            model.class_weights = class_weights
        model.train(True)
        with model.training_session():
            yield
    finally:
        for weight in frozen:
            weight.requires_grad_(True)
        model.dropout.update(dropout)
        if class_weights is not None:
            model.class_weights = earlier_weights
        model.train(mode)
