"""Accuracy by depth and by length. A point leads to its examples."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.model.analysis.mistakes import MEASURES, binned, sizes
from workbench.model.analysis.subtrees import trees_in

from ..analysis_figures import accuracy_figure, range_name
from ..charts import Chart
from ..controls import set_visible
from .tool import Tool

if TYPE_CHECKING:
    from ..inspect_panel import InspectPanel


class Accuracy(Tool):
    follows = ()

    def __init__(self, panel: "InspectPanel") -> None:
        self.charts = {measure: Chart() for measure in MEASURES}
        super().__init__(panel, *self.charts.values())
        self._sizes: dict[str, np.ndarray] = {}
        self._drawn: pd.DataFrame | None = None
        for chart in self.charts.values():
            chart.on_msg(self._click)

    def update(self) -> None:
        predictions, examples = self.chooser.predictions(), self.chooser.examples
        if predictions is self._drawn and self.table is not None:
            return
        unparsed = any(tree.parents is None for example in examples for tree in trees_in(example))
        self._sizes = {m: sizes(examples, m) for m in MEASURES if m == "length" or not unparsed}
        tables = {measure: binned(predictions, size) for measure, size in self._sizes.items()}
        for measure, chart in self.charts.items():
            set_visible(chart, measure in tables)
            if measure in tables:
                chart.figure = accuracy_figure(tables[measure], measure)
        self.table = pd.concat(tables, names=["measure", None]).reset_index("measure")
        self._drawn = predictions

    def _click(self, _: object, message: dict[str, Any], __: object) -> None:
        if point := message.get("clicked"):
            measure, low, high = point
            inside = np.flatnonzero((self._sizes[measure] >= low) & (self._sizes[measure] <= high))
            self.chooser.restrict(f"{measure} {range_name(low, high)}", inside.tolist())
