"""The built-in optimizers, which touch only the rows of an embedding that a batch used."""

from collections.abc import Iterable
from functools import cache
from itertools import groupby
from typing import Any

import torch

from workbench.engine.gradients import Gradient, Rows
from workbench.training.optimizer import Optimizer
from workbench.training.options import Options
from workbench.training.protocol import Trainable
from workbench.training.rules import adam_scalars, update_for

LARGE_MATRIX = 20_000  # elements

_every_row = cache(torch.arange)


class RowWiseOptimizer(Optimizer):
    """SGD with momentum, AdaGrad, Adam or AdamW.

    A rule applied to zeros gives the change itself. The dense weights' changes are worked out
    that way in one flat buffer, where max-change can limit them before they are added.
    """

    def __init__(self, model: Trainable, options: Options) -> None:
        kernels = getattr(model, "kernels", "auto")
        self._update = update_for(options.optimizer, lagging=False, kernels=kernels)
        self._lagging_update = update_for(options.optimizer, lagging=True, kernels=kernels)
        self._states: dict[str, list[torch.Tensor]] = {}
        super().__init__(model, options)

    def _gather(self, gradients: dict[str, Gradient]) -> dict[str, Rows]:
        if not self.on_device:
            gradients = {name: self._apart_if_large(each) for name, each in gradients.items()}
        return super()._gather(gradients)

    def _apart_if_large(self, gradient: Gradient) -> Gradient:
        """As rows, a matrix is updated in one pass over memory; in the flat buffer, in five."""
        if isinstance(gradient, Rows) or gradient.numel() < LARGE_MATRIX or gradient.ndim != 2:
            return gradient
        return Rows(_every_row(len(gradient)), gradient)

    def _lay_out(self, names: Iterable[str]) -> None:
        super()._lay_out(names)
        self._change, self._changes = self._buffer(self._views)
        self._dense_weights = [self.weights[name] for name in self._views]
        buffers = [self._buffer(self._views) for _ in range(self._update.states)]
        for name in self._views:
            states = [views[name] for _, views in buffers]
            if name in self._states:
                torch._foreach_copy_(states, self._states[name])
            self._states[name] = states
        if self.average:
            self._lag, lags = self._buffer(self._views)
            for name, lag in lags.items():
                self.average.lags[name] = lag.copy_(self.average.lags[name])
        self._stretches, start = [], 0
        for rate, group in groupby(self._views, self.rates.get):
            part = slice(start, start := start + sum(self._views[name].numel() for name in group))
            states = [flat[part] for flat, _ in buffers]
            self._stretches.append((rate or 0.0, self._change[part], self._flat[part], states))

    def _apply(self, rows: dict[str, Rows], step: int, scale: Any, *_: Any) -> bool:
        for name in rows.keys() - self._states.keys():
            weight = self.weights[name]
            self._states[name] = [torch.zeros_like(weight) for _ in range(self._update.states)]
        correction, scalars = self._scalars(step)
        if self.on_device:
            scale = self.healthy.to(self._flat.dtype) * scale
        decay, average = self.options.weight_decay, self.average

        if decay and self._dense_weights:
            torch._foreach_copy_(list(self._changes.values()), self._dense_weights)
        else:
            self._change.zero_()
        for rate, change, flat, states in self._stretches:
            if decay:
                change.mul_(scale * (-rate * decay))
            self._update(change, flat, states, lr=scale * (rate * correction), **scalars)

        row_changes = {}
        for name, gradient in rows.items():
            weight, states, rate = self.weights[name], self._states[name], self.rates[name] or 0.0
            lr = scale * (rate * correction)
            if not (decay or self.max_change):
                if average:
                    states = [*states, average.lags[name]]
                    self._lagging_update(
                        weight, gradient, states, lr=lr, gain=average.gain, **scalars
                    )
                else:
                    self._update(weight, gradient, states, lr=lr, **scalars)
                continue
            change = weight.index_select(0, gradient.index).mul_(scale * (-rate * (decay or 0)))
            used = [state.index_select(0, gradient.index) for state in states]
            self._update(change, gradient.values.contiguous(), used, lr=lr, **scalars)
            for state, values in zip(states, used, strict=True):
                state.index_copy_(0, gradient.index, values)
            row_changes[name] = change

        if self.max_change:
            self.max_change.limit(self._changes | row_changes)
        for name, change in row_changes.items():
            self.weights[name].index_add_(0, rows[name].index, change)
            if average:
                average.lags[name].index_add_(0, rows[name].index, change, alpha=average.gain)
        if self._dense_weights:
            torch._foreach_add_(self._dense_weights, list(self._changes.values()))
        if average:
            self._lag.add_(self._change, alpha=average.gain)
        return True

    def _scalars(self, step: int) -> tuple[float, dict[str, float]]:
        options = self.options
        if options.optimizer == "sgd":
            return 1.0, {"momentum": float(options.momentum)}
        if options.optimizer == "adagrad":
            return 1.0, {"eps": float(options.eps)}
        return adam_scalars(step, options.betas, options.eps)

    def state(self) -> dict[str, Any]:
        return super().state() | {"states": self._states}

    def restore(self, state: dict[str, Any]) -> None:
        self._states = state["states"]
        super().restore(state)
