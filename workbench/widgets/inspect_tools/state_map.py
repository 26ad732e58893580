"""A map of the split's states, on which any point leads to its tree."""

from typing import TYPE_CHECKING, Any

import ipywidgets
import pandas as pd

from workbench.model import analysis

from ..analysis_figures import map_figure, with_ring
from ..charts import Chart
from ..controls import Html, set_visible
from ..figures import Figure
from ..markup import tag
from .tool import Tool, stack

if TYPE_CHECKING:
    from ..inspect_panel import InspectPanel

_ABOUT = {
    "examples": "What the head reads of each example.",
    "subtrees": "The state of each node, in a sample of the examples.",
}


class StateMap(Tool):
    def __init__(self, panel: "InspectPanel") -> None:
        self.points = ipywidgets.Dropdown(options=list(_ABOUT), description="Points")
        self._about, self.chart = Html(), Chart()
        super().__init__(panel, stack(self.points, self._about, kind="wb-side"), self.chart)
        self._maps: dict[tuple[str, str], tuple[pd.DataFrame, Figure]] = {}
        self.chart.on_msg(self._click)
        self.redraw_on(self.points)

    def forget(self) -> None:
        self._maps = {}

    def update(self) -> None:
        self.points.disabled = bool((seen := self.panel.inspection) and seen.labels_only_nodes)
        if self.points.disabled:
            with self.fill():
                self.points.value = "subtrees"
        chooser, of_nodes = self.chooser, self.points.value == "subtrees"
        crosses = " A cross is a mistake." * bool(chooser.model.classes and not of_nodes)
        words = (
            f"{_ABOUT[self.points.value]}{crosses} Click a point to open it; the ring is on show."
        )
        self._about.show(tag("div", words, class_="wb-muted"))
        if (key := (chooser.split.value, self.points.value)) not in self._maps:
            table = analysis.state_map(chooser.model, chooser.examples, nodes=of_nodes)
            self._maps[key] = table, map_figure(table, chooser.model.classes)
        self.table, figure = self._maps[key]
        here = self.table[self.table["example"] == chooser.pager.index]
        if of_nodes:
            tree, node = self.view.selection or (0, 0)
            here = here[(here["tree"] == tree) & (here["node"] == node)]
        self.chart.figure = with_ring(figure, here)
        set_visible(self.chart, True)

    def _click(self, _: object, message: dict[str, Any], __: object) -> None:
        if point := message.get("clicked"):
            self.panel.go(self.chooser.split.value, point[0], point[1:] or None)
