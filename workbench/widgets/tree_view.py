"""The widget that shows one example's trees, with or without a model's values."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import anywidget
import numpy as np
import traitlets

from workbench.trees import Pair, Tree

from .assets import TREE_MODULE, asset
from .layout import STYLES
from .scene import Scene

if TYPE_CHECKING:
    from workbench.model.inspection import Inspection


class TreeView(anywidget.AnyWidget):
    """Show a tree, a pair or an inspection. Hovering and clicking never wait for the kernel.

    `drawn_as` is "top-down" or "arcs", `colour` the name of a colouring, and `selected` the clicked
    [tree, node], or empty.
    """

    _esm = asset(*TREE_MODULE)
    _css = asset("theme.css", "tree_view.css")
    scene: Any = traitlets.Dict(default_value=None, allow_none=True).tag(sync=True)
    drawn_as = traitlets.Enum(STYLES, STYLES[0]).tag(sync=True)
    colour = traitlets.Unicode().tag(sync=True)
    selected = traitlets.List(traitlets.Int()).tag(sync=True)

    def __init__(self, subject: "Tree | Pair | Inspection | None" = None, **traits: object) -> None:
        super().__init__(**traits)
        self.shown: Scene | None = None
        self.show(subject)

    def show(
        self, subject: "Tree | Pair | Inspection | None", classes: Sequence[object] = ()
    ) -> None:
        """Show something else, drawn and coloured the same way. None empties the view."""
        before, self.shown = self.shown, None if subject is None else Scene(subject, classes)
        with self.hold_sync():
            if not (before and self.shown and before.trees == self.shown.trees):
                self.selected = []
            self.scene = self.shown and self.shown.to_json()

    @property
    def selected_values(self) -> dict[str, np.ndarray]:
        """The clicked node's vectors, by block path."""
        if not (self.shown and self.selected):
            return {}
        tree, node = self.selected
        view = self.shown.views[tree]
        return {} if view is None else {path: rows[node] for path, rows in view.values.items()}
