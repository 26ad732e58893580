"""A collection of pairs of trees."""

import os

from .collection import Collection
from .comments import PAIR_KEY
from .pair import Pair
from .summary import Summary, summarise
from .treebank import Treebank
from .values import to_json


class Pairs(Collection[Pair]):
    """An immutable sequence of pairs, with the methods of a Treebank."""

    _holds = Pair

    @property
    def a(self) -> Treebank:
        """The first tree of every pair."""
        return Treebank(pair.a for pair in self)

    @property
    def b(self) -> Treebank:
        """The second tree of every pair."""
        return Treebank(pair.b for pair in self)

    def summary(self) -> Summary:
        """Count the pairs and their labels, and the trees of both sides together."""
        trees = [tree for pair in self for tree in pair]
        return Summary(pairs=len(self), **summarise(trees, self.labels, len(self._skipped)))

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write one CoNLL-U file, two sentences to a pair, that `wb.read` gives back as Pairs."""
        self.interleaved().write(path, format="conll")

    def interleaved(self) -> Treebank:
        """Both trees of each pair in turn. The first has the pair's label and meta in a comment."""
        trees = []
        for pair in self:
            meta = {str(key): value for key, value in pair.meta.items()}
            comment = to_json({"label": pair.label, "meta": meta})
            trees += [pair.a.replace(meta={**pair.a.meta, PAIR_KEY: comment}), pair.b]
        return Treebank(trees)

    def __repr__(self) -> str:
        return f"<Pairs: {len(self):,} pairs of trees>"
