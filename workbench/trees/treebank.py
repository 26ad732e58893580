"""A collection of trees."""

from .collection import Collection
from .tree import Tree


class Treebank(Collection[Tree]):
    """An immutable sequence of trees. Those read together share their columns."""

    _holds = Tree

    def __repr__(self) -> str:
        return f"<Treebank of {len(self):,} trees, {sum(map(len, self)):,} words>"
