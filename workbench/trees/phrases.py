"""Build a tree of phrases from its brackets, met from left to right."""

import sys
from typing import Any

from . import shape
from .columns import Columns
from .tree import Tree
from .values import from_texts, is_number


class PhraseBuilder:
    """Call `open`, `word` and `close` as the brackets come, then `tree`."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.tags: list[str | None] = []
        self.names: list[str | None] = []
        # A child is a word's index, or the complement (~) of a phrase's.
        self.children: list[list[int]] = []
        self.open_phrases: list[tuple[str | None, list[int]]] = [(None, [])]

    def open(self, name: str | None) -> None:
        self.open_phrases.append((name or None, []))

    def word(self, word: str, tag: str | None = None) -> None:
        if tag != "-NONE-":  # a Penn Treebank trace
            self.open_phrases[-1][1].append(len(self.words))
            self.words.append(sys.intern(word))
            self.tags.append(tag)

    def close(self) -> None:
        name, children = self.open_phrases.pop()
        siblings = self.open_phrases[-1][1]
        if name is None and len(children) == 1:  # the Penn Treebank's outer bracket
            siblings.append(children[0])
        elif children:
            siblings.append(~len(self.names))
            self.names.append(name)
            self.children.append(children)

    def tree(self, meta: dict[str, Any]) -> Tree:
        """Names that are all numbers are node labels, as in SST. Others are tags and categories."""
        size, padding = len(self.words), [None] * len(self.names)
        parents = [-1] * (size + len(self.names))
        for parent, children in enumerate(self.children, size):
            for child in children:
                parents[child if child >= 0 else size + ~child] = parent
        names = [None if name == "_" else name for name in self.tags + self.names]
        given: dict[str, list[Any]] = {"word": [*self.words, *padding]}
        if all(name is None or is_number(name) for name in set(names)):
            given["label"], given["category"] = from_texts(names), [None] * len(names)
        else:
            given["category"] = [name and sys.intern(name) for name in names]
            given["tag"] = given["category"][:size] + padding
        columns = Columns(given, parents, shape.first_words(parents, size))
        label = columns["label"][-1]
        return Tree._view(columns, 0, size, len(parents), True, meta, label=label)


def walk(tree: Tree) -> list[tuple[str, int]]:
    """Return the ("open", node), ("word", node) and ("close", node) steps of a tree of phrases."""
    size, positions = len(tree), tree.positions.tolist()
    if tree.parents is None or max(tree.parents[:size], default=-1) in range(size):
        raise ValueError(_NOT_BRACKETS.format("is not made of phrases"))
    children: list[list[int]] = [[] for _ in range(tree.node_count + 1)]
    for node, parent in enumerate(tree.parents.tolist()):
        children[parent].append(node)
    if len(children[-1]) > 1:
        raise ValueError(_NOT_BRACKETS.format("has several roots"))
    steps, pending = [], children[-1]
    while pending:
        node = pending.pop()
        if node < 0:
            steps.append(("close", ~node))
        elif node < size:
            steps.append(("word", node))
        else:
            steps.append(("open", node))
            pending += [~node, *sorted(children[node], key=positions.__getitem__, reverse=True)]
    if [node for step, node in steps if step == "word"] != list(range(size)):
        raise ValueError(_NOT_BRACKETS.format("has a phrase with a gap, or a word as a parent"))
    return steps


def bracket_names(tree: Tree) -> list[Any]:
    """Return what stands after each node's bracket: its category or tag, or else its label."""
    names = [c or t for c, t in zip(tree.column("category"), tree.column("tag"), strict=True)]
    return names if any(names) else tree.node_labels


_NOT_BRACKETS = "the tree {}, so brackets cannot show it"
