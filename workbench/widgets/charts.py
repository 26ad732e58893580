"""Plotly charts as small widgets that share one copy of plotly.js."""

from typing import Any, ClassVar

import anywidget
import traitlets
from plotly.offline import get_plotlyjs

from .assets import CHART_MODULE, asset
from .scripted import Scripted


class PlotlyLibrary(anywidget.AnyWidget):
    """Carries plotly.js (5 MB) to the page once; `FigureWidget` would send it with each figure."""

    _esm = "export default {};"
    source = traitlets.Unicode().tag(sync=True)
    _shared: ClassVar["PlotlyLibrary | None"] = None

    @classmethod
    def shared(cls) -> "PlotlyLibrary":
        if cls._shared is None or cls._shared.comm is None:
            cls._shared = cls(source=get_plotlyjs())
        return cls._shared


class Chart(Scripted):
    """Draw `figure`, a dict of plotly's "data" and "layout". Assign another to redraw."""

    _esm = CHART_MODULE
    _css = asset("theme.css")
    figure = traitlets.Dict().tag(sync=True)
    library = traitlets.Unicode().tag(sync=True)

    def __init__(self, figure: dict[str, Any] | None = None) -> None:
        super().__init__(figure=figure or {}, library=PlotlyLibrary.shared().model_id)
        self.add_class("wb-chart-holder")
