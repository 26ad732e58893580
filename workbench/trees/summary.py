"""The counts that describe a collection of trees."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import shape
from .tree import Tree


class Summary(dict[str, Any]):
    """A dict of counts that prints as a small table."""

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        return "\n".join(f"{key:<{width}}  {_shown(value)}" for key, value in self.items())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        items = [f"{key}: {_shown(number)}" for key, number in value.items()]
        more = f" and {len(items) - 12:,} more" if len(items) > 12 else ""
        return ", ".join(items[:12]) + more or "none"
    return f"{value:,.2f}" if isinstance(value, float) else f"{value:,}"


def summarise(trees: Sequence[Tree], labels: list[Any], skipped: int) -> Summary:
    """Depth counts the nodes on the longest path from a root, so a single word has depth 1."""
    lengths = [len(tree) for tree in trees]
    parsed = [parents for tree in trees if (parents := tree.parents) is not None]
    depths, roots = shape.depths_and_roots(parsed)
    given = [label for label in labels if label is not None]
    return Summary(
        trees=len(trees),
        words=sum(lengths),
        nodes=sum(tree.node_count for tree in trees),
        vocabulary=len({word for tree in trees for word in tree.words}),
        mean_length=float(np.mean(lengths or [0])),
        max_length=max(lengths, default=0),
        mean_depth=float(np.mean(depths or [0])),
        max_depth=max(depths, default=0),
        unparsed=len(trees) - len(parsed),
        several_roots=sum(count > 1 for count in roots),
        non_projective=sum(not shape.is_projective(tree.heads or []) for tree in trees),
        labelled_nodes=sum(tree.node_count - tree.node_labels.count(None) for tree in trees),
        unlabelled=len(labels) - len(given),
        labels=_label_counts(given),
        skipped=skipped,
    )


def _label_counts(labels: list[Any]) -> dict[Any, Any]:
    """Count classes, commonest first; for scores, give their range."""
    if labels and all(isinstance(label, float) for label in labels):
        return {"min": min(labels), "mean": float(np.mean(labels)), "max": max(labels)}
    return dict(Counter(map(_hashable, labels)).most_common())


def _hashable(label: Any) -> Any:
    try:
        hash(label)
    except TypeError:
        return str(label)
    return label
