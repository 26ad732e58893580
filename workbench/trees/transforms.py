"""Make binary trees, for cells that take exactly two children."""

from bisect import bisect
from collections.abc import Callable
from typing import Any, TypeVar

from .allocating import collector_paused
from .pair import Pair
from .pairs import Pairs
from .tree import Tree
from .treebank import Treebank

Trees = TypeVar("Trees", Tree, Treebank, Pair, Pairs)


def binarise(trees: Trees) -> Trees:
    """Give every phrase of a bracketed tree exactly two children.

    A wider phrase branches left, through unlabelled phrases whose category is its own after "@".
    A unary chain becomes one node, with the highest label on the chain and its categories joined
    by "+". Several roots are joined into one.
    """
    return _each(_binarise, trees)


def dependency_to_binary(trees: Trees) -> Trees:
    """Turn a dependency tree into a binary tree of phrases over the same words.

    A head takes its right dependents and then its left ones, nearest first, and the category of
    each new phrase is that dependent's relation. A word's node label moves to the phrase that
    covers its whole subtree. Several roots are joined into one. Crossing arcs give phrases
    whose words are not adjacent.
    """
    return _each(_dependency_to_binary, trees)


def _each(transform: Callable[[Tree], Tree], given: Any) -> Any:
    if isinstance(given, Tree):
        if given.parents is None:
            raise ValueError(f"{given!r} has no heads yet, so it cannot be made binary")
        return transform(given)
    if isinstance(given, Pair):
        return given.replace(a=_each(transform, given.a), b=_each(transform, given.b))
    if isinstance(given, Treebank | Pairs):
        with collector_paused():
            examples = [_each(transform, example) for example in given]
        return type(given)(examples, skipped=given.skipped)
    raise TypeError(f"expected a Tree, Treebank, Pair or Pairs, not {type(given).__name__}")


def _binarise(tree: Tree) -> Tree:
    new = _Builder(tree)
    if any(new.children[: len(tree)]):
        raise ValueError(f"{tree!r} has words that head other words: use wb.dependency_to_binary")
    categories = tree.column("category")
    top = list(range(tree.node_count))
    chains: dict[int, list[Any]] = {}
    for phrase in range(len(tree), tree.node_count):
        parts = [top[child] for child in new.children[phrase]]
        category = categories[phrase]
        node = top[phrase] = new.join_all(parts, None if category is None else f"@{category}")
        if len(parts) > 1:
            new.columns["category"][node] = None
        chains.setdefault(node, [new.columns["category"][node]]).append(category)
        new.inherit(node, phrase)
    for node, chain in chains.items():
        names = [str(name) for name in reversed(chain) if name is not None]
        new.columns["category"][node] = "+".join(names) or None
    return new.finish(top)


def _dependency_to_binary(tree: Tree) -> Tree:
    if tree.has_phrases:
        raise ValueError(f"{tree!r} is already made of phrases: use wb.binarise")
    new = _Builder(tree)
    top_down = list(new.roots)
    for word in top_down:
        top_down.extend(new.children[word])
    relations, labels = tree.relations, new.columns["label"]
    top = list(range(len(tree)))
    for word in reversed(top_down):
        dependents = new.children[word]
        left = bisect(dependents, word)
        for dependent in dependents[left:] + dependents[:left][::-1]:
            top[word] = new.join(top[word], top[dependent], relations[dependent])
        labels[word], labels[top[word]] = None, labels[word]
    return new.finish(top)


class _Builder:
    """A binary tree being built over the words of another tree."""

    def __init__(self, source: Tree) -> None:
        assert source.parents is not None
        self._source = source
        self._old = {name: source.column(name) for name in source.column_names if name != "word"}
        self._parents = [-1] * (2 * len(source) - 1)
        self._next = len(source)
        # A binary tree over n words has n - 1 phrases.
        blank = [None] * (len(source) - 1)
        self.columns = {name: values[: len(source)] + blank for name, values in self._old.items()}

        # The source's children in order. The roots' parent is -1, so they go in a last list.
        below: list[list[int]] = [[] for _ in range(source.node_count + 1)]
        parents = source.parents.tolist()
        for node in source.positions.argsort(kind="stable").tolist():
            below[parents[node]].append(node)
        *self.children, self.roots = below

    def join(self, a: int, b: int, category: Any) -> int:
        phrase = self._parents[a] = self._parents[b] = self._next
        self._next += 1
        self.columns["category"][phrase] = category
        return phrase

    def join_all(self, parts: list[int], category: Any) -> int:
        node = parts[0]
        for part in parts[1:]:
            node = self.join(node, part, category)
        return node

    def inherit(self, node: int, phrase: int) -> None:
        """Give a node whatever values a phrase of the source has, its category aside."""
        for name, values in self._old.items():
            if values[phrase] is not None and name != "category":
                self.columns[name][node] = values[phrase]

    def finish(self, top: list[int]) -> Tree:
        """Return the tree. `top` has the new node that stands for each of the source's."""
        self.join_all([top[root] for root in self.roots], None)
        source = self._source
        used = {name: new for name, new in self.columns.items() if new.count(None) < len(new)}
        return Tree.from_nodes(
            source.words, self._parents, columns=used, label=source.label, meta=source.meta
        )
