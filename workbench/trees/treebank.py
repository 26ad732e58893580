"""A collection of trees."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from . import nltk_trees, tables, writing
from .collection import Collection
from .found import Found
from .sentences import read_rows
from .summary import Summary, summarise
from .tree import Tree

if TYPE_CHECKING:
    import pandas as pd


class Treebank(Collection[Tree]):
    """An immutable sequence of trees. Those read together share their columns."""

    _holds = Tree

    def summary(self) -> Summary:
        """Count the trees, words, depths, oddities and labels."""
        return summarise(self._examples, self.labels, len(self._skipped))

    def write(self, path: str | os.PathLike[str], *, format: str | None = None) -> None:
        """Write CoNLL-U, or brackets if the name ends in `.mrg`, `.ptb` or `.tree`; `.gz` packs it.

        CoNLL-U that was read is written unchanged. `format` is "conll" or "brackets".
        """
        writing.write(self._examples, path, format)

    def to_conllu(self) -> str:
        """Return the text that `write` puts in a `.conllu` file."""
        return writing.to_conllu(self._examples)

    def to_nltk(self, kind: str | None = None) -> list[Any]:
        """Return an nltk object for each tree; see `Tree.to_nltk`."""
        return [tree.to_nltk(kind) for tree in self]

    @classmethod
    def from_nltk(cls, trees: Iterable[Any]) -> Self:
        """Make a treebank of nltk `Tree` or `DependencyGraph` objects, such as `parsed_sents()`."""
        return cls(map(nltk_trees.from_nltk, trees))

    def to_frame(self) -> "pd.DataFrame":
        """Return a row per node, with the tree's index, id and label on each."""
        from . import frames

        return frames.to_frame(self._examples)

    @classmethod
    def from_frame(
        cls, frame: "pd.DataFrame", *, text: str | None = None, label: str | None = None
    ) -> Self:
        """Make a treebank from a row per word, as `to_frame` gives.

        With `text`, the name of a column of raw sentences, each row is a sentence instead.
        """
        from . import frames

        if text is None:
            renamed = (
                frame if label is None else frame.rename(columns={label: "label"}, errors="raise")
            )
            return cls(frames.from_frame(renamed))
        table = tables.from_frame(frame)
        found = Found(table.path)
        read_rows(table, found, [text], label)
        return cls(found.examples)

    def __repr__(self) -> str:
        skipped = f", {len(self._skipped):,} skipped" if self._skipped else ""
        return f"<Treebank of {len(self):,} trees, {sum(map(len, self)):,} words{skipped}>"
