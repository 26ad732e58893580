"""The widget that shows one example's trees, with or without a model's values."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import traitlets

from workbench import display

from . import paper
from .assets import TREE_MODULE, TREE_SHEETS, asset
from .colourings import Colouring
from .layout import STYLES
from .pages import page
from .scene import NOTHING, Scene, Subject
from .scripted import Scripted


class TreeView(Scripted):
    """Show a tree, a pair, an inspection or a contrast. It never waits for the kernel.

    `drawn_as` is "top-down" or "arcs", and `colour` the name of a colouring; if that is a value's
    path, `unit` picks one of its units. `arc_widths` names what the lines' widths show, or is
    "nothing". `selected` is the clicked [tree, node], or empty for the root.
    """

    _esm = TREE_MODULE
    _css = asset("theme.css", *TREE_SHEETS)
    scene: Any = traitlets.Dict(default_value=None, allow_none=True).tag(sync=True)
    drawn_as = traitlets.Enum(STYLES, STYLES[0]).tag(sync=True)
    colour = traitlets.Unicode().tag(sync=True)
    unit = traitlets.Int(-1).tag(sync=True)
    arc_widths = traitlets.Unicode().tag(sync=True)
    heatmap = traitlets.Bool().tag(sync=True)
    selected = traitlets.List(traitlets.Int()).tag(sync=True)

    def __init__(self, subject: Subject | None = None, **traits: object) -> None:
        super().__init__(**traits)
        self.shown: Scene | None = None
        self.show(subject, selected=self.selected)

    def show(
        self,
        subject: Subject | None,
        classes: Sequence[object] = (),
        extras: Sequence[Colouring] = (),
        selected: Sequence[int] | None = None,
    ) -> None:
        """Show something else, drawn and coloured the same way. None empties the view."""
        before, self.shown = (
            self.shown,
            None if subject is None else Scene(subject, classes, extras),
        )
        if selected is None:
            same = before and self.shown and before.trees == self.shown.trees
            selected = self.selected if same else []
        with self.hold_sync():
            self.scene = self.shown and self.shown.to_json()
            self.selected = list(selected)

    @property
    def selection(self) -> tuple[int, int] | None:
        """The tree and node that the page marks: the clicked one, or else the first root."""
        if not (self.shown and (trees := self.shown.trees)):
            return None
        tree, node = self.selected or (-1, -1)
        if 0 <= tree < len(trees) and 0 <= node < trees[tree].node_count:
            return tree, node
        return 0, 0 if trees[0].parents is None else int(trees[0].parents.argmin())

    @property
    def selected_values(self) -> dict[str, np.ndarray]:
        """The selected node's vectors, by block path."""
        if not (self.shown and self.selection):
            return {}
        tree, node = self.selection
        view = self.shown.views[tree]
        return {} if view is None else {path: rows[node] for path, rows in view.values.items()}

    @property
    def look(self) -> dict[str, Any]:
        """How the page draws it now. A choice that the scene lacks counts as its first."""
        scene = self._scene()
        colours = [each.name for each in scene.colourings]
        widths = [NOTHING, *(each.name for each in scene.arc_widths)]
        values = (view.values.get(self.colour) for view in scene.views if view)
        units = max((rows.shape[1] for rows in values if rows is not None), default=0)
        return {
            "drawn_as": self.drawn_as,
            "colour": self.colour if self.colour in colours else "",
            "unit": self.unit if self.unit < units else -1,
            "arc_widths": self.arc_widths if self.arc_widths in widths else "",
        }

    def figure(self, suffix: str, width: float | str | None = None) -> str:
        """Return the drawing as it looks now, as the text of an ".svg" or a ".tex" file."""
        return paper.figure(self._scene(), suffix, width, **self.look)

    def save_figure(self, path: str | os.PathLike[str], width: float | str | None = None) -> None:
        paper.save(self._scene(), path, width=width, **self.look)

    def as_page(self, **above: Any) -> str:
        """Return the view as it looks now, under any `tables` and `figures`."""
        return page(
            self._scene(), **above, **self.look, heatmap=self.heatmap, selected=self.selected
        )

    def save_html(self, path: str | os.PathLike[str]) -> None:
        display.save_html(self, path)

    def _scene(self) -> Scene:
        if self.shown is None:
            raise ValueError("No tree is on show.")
        return self.shown
