"""A model's training, from its options to its history and findings."""

import math
import threading
import time
import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from workbench import display
from workbench.blocks.torch_modes import lasting_tensors, no_autocast
from workbench.training import failures
from workbench.training.best_epoch import BestEpoch
from workbench.training.callbacks import Callback, TensorBoard
from workbench.training.checkpoint import Checkpoint
from workbench.training.diagnosis import Diagnosis
from workbench.training.examples import Examples, class_weights, rereadable
from workbench.training.findings import Finding
from workbench.training.loop import Loop
from workbench.training.options import Options
from workbench.training.protocol import Trainable
from workbench.training.surroundings import RandomState, set_for_training
from workbench.training.weights import Weights

Status = Literal["ready", "running", "paused", "stopped", "finished", "failed"]


class TrainingWarning(UserWarning):
    """Training could not go on. The model is still usable, and the run's findings say why."""


class Run(display.Viewable):
    """The training of one model: start it with `fit`, `stop` it, and `fit` again to resume.

    The keywords are the fields of `Options`.
    """

    @lasting_tensors()
    def __init__(
        self,
        model: Trainable,
        data: Any,
        dev: Any = None,
        *,
        callbacks: Iterable[Callback] = (),
        **options: Any,
    ) -> None:
        if not hasattr(model, "gradients"):
            raise TypeError(
                f"Training needs a model, not a {type(model).__name__}. "
                "Make one from a design with wb.Model(design, train)."
            )
        data, dev = rereadable(data), rereadable(dev)
        if hasattr(model, "training_defaults"):
            options = model.training_defaults(data, options) | options
        if options.get("seed") is None:
            options["seed"] = model.seed
        chosen = Options.named(options)
        if chosen.patience and dev is None:
            raise ValueError("patience stops when the dev score stops improving: pass dev= too.")
        self.model = model
        self.status: Status = "ready"
        self.callbacks = list(callbacks)
        self._examples = examples = Examples(model, data, dev)
        self._class_weights = class_weights(model, data, chosen.class_weights)
        self._loop = loop = Loop(model, examples.train, chosen)
        self.log, self.readings = loop.log, loop.readings
        self.rank = loop.team.rank if loop.team else 0
        self._random = RandomState(int(options["seed"]) + self.rank, model.device)
        self._weights = Weights(model, loop.optimizer.weights)
        self._best = BestEpoch(model, self._weights, loop.team)
        self._diagnosis = (
            Diagnosis(model, examples, loop.log, loop.optimizer) if chosen.diagnose else None
        )
        self._failure: list[Finding] = []
        self._patient_since = 0
        self._fitting = threading.Lock()
        if chosen.tensorboard is not None and self.rank == 0:
            self.callbacks.append(TensorBoard(chosen.tensorboard))
        self._checkpoint = None
        if chosen.checkpoint is not None:
            self._checkpoint = Checkpoint(model, examples, chosen)
            if self.rank == 0:
                failures.check_writable(self._checkpoint.path)
            if self._checkpoint.path.exists():
                self._restore(self._checkpoint.read())
        if loop.team:
            loop.team.synchronise(model.state_dict())

    @property
    def options(self) -> Options:
        return self._loop.options

    @property
    def history(self) -> pd.DataFrame:
        """A row for each epoch: its loss, its seconds and the dev scores."""
        rows = list(self.log.epochs)
        return pd.DataFrame(rows, columns=None if rows else ["epoch", "loss", "seconds"])

    @property
    def curve(self) -> list[tuple[float, float]]:
        """Points of (epochs done, mean loss since the point before). It only ever grows."""
        return self.log.curve

    @property
    def progress(self) -> float:
        """The share of the training that is done."""
        return 1.0 if self.status == "finished" else self._loop.fraction

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C was pressed during the latest `fit`, even if too late to cut it short."""
        return self._loop.interrupts.received

    @property
    def best_epoch(self) -> int | None:
        """The epoch with the best dev score so far, counted from 1."""
        return self._best.epoch

    @property
    def findings(self) -> list[Finding]:
        """What is wrong with the run, causes before symptoms. A healthy run has none."""
        return self._failure + (self._diagnosis.findings if self._diagnosis else [])

    @property
    def max_change(self) -> pd.DataFrame | None:
        """How often each max-change limit shortened a step, or None if there are no limits."""
        limits = self._loop.optimizer.max_change
        return limits.report(self.log.steps) if limits else None

    def __str__(self) -> str:
        """Say in a few lines where the run stands and what is wrong with it."""
        done = f"{self.log.epochs_done:.2f}".rstrip("0").rstrip(".")
        text = f"{self.status.capitalize()} at epoch {done} of {self.options.epochs}"
        for row in self.log.epochs:
            if row["epoch"] == self.best_epoch:
                metric = self.model.metric
                text += f"; best dev {metric} {row[f'dev_{metric}']:.4f} at epoch {row['epoch']}"
        return "\n".join([f"{text}.", *(f"- {finding}" for finding in self.findings)])

    def __repr__(self) -> str:
        return f"Run: {self}"

    def stop(self) -> None:
        """End after the current batch. Any thread may call this."""
        if self.status in ("ready", "running"):
            self._loop.interrupts.stopping = True
        elif self.status == "paused" and self._fitting.acquire(blocking=False):
            self._show_average()
            self.status = "stopped"
            self._fitting.release()

    def pause(self) -> None:
        """As `stop`, but the model keeps the weights being trained, not their average."""
        if self.status in ("ready", "running"):
            self._loop.pause_at = 0

    def step(self) -> "Run":
        """Train on one batch, and pause."""
        return self._advance(None, steps=1)

    def fit(self, epochs: int | None = None) -> "Run":
        """Train until the last epoch, or for `epochs` more than are complete."""
        return self._advance(epochs, steps=math.inf)

    def _advance(self, epochs: int | None, steps: float) -> "Run":
        if not self._fitting.acquire(blocking=False):
            raise RuntimeError("This run is already training.")
        try:
            if epochs is not None:
                more = replace(self.options, epochs=epochs)
                self._patient_since = len(self.log.epochs)
                self._loop.options = replace(more, epochs=len(self.log.epochs) + epochs)
            elif self.status == "finished":
                return self
            self._loop.optimizer.check_weights(self.model)
            self._loop.pause_at = min(self._loop.pause_at, self.log.steps + steps)
            with self._loop.interrupts.handled(), lasting_tensors(), no_autocast(self.model.device):
                self._fit()
        finally:
            self._loop.pause_at = math.inf
            self._fitting.release()
        for finding in self._failure:
            warnings.warn(str(finding), TrainingWarning, stacklevel=3)
        return self

    def _fit(self) -> None:
        self.status, self._failure, self.log.refused = "running", [], False
        self._loop.optimizer.healthy.fill_(True)
        self._loop.next_report = 0.0
        started = []
        ending: Status = "failed"
        try:
            for callback in list(self.callbacks):
                callback.on_start(self)
                started.append(callback)
            with (
                set_for_training(self.model, self._loop.optimizer.weights, self._class_weights),
                self._random.in_use(),
            ):
                ending = self._train()
        finally:
            self.status = ending
            for callback in started:
                callback.on_end(self)

    def _train(self) -> Status:
        """Run the epochs, then leave the model with its most useful weights."""
        self._weights.put_back()
        self._clock = time.perf_counter()
        try:
            ending = self._epochs()
        except KeyboardInterrupt:
            ending = "stopped"
        except (RuntimeError, MemoryError) as error:
            if not failures.is_out_of_memory(error):
                raise
            ending = "failed"
            self._failure = [failures.out_of_memory(self.options.batch_size, self.model.device)]
        finally:
            self._loop.interrupts.safe = False
            self._count_seconds()
        if not self.log.read():
            ending = "failed"
            self._failure = [failures.non_finite(self._loop)]
            if self._diagnosis:
                self._diagnosis.check_divergence()
        elif ending in ("paused", "stopped"):
            self._save()
        if ending in ("finished", "failed") and self._best.weights:
            self._weights.show(self._best.weights)
        elif ending != "paused":
            self._show_average()
        return ending

    def _epochs(self) -> Status:
        if self._diagnosis:
            self._diagnosis.check_data()
        while not self._over():
            if not self._loop.finish_epoch(self._diagnosis, self._report_progress):
                paused = self.log.steps >= self._loop.pause_at
                return "paused" if paused and not self._loop.interrupts.stopping else "stopped"
            self._close_epoch()
        return "finished"

    def _over(self) -> bool:
        done, patience = len(self.log.epochs), self.options.patience
        waited = done - max(self.best_epoch or 0, self._patient_since)
        return done >= self.options.epochs or (patience is not None and waited >= patience)

    def _report_progress(self) -> None:
        if self._checkpoint and self._checkpoint.due:
            self._save()
        for callback in self.callbacks:
            callback.on_progress(self)

    def _close_epoch(self) -> None:
        epoch = len(self.log.epochs) + 1
        row = {"epoch": epoch, "loss": self.log.epoch_loss(), "seconds": 0.0}
        if self._examples.dev is not None:
            try:
                self._show_average()
                row |= self._best.score(self._examples.dev, epoch)
            finally:
                self._weights.put_back()
        self.log.epochs.append(row)
        if self._diagnosis:
            self._diagnosis.end_epoch(last=self._over())
        self._count_seconds()
        row["seconds"], self.log.seconds = self.log.seconds, 0.0
        self._save()
        for callback in self.callbacks:
            callback.on_epoch(self)

    def _count_seconds(self) -> None:
        before, self._clock = self._clock, time.perf_counter()
        self.log.seconds += self._clock - before

    def _show_average(self) -> None:
        if average := self._loop.optimizer.average:
            self._weights.show(average.current())

    def _parts(self) -> dict[str, Any]:
        parts: dict[str, Any] = {"log": self.log, "best": self._best}
        parts["optimizer"] = self._loop.optimizer
        if self.rank == 0:
            parts["random"] = self._random
        if hasattr(self._examples.train, "restore"):  # data that changes as the model learns
            parts["data"] = self._examples.train
        return parts | ({"diagnosis": self._diagnosis} if self._diagnosis else {})

    def _save(self) -> None:
        if self._checkpoint and self.rank == 0:
            self._checkpoint.write({name: part.state() for name, part in self._parts().items()})

    def _restore(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            if name in state:
                part.restore(state[name])
