"""Decide when to examine a run, and keep what was found."""

from dataclasses import astuple
from functools import cache
from typing import Any

import torch

from workbench.engine.gradients import Gradient, Rows
from workbench.training import data_checks, loss_checks, network_checks
from workbench.training.examples import Examples
from workbench.training.findings import Finding
from workbench.training.log import Log
from workbench.training.optimizer import Optimizer
from workbench.training.protocol import Trainable

FIRST_CHECK = 200
FIRST_LOSS_CHECK = 50
PROBED_EXAMPLES = 32

# Causes come before their symptoms.
GROUPS = ("data", "divergence", "network", "gradient", "loss")


class Diagnosis:
    """The findings of a run. Each look replaces the one before, so a cured problem goes away.

    Looking inside the network costs as much as a few batches, so it is done after 200, 1600,
    12800... steps and at the end. The losses are also looked at between epochs, ever more rarely.
    """

    def __init__(
        self, model: Trainable, examples: Examples, log: Log, optimizer: Optimizer
    ) -> None:
        self._model, self._examples, self._log, self._optimizer = model, examples, log, optimizer
        self._found: dict[str, list[Finding]] = {}
        self._silent = set(optimizer.weights)
        self._heard: dict[str, torch.Tensor] = {}
        self._loss_checked = 0
        self.next_check = FIRST_CHECK

    @property
    def findings(self) -> list[Finding]:
        return [finding for group in GROUPS for finding in self._found.get(group, [])]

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
        if "data" not in self._found:
            sets = self._examples.train, self._examples.dev
            self._found["data"] = [
                *data_checks.unknown_words(*sets),
                *data_checks.leakage(self._examples),
            ]

    def check_divergence(self) -> None:
        rate = self._optimizer.options.lr
        self._found["divergence"] = list(loss_checks.divergence(self._log.losses, rate))

    def check(self, last: bool = False) -> None:
        """Examine the network and the loss."""
        self._plan_next_check()
        batches = self._examples.train.batches([self._examples.some(PROBED_EXAMPLES)], None)
        probe = self._model.probe(next(iter(batches)))
        self._found["network"] = [
            *network_checks.relus(probe.activations),
            *network_checks.saturation(probe.activations),
            *network_checks.vanishing(probe.depth_gradients),
        ]
        self._check_loss(last)

    def end_epoch(self, last: bool) -> None:
        self.read()
        silent = network_checks.no_gradient(self._optimizer.blocks, self._silent)
        self._found["gradient"] = list(silent)
        if last:
            self.check(last)
        elif self._log.steps >= max(FIRST_LOSS_CHECK, 1.5 * self._loss_checked):
            self._check_loss(last)

    def _check_loss(self, last: bool) -> None:
        self._loss_checked = self._log.steps
        self.check_divergence()
        model, examples, epochs = self._model, self._examples, self._log.epochs

        @cache  # Scoring takes time, so it waits until a loss looks wrong.
        def on_training_data() -> loss_checks.Score:
            majority = model.majority_score(examples.train, examples.sample)
            return self._score(model.evaluate(examples.sample), majority, len(examples.sample))

        found = list(loss_checks.flat(self._log.losses, on_training_data))
        if examples.dev is None:
            if found:
                found += loss_checks.majority(on_training_data(), "training")
        elif last or len(epochs) > 1:
            dev = [
                {key.removeprefix("dev_"): value for key, value in row.items()} for row in epochs
            ]
            majority = model.majority_score(examples.train, examples.dev)
            scores = [self._score(row, majority, len(examples.dev)) for row in dev]
            found += loss_checks.majority(max(scores, key=lambda score: score.value), "dev")
            found += loss_checks.overfitting(epochs, scores, on_training_data)
        self._found["loss"] = found

    def _score(
        self, scores: dict[str, Any], majority: float | None, size: int
    ) -> loss_checks.Score:
        """Pick a score that rises towards 1, whatever metric chooses the best epoch."""
        name = next((key for key in ("accuracy", "pearson") if key in scores), self._model.metric)
        return loss_checks.Score(name, float(scores[name]), majority, size)

    def _plan_next_check(self) -> None:
        while self.next_check <= self._log.steps:
            self.next_check *= 8

    def state(self) -> dict[str, Any]:
        self.read()
        found = {group: list(map(astuple, each)) for group, each in self._found.items()}
        return {"silent": sorted(self._silent), "found": found, "checked": self._loss_checked}

    def restore(self, state: dict[str, Any]) -> None:
        self._plan_next_check()
        self._silent, self._loss_checked = set(state["silent"]), state["checked"]
        for group, found in state["found"].items():
            self._found[group] = [Finding(*fields) for fields in found]
