"""The steps within an epoch."""

import math
import time
from collections.abc import Callable
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from workbench.training.diagnosis import Diagnosis
from workbench.training.distributed import Team
from workbench.training.interrupts import Interrupts
from workbench.training.log import Log
from workbench.training.optimizer import Evaluation
from workbench.training.options import Options
from workbench.training.protocol import Encoded, Trainable
from workbench.training.readings import BlockNorms, Reading, Readings
from workbench.training.row_wise import RowWiseOptimizer
from workbench.training.schedule import Schedule, dropout_lines
from workbench.training.torch_optimizer import TorchOptimizer

PROGRESS_SECONDS = 0.2


class Loop:
    """Feed batches to the model and its gradients to the optimizer.

    The count of steps is the loop's whole position: the order of the examples, their noise and
    every schedule follow from that count and the seed.
    """

    def __init__(self, model: Trainable, data: Encoded, options: Options) -> None:
        self.model, self.data, self.options = model, data, options
        kind = RowWiseOptimizer if isinstance(options.optimizer, str) else TorchOptimizer
        self.optimizer = kind(model, options)
        self.log = Log(len(data), options.batch_size)
        self.team = Team(self.optimizer.weights) if options.distributed else None
        self.interrupts = Interrupts()
        self.readings = Readings()
        self.next_report = 0.0
        self.pause_at = math.inf  # a count of steps
        self._lr_schedule = Schedule(options.lr_schedule) if options.lr_schedule else None
        self._dropout = dropout_lines(options.dropout, model.dropout)

    @property
    def fraction(self) -> float:
        """The share of all the epochs' data that has been seen."""
        return min(1.0, self.log.epochs_done / self.options.epochs)

    def finish_epoch(self, diagnosis: Diagnosis | None, report: Callable[[], None]) -> bool:
        """Train on the rest of the epoch. Return False if it had to leave off."""
        log, team = self.log, self.team
        if log.steps == (len(log.epochs) + 1) * log.steps_per_epoch:
            return True
        groups, seed = self._rest_of_epoch()
        batches = (
            team.batches(self.data, groups, seed)
            if team
            else zip(self.data.batches(groups, seed), repeat(1.0))
        )
        for batch, share in batches:
            leaving = self.interrupts.stopping or log.refused or log.steps >= self.pause_at
            if team.anyone(leaving) if team else leaving:
                log.read()
                return False
            due = time.perf_counter() >= self.next_report
            last_step = self.options.epochs * log.steps_per_epoch
            read = due or self.readings.is_due(log.steps + 1, last_step)
            self._step(partial(self._evaluate, batch, share), diagnosis, read)
            if diagnosis and log.steps == diagnosis.next_check and log.read():
                diagnosis.check()
            if due and log.read():
                if diagnosis:
                    diagnosis.read()
                report()
                self.next_report = time.perf_counter() + PROGRESS_SECONDS
        return log.read()

    def _step(
        self, evaluate: Callable[[], Evaluation], diagnosis: Diagnosis | None, read: bool
    ) -> None:
        self._set_dropout()
        self.interrupts.safe = True
        evaluation = evaluate()
        self.interrupts.safe = False
        if diagnosis:
            diagnosis.watch(evaluation[1])
        step, scale = self.log.steps + 1, self._scale()
        if read:  # now, since the optimizer overwrites the gradients
            norms = BlockNorms(evaluation[1], self.optimizer.blocks)
            lr, dropout = self.optimizer.lr * scale, dict(self.model.dropout)
            self.readings.add(Reading(step, self.log.epochs_done, lr, dropout, norms))
        self.log.add(self.optimizer.step(evaluation, step, scale, evaluate))

    def _evaluate(self, batch: Any, share: float) -> Evaluation:
        loss, gradients = self.model.gradients(batch)
        return self.team.combine(loss, gradients, share) if self.team else (loss, gradients)

    def next_batch(self) -> Any:
        """Return the batch that the next step would take, with its dropout in place."""
        self._set_dropout()
        groups, seed = self._rest_of_epoch()
        return next(iter(self.data.batches(groups[:1], seed)))

    def _rest_of_epoch(self) -> tuple[list[np.ndarray], int]:
        """Return the examples of each batch still to come in this epoch, and the epoch's seed."""
        epoch, done = divmod(self.log.steps, self.log.steps_per_epoch)
        random = np.random.default_rng([self.options.seed or 0, epoch])
        seed, count, size = int(random.integers(2**31)), len(self.data), self.options.batch_size
        order = random.permutation(count) if self.options.shuffle else np.arange(count)
        return [order[start : start + size] for start in range(done * size, count, size)], seed

    def _set_dropout(self) -> None:
        if hasattr(self.model, "progress"):  # a pipeline's targets are scheduled too
            self.model.progress = self.fraction
        for site, line in self._dropout.items():
            self.model.dropout[site] = line(self.fraction)

    def _scale(self) -> float:
        """Return the factor that decay and the schedule put on the next step's learning rates."""
        stairs = self.log.steps // (self.options.decay_steps or self.log.steps_per_epoch)
        scale = float(self.options.decay) ** stairs
        return scale * self._lr_schedule(self.fraction) if self._lr_schedule else scale
