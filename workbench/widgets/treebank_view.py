"""Browse examples, under a summary of them."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import ipywidgets

from workbench.trees import Pair, Pairs, Tree, Treebank

from .colours import class_colours, rank
from .controls import Html, Message, Panel, set_visible
from .markup import Markup, join, number, shorten, tag, tiles
from .pager import Pager
from .splits import sample_trees
from .tree_view import TreeView

MOST_CLASSES = 12


class TreebankView(Panel):
    """Page through a Treebank or Pairs. Only the example on show is sent to the page."""

    def __init__(self, examples: Any = (), *controls: ipywidgets.Widget) -> None:
        self.summary, self.message, self.view, self._other = Html(), Message(), TreeView(), Html()
        self.turned: Callable[[Any], None] = lambda example: None  # told of each one shown
        self.pager = Pager(self._show, *controls)
        parts = (self.summary, self.pager, self.message, self._other, self.view)
        super().__init__(*parts, kind="wb-treebank")
        self.browse(examples)

    def browse(self, examples: Any) -> None:
        self.examples = examples
        trees = sample_trees(examples) if isinstance(examples, Treebank | Pairs) else []
        self._node_classes = list({label for tree in trees for label in tree.node_labels} - {None})
        self.summary.show(_summary(examples, trees) if trees else None)
        self.pager.browse(examples)

    def _show(self, index: int | None) -> None:
        example = None if index is None else self.examples[index]
        self.turned(example)
        is_drawn = isinstance(example, Tree | Pair)
        set_visible(self.view, is_drawn)
        with self.message.catching():
            self.view.show(example if is_drawn else None, self._node_classes)
            if index is None:
                self._other.show(tag("div", "No example matches.", class_="wb-empty"))
            else:
                text = None if is_drawn else shorten(repr(example), 3000)
                self._other.show(tag("div", text, class_="wb-code") if text else None)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        bundle: dict[str, Any] = super()._repr_mimebundle_(**options)
        if self.view.shown and self.view.shown.trees:
            bundle["image/svg+xml"] = str(self.view.shown.snapshot())
        return bundle


def _summary(examples: Treebank | Pairs, trees: list[Tree]) -> Markup:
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
        tag("span", tag("i", style=f"background:{fill}"), tag("bdi", name), tag("small", f"{n:,}"))
        for name, n, fill in parts
    )
    return join([tag("div", *bar, class_="wb-shares"), tag("div", *key, class_="wb-key")])
