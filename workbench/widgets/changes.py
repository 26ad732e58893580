"""Colour nodes by what an analysis found: their change, or their contribution."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .colourings import Colouring, Paint, by_number
from .colours import DIVERGING, SEQUENTIAL
from .markup import shorten

if TYPE_CHECKING:
    import pandas as pd

    from workbench.model.analysis import Contrast

_LEAST_CHANGE = 0.1  # the scale is never finer, or rounding noise would fill it


def compared(contrast: "Contrast") -> str:
    """Name the figure whose change is shown."""
    classes, followed = contrast.before.classes, contrast.followed
    if not classes:
        return "the prediction"
    return "p(own class)" if followed is None else f"p({shorten(str(classes[followed]), 30)})"


def for_contrast(contrast: "Contrast") -> list[Colouring]:
    """The later trees take the colours; the earlier ones only say what each node had."""
    table, found = contrast.to_frame().iloc[1:], []
    sides = [(contrast.before, "was"), (contrast.after, "node")]

    def spread(column: str, side: int) -> list[np.ndarray]:
        inspection, key = sides[side]
        rows = table[table[key].notna()]
        tables = [np.full(view.tree.node_count, np.nan) for view in inspection.views]
        for tree, node, value in zip(rows["tree"], rows[key], rows[column], strict=True):
            tables[tree][node] = value
        return tables

    def paints(coloured: Colouring, had: Sequence[np.ndarray]) -> list[list[Paint]]:
        earlier, later = [], []
        for origins, numbers, mine in zip(contrast.origins, had, coloured.paints, strict=True):
            kept, texts = set(origins), ("" if np.isnan(n) else f"{n:.2f}" for n in numbers)
            earlier.append([Paint(None, t if n in kept else "gone") for n, t in enumerate(texts)])
            pairs = zip(mine, origins, strict=True)
            later.append([paint if was >= 0 else Paint(None, "new") for paint, was in pairs])
        return earlier + later

    if table["change"].notna().any():
        span = 1 if contrast.before.classes else np.ptp(table["p_before"].dropna()) or 1
        most = max(table["change"].abs().max(), _LEAST_CHANGE * span)
        remark = f"change in {compared(contrast)} from the first tree's figure"
        change = by_number("", spread("change", 1), DIVERGING, (-most, most), remark, sign="+")
        found.append(Colouring("change", paints(change, spread("p_before", 0)), change.legend))
    if table["state_change"].notna().any():
        extent = 0.0, max(table["state_change"].max(), _LEAST_CHANGE)
        moved = by_number("", spread("state_change", 1), SEQUENTIAL, extent, "distance moved")
        blank = [np.nan * numbers for numbers in spread("state_change", 0)]
        found.append(Colouring("change of state", paints(moved, blank), moved.legend))
    return found


def for_contributions(method: str, table: "pd.DataFrame") -> list[Colouring]:
    label = table.attrs["label"]
    what = "the prediction" if label is None else f"the log-odds of {shorten(str(label), 30)}"
    found = []
    for column, whose in (("subtree", "subtree"), ("own", "node alone")):
        numbers = [rows[column].to_numpy() for _, rows in table.groupby("tree")]
        most, remark = table[column].abs().max() or 1.0, f"what the {whose} adds to {what}"
        name = f"{method}: {whose}"
        found.append(by_number(name, numbers, DIVERGING, (-most, most), remark, sign="+"))
    return found
