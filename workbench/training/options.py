"""Every training option, its default, and the check on it."""

import difflib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from workbench.training.schedule import Schedule

DEFAULT_LR = {"adam": 0.005, "adamw": 0.005, "adagrad": 0.05, "sgd": 0.05}

# With a rate below this, a gradient whose square is finite cannot overflow a weight.
LARGEST_LR = 1e12


@dataclass(frozen=True)
class Options:
    """How to train. docs/training.md describes each option."""

    epochs: int = 8
    batch_size: int = 32
    shuffle: bool = True
    seed: int | None = None
    patience: int | None = None

    optimizer: Any = "adam"
    lr: float | None = None
    momentum: float = 0.9
    # Lower than torch's: a word's row keeps its momentum until that word next appears.
    betas: tuple[float, float] = (0.5, 0.99)
    eps: float = 1e-8
    block_lr: Mapping[str, float] = field(default_factory=dict)
    freeze: str | Sequence[str] = ()
    decay: float = 1.0
    decay_steps: int | None = None
    lr_schedule: str | None = None

    l2: float = 0.0
    weight_decay: float | None = None
    clip: float = 0.0
    max_change: float = 0.0
    block_max_change: float | Mapping[str, float] = 0.0
    average: float = 0.999
    dropout: float | str | Mapping[str, float | str] | None = None
    class_weights: str | Mapping[Any, float] | None = None

    diagnose: bool = True
    checkpoint: str | os.PathLike[str] | None = None
    checkpoint_seconds: float = 60.0
    resume: bool = False
    tensorboard: str | os.PathLike[str] | None = None
    distributed: bool = False

    @classmethod
    def named(cls, given: Mapping[str, Any]) -> "Options":
        """Build options from keywords, suggesting the right name for a wrong one."""
        names = [option.name for option in fields(cls)]
        for name in given.keys() - names:
            near = ["lr"] if name == "learning_rate" else difflib.get_close_matches(name, names, 1)
            hint = f"Did you mean {near[0]!r}?" if near else f"The options are {', '.join(names)}."
            raise TypeError(f"There is no training option {name!r}. {hint}")
        return cls(**given)

    def __post_init__(self) -> None:
        for name, value in self._in_standard_form().items():
            object.__setattr__(self, name, value)
        for option in fields(self):
            value = getattr(self, option.name)
            if option.name in _CHECKS and not (value is None and option.default is None):
                wanted, fits = _CHECKS[option.name]
                if not fits(value):
                    raise ValueError(f"{option.name} must be {wanted}, not {value!r}.")
        if self.lr_schedule is not None:
            Schedule(self.lr_schedule)(0)
        if self.resume and self.checkpoint is None:
            raise ValueError("resume=True needs checkpoint=, the file to resume from.")
        if self.weight_decay and not isinstance(self.optimizer, str):
            raise ValueError("Give weight_decay to the torch optimizer itself, or use l2.")
        if (self.weight_decay or 0) * max([self.lr or 0, *self.block_lr.values()]) > 1:
            raise ValueError("lr * weight_decay is above 1, which would flip every weight's sign.")

    def _in_standard_form(self) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        if isinstance(self.optimizer, str):
            name = changes["optimizer"] = self.optimizer.lower()
            if self.lr is None:
                changes["lr"] = DEFAULT_LR.get(name)
            if self.weight_decay is None and name == "adamw":
                changes["weight_decay"] = 0.01
        if isinstance(self.freeze, str):
            changes["freeze"] = (self.freeze,)
        for name, value in vars(self).items():
            if isinstance(value, Schedule):
                changes[name] = value.text
            elif value is None and name in ("l2", "clip", "max_change", "average"):
                changes[name] = 0.0
        return changes


def _between(low: float, high: float, kind: type = Real) -> Callable[[Any], bool]:
    """Accept numbers from `low` up to, but not including, `high`."""
    return lambda value: (
        isinstance(value, kind) and not isinstance(value, bool) and low <= value < high  # type: ignore[operator]
    )


def _by_key(fits: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, Mapping) and all(map(fits, value.values()))


_size = _between(0, float("inf"))
_share = _between(0, 1)
_rate = _between(0, LARGEST_LR)

_CHECKS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    **dict.fromkeys(
        ["epochs", "batch_size", "patience", "decay_steps"],
        ("a whole number, 1 or more", _between(1, float("inf"), Integral)),
    ),
    **dict.fromkeys(
        ["l2", "weight_decay", "clip", "max_change", "checkpoint_seconds"],
        ("a number, 0 or more", _size),
    ),
    **dict.fromkeys(["momentum", "average"], ("at least 0 and below 1", _share)),
    **dict.fromkeys(
        ["shuffle", "diagnose", "resume", "distributed"],
        ("True or False", lambda value: value in (True, False)),
    ),
    "seed": ("a whole number, 0 or more", _between(0, 2**63, Integral)),
    "lr": (f"a number, at least 0 and below {LARGEST_LR:g}", _rate),
    "eps": ("a number from 1e-30 to 1", _between(1e-30, 1)),
    "decay": ("above 0 and at most 1", lambda value: _size(value) and 0 < value <= 1),
    "betas": (
        "two numbers, each at least 0 and below 1",
        lambda value: isinstance(value, Sequence) and len(value) == 2 and all(map(_share, value)),
    ),
    "optimizer": (
        f"one of {', '.join(map(repr, DEFAULT_LR))}, or a torch optimizer",
        lambda value: (
            value in DEFAULT_LR
            if isinstance(value, str)
            else callable(value) or hasattr(value, "param_groups")
        ),
    ),
    "block_lr": ('a dict from pattern to rate, such as {"Embed": 0.1}', _by_key(_rate)),
    "freeze": (
        "a pattern or a list of patterns",
        lambda value: isinstance(value, Sequence) and all(isinstance(each, str) for each in value),
    ),
    "block_max_change": (
        "a number, 0 or more, or a dict from pattern to such a number",
        lambda value: _size(value) or _by_key(_size)(value),
    ),
    "class_weights": (
        '"balanced" or a dict from class to a weight of 0 or more',
        lambda value: value == "balanced" if isinstance(value, str) else _by_key(_size)(value),
    ),
}
