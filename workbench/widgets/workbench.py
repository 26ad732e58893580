"""Data, design, training, inspection and traces in one widget."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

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

_Made = TypeVar("_Made")
TABS = ("Data", "Compose", "Train", "Inspect", "Trace")


class Workbench(SessionPanel):
    """Load trees, train a model on them and look inside it, by clicking.

    What the clicks make is in `data`, `design`, `model` and `runs`, and what is assigned to those
    shows in the tabs. `data` may be a dataset, a dataset's name, or examples to be split.
    `parser` replaces the bundled English parser, and `foreground` trains without a thread.
    `tabs` names the only tabs to show, in their order.
    """

    def __init__(
        self,
        data: Any = None,
        model: "Model | None" = None,
        design: "Block | None" = None,
        *,
        parser: Any = None,
        foreground: bool = False,
        tabs: Iterable[str] = TABS,
    ) -> None:
        names = [tabs] if isinstance(tabs, str) else tabs
        titles = tuple(dict.fromkeys(_title(name, TABS) for name in names))
        if not titles:
            raise ValueError(f"Name at least one of the tabs: {', '.join(TABS)}.")
        self.session = session = Session(data=data, parser=parser, tabs=titles)
        self.data_panel = DataPanel(session=session)
        self.compose_panel = ComposePanel(session=session, awake=False)
        self._foreground = foreground
        # A tab's widgets are made, or at least drawn, only once it is opened: all five at once
        # would hold up the first paint.
        self._panels: dict[str, Any] = {"Data": self.data_panel, "Compose": self.compose_panel}
        self.tabs = ipywidgets.Tab([ipywidgets.Box() for _ in titles], titles=titles)
        self._masthead = Html(kind="wb-masthead")
        super().__init__(self._masthead, self.tabs, kind="wb-bench")
        self.follow(self._name_data, "data")
        if model is not None:
            self.model = model
        if design is not None:
            self.design = design
        if isinstance(model, Pipeline) and "Trace" in titles:
            self.open_tab("Trace")
        elif data is not None and model is not None and "Inspect" in titles:
            self.open_tab("Inspect")
        self.tabs.observe(lambda _: self._wake(), "selected_index")
        self._wake()

    @property
    def train_panel(self) -> TrainPanel:
        if "Inspect" in self.session.tabs:  # it keeps each run's epochs, to compare them
            self._panel("Inspect", InspectPanel)
        return self._panel("Train", partial(TrainPanel, foreground=self._foreground))

    @property
    def inspect_panel(self) -> InspectPanel:
        return self._panel("Inspect", InspectPanel)

    @property
    def trace_panel(self) -> TracePanel:
        return self._panel("Trace", TracePanel)

    def _panel(self, title: str, make: Callable[..., _Made]) -> _Made:
        if title not in self._panels:
            self._panels[title] = make(session=self.session, awake=False)
        return cast(_Made, self._panels[title])

    @property
    def selected(self) -> dict[str, Any]:
        """The vectors of the node selected in the Inspect tab, by block path."""
        return self.inspect_panel.view.selected_values

    def open_tab(self, title: str) -> None:
        self.tabs.selected_index = self.tabs.titles.index(_title(title, self.tabs.titles))

    @property
    def _opened(self) -> Any:
        return getattr(self, f"{self.tabs.titles[self.tabs.selected_index or 0].lower()}_panel")

    def as_page(self) -> str:
        return str(self._opened.as_page())

    def close(self) -> None:
        """Stop any training and free the widgets. `model` and `runs` stay."""
        if self.comm is not None:
            # Train goes first, since its thread draws in the other tabs.
            for title in sorted(self._panels, key=lambda title: title != "Train"):
                self._panels[title].close()
        super().close()

    def _wake(self) -> None:
        """Only the tab on show does any work."""
        opened = self._opened
        self.tabs.children[self.tabs.selected_index or 0].children = (opened,)
        for panel in self._panels.values():
            panel.wake(panel is opened)

    def _name_data(self) -> None:
        about = self.session.data_title or "no data yet"
        title = tag("span", "Tree Workbench", class_="wb-title")
        self._masthead.show(tag("div", title, tag("span", about, class_="wb-muted")))


def _title(name: object, titles: tuple[str, ...]) -> str:
    if (title := str(name).strip().capitalize()) not in titles:
        raise ValueError(f"The tabs are {', '.join(titles)}, not {name!r}.")
    return title
