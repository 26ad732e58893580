"""What each subtree adds to the prediction."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import ipywidgets

from workbench.model import analysis
from workbench.model.analysis.subtrees import node_names

from .. import changes
from ..controls import Html, set_visible
from ..markup import shorten, tag
from ..picker import Picker, caption, listing, pickable
from .tool import ROWS, Shown, Tool, stack

if TYPE_CHECKING:
    from ..inspect_panel import InspectPanel

_METHODS: dict[str, Any] = {
    "integrated gradients": analysis.integrated_gradients,
    "occlusion": analysis.occlusion,
}


class Contributions(Tool):
    def __init__(self, panel: "InspectPanel") -> None:
        self.method = ipywidgets.Dropdown(options=list(_METHODS), description="Method")
        self.label = ipywidgets.Dropdown(description="Towards")
        self.node = ipywidgets.Dropdown(description="In the prediction for")
        self._example: Any = None  # whose nodes that menu lists
        self._about, self.subtrees = Html(), Picker(self.select).add_class("wb-steady")
        menus = (menu.add_class("wb-medium") for menu in (self.method, self.node, self.label))
        super().__init__(panel, stack(*menus, self._about, kind="wb-side"), self.subtrees)
        self.redraw_on(self.method, self.node, self.label)

    def subject(self, selected: Sequence[int]) -> Shown:
        model, method, chosen = self.chooser.model, self.method.value, self.label.value
        with self.fill():
            self.label.options = [("the prediction", None), *((str(c), c) for c in model.classes)]
            self.label.index = 1 + model.classes.index(chosen) if chosen in model.classes else 0
            node = self._choose_node(selected)
        self._about.show(None)
        self.table = _METHODS[method](model, self.panel.example, self.label.value, node=node)
        self._about.show(tag("div", _explanation(self.table.attrs), class_="wb-muted"))
        extras = changes.for_contributions(method, self.table)
        # Keep to the node alone if that was chosen, under either method.
        colour = extras[self.view.colour.endswith(": node alone")].name
        return Shown(super().subject(selected).subject, extras, colour)

    def _choose_node(self, selected: Sequence[int]) -> int | None:
        """With no prediction for the example, a node's is explained: at first the selected one."""
        inspection = self.panel.inspection
        is_needed = inspection is not None and inspection.labels_only_nodes
        set_visible(self.node, is_needed)
        if not (inspection and is_needed):
            return None
        if self._example is not self.panel.example:
            self._example, names = self.panel.example, node_names(inspection.views[0].tree)
            self.node.options = [(f"{k + 1}  {shorten(n, 30)}", k) for k, n in enumerate(names)]
            self.node.value = selected[1] if selected and selected[1] < len(names) else 0
        return int(self.node.value)

    def update(self) -> None:
        if self.table is None:
            return
        largest = self.table.sort_values("subtree", key=abs, ascending=False).head(ROWS)
        rows = (
            (
                pickable(
                    *(place := (row["tree"], row["node"])), marked=place == self.view.selection
                ),
                [row["phrase"], f"{row['subtree']:+z.2f}", row["word"], f"{row['own']:+z.2f}"],
            )
            for _, row in largest.iterrows()
        )
        table = listing(["subtree", "adds", "its node", "alone"], rows)
        self.subtrees.show(caption("Largest contributions", f"by {self.method.value}"), table)


def _explanation(about: Mapping[Any, Any]) -> str:
    label = about["label"]
    score = (
        "The prediction is" if label is None else f"The log-odds of {shorten(str(label), 30)} are"
    )
    if "baseline" not in about:
        return (
            f"{score} {about['score']:.2f}. A subtree adds as much as is lost when its input "
            "vectors are zeros."
        )
    return (
        f"{score} {about['score']:.2f}, and {about['baseline']:.2f} with inputs of zeros. "
        f"The nodes' shares add up to the difference, within {abs(about['gap']):.1g}."
    )
