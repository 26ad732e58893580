"""Data, design, training and inspection in one widget."""

from typing import TYPE_CHECKING, Any

import ipywidgets

from workbench.training import Run

from .compose_panel import ComposePanel
from .controls import Html, Panel
from .data_panel import DataPanel
from .inspect_panel import InspectPanel
from .markup import tag
from .session import Session
from .train_panel import TrainPanel

if TYPE_CHECKING:
    from workbench.blocks.base import Block
    from workbench.model import Model


def _shared(name: str, doc: str) -> Any:
    def write(bench: "Workbench", value: Any) -> None:
        setattr(bench.session, name, value)

    return property(lambda bench: getattr(bench.session, name), write, doc=doc)


class Workbench(Panel):
    """Load trees, train a model on them and look inside it, by clicking.

    What the clicks make is in `data`, `design`, `model` and `runs`, and what is assigned to those
    shows in the tabs. `data` may be a dataset, a dataset's name, or examples to be split.
    """

    data = _shared("data", "The dataset, with `.train`, `.dev` and `.test`.")
    design = _shared("design", "The design that Start trains.")
    model = _shared("model", "The model that the Inspect tab shows.")
    parser = _shared("parser", "What parses typed sentences; None is the bundled English parser.")

    def __init__(
        self, data: Any = None, model: "Model | None" = None, design: "Block | None" = None
    ) -> None:
        self.session = session = Session(data=data)
        self.data_panel = DataPanel(session)
        self.compose_panel = ComposePanel(session=session, awake=False)
        self.train_panel = TrainPanel(session)
        self.inspect_panel = InspectPanel(session, awake=False)
        panels = (self.data_panel, self.compose_panel, self.train_panel, self.inspect_panel)
        self.tabs = ipywidgets.Tab(panels, titles=("Data", "Compose", "Train", "Inspect"))
        self._masthead = Html(kind="wb-masthead")
        super().__init__(self._masthead, self.tabs, kind="wb-bench")
        self.tabs.observe(lambda _: self._wake(), "selected_index")
        session.observe(lambda _: self._name_data(), "data")
        self._name_data()
        if model is not None:
            self.model = model
        if design is not None:
            self.design = design
        if data is not None and model is not None:
            self.tabs.selected_index = panels.index(self.inspect_panel)

    @property
    def runs(self) -> list[Run]:
        """Every run so far, oldest first."""
        return self.session.runs

    @runs.setter
    def runs(self, runs: list[Run]) -> None:
        self.session.runs = list(runs)
        self.session.revision += 1  # `+=` changes the list in place, which traitlets cannot see
        if self.model is None and runs:
            self.model = runs[-1].model

    @property
    def selected(self) -> dict[str, Any]:
        """The vectors of the node selected in the Inspect tab, by block path."""
        return self.inspect_panel.view.selected_values

    def close(self) -> None:
        """Stop any training and free the widgets. `model` and `runs` stay."""
        super().close()
        self.session.unobserve_all()

    def _wake(self) -> None:
        """Only the tab on show does any work."""
        for panel in (self.compose_panel, self.inspect_panel):
            panel.wake(self.tabs.children.index(panel) == self.tabs.selected_index)

    def _name_data(self) -> None:
        about = self.session.data_title or "no data yet"
        title = tag("span", "Tree Workbench", class_="wb-title")
        self._masthead.show(tag("div", title, tag("span", about, class_="wb-muted")))
