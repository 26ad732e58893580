"""Decide when to examine a run, and keep what was found."""

from dataclasses import astuple
from typing import Any

import numpy as np
import torch

from workbench.engine.gradients import Gradient, Rows
from workbench.training import data_checks, loss_checks, network_checks
from workbench.training.findings import Finding
from workbench.training.log import Log
from workbench.training.optimizer import Optimizer
from workbench.training.protocol import Trainable

FIRST_CHECK = 200
PROBED_EXAMPLES = 32
SCORED_EXAMPLES = 256

# Causes come before their symptoms.
GROUPS = ("data", "divergence", "network", "gradient", "loss")


class Diagnosis:
    """Looking inside the network costs a few batches, so it happens after 200, 400, 800...
    steps and at the end. Each look replaces the one before: a cured problem goes away.
    """

    def __init__(
        self, model: Trainable, data: Any, dev: Any, log: Log, optimizer: Optimizer
    ) -> None:
        self._model, self._log, self._optimizer = model, log, optimizer
        self._data, self._dev = data, dev
        self._found: dict[str, list[Finding]] = {group: [] for group in GROUPS}
        self._silent = set(optimizer.weights)
        self._heard: dict[str, torch.Tensor] = {}
        self.next_check = FIRST_CHECK

    @property
    def findings(self) -> list[Finding]:
        return [finding for group in GROUPS for finding in self._found[group]]

    def watch(self, gradients: dict[str, Gradient]) -> None:
        """Note which weights get a gradient. Once all have had one, this costs nothing."""
        for name in self._silent:
            if (gradient := gradients.get(name)) is not None:
                heard = (gradient.values if isinstance(gradient, Rows) else gradient).any()
                self._heard[name] = heard | self._heard[name] if name in self._heard else heard

    def read(self) -> None:
        """Fetch what `watch` has noted on the device."""
        if self._heard:
            heard = torch.stack(list(self._heard.values())).tolist()
            self._silent -= {name for name, yes in zip(self._heard, heard, strict=True) if yes}
            self._heard = {}

    def check_data(self) -> None:
        train = self._model.encode(self._data)
        dev = None if self._dev is None else self._model.encode(self._dev)
        self._found["data"] = [
            *data_checks.unknown_words(train, dev),
            *data_checks.leakage(train, dev),
        ]

    def check_divergence(self) -> None:
        self._found["divergence"] = list(
            loss_checks.divergence(self._log.losses, self._optimizer.options.lr)
        )

    def check(self) -> None:
        """Examine the network and the loss."""
        while self.next_check <= self._log.steps:
            self.next_check *= 2
        encoded = self._model.encode(self._data)
        batch = next(iter(encoded.batches([self._sample(PROBED_EXAMPLES)], None)))
        probe = self._model.probe(batch)
        self._found["network"] = [
            *network_checks.activations(probe.activations),
            *network_checks.vanishing(probe.depth_gradients),
        ]
        self._check_loss()

    def end_epoch(self, last: bool) -> None:
        self.read()
        self._found["gradient"] = list(
            network_checks.no_gradient(self._optimizer.blocks, self._silent)
        )
        if last:
            self.check()
        elif self._log.steps_per_epoch >= FIRST_CHECK / 4:
            self._check_loss()

    def _check_loss(self) -> None:
        self.check_divergence()
        self._found["loss"] = []

    def _sample(self, size: int) -> np.ndarray:
        count = self._log.examples
        return np.sort(np.random.default_rng(0).choice(count, min(size, count), replace=False))

    def state(self) -> dict[str, Any]:
        self.read()
        found = {group: list(map(astuple, each)) for group, each in self._found.items()}
        return {"silent": sorted(self._silent), "found": found}

    def restore(self, state: dict[str, Any] | None) -> None:
        while self.next_check <= self._log.steps:
            self.next_check *= 2
        if state:
            self._silent = set(state["silent"])
            for group, found in state["found"].items():
                self._found[group] = [Finding(*fields) for fields in found]
