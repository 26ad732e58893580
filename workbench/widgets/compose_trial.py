"""Show what the selected block gives for one example."""

from collections.abc import Callable
from typing import Any

import ipywidgets
import numpy as np

from workbench.model.trying import Trial
from workbench.trees import Pair, Tree

from .colours import DIVERGING, ramp_legend, shade
from .controls import Html, Message, set_visible
from .markup import Markup, join, number, shorten, tag
from .pager import Pager
from .tree_view import TreeView

MOST_ROWS, MOST_UNITS = 12, 256


class TrialView(ipywidgets.VBox):
    """`example` is the current one: the last that was paged to here, or given to `turn_to`."""

    def __init__(self, turned: Callable[[], None]) -> None:
        self.example: Any = None
        self._turned = turned
        self._examples: Any = ()
        self.pager = Pager(self._page)
        self.message, self._about, self._rows, self.view = Message(), Html(), Html(), TreeView()
        super().__init__([self.pager, self.message, self._about, self._rows, self.view])
        self.add_class("wb-trial")

    def browse(self, examples: Any) -> None:
        self._examples = examples
        set_visible(self.pager, bool(len(examples)))
        self.pager.browse(examples)

    def _page(self, index: int | None) -> None:
        self.turn_to(None if index is None else self._examples[index])

    def turn_to(self, example: Any) -> None:
        self.example = example
        self._turned()

    def say(self, words: str | None) -> None:
        """Show words in place of a result."""
        self.message.show(None)
        self._about.show(tag("div", words, class_="wb-empty") if words else None)
        self._rows.show(None)
        set_visible(self.view, False)

    def show(self, title: str, gives: str, attempt: Callable[[], Trial]) -> None:
        with self.message.catching():
            try:
                trial = attempt()
            except Exception:
                self.say(None)
                raise
            weights = "with the model's weights" if trial.is_trained else "before any training"
            remark = f" gives {gives}" + (f", {weights}" if trial.data is None else "")
            self._about.show(tag("div", tag("b", title), remark))
            subject = trial.on_nodes or (
                trial.data if isinstance(trial.data, Tree | Pair) else None
            )
            text = None if subject or trial.data is None else shorten(repr(trial.data), 3000)
            code = tag("div", text, class_="wb-code") if text else None
            self._rows.show(join([*map(_strips, trial.rows.values()), code]))
            self.view.colour = ""  # the first colouring is the block's own
            self.view.show(subject)
            set_visible(self.view, subject is not None)


def _strips(values: np.ndarray) -> Markup:
    """Vectors that belong to no node, as rows of coloured units."""
    if not values.size:
        return tag("div", "It gives nothing for this example.", class_="wb-muted")
    rows = np.nan_to_num(values.reshape(len(values), -1))
    shown, high = rows[:MOST_ROWS, :MOST_UNITS], float(np.abs(rows).max()) or 1.0

    def unit(value: float) -> Markup:
        colour = shade(DIVERGING, (value / high + 1) / 2)
        return tag("i", style=f"background:{colour}", title=number(value))

    strips = (tag("div", *map(unit, row), class_="wb-units") for row in shown.tolist())
    remark = f"{rows.shape[0]} × {rows.shape[1]} values" + ", in part" * (shown.size < rows.size)
    return tag("div", *strips, ramp_legend(DIVERGING, -high, high, remark).svg())
