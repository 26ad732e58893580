"""One optimizer step: L2, the guard against non-finite values, clipping, then the update."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

import torch

from workbench.engine.gradients import Gradient, Rows
from workbench.training.averaging import MovingAverage
from workbench.training.max_change import MaxChange
from workbench.training.options import Options
from workbench.training.patterns import assign
from workbench.training.protocol import Trainable

Evaluation = tuple[torch.Tensor, dict[str, Gradient]]


class Optimizer(ABC):
    """What the built-in rules and torch's optimizers share.

    Dense gradients are gathered into one flat buffer, so a step takes the same few calls however
    many parameters the design has. Gradients of embeddings stay as rows.
    """

    def __init__(self, model: Trainable, options: Options) -> None:
        self.options = options
        parameters = dict(model.named_parameters())
        blocks = {name: model.block_of(name) for name in parameters}
        rules = [(pattern, True) for pattern in options.freeze]
        frozen = assign(rules, blocks.values(), "freeze", inside=True)
        rates = assign(options.block_lr.items(), blocks.values(), "block_lr", inside=True)
        self.weights: dict[str, torch.Tensor] = {
            name: weight
            for name, weight in parameters.items()
            if weight.requires_grad and blocks[name] not in frozen
        }
        if not self.weights:
            raise ValueError("There is nothing to train: the model has no unfrozen weights.")
        self._kinds = {name: (weight.dtype, weight.device) for name, weight in self.weights.items()}
        self.blocks = {name: blocks[name] for name in self.weights}
        self.rates = {name: rates.get(blocks[name], options.lr) for name in self.weights}
        self.average = MovingAverage(self.weights, options.average) if options.average else None
        self.max_change = None
        if options.max_change or options.block_max_change:
            self.max_change = MaxChange(
                self.blocks, options.block_max_change, options.max_change, model.device
            )
        # Off the CPU, asking whether a value is finite would wait for the device. A flag there
        # turns this and all later steps into no-ops, and the loop learns of it from the loss.
        self.on_device = model.device.type != "cpu"
        self.healthy = torch.ones((), dtype=torch.bool, device=model.device)
        self._lay_out([])

    @property
    def lr(self) -> float:
        """The rate of blocks that have none of their own, before any decay or schedule."""
        return self.options.lr or 0.0

    def check_weights(self, model: Trainable) -> None:
        """Refuse tensors that the model no longer uses, or that no longer match their states."""
        now = dict(model.named_parameters())
        for name, weight in self.weights.items():
            if now.get(name) is not weight or (weight.dtype, weight.device) != self._kinds[name]:
                raise RuntimeError(
                    f"The parameter {name!r} has been replaced, moved or converted since this run "
                    "was made. Start a new run with wb.train."
                )

    def step(
        self, evaluation: Evaluation, step: int, scale: float, again: Callable[[], Evaluation]
    ) -> float | torch.Tensor:
        """Take step number `step` (from 1) at `scale` times the rates. Return the batch's loss.

        If the loss or a gradient is not finite, nothing changes and the result is NaN.
        `again` evaluates the batch afresh, for optimizers that search along a line.
        """
        loss, gradients = evaluation
        with torch.no_grad():
            rows = self._prepare(loss, gradients)
            if rows is None:
                return math.nan
            if self.average:
                self.average.begin_step(step)
            result = loss.clone() if self.on_device else loss.item()
            applied = self._apply(rows, step, scale, loss, again)
            if self.on_device:
                return torch.where(self.healthy, result, math.nan)
            return result if applied else math.nan

    def _prepare(
        self, loss: torch.Tensor, gradients: dict[str, Gradient]
    ) -> dict[str, Rows] | None:
        """Fill the flat buffer and return the row gradients, or None if the step is refused."""
        rows = self._gather(gradients)
        pieces = [self._flat, *(gradient.values for gradient in rows.values())]
        if l2 := self.options.l2:
            weights = [self.weights[name] for name in self._views]
            weights += [self.weights[name][gradient.index] for name, gradient in rows.items()]
            torch._foreach_add_([*self._views.values(), *pieces[1:]], weights, alpha=l2)
        clip = self.options.clip
        if self.on_device:
            norm = torch.stack(torch._foreach_norm(pieces)).norm()
            self.healthy &= (norm + loss).isfinite()
            factor = (clip / norm).clamp(max=1) if clip else None
            refused = ~self.healthy
            for piece in pieces:
                (piece if factor is None else piece.mul_(factor)).masked_fill_(refused, 0)
            return rows
        size = math.sqrt(sum(map(_squared_norm, pieces)))
        if not math.isfinite(size + loss.item()):
            return None
        if 0 < clip < size:
            torch._foreach_mul_(pieces, clip / size)
        return rows

    def _gather(self, gradients: dict[str, Gradient]) -> dict[str, Rows]:
        dense, rows = {}, {}
        for name, gradient in gradients.items():
            if name not in self.weights:
                continue
            if not isinstance(gradient, Rows):
                dense[name] = gradient
            elif name in self._views:
                dense[name] = gradient.dense(self.weights[name])
            else:
                rows[name] = gradient
        if dense.keys() != self._views.keys():
            if dense.keys() - self._views.keys():
                self._lay_out({*dense, *self._views})
            self._flat.zero_()  # A parameter that this batch did not use has a zero gradient.
        if dense:
            torch._foreach_copy_([self._views[name] for name in dense], list(dense.values()))
        return rows

    def _lay_out(self, names: Iterable[str]) -> None:
        """Make room for these dense gradients, with equal rates next to each other."""
        ordered = sorted(names, key=lambda name: (self.rates[name] or 0, name))
        self._flat, self._views = self._buffer(ordered)

    def _buffer(self, names: Iterable[str]) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
        """Return flat zeros, and a view of them shaped like each named weight."""
        weights = {name: self.weights[name] for name in names}
        sizes = [weight.numel() for weight in weights.values()]
        flat = next(iter(self.weights.values())).new_zeros(sum(sizes))
        pieces = zip(weights.items(), flat.split(sizes), strict=True)
        return flat, {name: piece.view(weight.shape) for (name, weight), piece in pieces}

    @abstractmethod
    def _apply(
        self,
        rows: dict[str, Rows],
        step: int,
        scale: float,
        loss: torch.Tensor,
        again: Callable[[], Evaluation],
    ) -> bool:
        """Move the weights by the prepared gradients. Return False if that had to be undone."""

    def state(self) -> dict[str, Any]:
        """Return all that a resumed run needs, as nested tensors and plain values."""
        state: dict[str, Any] = {"dense": list(self._views)}
        if self.average:
            state["average"] = self.average.state()
        if self.max_change:
            state["max_change"] = [self.max_change.bites, self.max_change.smallest]
        return state

    def restore(self, state: dict[str, Any]) -> None:
        self._lay_out(state["dense"])
        if self.average:
            self.average.restore(state["average"])
        if self.max_change:
            self.max_change.bites, self.max_change.smallest = state["max_change"]


def _squared_norm(values: torch.Tensor) -> float:
    flat = values.reshape(-1)
    return torch.dot(flat, flat).item()
