"""One tree, coloured again and again by a model that is learning."""

import threading
from typing import Any

import ipywidgets

from workbench.model.analysis.subtrees import MOST_NODES, largest_tree
from workbench.transitions.trace import Trace
from workbench.trees import Pair, Tree

from .controls import Html, Message, button, set_visible
from .markup import tag
from .pager import Pager
from .scene import Subject
from .session import Session
from .tree_view import TreeView

_LAST_VIEWED = "Pin the tree that you last viewed in another tab"


class PinnedTree(ipywidgets.VBox):
    """Shows `example` under the model of the run that it was last given."""

    def __init__(self, session: Session) -> None:
        self.example: Any = None
        self.view, self.message, self._title = TreeView(), Message(), Html()
        self._session = session
        self._run: Any = None
        self._examples: Any = ()
        self._lock = threading.RLock()  # the training thread redraws it too
        self.last_viewed = button("Pin last viewed", self._pin_last_viewed, tooltip=_LAST_VIEWED)
        self.pager = Pager(self._turn, self.last_viewed)
        super().__init__([self._title, self.pager, self.message, self.view])
        self.add_class("wb-pinned")

    def pin(self, example: Any) -> None:
        with self._lock:
            self.example = example
            self._draw()

    def show(self, run: Any) -> None:
        """Draw under the weights that the run's model has now, or plainly if there is no run."""
        with self._lock:
            self._run = run
            data = self._session.data_of(run)
            examples = () if data is None else data.dev if len(data.dev) else data.train
            if examples is self._examples:
                return self._draw()
            self._examples = examples
            self.pager.browse(examples, at=_worth_watching(examples))

    def _turn(self, index: int | None) -> None:
        self.pin(None if index is None else self._examples[index])

    def _pin_last_viewed(self) -> None:
        if self._session.example is not None:
            self.pin(self._session.example)

    def _draw(self) -> None:
        run, example = self._run, self.example
        set_visible(self, bool(len(self._examples)) or example is not None)
        subject: Any = example if isinstance(example, Tree | Pair) else None
        when = "It takes the model's colours once training starts." if subject else None
        with self.message.catching():
            if run is not None and example is not None and largest_tree(example) <= MOST_NODES:
                when = None
                found = run.model.inspect(example)
                drawn = found.result if isinstance(found, Trace) else found
                subject = drawn if isinstance(drawn, Subject) else None
                when = f"after step {run.log.steps:,}"
                if run.status == "finished" and run.best_epoch:
                    when = f"at the best epoch, {run.best_epoch}"
        self.view.show(subject)
        set_visible(self.view, subject is not None)
        name = tag("span", "Pinned tree", class_="wb-heading")
        self._title.show(tag("div", name, tag("span", when, class_="wb-muted"), class_="wb-facts"))


def _worth_watching(examples: Any) -> int | None:
    """The first tree that has some structure and still fits on the screen."""
    fitting = (
        k for k, each in enumerate(examples[:50]) if isinstance(each, Tree) and 6 <= len(each) <= 14
    )
    return next(fitting, None)
