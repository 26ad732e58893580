"""Lesson 8: GloVe and dropout schedules."""

from collections import Counter
from collections.abc import Mapping
from itertools import permutations
from math import isclose
from typing import Any

from workbench.model import Model
from workbench.training import Schedule
from workbench.training.schedule import dropout_lines

from .checking import Wrong, call, exercise, expect, shown

_SENTENCES = [(["the", "soup", "was", "cold"], 2), (["very", "very", "good", "very", "hot"], 3)]
_FRACTIONS = [step / 40 for step in range(41)]


def _counts(words: list[str], window: int) -> dict[tuple[str, str], float]:
    counts: dict[tuple[str, str], float] = {}
    for (here, word), (there, other) in permutations(enumerate(words), 2):
        if abs(here - there) <= window:
            counts[word, other] = counts.get((word, other), 0) + 1 / abs(here - there)
    return counts


@exercise(
    "8.1",
    "Loop over every two positions, and skip those that are equal or too far apart. A "
    "collections.Counter lets you add to a pair that is not there yet.",
)
def cooccurrence_counts(answer: Any) -> str:
    for words, window in _SENTENCES:
        case = f"{' '.join(words)!r} with window {window}"
        result = expect(call(answer, case, words, window), dict, "a dict from pairs to counts")
        given, right = Counter({k: v for k, v in result.items() if v}), _counts(words, window)
        for pair in [*given, *right]:
            if isclose(given[pair], right.get(pair, 0), abs_tol=1e-6):
                continue
            if pair not in right:
                cause = "That is not a pair of words at two positions within the window."
            elif not given[pair] and given[pair[::-1]]:
                cause = "Context counts on both sides."
            elif not given[pair]:
                cause = "A word at exactly the window's distance is still inside it."
            elif given[pair] > right[pair]:
                cause = "A word at distance d counts only 1/d."
            else:
                cause = "A pair that occurs again adds to its count."
            raise Wrong(f"For {case}, you count {shown(pair)} as {given[pair]:.3g}. {cause}")
    return "Summed over a corpus, these counts are all that GloVe ever sees."


@exercise("8.2", "Draw it, and list its corners. Each one between the ends is value@fraction.")
def a_late_peak(answer: Any) -> str:
    schedule = answer if isinstance(answer, Schedule) else Schedule(answer)
    for fraction in _FRACTIONS:
        right = max(0, min(fraction - 0.2, 0.6 * (1 - fraction)))
        if isclose(schedule(fraction), right, abs_tol=1e-6):
            continue
        if fraction <= 0.2:
            wanted = "still be 0: values are joined by straight lines, so a flat part has two ends"
        elif fraction <= 0.5:
            wanted = "be on its way from 0 at 20% to 0.3 at 50%"
        else:
            wanted = "be on its way from 0.3 at 50% to 0 at the end"
        raise Wrong(f"At {fraction:.1%} yours is {schedule(fraction):.3g}. It should {wanted}.")
    return "The model learns undisturbed at first, and settles without noise at the end."


@exercise(
    "8.3",
    "Give a dict from pattern to value. A pattern must match a whole path of model.dropout, and "
    "* stands for any run of characters.",
)
def dropout_by_site(answer: Any, model: Model) -> str:
    if not isinstance(answer, Mapping | str | float | Schedule):
        raise Wrong(f"This should be a value for the dropout option, but it is {shown(answer)}.")
    lines = dropout_lines(answer, model.dropout)  # type: ignore[arg-type]
    for site, unchanged in model.dropout.items():
        if site.endswith("/x"):
            wanted, ends = "stay at 0.1", (0.1, 0.1)
        elif "/forget" in site:
            wanted, ends = "fall evenly from 0.4 to 0", (0.4, 0.0)
        else:
            wanted, ends = "have no dropout", (0.0, 0.0)
        for fraction in _FRACTIONS:
            value = lines[site](fraction) if site in lines else unchanged
            if not isclose(value, ends[0] + (ends[1] - ends[0]) * fraction, abs_tol=1e-6):
                raise Wrong(f"{site} should {wanted}, but at {fraction:.0%} it is {value:.3g}.")
    return "Pass it to wb.train as dropout=, and the Train tab draws a line for each site."
