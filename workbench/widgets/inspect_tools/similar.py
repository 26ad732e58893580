"""Training subtrees: those nearest to the selected node, and those that most excite a unit."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workbench.model.analysis import States
from workbench.model.analysis.states import value_path

from ..markup import Markup, tag
from ..picker import Picker, caption, listing, pickable
from .tool import ROWS, Tool

if TYPE_CHECKING:
    from ..inspect_panel import InspectPanel

MOST_SEARCHED = 20_000  # examples; their states stay in memory


class Similar(Tool):
    """`table` holds the nearest subtrees, and `exciting` those of the unit."""

    follows = ("selected", "colour", "unit")

    def __init__(self, panel: "InspectPanel") -> None:
        self.nearest, self.units = (Picker(self._go).add_class("wb-steady") for _ in range(2))
        super().__init__(panel, self.nearest, self.units)
        self.exciting: pd.DataFrame | None = None
        self._states: States | None = None

    def forget(self) -> None:
        self._states = None

    def _go(self, index: int, tree: int, node: int) -> None:
        self.panel.go("train", index, [tree, node])

    def update(self) -> None:
        model, train, look = self.chooser.model, self.panel.session.data.train, self.view.look
        values = self.view.selected_values
        path = value_path(model, look["colour"] if look["colour"] in values else None)
        step = -(-len(train) // MOST_SEARCHED)
        if self._states is None or self._states.path != path:
            with self.panel.message.catching("Reading the training set…"):
                self._states = None
                self._states = States(model, train[::step] if step > 1 else train, path)
        if self._states is None:
            return self.clear()
        state, name = values.get(path, np.array([np.nan])), path.rpartition("/")[2]
        sampled = f", in one example of every {step}" if step > 1 else ""
        self.table = None
        if np.isfinite(state).all():
            self.table = self._states.nearest(state, ROWS)
            self.table["example"] *= step
            title = caption("Nearest in training", f"by the selected node's {name}{sampled}")
            self.nearest.show(title, _subtrees(self.table, "similarity"))
        else:
            words = f"The selected node has no {name}, or one that is not finite."
            self.nearest.show(tag("div", words, class_="wb-empty"))
        chosen = look["unit"] >= 0
        unit = look["unit"] if chosen else int(np.nan_to_num(state).argmax())
        self.exciting = self._states.most_exciting(unit, ROWS)
        self.exciting["example"] *= step
        about = f"of {name}" + ("" if chosen else ", this node's highest; set Unit for another")
        self.units.show(
            caption(f"Most excite unit {unit}", about), _subtrees(self.exciting, "value")
        )


def _subtrees(table: pd.DataFrame, measure: str) -> Markup:
    rows = (
        (
            pickable(row["example"], row["tree"], row["node"]),
            [row["phrase"], f"{row[measure]:.3f}"],
        )
        for _, row in table.iterrows()
    )
    return listing(["subtree", measure], rows)
