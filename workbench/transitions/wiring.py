"""What tracing finds out about a component: its steps, what they read, and its layers."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from workbench.blocks.domains import Data, Domain, Relation, bulk, once, take
from workbench.blocks.errors import DataError
from workbench.blocks.heads import Output
from workbench.blocks.terms import Term
from workbench.transitions.actions import Actions
from workbench.transitions.derivations import Example, step_column, step_counts
from workbench.transitions.language import Call, Spec
from workbench.transitions.readings import Reading
from workbench.transitions.spelling import SPELLINGS
from workbench.transitions.state import OUTSIDE, ROOT
from workbench.trees import Tree


class Tokens:
    """A row for OUTSIDE, ROOT and each word of every sentence, laid out as a state's slots are."""

    def __init__(self, examples: Data, lexicon: Mapping[str, Any]) -> None:
        self.examples, self.lexicon = examples, lexicon
        self._trees = bulk(_trees, examples)
        sizes = bulk(lambda trees: np.array([len(tree) + 2 for tree in trees]), self._trees)
        self.domain = Domain(sizes, never_empty=True)

    @once
    def _column(self, name: str) -> Data:
        def compute(trees: Sequence[Tree]) -> list[Any]:
            columns = ((OUTSIDE, ROOT, *tree.column(name)[: len(tree)]) for tree in trees)
            return list(chain.from_iterable(columns))

        return Data(self.domain, compute, (self._trees,))

    @cached_property
    def _known(self) -> set[str]:
        return set(self.lexicon["known_words"])

    def spell(self, words: Iterable[str], value: Call) -> list[str | None]:
        kind, number = value
        spelt: list[Any] = [*words]
        if kind != "as-written":
            spelt = list(map(SPELLINGS[kind], spelt, repeat(number)))
        return [w if w in self._known else None for w in spelt] if kind == "known-word" else spelt

    @once
    def values(self, value: Call) -> Data:
        """A feature's value at each row. A text is never mistaken for ROOT, which is a number."""
        if value[0] == "tag":
            return self._column("tag")

        def compute(words: list[Any], distinct: set[Any]) -> list[Any]:
            spelt = dict(zip(distinct, self.spell(distinct, value), strict=True))
            return list(map(spelt.get, words, words))

        return bulk(compute, self._column("word"), self._distinct)

    @cached_property
    def _distinct(self) -> Data:
        return bulk(lambda words: set(words) - {OUTSIDE, ROOT}, self._column("word"))


def _trees(examples: Sequence[Example]) -> Sequence[Tree]:
    derivations, first = examples[0]
    return derivations.trees[first : first + len(examples)]


def check_tags(trees: Sequence[Tree]) -> None:
    for number, tree in enumerate(trees):
        if None in tree.tags:
            raise DataError(
                f"This pipeline reads given tags, but word {tree.tags.index(None) + 1} of "
                f"sentence {number} has none: {tree}"
            )


class Shown(NamedTuple):
    """A feature as a trace shows it."""

    spec: Spec
    word: Reading | None  # where it is
    value: Reading | None  # what it reads, unless that follows from the word
    layer: str | None = None  # of a link
    spelling: Call | None = None
    table: str = ""  # the path of a fixed feature's embedding


@dataclass(eq=False)
class Wiring:
    """One traced component."""

    name: str
    actions: Actions
    tokens: Tokens
    earlier: dict[str, Wiring]
    layers: dict[str, Term] = field(default_factory=dict)  # with a row for each step
    output: Output | None = None  # None if there is nothing to decide
    links: dict[Relation, Reading] = field(default_factory=dict)  # to words, and to steps
    lookups: dict[Relation, Reading] = field(default_factory=dict)
    shown: dict[Hashable, Shown] = field(default_factory=dict)

    def __post_init__(self) -> None:
        counts = bulk(lambda examples: step_counts(examples, self.name), self.tokens.examples)
        self.steps = Domain(counts, never_empty=True)

    @cached_property
    def readings(self) -> list[Reading]:
        return list(dict.fromkeys([*self.links.values(), *self.lookups.values()]))

    def latest(self, column: str) -> Wiring | None:
        """The component that predicts a column: this one, or the nearest before it."""
        candidates = (self, *reversed(self.earlier.values()))
        return next((each for each in candidates if column in each.actions.system.columns), None)

    def decisions_read(self) -> set[str]:
        """The components whose actions change what this one reads."""
        names = set()
        for reading in self.readings:
            source = self.earlier.get(reading.source or "", self)
            path_is_fixed = reading.translator and not source.actions.system.parses
            names |= {reading.parser, None if path_is_fixed else reading.source}
        return {name for name in names if name}

    @once
    def column(self, key: Hashable) -> Data:
        def compute(examples: Sequence[Example]) -> np.ndarray:
            return step_column(examples, self.name, key)

        return Data(self.steps, compute, (self.tokens.examples,))

    @once
    def link(self, reading: Reading) -> Relation:
        """From each step to the word that a feature is at, or to the step that it translates to."""
        if reading.translator is None:
            target, skip = self.tokens.domain, -OUTSIDE
        else:
            target, skip = self.earlier.get(reading.source or "", self).steps, 0

        def rows(found: np.ndarray, starts: np.ndarray) -> np.ndarray:
            return np.where(found + skip < 0, -1, found + skip + starts)

        index = bulk(rows, self.column(reading), take(target.starts, self.steps.up))
        link = Relation(index, target, shrinks=target is not self.steps)
        self.links[link] = reading
        return link
