"""Data, design, training, inspection and traces in one widget."""

from typing import TYPE_CHECKING, Any

import ipywidgets

from workbench.transitions.pipeline import Pipeline

from .compose_panel import ComposePanel
from .controls import Html
from .data_panel import DataPanel
from .inspect_panel import InspectPanel
from .markup import tag
from .session import Session, SessionPanel
from .trace_panel import TracePanel
from .train_panel import TrainPanel

if TYPE_CHECKING:
    from workbench.blocks.base import Block
    from workbench.model import Model


class Workbench(SessionPanel):
    """Load trees, train a model on them and look inside it, by clicking.

    What the clicks make is in `data`, `design`, `model` and `runs`, and what is assigned to those
    shows in the tabs. `data` may be a dataset, a dataset's name, or examples to be split.
    `parser` replaces the bundled English parser, and `foreground` trains without a thread.
    """

    def __init__(
        self,
        data: Any = None,
        model: "Model | None" = None,
        design: "Block | None" = None,
        *,
        parser: Any = None,
        foreground: bool = False,
    ) -> None:
        self.session = session = Session(data=data, parser=parser)
        self.data_panel = DataPanel(session=session)
        self.compose_panel = ComposePanel(session=session, awake=False)
        self.train_panel = TrainPanel(session=session, awake=False, foreground=foreground)
        self.inspect_panel = InspectPanel(session=session, awake=False)
        self.trace_panel = TracePanel(session=session, awake=False)
        panels = {
            "Data": self.data_panel,
            "Compose": self.compose_panel,
            "Train": self.train_panel,
            "Inspect": self.inspect_panel,
            "Trace": self.trace_panel,
        }
        self.tabs = ipywidgets.Tab(list(panels.values()), titles=list(panels))
        self._masthead = Html(kind="wb-masthead")
        super().__init__(self._masthead, self.tabs, kind="wb-bench")
        self.tabs.observe(lambda _: self._wake(), "selected_index")
        self.follow(self._name_data, "data")
        if model is not None:
            self.model = model
        if design is not None:
            self.design = design
        if isinstance(model, Pipeline):
            self.open_tab("Trace")
        elif data is not None and model is not None:
            self.open_tab("Inspect")

    @property
    def selected(self) -> dict[str, Any]:
        """The vectors of the node selected in the Inspect tab, by block path."""
        return self.inspect_panel.view.selected_values

    def open_tab(self, title: str) -> None:
        if title not in self.tabs.titles:
            raise ValueError(f"The tabs are {', '.join(self.tabs.titles)}, not {title!r}.")
        self.tabs.selected_index = self.tabs.titles.index(title)

    def close(self) -> None:
        """Stop any training and free the widgets. `model` and `runs` stay."""
        if self.comm is not None:
            self.train_panel.close()  # first, since its thread draws in the other tabs
        super().close()

    def _wake(self) -> None:
        """Only the tab on show does any work."""
        for panel in (self.compose_panel, self.train_panel, self.inspect_panel, self.trace_panel):
            panel.wake(self.tabs.children.index(panel) == self.tabs.selected_index)

    def _name_data(self) -> None:
        about = self.session.data_title or "no data yet"
        title = tag("span", "Tree Workbench", class_="wb-title")
        self._masthead.show(tag("div", title, tag("span", about, class_="wb-muted")))
