"""The trees of an example, and the nodes and words below each node."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from workbench.trees import Pair, Tree

MOST_NODES = 2000  # to draw a tree or go through its subtrees, where the work grows as the square


def trees_in(example: Any) -> list[Tree]:
    if isinstance(example, Mapping):
        example = list(example.values())
    parts = example if isinstance(example, Pair | list | tuple) else [example]
    return [part for part in parts if isinstance(part, Tree)]


def largest_tree(example: Any) -> int:
    return max((tree.node_count for tree in trees_in(example)), default=0)


def text_of(example: Any) -> str:
    return " | ".join(tree.text for tree in trees_in(example)) or reprlib.repr(example)


def node_names(tree: Tree) -> list[str]:
    """The words, then each phrase's category."""
    return [*tree.words, *(name or "•" for name in tree.column("category")[len(tree) :])]


class Subtrees:
    """One tree's nodes, by what lies under them. An unparsed sentence's words stand alone."""

    def __init__(self, tree: Tree) -> None:
        self.words = tree.words
        self.names = node_names(tree)
        self.parents: list[int] = (
            [-1] * len(tree) if tree.parents is None else tree.parents.tolist()
        )
        self.children: list[list[int]] = [[] for _ in self.parents]
        for node, parent in enumerate(self.parents):
            if parent >= 0:
                self.children[parent].append(node)

    def check(self, node: int) -> None:
        if not 0 <= node < len(self.names):
            raise ValueError(f"There is no node {node}: the nodes are 0 to {len(self.names) - 1}.")

    def under(self, node: int) -> list[int]:
        """The node and its descendants, parents first."""
        found = [node]
        for member in found:
            found += self.children[member]
        return found

    def words_under(self, node: int) -> list[int]:
        return sorted(member for member in self.under(node) if member < len(self.words))

    def phrase(self, node: int) -> str:
        return " ".join(self.words[word] for word in self.words_under(node))


def node_table(trees: Sequence[Tree]) -> pd.DataFrame:
    """A row for each node of each tree."""
    rows = [
        (number, node, name, below.phrase(node))
        for number, below in enumerate(map(Subtrees, trees))
        for node, name in enumerate(below.names)
    ]
    return pd.DataFrame(rows, columns=["tree", "node", "word", "phrase"])
