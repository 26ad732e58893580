"""Number the words, tags and classes that a design meets in its training data."""

from __future__ import annotations

import reprlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np

from workbench.blocks.domains import Data

ABSENT, UNKNOWN = -1, 0


@dataclass(eq=False, repr=False)
class Vocabulary:
    """`values[i]` has code i + 1. Code 0 is any other value, and None has code -1."""

    values: list[Any]
    counts: list[int]  # in the training data; empty if no value is ever to be hidden
    lower: bool = False  # whether a text that is not found as written is tried in lower case
    coverage: float | None = None  # the share of training words that have a pretrained vector

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"Vocabulary({len(self):,} values: {reprlib.repr(self.values)})"

    @cached_property
    def _codes(self) -> dict[Any, int]:
        # Backwards, so that a word which a file of vectors lists twice keeps its first row.
        codes = dict(zip(reversed(self.values), range(len(self), 0, -1), strict=True))
        return codes | {None: ABSENT}

    def code(self, value: Any) -> int:
        code = self._codes.get(value, UNKNOWN)
        if code == UNKNOWN and self.lower and isinstance(value, str):
            return self._codes.get(value.lower(), UNKNOWN)
        return code

    def encode(self, values: Sequence[Any]) -> np.ndarray:
        codes = {value: self.code(value) for value in set(values)}
        return np.fromiter(map(codes.__getitem__, values), np.int32, len(values))

    @cached_property
    def hiding_chances(self) -> np.ndarray:
        """By code, how often training shows a value as unknown, so that the unknown row learns.

        Rare values are hidden most (Kiperwasser and Goldberg 2016), and uncounted ones never.
        """
        counts = np.array([0, *(self.counts or [0] * len(self))], dtype=np.float64)
        return np.where(counts > 0, 0.25 / (0.25 + counts), 0)


@dataclass(eq=False)
class VocabularyNeed:
    """A column whose values get codes, and how to make the vocabulary from their counts."""

    path: str
    values: Data
    fit: Callable[[Counter[Any]], Vocabulary]


def fit_vocabularies(
    needs: Iterable[VocabularyNeed],
    column: Callable[[Data], Sequence[Any]],
    unseen: Mapping[Data, Sequence[Any]] = MappingProxyType({}),
) -> dict[str, Vocabulary]:
    """The `unseen` values of a column get codes too, and add nothing to the counts."""
    counts: dict[str, Counter[Any]] = {}
    fitters = {}
    for need in needs:
        counts.setdefault(need.path, Counter()).update(column(need.values))
        counts[need.path].update(dict.fromkeys(unseen.get(need.values, ()), 0))
        del counts[need.path][None]
        fitters[need.path] = need.fit
    return {path: fitters[path](counted) for path, counted in counts.items()}


def by_frequency(counts: Counter[Any], lower: bool = False, min_count: int = 1) -> Vocabulary:
    merged: Counter[Any] = Counter()
    for value, count in counts.items():
        merged[value.lower() if lower and isinstance(value, str) else value] += count
    kept = [(value, count) for value, count in merged.items() if count >= min_count]
    kept.sort(key=lambda entry: (-entry[1], str(entry[0])))
    return Vocabulary([value for value, _ in kept], [count for _, count in kept], lower)
