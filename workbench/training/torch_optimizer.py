"""Train with any `torch.optim` optimizer. These take dense gradients, embeddings included."""

from collections.abc import Callable
from typing import Any

import torch

from workbench.engine.gradients import Gradient, Rows
from workbench.training.optimizer import Evaluation, Optimizer
from workbench.training.options import Options
from workbench.training.protocol import Trainable


class TorchOptimizer(Optimizer):
    """Wrap an optimizer, its class, or a function from parameter groups to an optimizer."""

    def __init__(self, model: Trainable, options: Options) -> None:
        super().__init__(model, options)
        self._lay_out(self.weights)
        if callable(options.optimizer):
            groups: dict[float | None, list[torch.Tensor]] = {}
            for name, weight in self.weights.items():
                groups.setdefault(self.rates[name], []).append(weight)
            self.inner = options.optimizer(
                [
                    {"params": weights} | ({} if rate is None else {"lr": rate})
                    for rate, weights in groups.items()
                ]
            )
            return
        self.inner = options.optimizer
        if options.lr is not None or options.block_lr:
            raise ValueError("An optimizer that is already built has its own rates: leave out lr.")
        held = {id(weight) for group in self.inner.param_groups for weight in group["params"]}
        if held.isdisjoint(map(id, self.weights.values())):
            raise ValueError("The optimizer holds none of this model's parameters.")

    @property
    def lr(self) -> float:
        return super().lr or float(self.inner.param_groups[0]["lr"])

    def _gather(self, gradients: dict[str, Gradient]) -> dict[str, Rows]:
        for name, weight in self.weights.items():
            weight.grad = self._views[name]
        return super()._gather(gradients)

    def _apply(
        self,
        rows: dict[str, Rows],
        step: int,
        scale: float,
        loss: torch.Tensor,
        again: Callable[[], Evaluation],
    ) -> bool:
        prepared = [loss.clone()]

        def closure() -> torch.Tensor:
            if prepared:
                return prepared.pop()
            evaluation = again()
            with torch.no_grad():
                self._prepare(*evaluation)
            return evaluation[0].clone()

        before = {name: weight.clone() for name, weight in self.weights.items()}
        # The rates are put back afterwards, so a torch scheduler can go on setting them.
        rates = [group["lr"] for group in self.inner.param_groups]
        self._set_rates([rate * scale for rate in rates])
        keep = torch.zeros_like(self.healthy)
        try:
            self.inner.step(closure)
            if self.max_change:
                changes = {name: weight - before[name] for name, weight in self.weights.items()}
                self.max_change.limit(changes)
                for name, weight in self.weights.items():
                    weight.copy_(before[name] + changes[name])
            # Nothing bounds a foreign optimizer's step, so its result is checked too.
            finite = torch.stack([weight.isfinite().all() for weight in self.weights.values()])
            keep = self.healthy.logical_and_(finite.all())
        finally:
            self._set_rates(rates)
            for name, weight in self.weights.items():
                weight.copy_(torch.where(keep, weight, before[name]))
                if self.average:
                    self.average.lags[name].add_(weight - before[name], alpha=self.average.gain)
        return self.on_device or bool(keep)

    def _set_rates(self, rates: list[float]) -> None:
        for group, rate in zip(self.inner.param_groups, rates, strict=True):
            group["lr"] = rate

    def state(self) -> dict[str, Any]:
        inner = self.inner.state_dict()
        return super().state() | {"inner": inner | {"state": list(inner["state"].items())}}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.inner.load_state_dict(state["inner"] | {"state": dict(state["inner"]["state"])})
