"""The charts of the Inspect tab, as plain plotly dicts."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from .colours import DISTINCT, SEQUENTIAL, class_colours, rank
from .figures import Figure, chart_layout, chart_numbers, chart_text, up_to_one

_GREY = "#808080"


def map_figure(table: pd.DataFrame, classes: Sequence[object]) -> Figure:
    """Draw `state_map`, coloured by the gold label if there is one, or else by the prediction."""
    column = next((c for c in ("gold", "predicted") if c in table and table[c].notna().any()), "")
    traces = []
    if column and "correct" not in table and "node" not in table:
        scale = [[step / 4, colour] for step, colour in enumerate(SEQUENTIAL)]
        look = {"colorscale": scale, "colorbar": {"thickness": 10, "outlinewidth": 0}}
        traces.append(_points(table, color=chart_numbers(table[column]), **look))
    elif column:
        colours = dict(zip(classes, class_colours(classes), strict=True))
        groups = table.groupby(table[column].fillna("no label"), sort=False)
        for name, rows in sorted(groups, key=lambda group: rank(group[0])):
            colour, group = colours.get(name, _GREY), {"legendgroup": str(name)}
            points = _points(rows, color=colour) | group
            # The key has a trace of its own, or it would take the first point's cross.
            key = {"x": [None], "y": [None], "name": chart_text(name, 24), "showlegend": True}
            traces += [points, {**key, "mode": "markers", "marker": {"color": colour}, **group}]
    else:
        traces.append(_points(table, color=DISTINCT[0]))
    coloured = {"gold": ", by true label", "predicted": ", by prediction"}.get(column, "")
    kind = "subtrees" if "node" in table else "examples"
    layout = chart_layout(f"{len(table):,} {kind}{coloured}", height=320)
    shares = zip(("xaxis", "yaxis"), ("first", "second"), table.attrs["variance"], strict=True)
    for axis, name, share in shares:
        layout[axis] = {"title": _axis_title(f"{name} component, {share:.0%} of the variance")}
    layout |= {"hovermode": "closest", "uirevision": f"{kind} {len(table)}"}
    return {
        "data": traces,
        "layout": layout | {"legend": {"itemsizing": "constant", "tracegroupgap": 0}},
    }


def _points(rows: pd.DataFrame, **marker: Any) -> dict[str, Any]:
    if "correct" in rows:
        wrong = ~rows["correct"].fillna(True).to_numpy(bool)
        marker["symbol"] = ["x" if miss else "circle" for miss in wrong]
    outline = {"width": 0.6, "color": "rgba(110, 110, 110, 0.8)"}
    return {
        "x": chart_numbers(rows["x"]),
        "y": chart_numbers(rows["y"]),
        "customdata": rows.filter(["example", "tree", "node"]).to_numpy().tolist(),
        "hovertext": [
            chart_text(text, 70) for text in rows["phrase" if "node" in rows else "text"]
        ],
        "hoverinfo": "text",
        "mode": "markers",
        "showlegend": False,
        "marker": {"size": 7, "opacity": 0.85, "line": outline, **marker},
    }


def with_ring(figure: Figure, rows: pd.DataFrame) -> Figure:
    ring = {
        "x": chart_numbers(rows["x"]),
        "y": chart_numbers(rows["y"]),
        "mode": "markers",
        "hoverinfo": "skip",
        "showlegend": False,
        "marker": {"size": 18, "symbol": "circle-open", "color": "#e0218a", "line": {"width": 3}},
    }
    return {**figure, "data": [*figure["data"], ring]}


def range_name(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}–{high}"


def accuracy_figure(table: pd.DataFrame, measure: str) -> Figure:
    """Draw `accuracy_by`, with its intervals."""
    score = "accuracy" if "accuracy" in table else "error"
    ranges = list(zip(table["from"].tolist(), table["to"].tolist(), strict=True))
    trace: dict[str, Any] = {
        "x": [range_name(*bounds) for bounds in ranges],
        "y": chart_numbers(table[score]),
        "customdata": [[measure, *bounds] for bounds in ranges],
        "hovertext": [f"{count:,} examples; click to see them" for count in table["examples"]],
        "hoverinfo": "y+text",
        "mode": "lines+markers",
        "marker": {"size": 8},
        "line": {"color": DISTINCT[0], "width": 1.8},
    }
    title = f"Mean error by {measure}"
    if score == "accuracy":
        above, below = (chart_numbers(abs(table[end] - table[score])) for end in ("high", "low"))
        trace["error_y"] = {"array": above, "arrayminus": below, "thickness": 1, "width": 3}
        title = f"Accuracy by {measure} (95% CI)"
    layout = chart_layout(title, height=240)
    unit = "words" if measure == "length" else "nodes from root to deepest leaf"
    layout["xaxis"] = {"type": "category", "title": _axis_title(unit)}
    shares = {"tickformat": ".1~%", **up_to_one()}
    layout["yaxis"] = shares if score == "accuracy" else {"rangemode": "tozero"}
    return {"data": [trace], "layout": layout}


def _axis_title(text: str) -> dict[str, Any]:
    return {"text": text, "standoff": 4, "font": {"size": 11.5}}
