"""Carry node labels from one analysis of a sentence to another, where their spans agree."""

from collections.abc import Iterable
from typing import Any

from .shape import climb
from .tree import Tree
from .treebank import Treebank

Span = tuple[int, int]


def carry_labels(source: Tree | Iterable[Tree], target: Tree | Iterable[Tree]) -> Any:
    """Give each node of `target` the label of the node of `source` over the same words.

    The two are trees, or treebanks, with the same words. A node that matches none, or whose words
    are not adjacent, has no label. Of several labelled nodes over one span, the highest counts.
    Each tree takes its source's own label too.
    """
    if isinstance(source, Tree) != isinstance(target, Tree):
        raise TypeError("carry_labels takes two trees, or two treebanks")
    if isinstance(source, Tree) and isinstance(target, Tree):
        return _carry(source, target, "the two trees")
    sources, targets = Treebank(source), Treebank(target)  # type: ignore[arg-type]
    if len(sources) != len(targets):
        raise ValueError(f"the source has {len(sources):,} trees, the target {len(targets):,}")
    pairs = enumerate(zip(sources, targets, strict=True))
    return Treebank(_carry(old, new, f"the trees at index {index}") for index, (old, new) in pairs)


def _carry(source: Tree, target: Tree, which: str) -> Tree:
    if source.words != target.words:
        raise ValueError(f"{which} have different words: {source!r} and {target!r}")
    if source.parents is None or target.parents is None:
        raise ValueError(f"one of {which} has no heads yet: parse it first")
    labels = source.node_labels
    by_span = {span: labels[node] for node, span in _spans(source) if labels[node] is not None}
    carried = [None] * target.node_count
    for node, span in _spans(target):
        carried[node] = by_span.get(span)
    return target.replace(node_labels=carried, label=source.label)


def _spans(tree: Tree) -> Iterable[tuple[int, Span]]:
    """Yield the first and last word under each node that has no gap, children before parents."""
    assert tree.parents is not None
    parents, words = tree.parents.tolist(), len(tree)
    phrases = len(parents) - words
    first, last = [*range(words), *[words] * phrases], [*range(words), *[-1] * phrases]
    size = [1] * words + [0] * phrases
    for node in climb(tree.parents)[0].argsort()[::-1].tolist():
        if last[node] - first[node] + 1 == size[node]:
            yield node, (first[node], last[node])
        if (parent := parents[node]) >= 0:
            first[parent] = min(first[parent], first[node])
            last[parent] = max(last[parent], last[node])
            size[parent] += size[node]
