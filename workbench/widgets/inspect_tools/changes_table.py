"""The nodes that differ most between two inspections."""

from typing import Any

import pandas as pd

from workbench.model.analysis import Contrast
from workbench.model.analysis.subtrees import Subtrees

from ..changes import compared
from ..markup import Markup, join, number
from ..picker import caption, listing, pickable
from .tool import ROWS


def changes_table(
    contrast: Contrast, table: pd.DataFrame, selection: tuple[int, int] | None
) -> Markup:
    """The whole example, then its nodes. A row's key is its [tree, node] in the view."""
    measure = "change" if table["change"].iloc[1:].notna().any() else "state_change"
    nodes = table.iloc[1:].sort_values(measure, key=abs, ascending=False, kind="stable")
    moved = nodes[nodes[measure].abs() > 0.0005].head(ROWS - 1)
    rows = [(dict[str, Any](), _cells(table.iloc[0], "change"))]
    for _, row in moved.iterrows():
        if row["node"] >= len(tree := contrast.after.views[row["tree"]].tree):
            row["word"] = row["was_word"] = Subtrees(tree).phrase(row["node"])
        here, there = (row["tree"] + len(contrast.origins), row["node"]), (row["tree"], row["was"])
        rows.append((pickable(*here, marked=selection in (here, there)), _cells(row, measure)))
    about = f"in {compared(contrast)}"
    about = about if measure == "change" else f"{about} for the example, in state for nodes"
    header = ["node", *(name.lower() for name in contrast.names), "change"]
    return join([caption("Largest changes", about), listing(header, rows)])


def _cells(row: pd.Series, measure: str) -> list[object]:
    renamed = pd.notna(row["was_word"]) and row["was_word"] != row["word"]
    name = f"{row['was_word']} → {row['word']}" if renamed else row["word"]
    said = [None if pd.isna(row[side]) else number(row[side]) for side in ("before", "after")]
    sign = "+" if measure == "change" else ""
    return [name, *said, None if pd.isna(row[measure]) else f"{row[measure]:{sign}z.3f}"]
