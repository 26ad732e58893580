"""Piecewise-linear schedules, written in the grammar of Kaldi's dropout schedules."""

from bisect import bisect_right
from collections.abc import Collection, Mapping
from numbers import Real

from workbench.training.patterns import assign, matches


class Schedule:
    """A value in [0, 1] that changes with the fraction of training done.

    The first value holds at the start and the last at the end. One in between is written
    `value@fraction`, and without `@` it sits half way. Between them the value changes linearly.

    >>> Schedule("0,0.3@0.75,0")(0.25)
    0.1

    Several rules, `pattern=values`, give different blocks different values. The last match wins.

    >>> Schedule("*=0,0.5,0 lstm.*=0,0.3@0.75,0")(0.75, "lstm.1")
    0.3
    """

    def __init__(self, text: str) -> None:
        if not isinstance(text, str) or not text.split():
            raise ValueError(f'A schedule is text such as "0,0.3@0.75,0", not {text!r}.')
        self.text = " ".join(text.split())
        self.rules = [_rule(rule) for rule in text.split()]

    def __call__(self, fraction: float, path: str | None = None) -> float:
        """Return the value after `fraction` of the training, for the block at `path` if given."""
        if not 0 <= fraction <= 1:
            raise ValueError(f"The fraction of training done lies in [0, 1], not {fraction!r}.")
        if path is None:
            if len(self.rules) > 1:
                raise ValueError(f"{self!r} has several rules: give a block's path as well.")
            return self.rules[0][1](fraction)
        for pattern, line in reversed(self.rules):
            if matches(pattern, path):
                return line(fraction)
        raise ValueError(f"No rule of {self!r} matches {path!r}.")

    def __repr__(self) -> str:
        return f"Schedule({self.text!r})"


class Line:
    """Straight segments through points whose fractions run from 0 to 1."""

    def __init__(self, fractions: list[float], values: list[float]) -> None:
        self.fractions, self.values = fractions, values

    def __call__(self, fraction: float) -> float:
        # At a jump the later value applies, except at the very start.
        if fraction <= 0:
            return self.values[0]
        if fraction >= 1:
            return self.values[-1]
        end = bisect_right(self.fractions, fraction)
        left, right = self.fractions[end - 1 : end + 1]
        first, last = self.values[end - 1 : end + 1]
        # Rounded so that a third of 0.3 is the 0.1 that was meant.
        return round(first + (last - first) * (fraction - left) / (right - left), 12)


def dropout_lines(
    dropout: float | str | Mapping[str, float | str] | None, sites: Collection[str]
) -> dict[str, Line]:
    """Work out which line each dropout site follows. Sites that no rule matches are left out."""
    if dropout is None or (dropout == 0 and not sites):
        return {}
    rules = []
    for pattern, given in dropout.items() if isinstance(dropout, Mapping) else [("*", dropout)]:
        if isinstance(given, str | Schedule):
            schedule = given if isinstance(given, Schedule) else Schedule(given)
            rules += [(pattern if own == "*" else own, line) for own, line in schedule.rules]
        elif isinstance(given, Real) and 0 <= given <= 1:
            rules.append((pattern, Line([0, 1], [float(given)] * 2)))
        else:
            raise ValueError(f"dropout is a probability of dropping or a schedule, not {given!r}.")
    return assign(rules, sites, "dropout", inside=False)


def _rule(text: str) -> tuple[str, Line]:
    def refuse(cause: str) -> ValueError:
        return ValueError(f"In the schedule {text!r}, {cause}.")

    def number(word: str) -> float:
        try:
            value = float(word)
        except ValueError:
            raise refuse(f"{word!r} is not a number (spaces go only between rules)") from None
        if not 0 <= value <= 1:
            raise refuse(f"{word} is not between 0 and 1")
        return value

    pattern, equals, body = text.rpartition("=")
    if equals and not pattern:
        raise refuse("there is no pattern before '='")
    points = [point.partition("@") for point in body.split(",")]
    values = [number(value) for value, _, _ in points]
    if len(points) < 2:
        raise refuse(f"two values are needed, for the start and the end, such as '{body},{body}'")
    if points[0][1] or points[-1][1]:
        raise refuse("the first and last values take no '@': they are at 0 and 1")
    fractions = [0.0, *(number(where) if at else 0.5 for _, at, where in points[1:-1]), 1.0]
    if fractions != sorted(fractions):
        raise refuse("the fractions go backwards (a value without '@' is at 0.5)")
    return pattern or "*", Line(fractions, values)
