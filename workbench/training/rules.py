"""The built-in update rules. Each is elementwise, so the engine fuses it into one kernel."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from workbench.engine.updates import Update


def sgd(weight: Any, gradient: Any, velocity: Any, *, lr: Any, momentum: Any) -> tuple[Any, ...]:
    velocity = momentum * velocity + gradient
    return weight - lr * velocity, velocity


def adagrad(weight: Any, gradient: Any, squares: Any, *, lr: Any, eps: Any) -> tuple[Any, ...]:
    squares = squares + gradient * gradient
    return weight - lr * gradient / (squares.sqrt() + eps), squares


def adam(
    weight: Any, gradient: Any, mean: Any, square: Any, *, lr: Any, new1: Any, new2: Any, eps: Any
) -> tuple[Any, ...]:
    """`new1` and `new2` are one minus the betas; `adam_scalars` folds in the bias correction."""
    mean = mean + new1 * (gradient - mean)
    square = square + new2 * (gradient * gradient - square)
    return weight - lr * mean / (square.sqrt() + eps), mean, square


def adam_scalars(
    step: int, betas: tuple[float, float], eps: float
) -> tuple[float, dict[str, float]]:
    """Return the factor on the learning rate at a step (counted from 1), and the other scalars."""
    root = math.sqrt(1 - betas[1] ** step)
    scalars = {"new1": 1.0 - betas[0], "new2": 1.0 - betas[1], "eps": eps * root}
    return root / (1 - betas[0] ** step), scalars


def with_lag(rule: Callable[..., tuple[Any, ...]]) -> Callable[..., tuple[Any, ...]]:
    """Give a rule one more state, the moving average's lag, to be updated in the same pass."""

    def lagging(weight: Any, gradient: Any, *states: Any, gain: Any, **scalars: Any) -> Any:
        moved, *own = rule(weight, gradient, *states[:-1], **scalars)
        return moved, *own, states[-1] + gain * (moved - weight)

    return lagging


@cache
def update_for(optimizer: str, lagging: bool, kernels: str = "auto") -> Update:
    """Return the in-place form of a rule. It is shared, so its kernel is built once."""
    rule: Any = {"sgd": sgd, "adagrad": adagrad}.get(optimizer, adam)
    states = 2 if rule is adam else 1
    return Update(with_lag(rule), states + 1, kernels) if lagging else Update(rule, states, kernels)
