"""The ways to colour an example's nodes: by prediction, by label or by any named value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from workbench.model.scoring import NOT_FINITE
from workbench.trees import Tree

from .colours import (
    DIVERGING,
    SEQUENTIAL,
    Legend,
    class_colours,
    ramp,
    ramp_legend,
    rank,
    shade,
    swatch_legend,
)
from .markup import number, shorten

if TYPE_CHECKING:
    from workbench.model.inspection import Inspection

CAPTION_LENGTH = 14
MOST_CLASS_COLOURINGS = 12
SST_CLASSES = range(5)


class Paint(NamedTuple):
    """How one node looks: its fill, the line under its word, and the width of its edge."""

    fill: str | None = None
    caption: str = ""
    edge_width: float | None = None


# Thousands of new objects for each tree would soon bring on a full garbage collection.
_shared_paint = lru_cache(maxsize=16_384)(Paint)


@dataclass(frozen=True)
class Colouring:
    """A paint for every node of every tree in an example."""

    name: str
    paints: list[list[Paint]]
    legend: Legend | None = None


def for_trees(trees: Sequence[Tree], classes: Sequence[object] = ()) -> list[Colouring]:
    """Return the colourings that need no model."""
    tags = [[Paint(caption=_caption(tag)) for tag in tree.column("tag")] for tree in trees]
    plain = Colouring("nothing", tags)
    labels = [tree.node_labels for tree in trees]
    present = {label for row in labels for label in row if label is not None}
    if not present:
        return [plain]
    if not classes and present <= {*SST_CLASSES} and all(tree.has_phrases for tree in trees):
        classes = SST_CLASSES  # one tree seldom has all five, but each should keep its colour
    known = sorted({*classes, *present}, key=rank)
    colour = dict(zip(known, class_colours(known), strict=True))
    paints = [[Paint(colour.get(label), _caption(label)) for label in row] for row in labels]
    legend = swatch_legend([(number(name), colour[name]) for name in known if name in present])
    return [Colouring("true label", paints, legend), plain]


def for_inspection(inspection: "Inspection") -> list[Colouring]:
    """Return every colouring of a model's work on one example, the most telling first."""
    views, classes = inspection.views, list(inspection.classes or ())
    found = []
    probabilities = [view.probabilities for view in views if view.probabilities is not None]
    if classes and len(probabilities) == len(views):
        found.append(_by_prediction(probabilities, classes))
        for name in sorted(classes, key=rank) if len(classes) <= MOST_CLASS_COLOURINGS else ():
            columns = [rows[:, classes.index(name)] for rows in probabilities]
            found.append(by_number(f"p({name})", columns, SEQUENTIAL, (0, 1), "probability"))
    numbers = [view.numbers[:, 0] for view in views if view.numbers is not None]
    if numbers and len(numbers) == len(views):
        found.append(_by_range("prediction", numbers, "the number predicted from each node"))
    states = [view.state for view in views if view.state in view.values]
    for path in dict.fromkeys([*states, *(path for view in views for path in view.values)]):
        found.append(_by_value(inspection, str(path)))
    for colouring in found:
        for view, paints in zip(views, colouring.paints, strict=True):
            for node in view.not_finite:
                paints[node] = paints[node] if paints[node].fill else Paint(caption=NOT_FINITE)
    # Plain comes before the true labels, which shown unasked would pass for the model's work.
    return found + for_trees([view.tree for view in views], classes)[::-1]


def _caption(value: object) -> str:
    return "" if value is None else shorten(number(value), CAPTION_LENGTH)


def _by_prediction(probabilities: list[np.ndarray], classes: list[object]) -> Colouring:
    colours, chance = class_colours(classes), 1 / max(len(classes), 2)
    predicted: set[int] = set()

    def paint(row: np.ndarray) -> Paint:
        if not np.isfinite(row).all():
            return Paint()
        best = int(row.argmax())
        predicted.add(best)
        strength = 0.3 + 0.7 * (row[best] - chance) / (1 - chance)
        return Paint(shade(("#ffffff", colours[best]), strength), _caption(classes[best]))

    paints = [[paint(row) for row in rows] for rows in probabilities]
    listed = range(len(classes)) if len(classes) <= 8 else predicted
    entries = [
        (str(classes[i]), colours[i]) for i in sorted(listed, key=lambda i: rank(classes[i]))
    ]
    legend = swatch_legend(entries, "paler is less sure") if predicted else None
    return Colouring("prediction", paints, legend)


def _by_value(inspection: "Inspection", path: str) -> Colouring:
    width = next(view.values[path].shape[1] for view in inspection.views if path in view.values)
    tables = [
        view.values.get(path, np.full((view.tree.node_count, width), np.nan))
        for view in inspection.views
    ]
    signed = any((rows < 0).any() for rows in tables)
    if signed and width > 1:
        # The mean of a signed vector is near zero whatever it holds.
        numbers = [np.sqrt(np.square(rows, dtype=float).mean(axis=1)) for rows in tables]
        remark = f"root mean square of {width} units"
    else:
        numbers = [rows.mean(axis=1, dtype=float) for rows in tables]
        remark = f"mean of {width} units" if width > 1 else "value"
    if any(path in view.on_arcs for view in inspection.views):
        remark += ", on the edge to the parent"
    return _by_range(path, numbers, remark)


def _by_range(name: str, numbers: list[np.ndarray], remark: str) -> Colouring:
    """On a scale that these numbers just fill."""
    together = np.concatenate(numbers)
    finite = together[np.isfinite(together)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    stops = SEQUENTIAL
    if low < 0:
        stops, high = DIVERGING, max(-low, high)
        low = -high
    return by_number(name, numbers, stops, (low, high), remark)


def extent_of(inspection: "Inspection", path: str) -> tuple[float, float]:
    """One scale for all the units of a value in all the trees, so that any two compare."""
    units = np.concatenate([v.values[path].ravel() for v in inspection.views if path in v.values])
    finite = units[np.isfinite(units)]
    high = float(np.abs(finite).max(initial=0)) or 1.0
    return (-high, high) if (finite < 0).any() else (0.0, max(high, 1.0))


def by_unit(inspection: "Inspection", path: str, unit: int) -> Colouring:
    """The page makes the same from the values that it holds, since there are too many to send."""
    tables = [
        view.values.get(path, np.empty((view.tree.node_count, 0))) for view in inspection.views
    ]
    if unit >= (width := max(rows.shape[1] for rows in tables)):
        raise ValueError(f"{path!r} has {width} units, so there is no unit {unit}.")
    numbers = [r[:, unit] if unit < r.shape[1] else np.full(len(r), np.nan) for r in tables]
    low, high = extent_of(inspection, path)
    stops = DIVERGING if low < 0 else SEQUENTIAL
    return by_number(path, numbers, stops, (low, high), f"unit {unit} of {path}")


def by_number(
    name: str,
    numbers: list[np.ndarray],
    stops: tuple[str, ...],
    extent: tuple[float, float],
    remark: str,
    sign: str = "",
) -> Colouring:
    (low, high), fills = extent, ramp(stops)

    def paint(value: float) -> Paint:
        if not math.isfinite(value):
            return Paint()
        fraction = (value - low) / (high - low) if high > low else 0.5
        caption = f"{value:{sign}z.2f}" if abs(value) < 1000 else f"{value:{sign}.2g}"
        return _shared_paint(fills[int(min(max(fraction, 0), 1) * (len(fills) - 1) + 0.5)], caption)

    paints = [[paint(value) for value in row.tolist()] for row in numbers]
    return Colouring(name, paints, ramp_legend(stops, low, high, remark))
