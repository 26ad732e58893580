"""The storage under trees: flat columns, shared by all the trees that were read together."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Every tree has these, with None wherever a value is absent.
STANDARD = ("word", "lemma", "tag", "xpos", "feats", "relation", "category", "label")
# The ten columns of CoNLL-U, and the names that trees have for those that hold text.
CONLLU = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
FROM_CONLLU = {
    "FORM": "word",
    "LEMMA": "lemma",
    "UPOS": "tag",
    "XPOS": "xpos",
    "FEATS": "feats",
    "DEPREL": "relation",
    "DEPS": "deps",
    "MISC": "misc",
}


def _frozen(values: ArrayLike) -> NDArray[np.int32]:
    array = np.asarray(values, dtype=np.int32)
    array.flags.writeable = False
    return array


class Columns(dict[str, list[Any]]):
    """A list per column with a value per node. A column given as a function is made when used."""

    __slots__ = ("given", "parents", "positions")

    def __init__(
        self,
        given: Mapping[str, list[Any] | Callable[[], list[Any]]],
        parents: ArrayLike,
        positions: ArrayLike,
    ) -> None:
        self.given = given
        self.parents = _frozen(parents)
        self.positions = _frozen(positions)

    @property
    def names(self) -> list[str]:
        return [*STANDARD, *(name for name in self.given if name not in STANDARD)]

    def __missing__(self, name: str) -> list[Any]:
        if name in self.given:
            given = self.given[name]
            values = given() if callable(given) else given
        elif name in STANDARD:
            values = [None] * len(self.positions)
        else:
            raise KeyError(f"there is no column {name!r}; this tree has {', '.join(self.names)}")
        self[name] = values
        return values


@dataclass(slots=True)
class Part:
    """Some rows of a column, taken when called. A parser makes one for each column of each tree,
    and as a `partial` that would be four objects for the garbage collector to track."""

    columns: Columns
    name: str
    start: int
    stop: int

    def __call__(self) -> list[Any]:
        return self.columns[self.name][self.start : self.stop]


@dataclass(frozen=True, slots=True)
class Verbatim:
    """What a CoNLL sentence holds besides its words, kept so that it is written back unchanged."""

    layout: tuple[str, ...] = CONLLU
    comments: tuple[str, ...] = ()
    # Multiword tokens and empty nodes: (the number of words before it, its line).
    other_rows: tuple[tuple[int, str], ...] = ()

    def without_empty_nodes(self) -> "Verbatim":
        if not self.other_rows:
            return self
        field = self.layout.index("ID")
        kept = tuple(row for row in self.other_rows if "." not in row[1].split("\t")[field])
        return Verbatim(self.layout, self.comments, kept)
