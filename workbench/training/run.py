"""The training loop."""

import math
import threading
import time
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import repeat
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch

from workbench.training import failures
from workbench.training.callbacks import Callback, TensorBoard
from workbench.training.checkpoint import Checkpoint
from workbench.training.diagnosis import Diagnosis
from workbench.training.distributed import Team
from workbench.training.findings import Finding
from workbench.training.interrupts import Interrupts
from workbench.training.log import Log
from workbench.training.optimizer import Evaluation
from workbench.training.options import Options
from workbench.training.protocol import Trainable
from workbench.training.row_wise import RowWiseOptimizer
from workbench.training.schedule import Schedule, dropout_lines
from workbench.training.surroundings import RandomState, balanced_weights, set_for_training
from workbench.training.torch_optimizer import TorchOptimizer
from workbench.training.weights import Snapshot, Weights

PROGRESS_SECONDS = 0.2

Status = Literal["ready", "running", "stopped", "finished", "failed"]


class TrainingWarning(UserWarning):
    """Training could not go on. The model is still usable, and the run's findings say why."""


class _RefusedStep(Exception):
    """The next step's loss or gradients are not finite."""


class Run:
    """The training of one model: start it with `fit`, `stop` it, and `fit` again to resume.

    The keywords are the fields of `Options`. Where a run stands is just its count of steps: the
    order of the examples and all their noise follow from the seed and the epoch.
    """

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
        self.model = model
        if options.get("seed") is None:
            options["seed"] = model.seed
        self.options = chosen = Options.named(options)
        for name, given in (("training", data), ("dev", dev)):
            if given is not None and len(given) == 0:
                raise ValueError(f"The {name} data is empty.")
        if chosen.patience and dev is None:
            raise ValueError("patience stops when the dev score stops improving: pass dev= too.")
        self.status: Status = "ready"
        self.best_epoch: int | None = None
        self.callbacks = list(callbacks)

        kind = RowWiseOptimizer if isinstance(chosen.optimizer, str) else TorchOptimizer
        self._optimizer = kind(model, chosen)
        self._lr_schedule = Schedule(chosen.lr_schedule) if chosen.lr_schedule else None
        self._dropout = (
            {} if chosen.dropout is None else dropout_lines(chosen.dropout, model.dropout)
        )
        self._class_weights: Any = chosen.class_weights
        if self._class_weights == "balanced":
            self._class_weights = balanced_weights(data)
        self._data = model.encode(data)
        self._dev = None if dev is None else model.encode(dev)
        self.log = Log(len(self._data), chosen.batch_size)
        self._team = Team(self._optimizer.weights) if chosen.distributed else None
        self._rank = self._team.rank if self._team else 0
        self._random = RandomState(int(options["seed"]) + self._rank, model.device)
        self._weights = Weights(model, self._optimizer.weights)
        self._best: Snapshot = {}
        self._diagnosis = None
        if chosen.diagnose:
            self._diagnosis = Diagnosis(model, data, dev, self.log, self._optimizer)
        self._failure: list[Finding] = []
        self._seconds = 0.0  # spent on the current epoch before the clock last started
        self._stopping = False
        self._fitting = threading.Lock()
        self._interrupts = Interrupts(self.stop)
        if chosen.tensorboard is not None and self._rank == 0:
            self.callbacks.append(TensorBoard(chosen.tensorboard))
        self._checkpoint = None
        if chosen.checkpoint is not None:
            self._checkpoint = Checkpoint(model, self._data, self._dev, chosen)
            if self._checkpoint.path.exists():
                self._restore(self._checkpoint.read())
        if self._team:
            self._team.synchronise(model.state_dict())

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
        return 1.0 if self.status == "finished" else self._fraction()

    @property
    def findings(self) -> list[Finding]:
        """What is wrong with the run, causes before symptoms. A healthy run has none."""
        return self._failure + (self._diagnosis.findings if self._diagnosis else [])

    @property
    def max_change(self) -> pd.DataFrame | None:
        """How often each max-change limit shortened a step, or None if there are no limits."""
        limits = self._optimizer.max_change
        return limits.report(self.log.steps) if limits else None

    def summary(self) -> str:
        """Say in a few lines where the run stands and what is wrong with it."""
        done = f"{self.log.epochs_done:.2f}".rstrip("0").rstrip(".")
        text = f"{self.status.capitalize()} at epoch {done} of {self.options.epochs}"
        if self.best_epoch:
            score = self.log.epochs[self.best_epoch - 1][f"dev_{self.model.metric}"]
            text += f"; best dev {self.model.metric} {score:.4f} at epoch {self.best_epoch}"
        return "\n".join([f"{text}.", *(f"- {finding}" for finding in self.findings)])

    def __repr__(self) -> str:
        return f"Run: {self.summary()}"

    def stop(self) -> None:
        """End after the current batch. Any thread may call this."""
        if self.status in ("ready", "running"):
            self._stopping = True

    def fit(self, epochs: int | None = None) -> "Run":
        """Train until the last epoch, or for `epochs` more than are complete."""
        if not self._fitting.acquire(blocking=False):
            raise RuntimeError("This run is already training.")
        try:
            if epochs is not None:
                replace(self.options, epochs=epochs)  # for its check
                self.options = replace(self.options, epochs=len(self.log.epochs) + epochs)
            elif self.status == "finished":
                return self
            self._patient_since = len(self.log.epochs) if epochs else 0
            with self._interrupts.handled():
                self._fit()
        finally:
            self._stopping = False
            self._fitting.release()
        for finding in self._failure:
            warnings.warn(str(finding), TrainingWarning, stacklevel=2)
        return self

    def _fit(self) -> None:
        self.status, self._failure = "running", []
        self._optimizer.healthy.fill_(True)
        self._weights.put_back()
        started, ending = [], "failed"
        try:
            for callback in list(self.callbacks):
                callback.on_start(self)
                started.append(callback)
            with (
                set_for_training(self.model, self._optimizer.weights, self._class_weights),
                self._random.in_use(),
            ):
                ending = self._train()
        finally:
            self.status = ending  # type: ignore[assignment]
            for callback in started:
                callback.on_end(self)

    def _train(self) -> Status:
        """Run the epochs, and however that ends leave the model with its most useful weights."""
        self._clock, self._next_progress = time.perf_counter(), 0.0
        ending: Status = "failed"
        try:
            if self._diagnosis:
                self._diagnosis.check_data()
            ending = self._epochs()
        except _RefusedStep:
            groups, seed = self._rest_of_epoch()
            batch = next(iter(self._data.batches(groups[:1], seed)))
            self._failure = [failures.non_finite(self.model, batch, self.log, self._optimizer)]
        except (RuntimeError, MemoryError) as error:
            if not failures.is_out_of_memory(error):
                raise
            self._failure = [failures.out_of_memory(self.options.batch_size, self.model.device)]
        finally:
            self._interrupts.safe = False
            self.log.read()
            self._seconds += time.perf_counter() - self._clock
        if ending == "stopped":
            self._save()
        if self._failure and self._diagnosis:
            self._diagnosis.check_divergence()
        if ending != "stopped" and self._best:
            self._weights.show(self._best)
        elif self._optimizer.average:
            self._weights.show(self._optimizer.average.current())
        return ending

    def _epochs(self) -> Status:
        try:
            while len(self.log.epochs) < self.options.epochs and not self._out_of_patience():
                if self.log.steps < (len(self.log.epochs) + 1) * self.log.steps_per_epoch:
                    complete = self._steps()
                    self._read_losses()
                    if not complete:
                        return "stopped"
                self._close_epoch()
        except KeyboardInterrupt:
            return "stopped"
        return "finished"

    def _steps(self) -> bool:
        """Train on what is left of the epoch. Return False if asked to stop first."""
        log, model, diagnosis, team = self.log, self.model, self._diagnosis, self._team
        groups, seed = self._rest_of_epoch()
        batches: Iterator[tuple[Any, float]] = (
            team.batches(self._data, groups, seed)
            if team
            else zip(self._data.batches(groups, seed), repeat(1.0))
        )
        for batch, share in batches:
            if team.anyone(self._stopping) if team else self._stopping:
                return False
            self._set_dropout()
            evaluate = partial(self._evaluate, batch, share)
            self._interrupts.safe = True
            evaluation = evaluate()
            self._interrupts.safe = False
            if diagnosis:
                diagnosis.watch(evaluation[1])
            if not log.add(
                self._optimizer.step(evaluation, log.steps + 1, self._scale(), evaluate)
            ):
                raise _RefusedStep
            if diagnosis and log.steps == diagnosis.next_check:
                self._read_losses()
                diagnosis.check()
            # Processes that watched their own clocks would notice a refused step at different times.
            if time.perf_counter() >= self._next_progress:
                self._report_progress()
        return True

    def _evaluate(self, batch: Any, share: float) -> Evaluation:
        loss, gradients = self.model.gradients(batch)
        return self._team.combine(loss, gradients, share) if self._team else (loss, gradients)

    def _rest_of_epoch(self) -> tuple[list[np.ndarray], int]:
        """Return the examples of each batch still to come in this epoch, and the epoch's seed."""
        epoch, done = divmod(self.log.steps, self.log.steps_per_epoch)
        random = np.random.default_rng([self.options.seed or 0, epoch])
        seed, count, size = int(random.integers(2**31)), self.log.examples, self.options.batch_size
        order = random.permutation(count) if self.options.shuffle else np.arange(count)
        return [order[start : start + size] for start in range(done * size, count, size)], seed

    def _fraction(self) -> float:
        return min(1.0, self.log.epochs_done / self.options.epochs)

    def _set_dropout(self) -> None:
        for site, line in self._dropout.items():
            self.model.dropout[site] = line(self._fraction())

    def _scale(self) -> float:
        """Return the factor that decay and the schedule put on the next step's learning rates."""
        stairs = self.log.steps // (self.options.decay_steps or self.log.steps_per_epoch)
        scale = float(self.options.decay) ** stairs
        return scale * self._lr_schedule(self._fraction()) if self._lr_schedule else scale

    def _read_losses(self) -> None:
        if not self.log.read():
            raise _RefusedStep

    def _report_progress(self) -> None:
        if self._team and self.log.unread and torch.stack(self.log.unread).isnan().any():
            return
        self._read_losses()
        if self._diagnosis:
            self._diagnosis.read()
        if self._checkpoint and self._checkpoint.due:
            self._save()
        for callback in self.callbacks:
            callback.on_progress(self)
        self._next_progress = time.perf_counter() + PROGRESS_SECONDS

    def _close_epoch(self) -> None:
        row = {"epoch": len(self.log.epochs) + 1, "loss": self.log.epoch_loss(), "seconds": 0.0}
        if self._dev is not None:
            row |= self._score_dev(int(row["epoch"]))
        self.log.epochs.append(row)
        if self._diagnosis:
            self._diagnosis.end_epoch(
                row["epoch"] == self.options.epochs or self._out_of_patience()
            )
        now = time.perf_counter()
        row["seconds"], self._seconds, self._clock = self._seconds + now - self._clock, 0.0, now
        self._save()
        for callback in self.callbacks:
            callback.on_epoch(self)

    def _score_dev(self, epoch: int) -> dict[str, float]:
        """Score the weights that the user would get, and keep them if they are the best yet."""
        if self._optimizer.average:
            self._weights.show(self._optimizer.average.current())
        try:
            scores = self.model.evaluate(self._dev)
            row = {f"dev_{key}": float(v) for key, v in scores.items() if isinstance(v, Real)}
            if self._team:
                row = dict(zip(row, self._team.first(list(row.values())), strict=True))
            best = self.log.epochs[self.best_epoch - 1] if self.best_epoch else None
            if best is None or self._merit(row) > self._merit(best):
                self._best, self.best_epoch = self._weights.snapshot(), epoch
        finally:
            self._weights.put_back()
        return row

    def _merit(self, row: dict[str, float]) -> tuple[float, float]:
        score = row[f"dev_{self.model.metric}"] * (1 if self.model.higher_is_better else -1)
        return -math.inf if math.isnan(score) else score, -row.get("dev_loss", 0.0)

    def _out_of_patience(self) -> bool:
        waited = len(self.log.epochs) - max(self.best_epoch or 0, self._patient_since)
        return self.options.patience is not None and waited >= self.options.patience

    def _save(self) -> None:
        if self._checkpoint and self._rank == 0:
            self._checkpoint.write(
                {
                    "losses": torch.tensor(self.log.losses, dtype=torch.float64),
                    "epochs": self.log.epochs,
                    "seconds": self._seconds,
                    "best_epoch": self.best_epoch,
                    "best": self._best,
                    "optimizer": self._optimizer.state(),
                    "random": self._random.now(),
                    "diagnosis": self._diagnosis.state() if self._diagnosis else None,
                }
            )

    def _restore(self, state: dict[str, Any]) -> None:
        for loss in state["losses"].tolist():
            self.log.add(loss)
        self.log.epochs += state["epochs"]
        self._seconds = state["seconds"]
        self.best_epoch, self._best = state["best_epoch"], state["best"]
        self._optimizer.restore(state["optimizer"])
        if self._rank == 0:
            self._random.states = state["random"]
        if self._diagnosis:
            self._diagnosis.restore(state["diagnosis"])
