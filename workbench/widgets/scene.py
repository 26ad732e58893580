"""Everything that a tree view shows of one example, gathered to be sent to the page once."""

import base64
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.trees import Pair, Tree

from . import colourings
from .colours import DIVERGING, SEQUENTIAL, class_colours, ink, rank, shade
from .drawing import EDGE_WIDTH, MOST_NODES, Drawing, snapshot
from .layout import STYLES
from .markup import Markup, number, shorten

if TYPE_CHECKING:
    from workbench.model.inspection import Inspection, TreeValues

Facts = list[tuple[str, str]]
_RAMPS = {
    name: [shade(stops, step / 32) for step in range(33)]
    for name, stops in (("sequential", SEQUENTIAL), ("diverging", DIVERGING))
}
_MOST_META = 5


class Scene:
    """A tree, a pair of trees or an inspection, ready to draw.

    `classes` are the node labels of the whole treebank, so that each keeps its colour throughout.
    """

    def __init__(self, subject: "Tree | Pair | Inspection", classes: Sequence[object] = ()) -> None:
        self._classes = classes
        self.inspection: Inspection | None = None
        self.views: list[TreeValues | None]
        if isinstance(subject, Tree | Pair):
            self.trees = [subject] if isinstance(subject, Tree) else list(subject)
            self.views = [None] * len(self.trees)
            self.facts, self.notes = _example_facts(subject), []
        else:
            self.inspection, self.views = subject, list(subject.views)
            self.trees = [view.tree for view in subject.views]
            self.facts, self.notes = _prediction_facts(subject), _notes(subject)
        self.sentences = [shorten(tree.text, 2000) for tree in self.trees]
        largest = max((tree.node_count for tree in self.trees), default=0)
        if largest > MOST_NODES:
            self.trees, self.views = [], []
            self.notes.append(
                f"Not drawn: it has {largest:,} nodes, and the limit is {MOST_NODES:,}."
            )

    @cached_property
    def colourings(self) -> list[colourings.Colouring]:
        if self.inspection is not None and self.trees:
            return colourings.for_inspection(self.inspection)
        return colourings.for_trees(self.trees, self._classes)

    @cached_property
    def drawings(self) -> list[Drawing]:
        return [
            Drawing(
                tree,
                [colouring.paints[index] for colouring in self.colourings],
                () if view is None else view.unknown.tolist(),
            )
            for index, (tree, view) in enumerate(zip(self.trees, self.views, strict=True))
        ]

    def snapshot(self, style: str = STYLES[0], colour: str = "") -> Markup:
        """Return one SVG with the trees and their legend."""
        named = {colouring.name: colouring for colouring in self.colourings}
        return snapshot(self.drawings, named.get(colour, self.colourings[0]), style)

    def to_json(self) -> dict[str, Any]:
        """Return what tree_view.js draws from."""
        classes = [] if self.inspection is None else list(self.inspection.classes or ())
        colours = class_colours(classes)
        styles = [["top-down", "Top-down"], ["arcs", "Arcs"]]
        if any(tree.has_phrases for tree in self.trees):
            styles[1][1] = "Words in line"
        return {
            "sentences": self.sentences,
            "facts": self.facts,
            "verdict": None if self.inspection is None else _verdict(self.inspection),
            "notes": self.notes,
            "styles": styles if any(tree.parents is not None for tree in self.trees) else [],
            "classes": [
                {"name": str(classes[index]), "colour": colours[index], "index": index}
                for index in sorted(range(len(classes)), key=lambda index: rank(classes[index]))
            ],
            "overall": self._overall(),
            "ramps": _RAMPS,
            "colourings": [_colouring_json(colouring) for colouring in self.colourings],
            "trees": [self._tree_json(index) for index in range(len(self.trees))],
        }

    def _overall(self) -> list[float] | None:
        """The whole example's class probabilities, for models that give none at a node."""
        if self.inspection is None or self.inspection.example_probabilities is None:
            return None
        return _probabilities_json(self.inspection.example_probabilities[None])[0]

    def _tree_json(self, index: int) -> dict[str, Any]:
        tree, view, drawing = self.trees[index], self.views[index], self.drawings[index]
        parents, paints = drawing.shape.parents, self.colourings[0].paints[index]
        return {
            "svg": {style: str(drawing.svg(style, paints)) for style in STYLES},
            "names": drawing.names,
            "parents": parents,
            "root": parents.index(-1) if parents else 0,
            "wordCount": len(tree),
            "rightToLeft": drawing.shape.right_to_left,
            "facts": _node_facts(tree, drawing.unknown),
            "probabilities": _probabilities_json(view.probabilities if view else None),
            "values": [] if view is None else _values_json(view),
        }


def _example_facts(example: Tree | Pair) -> Facts:
    facts = [] if example.label is None else [("label", number(example.label))]
    meta = [item for item in example.meta.items() if item[0] != "text" and item[1] is not None]
    meta.sort(key=lambda item: item[0] not in ("sent_id", "id"))
    return facts + [(str(key), shorten(number(value), 40)) for key, value in meta[:_MOST_META]]


def _prediction_facts(inspection: "Inspection") -> Facts:
    facts = []
    if inspection.prediction is not None:
        facts.append(("predicted", number(inspection.prediction)))
    if inspection.example_probabilities is not None:
        facts.append(("confidence", f"{inspection.example_probabilities.max():.1%}"))
    if inspection.gold is not None:
        facts.append(("true label", number(inspection.gold)))
    return facts


def _verdict(inspection: "Inspection") -> str | None:
    if not inspection.classes or inspection.gold is None or inspection.prediction is None:
        return None
    if isinstance(inspection.prediction, float):  # a score is never exactly right
        return None
    return "right" if inspection.prediction == inspection.gold else "wrong"


def _notes(inspection: "Inspection") -> list[str]:
    notes = list(inspection.notes)
    if any(view.unknown.any() for view in inspection.views):
        notes.append("A dashed outline marks a word that the model does not know.")
    return notes


def _node_facts(tree: Tree, unknown: set[int]) -> list[Facts]:
    facts: list[Facts] = [[] for _ in range(tree.node_count)]
    for name in tree.column_names:
        if name != "word":
            for node, value in enumerate(tree.column(name)):
                if value not in (None, "_"):
                    facts[node].append(("true label" if name == "label" else name, number(value)))
    for node in unknown:
        facts[node].append(("vocabulary", "unknown to the model"))
    return facts


def _colouring_json(colouring: colourings.Colouring) -> dict[str, Any]:
    paints = [
        [[p.fill, p.fill and ink(p.fill), p.caption, p.edge_width or EDGE_WIDTH] for p in tree]
        for tree in colouring.paints
    ]
    key = str(colouring.legend.svg()) if colouring.legend else ""
    return {"name": colouring.name, "paints": paints, "key": key}


def _probabilities_json(rows: np.ndarray | None) -> list[list[float] | None]:
    if rows is None:
        return []
    return [row.round(4).tolist() if np.isfinite(row).all() else None for row in rows.astype(float)]


def _values_json(view: "TreeValues") -> list[dict[str, Any]]:
    """The state comes first. Each value has one scale for the whole tree, so nodes compare."""
    folders = {path.partition("/")[0] + "/" for path in view.values if "/" in path}
    shared = folders.pop() if len(folders) == 1 else ""
    values = []
    for path in sorted(view.values, key=lambda path: path != view.state):
        rows = view.values[path]
        finite = rows[np.isfinite(rows)]
        high = float(np.abs(finite).max(initial=0)) or 1.0
        signed = bool((finite < 0).any())
        values.append(
            {
                "path": path,
                "name": "state" if path == view.state else path.removeprefix(shared),
                "width": rows.shape[1],
                "onArcs": path in view.on_arcs,
                "low": -high if signed else 0,
                "high": high if signed else max(high, 1.0),
                "data": base64.b64encode(rows.astype("<f4").tobytes()).decode(),
            }
        )
    return values
