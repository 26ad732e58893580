"""Two inspections node by node: before and after an edit, or under two models."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench import display
from workbench.model.analysis.edits import Edit
from workbench.model.analysis.subtrees import Subtrees
from workbench.model.scoring import NOT_FINITE, finite_or_nan

if TYPE_CHECKING:
    from workbench.model.inspection import Inspection, TreeValues
    from workbench.model.model import Model

WHOLE = "(whole example)"
_NUMBERS = ["p_before", "p_after", "change", "state_change"]


@dataclass(eq=False, repr=False)
class Contrast(display.Drawable):
    """Two inspections that display side by side. `origins` is as in `Edit`."""

    before: Inspection
    after: Inspection
    origins: list[list[int]]
    names: tuple[str, str]
    same_model: bool

    @classmethod
    def of_edit(cls, model: Model, edit: Edit, before: Inspection | None = None) -> Contrast:
        """`before` is the model's inspection of the original, if that is at hand."""
        before, after = before or model.inspect(edit.original), model.inspect(edit.edited)
        counts = [view.tree.node_count for view in after.views]
        if counts != list(map(len, edit.origins)):
            raise ValueError(
                "This design reshapes its trees, so its nodes are not the ones that were edited. "
                "Reshape the data instead, for example with wb.binarise."
            )
        return cls(before, replace(after, gold=None), edit.origins, ("Original", "Edited"), True)

    @classmethod
    def of_models(
        cls, first: Model, second: Model, example: Any, names: tuple[str, str] = ("First", "Second")
    ) -> Contrast:
        before, after = first.inspect(example), second.inspect(example)
        if before.classes != after.classes:
            raise ValueError(
                f"The models predict different classes: {before.classes[:10]} and "
                f"{after.classes[:10]}."
            )
        counts = [[view.tree.node_count for view in each.views] for each in (before, after)]
        if counts[0] != counts[1]:
            raise ValueError(
                "The models give this example different nodes, so none can be matched."
            )
        return cls(before, after, [list(range(count)) for count in counts[0]], names, False)

    @property
    def followed(self) -> int | None:
        """The class whose probability is compared: the one predicted before, if any was."""
        for side in (self.before, self.after):
            if side.example_probabilities is not None:
                return int(side.example_probabilities.argmax())
        return None

    def to_frame(self) -> pd.DataFrame:
        """A row for the whole example, one for each node after, and one for each that is gone.

        `p_before`, `p_after` and their `change` are of the class that the example had before (for
        a tagger, that the node had; for a number, they are the number). `state_change` is the
        distance that the state moved, under one model.
        """
        return self._table.copy()

    @cached_property
    def _table(self) -> pd.DataFrame:
        rows = [{"word": WHOLE, **self._whole()}]
        pairs = zip(self.before.views, self.after.views, self.origins, strict=True)
        for number, (old, new, origins) in enumerate(pairs):
            earlier, later = Subtrees(old.tree).names, Subtrees(new.tree).names
            gone = sorted(set(range(len(earlier))) - set(origins))
            for node, was in [*enumerate(origins), *((-1, was) for was in gone)]:
                row: dict[str, Any] = {"tree": number, **self._node(old, was, new, node)}
                row |= {"node": node, "word": later[node]} if node >= 0 else {}
                rows.append(row | ({"was": was, "was_word": earlier[was]} if was >= 0 else {}))
        names = ["tree", "node", "word", "was", "was_word", "before", "after", *_NUMBERS]
        kinds = dict.fromkeys(["tree", "node", "was"], "Int64") | dict.fromkeys(_NUMBERS, "float")
        table = pd.DataFrame(rows, columns=names, dtype=object).astype(kinds)
        return table.assign(change=table["p_after"] - table["p_before"])

    def _whole(self) -> dict[str, Any]:
        row: dict[str, Any] = {}
        for side, inspection in (("before", self.before), ("after", self.after)):
            chances = inspection.example_probabilities
            number = inspection.prediction if chances is None else chances[self.followed]
            row[side] = inspection.prediction if inspection.finite else NOT_FINITE
            row[f"p_{side}"] = number
        return row

    def _node(self, old: TreeValues, was: int, new: TreeValues, node: int) -> dict[str, Any]:
        row, followed = dict[str, Any](), self.followed
        for side, view, at in (("before", old, was), ("after", new, node)):
            if at >= 0 and view.probabilities is not None:
                chances = view.probabilities[at]
                if np.isfinite(chances).all():
                    followed = int(chances.argmax()) if followed is None else followed
                    row[side] = self.before.classes[chances.argmax()]
                    row[f"p_{side}"] = chances[followed]
            elif at >= 0 and view.numbers is not None:
                row[side] = row[f"p_{side}"] = float(finite_or_nan(view.numbers[at])[0])
        if self.same_model and old.state and min(was, node) >= 0:
            moved = finite_or_nan(new.values[old.state][node]) - old.values[old.state][was]
            row["state_change"] = np.linalg.norm(moved)
        return row

    def __repr__(self) -> str:
        first, second = self.names
        return f"Contrast({first}: {self.before.prediction!r}, {second}: {self.after.prediction!r})"


def what_if(model: Model, edit: Edit) -> pd.DataFrame:
    """Each node's prediction and state before and after an edit; see `Contrast.to_frame`."""
    return Contrast.of_edit(model, edit).to_frame()


def two_models(first: Model, second: Model, example: Any) -> pd.DataFrame:
    """Each node's prediction under two models, or one model at two epochs, as in `what_if`."""
    return Contrast.of_models(first, second, example).to_frame()
