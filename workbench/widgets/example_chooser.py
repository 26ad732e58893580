"""Choose a model, a split and one of its examples."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd

from workbench.model import analysis

from .controls import on_change
from .pager import Pager
from .session import Session
from .splits import splits_of

ALL, MISTAKES = "all examples", "mistakes"
ORDERS = (ALL, "highest loss first", MISTAKES)


class ExampleChooser(ipywidgets.VBox):
    """Calls `changed` after a choice that needs `refresh`, and `show` with each example's index."""

    def __init__(
        self, session: Session, changed: Callable[[], None], show: Callable[[int | None], None]
    ) -> None:
        self.session, self._changed = session, changed
        self.model_menu = ipywidgets.Dropdown(description="Model").add_class("wb-model")
        self.split = ipywidgets.Dropdown(description="Split").add_class("wb-narrow")
        self.only = ipywidgets.Dropdown(options=ORDERS, description="Show")
        self.pager = Pager(show, self.model_menu, self.split, self.only)
        super().__init__([self.pager])
        self.models: dict[str, Any] = {}
        self.model: Any = None
        self.scored: dict[str, pd.DataFrame] = {}  # the predictions for each split, once needed
        self._given: Any = None
        self._restriction: Sequence[int] = ()
        self._nodes: Mapping[int, Sequence[int]] = {}
        self._quiet = False
        on_change(self._choose_model, self.model_menu)
        on_change(self._choose_split, self.split)
        on_change(lambda: None if self._quiet else changed(), self.only)

    @property
    def examples(self) -> Any:
        return splits_of(self.session.data)[self.split.value]

    @property
    def run(self) -> Any:
        """The latest run of the chosen model, if it has any."""
        return next((r for r in self.session.runs[::-1] if r.model is self.session.model), None)

    @property
    def is_a_copy(self) -> bool:
        return self.model is not self.session.model

    @property
    def is_moving(self) -> bool:
        """Whether training is changing the weights that are being looked at."""
        return not self.is_a_copy and self.run is not None and self.run.status == "running"

    def predictions(self) -> pd.DataFrame:
        if self.split.value not in self.scored:
            self.scored[self.split.value] = analysis.predictions(self.model, self.examples)
        return self.scored[self.split.value]

    def answers(self) -> pd.DataFrame:
        """The predictions that are made: for examples, or else for nodes."""
        if "predicted" in (table := self.predictions()):
            return table
        return analysis.predictions(self.model, self.examples, nodes=True)

    def catch_up(self) -> None:
        """Offer the session's models and splits, and forget what was computed."""
        session, self.scored = self.session, {}
        self.models = {name: run.model for name, run in session.named_runs().items()}
        if session.model_is_given:
            self._given = session.model
        if self._given is not None:
            self.models = {"from Python": self._given, **self.models}
        # Weights that moved between two looks would pass for the effect of an edit.
        self.model = session.model
        if self.is_moving:
            self.model = copy.deepcopy(session.model)
        names = list(splits_of(session.data))
        # A model from Python may never have seen this data, so all of it is fair to look at.
        liked = [self.split.value, "all" if session.model_is_given else None, "dev", names[0]]
        chosen = [name for name, model in self.models.items() if model is session.model][-1]
        self._set(self.model_menu, list(self.models), chosen)
        self._set(self.split, names, next(name for name in liked if name in names))
        self._unrestrict()

    def browse(self) -> None:
        self.pager.browse(self.examples, self._order())

    def restrict(
        self, name: str, indices: Sequence[int], nodes: Mapping[int, Sequence[int]] | None = None
    ) -> None:
        """Page through only these examples. Each opens at its [tree, node] in `nodes`."""
        self._restriction, self._nodes = indices, nodes or {}
        self._set(self.only, [*ORDERS, name], name)
        self._changed()

    def node_in(self, index: int) -> Sequence[int] | None:
        """The node for whose sake an example is among the few on show."""
        return None if self.only.value in ORDERS else self._nodes.get(index)

    def go(self, split: str, index: int) -> None:
        """Turn to one example, among those on show if it is one of them."""
        if split == self.split.value and index in self.pager.matches:
            place = self.pager.matches.index(index) + 1
            if place != self.pager.number.value:
                self.pager.number.value = place
                return
            return self.pager.browse(self.examples, self._order(), at=index)
        self._set(self.split, self.split.options, split)
        self._set(self.only, ORDERS, ALL)
        self.pager.browse(self.examples, at=index)

    def _order(self) -> Sequence[int] | None:
        if self.only.value == ALL:
            return None
        if self.only.value not in ORDERS:
            return self._restriction
        table = self.predictions().sort_values("loss", ascending=False, kind="stable")
        if self.only.value == MISTAKES:
            wrong = table["correct"].astype(float) < 1 if "correct" in table else table["error"] > 0
            table = table[np.asarray(wrong)]
        return [int(index) for index in table.index]

    def _set(self, menu: ipywidgets.Dropdown, options: Sequence[str], value: str) -> None:
        self._quiet = True
        try:
            menu.options = options
            menu.value = value
        finally:
            self._quiet = False

    def _unrestrict(self) -> None:
        self._set(self.only, ORDERS, self.only.value if self.only.value in ORDERS else ALL)

    def _choose_model(self) -> None:
        if not self._quiet:
            self.session.model = self.models[self.model_menu.value]

    def _choose_split(self) -> None:
        if not self._quiet:
            self._unrestrict()
            self._changed()
