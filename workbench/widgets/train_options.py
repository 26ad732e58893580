"""The form with a run's options."""

from typing import Any

import ipywidgets

from workbench.training import Options
from workbench.training.options import DEFAULT_LR

from .controls import heading, on_change, row

_ALWAYS = ("epochs", "batch_size", "optimizer", "lr", "l2", "seed")
_UNLESS_EMPTY = ("lr_schedule", "dropout", "patience", "clip", "max_change")


class OptionsForm(ipywidgets.Box):
    """The commonest training options. They are checked when a run starts."""

    def __init__(self) -> None:
        defaults = Options()
        self.epochs = ipywidgets.IntText(defaults.epochs, description="Epochs")
        self.batch_size = ipywidgets.IntText(defaults.batch_size, description="Batch size")
        self.optimizer = ipywidgets.Dropdown(
            options=list(DEFAULT_LR), value=defaults.optimizer, description="Optimizer"
        ).add_class("wb-narrow")
        self.lr = ipywidgets.FloatText(defaults.lr, description="Learning rate", step=None)
        self.l2 = ipywidgets.FloatText(defaults.l2, description="L2", step=None)
        self.seed = ipywidgets.IntText(0, description="Seed")
        self.lr_schedule = ipywidgets.Text(description="Rate schedule", placeholder="such as 1,0.1")
        self.dropout = ipywidgets.Text(description="Dropout", placeholder="such as 0.2, or 0,0.3,0")
        self.patience = ipywidgets.IntText(description="Patience")
        self.clip = ipywidgets.FloatText(description="Clip norm", step=None)
        self.max_change = ipywidgets.FloatText(description="Max change", step=None)
        self.balanced = ipywidgets.Checkbox(description="Balance the classes", indent=False)
        self.controls = [*(getattr(self, name) for name in _ALWAYS + _UNLESS_EMPTY), self.balanced]
        super().__init__([heading("Training"), row(*self.controls)])
        self.add_class("wb-section")
        on_change(
            lambda: setattr(self.lr, "value", DEFAULT_LR[self.optimizer.value]), self.optimizer
        )

    @property
    def chosen(self) -> dict[str, Any]:
        options = {name: getattr(self, name).value for name in _ALWAYS + _UNLESS_EMPTY}
        options["lr_schedule"] = self.lr_schedule.value.strip()
        options = {name: value for name, value in options.items() if value or name in _ALWAYS}
        if dropout := options.pop("dropout", "").strip():
            is_number = dropout.replace(".", "", 1).isdecimal()
            options["dropout"] = float(dropout) if is_number else dropout
        return options | ({"class_weights": "balanced"} if self.balanced.value else {})
