"""A few figures about some examples, and the share of each class."""

from collections import Counter
from typing import Any

from workbench.trees import Pairs, Tree, Treebank

from .colours import class_colours, rank
from .markup import Markup, join, number, shorten, tag, tiles

MOST_CLASSES = 12


def node_classes(trees: list[Tree]) -> list[Any]:
    return list({label for tree in trees for label in tree.node_labels} - {None})


def summary(examples: Treebank | Pairs, trees: list[Tree]) -> Markup:
    """`trees` are a sample of those in `examples`."""
    facts: list[tuple[str, object]] = [
        ("pairs" if isinstance(examples, Pairs) else "trees", f"{len(examples):,}"),
        ("mean length", f"{sum(map(len, trees)) / len(trees):.0f} words"),
        ("structure", ", ".join(dict.fromkeys(map(_kind, trees)))),
    ]
    labels = [label for label in examples.labels if label is not None]
    if labels and all(isinstance(label, float) for label in labels):
        return tiles([*facts, ("scores", f"{number(min(labels))} to {number(max(labels))}")])
    counts = Counter(tuple(label) if isinstance(label, list) else label for label in labels)
    return join([tiles([*facts, ("classes", f"{len(counts):,}")]), _shares(counts)])


def _kind(tree: Tree) -> str:
    return "unparsed" if tree.parents is None else "phrases" if tree.has_phrases else "dependency"


def _shares(counts: Counter[Any]) -> Markup | None:
    """Draw each class's share as one divided bar."""
    if not counts:
        return None
    colour = dict(zip(counts, class_colours(list(counts)), strict=True))
    commonest = sorted((name for name, _ in counts.most_common(MOST_CLASSES)), key=rank)
    parts = [(shorten(number(name), 40), counts[name], colour[name]) for name in commonest]
    if rest := counts.total() - sum(count for _, count, _ in parts):
        parts.append((f"{len(counts) - len(parts):,} others", rest, "transparent"))
    bar = (tag("i", style=f"flex:{n};background:{fill}", title=name) for name, n, fill in parts)
    key = (
        tag(
            "span", tag("i", style=f"background:{fill}"), tag("bdi", name), tag("small", f"({n:,})")
        )
        for name, n, fill in parts
    )
    return join([tag("div", *bar, class_="wb-shares"), tag("div", *key, class_="wb-key")])
