"""The same example under two models, or under one at two epochs."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import ipywidgets

from workbench.model.analysis import Contrast
from workbench.training import KeepEpochs

from ..markup import tag
from ..picker import Picker
from .changes_table import changes_table
from .tool import Shown, Tool, offer, stack

if TYPE_CHECKING:
    from ..inspect_panel import InspectPanel

_ALONE = (
    "There is only one model. Train another, or train with callbacks=[wb.KeepEpochs()] and add "
    "the run to bench.runs."
)


class Compare(Tool):
    def __init__(self, panel: "InspectPanel") -> None:
        self.first = ipywidgets.Dropdown(description="First").add_class("wb-medium")
        self.second = ipywidgets.Dropdown(description="Second").add_class("wb-medium")
        self.changes = Picker(self.select).add_class("wb-steady")
        super().__init__(panel, stack(self.first, self.second, kind="wb-side"), self.changes)
        self._models: dict[str, Any] = {}  # the two on show; an epoch takes a while to rebuild
        self._contrast: Contrast | None = None
        self._current: str | None = None  # the model that the two were chosen for
        self.redraw_on(self.first, self.second)

    def forget(self) -> None:
        self._models = {}

    def _choices(self) -> dict[str, Callable[[], Any]]:
        chooser, runs = self.chooser, self.panel.session.named_runs()
        models = chooser.models | {chooser.model_menu.value: chooser.model}
        choices: dict[str, Callable[[], Any]] = {}
        for name, model in models.items():
            choices[name] = partial(lambda found: found, model)
            callbacks = runs[name].callbacks if name in runs else []
            for kept in (each for each in callbacks if isinstance(each, KeepEpochs)):
                for epoch in kept:
                    when = f"epoch {epoch}" if epoch else "untrained"
                    choices[f"{name}, {when}"] = partial(kept.__getitem__, epoch)
        return choices

    def _rival(self, names: list[str], current: str) -> str:
        """The latest other model for the same task, or else this one early in its training."""
        task = (model := self.chooser.model).form, model.classes
        others = [
            name
            for name, other in self.chooser.models.items()
            if name != current
            and type(other) is type(model)
            and (other.form, other.classes) == task
        ]
        liked = [*others[::-1], f"{current}, epoch 1", f"{current}, untrained"]
        return next((name for name in liked if name in names), current)

    def subject(self, selected: Sequence[int]) -> Shown:
        choices, current = self._choices(), self.chooser.model_menu.value
        with self.fill():
            rival = self._rival(list(choices), current)
            offer(self.first, list(choices), rival)
            offer(self.second, list(choices), current)
            is_idle = not self._models and self.first.value == self.second.value
            if current != self._current or is_idle:
                self.first.value, self.second.value, self._current = rival, current, current
        self._contrast = self.table = None
        if len(choices) < 2:
            return super().subject(selected)
        names = self.first.value, self.second.value
        self._models = {n: self._models[n] if n in self._models else choices[n]() for n in names}
        first, second = (self._models[name] for name in names)
        self._contrast = Contrast.of_models(first, second, self.panel.example, names)
        self.table = self._contrast.to_frame()
        return Shown(self._contrast)

    def update(self) -> None:
        if self._contrast and self.table is not None:
            self.changes.show(changes_table(self._contrast, self.table, self.view.selection))
        elif len(self.first.options) < 2:
            self.changes.show(tag("div", _ALONE, class_="wb-empty"))
