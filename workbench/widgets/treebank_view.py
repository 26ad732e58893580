"""Browse examples, under a summary of them."""

from collections.abc import Callable
from typing import Any

import ipywidgets

from workbench.trees import Pair, Pairs, Tree, Treebank

from .controls import Html, Message, Panel, set_visible
from .markup import shorten, tag
from .pager import Pager
from .pages import page
from .splits import sample_trees
from .tree_view import TreeView
from .treebank_summary import node_classes, summary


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
        self._node_classes = node_classes(trees)
        self.summary.show(summary(examples, trees) if trees else None)
        self.pager.browse(examples)

    def as_page(self, title: str = "Examples") -> str:
        """The page opens at the example on show, and goes on through those that match."""
        return page(
            self.examples, title=title, at=self.pager.matches[self.pager.number.value - 1 :]
        )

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
