"""What the losses and scores say is wrong."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from workbench.training.findings import Finding

FEWEST_STEPS = 10
# Good models fit their training data better than their dev data too, so the gap must be wide.
WIDEST_GAP = 0.25
LARGEST_FALL = 0.05


class Score(NamedTuple):
    """An accuracy or correlation on `size` examples, and the commonest class's accuracy."""

    name: str
    value: float
    majority: float | None
    size: int

    @property
    def beats_a_constant(self) -> bool:
        """Whether it is better than always giving one answer, by more than chance."""
        if self.majority is None:
            return self.value > min(0.5, 2 / math.sqrt(self.size))
        room = 1 - self.majority
        chance = max(0.01, 2 * math.sqrt(self.majority * room / self.size))
        return self.value >= self.majority + min(chance, room / 2)


def divergence(losses: Sequence[float], lr: float | None) -> Iterator[Finding]:
    if len(losses) < 2:
        return
    first, recent = losses[0], float(np.mean(losses[-max(1, len(losses) // 4) :]))
    if recent > max(1.5 * first, first + 1):
        yield Finding(
            "diverging",
            None,
            f"The loss is diverging: it has risen from {first:.3g} to {recent:.3g}. "
            "The learning rate is too high.",
            f"Start again with {f'lr={lr / 10:.2g} or less' if lr else 'a tenth of the rate'}, "
            "or limit each step with max_change=2.",
        )


def flat(losses: Sequence[float], on_training_data: Callable[[], Score]) -> Iterator[Finding]:
    """A loss is flat if it has stopped falling, and not because the task has been learnt."""
    if len(losses) < FEWEST_STEPS:
        return
    # The first tenth is left out: even a broken model learns how common each class is.
    early, late = np.array_split(np.array(losses[len(losses) // 10 :]), 2)
    level = late.mean()
    noise = math.sqrt(early.var() / len(early) + late.var() / len(late))
    if abs(early.mean() - level) > max(0.02 * level, 2 * noise):
        return
    score = on_training_data()
    if score.beats_a_constant and (level < 0.9 * losses[0] or score.value > 0.9):
        return
    yield Finding(
        "flat_loss",
        None,
        f"The loss is flat: it has stayed near {level:.3g} for {len(early) + len(late):,} batches, "
        "and the model is not learning.",
        "Any finding above may be the cause. Otherwise try lr ten times higher and lower, and "
        "check that the labels follow from what the design reads.",
    )


def majority(score: Score, where: str) -> Iterator[Finding]:
    if score.majority is not None and not score.beats_a_constant:
        yield Finding(
            "majority_class",
            None,
            f"The model does not clearly beat the majority class: its {where} accuracy is "
            f"{score.value:.1%}, and always giving the commonest label gets {score.majority:.1%}.",
            "Train for longer, and check that each label belongs to its example. If one class is "
            'much the commonest, try class_weights="balanced".',
        )


def overfitting(
    epochs: Sequence[dict[str, float]], dev: Sequence[Score], on_training_data: Callable[[], Score]
) -> Iterator[Finding]:
    """The dev loss has not improved for two epochs, and the dev score is far behind or falling."""
    lowest = int(np.argmin([row.get("dev_loss", 0.0) for row in epochs]))
    if lowest >= len(epochs) - 2 or epochs[-1]["loss"] > 0.9 * epochs[lowest]["loss"]:
        return
    now, train = dev[-1], on_training_data()
    fall = max(score.value for score in dev) - max(now.value, dev[-2].value)
    fell = fall > max(LARGEST_FALL, 1 / math.sqrt(now.size)) and train.value > now.value
    if fell or train.value - now.value > WIDEST_GAP:
        yield Finding(
            "overfitting",
            None,
            f"The model is overfitting: its {now.name} is {train.value:.2f} on training data but "
            f"{now.value:.2f} on dev, and the dev loss was lowest at epoch {lowest + 1}.",
            "It still ends at its best epoch, and patience=2 would stop there sooner. For a better "
            "score try more data, pretrained vectors, dropout or a smaller design.",
        )
