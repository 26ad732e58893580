"""Examples made of two trees, as in relatedness and entailment."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from workbench.display import Viewable

from .collection import Collection
from .comments import PAIR_KEY
from .summary import Summary, summarise
from .tree import Tree
from .treebank import Treebank
from .values import plain, to_json


@dataclass(frozen=True, init=False)
class Pair(Viewable):
    """Two trees with one label. It unpacks as `a, b = pair`."""

    a: Tree
    b: Tree
    label: Any
    meta: dict[str, Any] = field(compare=False, repr=False)

    def __init__(
        self, a: Tree, b: Tree, label: Any = None, meta: Mapping[str, Any] | None = None
    ) -> None:
        if not (isinstance(a, Tree) and isinstance(b, Tree)):
            raise TypeError(
                f"a Pair holds two trees, not {type(a).__name__} and {type(b).__name__}"
            )
        vars(self).update(a=a, b=b, label=plain(label), meta=dict(meta or {}))

    @property
    def id(self) -> Any:
        return self.meta.get("id")

    def replace(self, **changes: Any) -> Self:
        """Return a copy with another `a`, `b`, `label` or `meta`."""
        return replace(self, **changes)

    def __len__(self) -> int:
        return 2

    def __iter__(self) -> Iterator[Tree]:
        return iter((self.a, self.b))

    def __getitem__(self, index: int) -> Tree:
        return (self.a, self.b)[index]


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
        trees = []
        for pair in self:
            meta = {str(key): value for key, value in pair.meta.items()}
            comment = to_json({"label": pair.label, "meta": meta})
            trees += [pair.a.replace(meta={**pair.a.meta, PAIR_KEY: comment}), pair.b]
        Treebank(trees).write(path, format="conll")

    def __repr__(self) -> str:
        return f"<Pairs: {len(self):,} pairs of trees>"
