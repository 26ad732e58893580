"""What a pipeline is trained on, and when."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from workbench.transitions.wiring import Wiring


@dataclass(frozen=True)
class Target:
    """A loss to train on: the weighted mean of some components' losses per step.

    `weights` is a component's name or a weight for each; by default all that decide anything count
    equally. Components in `predicted` follow their own choices, and the others the oracle.

    The targets' `pretrain` shares of the run come first, in order. After that each batch draws a
    target in proportion to `share`.
    """

    weights: Mapping[str, float] | str | None = None
    predicted: Sequence[str] = ()
    pretrain: float = 0.0
    share: float = 1.0

    def __post_init__(self) -> None:
        weights = {self.weights: 1.0} if isinstance(self.weights, str) else self.weights
        predicted = (self.predicted,) if isinstance(self.predicted, str) else tuple(self.predicted)
        object.__setattr__(self, "weights", None if weights is None else dict(weights))
        object.__setattr__(self, "predicted", predicted)
        for number in (self.pretrain, self.share, *(weights or {}).values()):
            if not (isinstance(number, Real) and 0 <= float(number) < np.inf):
                raise ValueError(f"A target's weights and shares are 0 or more, not {number!r}.")

    def normalised(self, wirings: Mapping[str, Wiring]) -> dict[str, float]:
        """The weight of each component that counts, in the pipeline's order. They sum to 1."""
        equal = {name: 1.0 for name, wiring in wirings.items() if wiring.output}
        weights = self.weights if isinstance(self.weights, Mapping) else equal
        total = sum(weights.values())
        return {name: weights[name] / total for name in wirings if weights.get(name)}


def default_targets(wirings: Mapping[str, Wiring]) -> list[Target]:
    """All the losses at once. A tagger whose tags are read later follows its own choices, so that
    its readers meet the mistakes that they will meet in use."""
    read = {name for w in wirings.values() for name in w.decisions_read() - {w.name}}
    return [
        Target(predicted=[n for n, w in wirings.items() if n in read and w.actions.system.dynamic])
    ]


def check_targets(targets: Sequence[Target], wirings: Mapping[str, Wiring]) -> None:
    deciding = [name for name, wiring in wirings.items() if wiring.output]
    if not deciding:
        raise ValueError("This pipeline decides nothing. Add a tagger or a parser.")
    if sum(t.pretrain for t in targets) >= 1 or not any(target.share for target in targets):
        raise ValueError(
            "`pretrain` is a share of the whole run, so the targets' must add up to less than 1, "
            "and some target needs a `share` of the rest."
        )
    for target in targets:
        for name in (*(target.weights or ()), *target.predicted):
            if name not in deciding:
                raise ValueError(f"A target names {name!r}, but those with a loss are {deciding}.")
        if not (weights := target.normalised(wirings)):
            raise ValueError(f"{target} gives no component any weight.")
        for name in weights.keys() & target.predicted:
            if not (system := wirings[name].actions.system).dynamic:
                raise ValueError(
                    f"'{name}' cannot learn from its own choices, because the oracle of "
                    f"{system.name} is lost after a mistake. Use arc-hybrid, or give it weight 0."
                )


def choose_target(targets: Sequence[Target], progress: float, seed: int) -> Target:
    """The target of a batch, from the share of the run that is done and the batch's own seed."""
    for target, end in zip(targets, np.cumsum([t.pretrain for t in targets]), strict=True):
        if progress < end:
            return target
    shares = np.array([target.share for target in targets], dtype=np.float64)
    return targets[np.random.default_rng(seed).choice(len(targets), p=shares / shares.sum())]
