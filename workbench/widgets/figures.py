"""Describe charts as plain plotly dicts, for the widget, the saved page and the snapshot alike."""

import html
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import TYPE_CHECKING, Any

import numpy as np

from .colours import DISTINCT
from .markup import shorten, text_width

if TYPE_CHECKING:
    import pandas as pd

    from workbench.vectors import Vectors

Figure = dict[str, Any]
MOST_POINTS = 300  # a curve is averaged down to this, so an update costs the same all run long
MOST_MARKERS = 30  # on one line; any more would run together
_EXPLODED = 10  # times the first loss
_DASHES = ("solid", "dash", "dot")


def training_figures(runs: Mapping[str, Sequence[Any]]) -> list[Figure]:
    """Return a chart of the loss and one for each dev score. Runs under one name share a colour."""
    loss: list[dict[str, Any]] = []
    scores: dict[str, list[dict[str, Any]]] = {}
    alone = sum(map(len, runs.values())) == 1
    for index, (name, group) in enumerate(runs.items()):
        for repeat, run in enumerate(group):
            look = _look(index, "train" if alone else name, in_legend=repeat == 0)
            loss.append(_line(*_thinned(run.curve), look))
            metric, history = metric_of(run), run.history
            if alone and "dev_loss" in history:
                loss.append(_line(history["epoch"], history["dev_loss"], _look(1, "dev"), True))
            if metric and metric != "loss" and f"dev_{metric}" in history:
                epochs, values = history["epoch"], history[f"dev_{metric}"]
                look = _look(1, "dev") if alone else look
                scores.setdefault(metric, []).append(_line(epochs, values, look, True))
    figures = [_curves("Loss" if alone else "Training loss", loss)]
    if not alone:
        _fit_to_steady_runs(figures[0], [run for group in runs.values() for run in group])
    for key, lines in scores.items():
        figures.append(_curves(f"Dev {score_name(key)}", lines))
        if key != "mse" and any(line["x"] for line in lines):
            figures[-1]["layout"]["yaxis"] = up_to_one(-1 if key == "pearson" else 0)
    return figures


def up_to_one(least: float = 0) -> dict[str, Any]:
    """An axis that fits its points, but shows no score that cannot be."""
    return {"autorangeoptions": {"clipmin": least - 0.02, "clipmax": 1.02}}


def _fit_to_steady_runs(figure: Figure, runs: Sequence[Any]) -> None:
    """Let a loss that has exploded leave the chart, or it would flatten all the others."""
    curves = [[loss for _, loss in run.curve[:]] for run in runs if run.curve]
    steady = [losses for losses in curves if max(losses) <= _EXPLODED * losses[0]]
    if 0 < len(steady) < len(curves):
        top = max(*map(max, steady), *(losses[0] for losses in curves))
        figure["layout"]["yaxis"] = {"autorange": False, "range": [0, 1.15 * top]}
        figure["layout"]["title"]["text"] = "Loss (divergence is cut off)"
        figure["layout"]["uirevision"] += " cut off"


def reading_figures(run: Any, runs: Mapping[str, Sequence[Any]] | None = None) -> list[Figure]:
    """Return charts of a run's gradient norms, rate and any dropout. `runs` overlays the rates."""

    def line(taken: Sequence[Any], values: Sequence[float], look: dict[str, Any]) -> dict[str, Any]:
        return _line([reading.epoch for reading in taken], values, look, markers=len(taken) < 8)

    taken = run.readings.taken
    blocks = [
        line(taken, [reading.norms[block] for reading in taken], _look(index, _short_path(block)))
        for index, block in enumerate(taken[0].norms if taken else ())
    ]
    norms = _curves("Gradient norm by block", blocks)
    if blocks and all(y is None for block in blocks for y in block["y"]):
        norms = _curves("The gradients are not finite", [])
    norms["layout"]["legend"] = {"font": {"size": 10.5}, "tracegroupgap": 0}
    norms["layout"].setdefault("yaxis", {}).update(type="log", exponentformat="power", dtick=1)

    groups = (runs or {"run": [run]}).items()
    named = [(name, each.readings.taken) for name, group in groups for each in group]
    rates = [
        line(own, [reading.lr for reading in own], _look(index, name, in_legend=len(named) > 1))
        for index, (name, own) in enumerate(named)
    ]
    # Sites on one schedule would hide each other's lines.
    alike: dict[tuple[float, ...], list[str]] = {}
    for site in taken[0].dropout if taken else ():
        alike.setdefault(tuple(reading.dropout[site] for reading in taken), []).append(site)
    chances, in_use = [], alike.items() if any(map(any, alike)) else ()
    for index, (values, (site, *others)) in enumerate(in_use):
        name = _short_path(site) + f" and {len(others)} more" * bool(others)
        chances.append(line(taken, values, _look(index, name if len(alike) > 1 else "everywhere")))
    levels = [_curves("Learning rate", rates), _curves("Dropout", chances)]
    for figure in levels:
        figure["layout"].setdefault("yaxis", {})["rangemode"] = "tozero"
    peaks = [max(reading.lr for reading in own) for _, own in named if own]
    if peaks and max(peaks) > 100 * min(peaks) > 0:
        levels[0]["layout"]["yaxis"].update(type="log", exponentformat="power")
    return [norms, *(figure for figure in levels if figure["data"])]


def _short_path(path: str, most: int = 26) -> str:
    """Keep the end, which is what tells the blocks of one cell apart."""
    while len(path) > most and path.lstrip("…/").count("/") > 1:
        path = "…/" + path.lstrip("…/").partition("/")[2]
    return path


def metric_of(run: Any) -> str | None:
    """Return the score that picks a run's best epoch, once a dev set has been measured by it."""
    return str(run.model.metric) if getattr(run, "best_epoch", None) else None


def score_name(key: str) -> str:
    words = {word.lower(): word for word in ("F1", "MSE", "Pearson", "UPOS", "UAS", "LAS")}
    return " ".join(words.get(word, word) for word in str(key).split("_"))


def vectors_figure(vectors: "Vectors") -> Figure:
    points = vectors.project()
    trace = {
        "x": chart_numbers(points["x"]),
        "y": chart_numbers(points["y"]),
        "text": [chart_text(word) for word in _labels_with_room(points)],
        "hovertext": [chart_text(word) for word in points["word"]],
        "mode": "markers+text",
        "textposition": "top center",
        "hoverinfo": "text",
        "marker": {"color": DISTINCT[0], "size": 5},
    }
    title = f"{len(points):,} of {len(vectors.words):,} words, projected to two dimensions"
    return {"data": [trace], "layout": chart_layout(title, height=560)}


def _labels_with_room(points: "pd.DataFrame") -> list[str]:
    """Blank each word that would cover an earlier one on a chart of the usual size."""
    xs, ys = (points[axis] / (np.ptp(points[axis]) or 1) for axis in ("x", "y"))
    placed: list[tuple[float, float, float]] = []
    labels = []
    for word, x, y in zip(points["word"], 760 * xs, 460 * ys, strict=True):
        half = text_width(shorten(word, 40), 11.5) / 2
        has_room = all(abs(x - x0) > half + other or abs(y - y0) > 13 for x0, y0, other in placed)
        placed += [(x, y, half)] * has_room
        labels.append(word if has_room else "")
    return labels


def chart_text(words: object, most: int = 40) -> str:
    """Plotly reads tags, entities and %{...} in text, and gives back what is escaped."""
    return html.escape(shorten(str(words), most), quote=False).replace("%", "&#37;")


def chart_numbers(values: Any) -> list[float | None]:
    """JSON has no NaN; plotly leaves a gap at null."""
    return [float(f"{v:.5g}") if isfinite(v) else None for v in np.asarray(values, float).tolist()]


def _thinned(curve: Sequence[tuple[float, float]]) -> tuple[np.ndarray, np.ndarray]:
    points = np.array(curve[:], dtype=float).reshape(-1, 2)  # a copy: training may be appending
    if len(points) > MOST_POINTS:
        starts = np.arange(0, len(points), -(-len(points) // MOST_POINTS))
        points = np.add.reduceat(points, starts) / np.diff([*starts, len(points)])[:, None]
    return points[:, 0], points[:, 1]


def _look(index: int, name: str, in_legend: bool = True) -> dict[str, Any]:
    lap, hue = divmod(index, len(DISTINCT))
    line = {"color": DISTINCT[hue], "width": 1.8, "dash": _DASHES[lap % len(_DASHES)]}
    return {
        "name": chart_text(name),
        "legendgroup": str(index),
        "showlegend": in_legend,
        "line": line,
    }


def _line(x: Any, y: Any, look: dict[str, Any], markers: bool = False) -> dict[str, Any]:
    mode = "lines+markers" if markers and len(x) <= MOST_MARKERS else "lines"
    hover = "epoch %{x:.2~f}: %{y:.4~g}"
    return {
        "x": chart_numbers(x),
        "y": chart_numbers(y),
        "mode": mode,
        "hovertemplate": hover,
        "cliponaxis": False,  # or a marker at epoch 0 is cut in half
        **look,
    }


def _curves(title: str, lines: list[dict[str, Any]]) -> Figure:
    layout = chart_layout(title, height=280)
    layout["xaxis"] = {
        "title": {"text": "epoch", "standoff": 4, "font": {"size": 11.5}},
        "rangemode": "tozero",
    }
    layout["showlegend"] = True
    layout["legend"] = {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"}
    # A zoom survives new points, but not a change of runs.
    layout["uirevision"] = str([line["name"] for line in lines if line["x"]])
    if not any(line["x"] for line in lines):
        layout["xaxis"]["visible"], layout["yaxis"] = False, {"visible": False}
    return {"data": lines, "layout": layout}


def chart_layout(title: str, height: int) -> dict[str, Any]:
    heading = {"text": chart_text(title, most=100), "x": 0, "xref": "paper"}
    return {
        "title": {**heading, "font": {"size": 13, "weight": 600}},
        "height": height,
        "margin": {"l": 40, "r": 10, "t": 32, "b": 36},
        "uirevision": "kept",
    }
