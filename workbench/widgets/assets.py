"""The scripts and style sheets that lie beside the views."""

from functools import cache
from pathlib import Path

# The modules that run both as widgets and in saved pages.
CHART_MODULE = ("dom.js", "charts.js")
TREE_MODULE = ("dom.js", *(f"tree_{part}.js" for part in ("details", "heatmap", "toolbar", "view")))
TRACE_MODULE = (
    "dom.js",
    "tree_details.js",  # for its colour scales and its list of facts
    *(f"trace_{part}.js" for part in ("stage", "details", "practice", "view")),
)


@cache
def asset(*names: str) -> str:
    """Return the named files joined: a module loaded from a string cannot import its neighbours."""
    return "\n".join((Path(__file__).parent / name).read_text(encoding="utf-8") for name in names)
