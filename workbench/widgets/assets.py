"""The scripts and style sheets that lie beside the views."""

from functools import cache
from pathlib import Path


@cache
def asset(*names: str) -> str:
    """Return the named files joined: a module loaded from a string cannot import its neighbours."""
    return "\n".join((Path(__file__).parent / name).read_text(encoding="utf-8") for name in names)


def module(*scripts: str, render: str = "render") -> str:
    """Return a widget's module, from scripts that define its function `render({ model, el })`."""
    export = f"export default {{ initialize, render: followingClasses({render}) }};\n"
    return f"{asset('dom.js', 'late_start.js', *scripts)}\n{export}"


# The modules that run both as widgets and in saved pages, and their style sheets.
TREE_SCRIPTS = tuple(f"tree_{part}.js" for part in ("details", "heatmap", "toolbar", "view"))
CHART_MODULE, TREE_MODULE = module("charts.js"), module(*TREE_SCRIPTS)
TRACE_MODULE = module(
    "tree_details.js",  # for its colour scales and its list of facts
    *(f"trace_{part}.js" for part in ("stage", "details", "practice", "view")),
)
TREE_SHEETS, TRACE_SHEETS = ("controls.css", "tree_view.css"), ("controls.css", "trace_view.css")
