"""What the panel asks of a tool."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import ipywidgets

from ..charts import Chart
from ..colourings import Colouring
from ..controls import on_change, set_visible
from ..markup import Markup
from ..picker import Picker
from ..scene import Subject

if TYPE_CHECKING:
    import pandas as pd

    from ..inspect_panel import InspectPanel

ROWS = 7  # in each table


class Shown(NamedTuple):
    """What the tree view draws, with any further colourings, and one to switch to."""

    subject: Subject
    extras: Sequence[Colouring] = ()
    colour: str | None = None


class Tool(ipywidgets.Box):
    """For each example the panel calls `subject`, draws the result, and calls `update`.

    It calls `update` again whenever one of the view's traits in `follows` changes.
    """

    follows: tuple[str, ...] = ("selected",)

    def __init__(self, panel: "InspectPanel", *children: ipywidgets.Widget) -> None:
        super().__init__(children)
        self.add_class("wb-tool")
        self.panel, self.chooser, self.view = panel, panel.chooser, panel.view
        self.table: pd.DataFrame | None = None
        self.filling = False

    def subject(self, selected: Sequence[int]) -> Shown:
        """`selected` is the [tree, node] that the view is about to mark, if any."""
        assert self.panel.inspection is not None
        return Shown(self.panel.inspection)

    def update(self) -> None:
        raise NotImplementedError

    def forget(self) -> None:
        """The model or the data has changed."""

    def clear(self) -> None:
        """Something failed, so take away results that could pass for its answer."""
        self.table = None
        for part in self.children:
            if isinstance(part, Picker):
                part.show(None)
            elif isinstance(part, Chart):
                set_visible(part, False)

    def saved(self) -> dict[str, Any]:
        """The tables and charts that go into a saved page."""
        charts = (part for part in self.children if isinstance(part, Chart))
        return {
            "tables": [Markup(part.html) for part in self.children if isinstance(part, Picker)],
            "figures": [chart.figure for chart in charts if chart.layout.display != "none"],
        }

    def select(self, tree: int, node: int) -> None:
        self.view.selected = [tree, node]

    def redraw_on(self, *controls: ipywidgets.Widget) -> None:
        on_change(lambda: None if self.filling else self.panel.redraw(), *controls)

    @contextmanager
    def fill(self) -> Iterator[None]:
        """Set controls without it counting as the user's choice."""
        self.filling = True
        try:
            yield
        finally:
            self.filling = False


def stack(*children: ipywidgets.Widget, kind: str) -> ipywidgets.Box:
    return ipywidgets.Box(children).add_class("wb-stack").add_class(kind)


def offer(menu: ipywidgets.Dropdown, options: Sequence[Any], default: Any) -> None:
    """Change a menu's options, and keep its choice if that is still among them."""
    chosen = menu.value if menu.value in options else default
    menu.options = options
    menu.value = chosen
