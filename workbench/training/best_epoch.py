"""Score each epoch on the dev set, and keep the weights of the best."""

import math
from numbers import Real
from typing import Any

from workbench.training.distributed import Team
from workbench.training.protocol import Encoded, Trainable
from workbench.training.weights import Snapshot, Weights


class BestEpoch:
    """The best epoch by the model's metric. Of two that tie, the one with less loss wins."""

    def __init__(self, model: Trainable, weights: Weights, team: Team | None) -> None:
        self._model, self._weights, self._team = model, weights, team
        self.epoch: int | None = None
        self.weights: Snapshot = {}
        self._merit = [-math.inf, -math.inf]

    def score(self, dev: Encoded, epoch: int) -> dict[str, float]:
        """Return the model's dev scores as columns of the history."""
        everything = self._model.evaluate(dev)
        scores = {key: float(value) for key, value in everything.items() if isinstance(value, Real)}
        if self._model.metric not in scores:
            raise ValueError(
                f"The dev data has no labels for the first head, whose {self._model.metric} picks "
                "the best epoch. Label it, or put another head first."
            )
        if self._team:
            scores = dict(zip(scores, self._team.first(list(scores.values())), strict=True))
        sign = 1 if self._model.higher_is_better else -1
        merit = [sign * scores[self._model.metric], -scores.get("loss", 0.0)]
        merit = [-math.inf if math.isnan(part) else part for part in merit]
        if self.epoch is None or merit > self._merit:
            self.epoch, self.weights, self._merit = epoch, self._weights.snapshot(), merit
        return {f"dev_{key}": value for key, value in scores.items()}

    def state(self) -> list[Any]:
        return [self.epoch, self.weights, self._merit]

    def restore(self, state: list[Any]) -> None:
        self.epoch, self.weights, self._merit = state
