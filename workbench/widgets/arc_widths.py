"""Show a value that a cell computes for each child, such as a forget gate, as its edge's width."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .colours import Legend, width_legend

if TYPE_CHECKING:
    from workbench.model.inspection import TreeValues

THINNEST, THICKEST = 0.6, 6.0
_BY_POSITION = re.compile(r"(.*forget)_([1-9]\d*)")


@dataclass(frozen=True)
class ArcWidths:
    """For each node of each tree, the width of the edge to its parent; None for the usual."""

    name: str
    widths: list[list[float | None]]
    legend: Legend


def for_views(views: Sequence["TreeValues"]) -> list[ArcWidths]:
    """Return every choice of widths, forget gates first."""
    means = [_means(view) for view in views]
    paths = sorted(
        dict.fromkeys(p for mine in means for p in mine), key=lambda p: "forget" not in p
    )
    names = [path.rpartition("/")[2] for path in paths]
    found = []
    for path, name in zip(paths, names if len(set(names)) == len(names) else paths, strict=True):
        numbers = [
            mine.get(path, np.full(view.tree.node_count, np.nan))
            for mine, view in zip(means, views, strict=True)
        ]
        together = np.concatenate(numbers)
        if np.isfinite(together).any():
            finite = together[np.isfinite(together)]
            # A gate keeps the scale from 0 to 1, so that widths compare between sentences.
            low, high = float(finite.min(initial=0)), float(finite.max(initial=1))
            scaled = (THINNEST + (THICKEST - THINNEST) * (n - low) / (high - low) for n in numbers)
            widths = [[round(w, 1) if np.isfinite(w) else None for w in s.tolist()] for s in scaled]
            legend = width_legend((THINNEST, THICKEST), low, high, f"mean {name}")
            found.append(ArcWidths(name, widths, legend))
    return found


def _means(view: "TreeValues") -> dict[str, np.ndarray]:
    means = {path: rows.mean(1) for path, rows in view.values.items() if path in view.on_arcs}
    parents = view.tree.parents
    for path, rows in view.values.items():
        # An N-ary cell keeps the gate for its k-th child on the parent, as forget_k.
        if (gate := _BY_POSITION.fullmatch(path)) and parents is not None:
            order = np.lexsort((view.tree.positions, parents))
            places = np.arange(len(order)) - np.searchsorted(parents[order], parents[order])
            children = order[(places == int(gate[2]) - 1) & (parents[order] >= 0)]
            on_arcs = means.setdefault(gate[1], np.full(len(order), np.nan))
            on_arcs[children] = rows.mean(1)[parents[children]]
    return means
