"""Everything that a tree view shows of one example, gathered to be sent to the page once."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from workbench.model.analysis import Contrast
from workbench.model.analysis.flips import decisive_node
from workbench.model.analysis.subtrees import MOST_NODES
from workbench.model.inspection import Inspection, TreeValues
from workbench.trees import Pair, Tree

from . import arc_widths, changes, colourings, facts
from .colourings import Colouring, Paint
from .colours import RAMPS, Legend, class_colours, ink, rank, unknown_legend
from .drawing import Drawing, snapshot
from .layout import STYLES
from .markup import Markup, shorten

Subject = Tree | Pair | Inspection | Contrast
NOTHING = "nothing"
# The traits of a view that say how it looks, as they start. "" is the first choice on offer.
LOOK = {"drawn_as": STYLES[0], "colour": "", "unit": -1, "arc_widths": ""}
_INKS = {fill: ink(fill) for fills in RAMPS.values() for fill in fills}
# Of the vectors and probabilities sent to the page. A canvas has a greatest width too.
MOST_NUMBERS, MOST_UNITS = 5_000_000, 16_384


class Scene:
    """A tree, a pair of trees, an inspection or two side by side, ready to draw.

    `classes` are the node labels of the whole treebank, so that each keeps its colour throughout.
    `extras` are further colourings, which come first.
    """

    def __init__(
        self, subject: Subject, classes: Sequence[object] = (), extras: Sequence[Colouring] = ()
    ) -> None:
        self._classes, self._extras = classes, extras
        self.contrast = subject if isinstance(subject, Contrast) else None
        self.inspection: Inspection | None = None
        self.views: list[TreeValues | None]
        self._sides: list[Inspection] = []  # the inspection that each tree comes from
        if isinstance(subject, Tree | Pair):
            self.trees = [subject] if isinstance(subject, Tree) else list(subject)
            self.views = [None] * len(self.trees)
            self.facts, self.notes, shown = facts.of_example(subject), [], self.trees
        else:
            both = [subject] if isinstance(subject, Inspection) else [subject.before, subject.after]
            self._sides = [side for side in both for _ in side.views]
            self.inspection = replace(both[0], views=[v for side in both for v in side.views])
            self.views = list(self.inspection.views)
            self.trees = [view.tree for view in self.inspection.views]
            self.facts = facts.of_prediction(both[0])
            self.notes = list(dict.fromkeys(note for side in both for note in side.notes))
            shown = [view.tree for view in both[0].views]
        self.sentences = [shorten(tree.text, 2000) for tree in shown]
        largest = max((tree.node_count for tree in self.trees), default=0)
        if largest > MOST_NODES:
            self.trees, self.views = [], []
            self.notes.append(too_large(largest))
        tables = [
            rows
            for view in filter(None, self.views)
            for rows in (*view.values.values(), view.probabilities)
            if rows is not None
        ]
        self._sends_numbers = sum(rows.size for rows in tables) <= MOST_NUMBERS and all(
            rows.shape[1] <= MOST_UNITS for rows in tables
        )
        if not self._sends_numbers:
            self.notes.append(
                f"Single units and the heatmap are not shown: the limits are {MOST_NUMBERS:,} "
                f"numbers in all and {MOST_UNITS:,} units in one value."
            )

    @cached_property
    def colourings(self) -> list[Colouring]:
        if self.inspection is None or not self.trees:
            return colourings.for_trees(self.trees, self._classes)
        changed = changes.for_contrast(self.contrast) if self.contrast else []
        return [*self._extras, *changed, *colourings.for_inspection(self.inspection)]

    @cached_property
    def arc_widths(self) -> list[arc_widths.ArcWidths]:
        return arc_widths.for_views([view for view in self.views if view])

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

    @property
    def titles(self) -> list[str]:
        """What stands above each tree, where two inspections are side by side."""
        if self.contrast is None:
            return [""] * len(self.trees)
        names = [name for name in self.contrast.names for _ in self.contrast.origins]
        return [facts.title(*pair) for pair in zip(names, self._sides, strict=True)]

    def _legends(self) -> list[Legend]:
        return [unknown_legend()] if any(drawing.unknown for drawing in self.drawings) else []

    def snapshot(
        self, style: str = STYLES[0], colour: str = "", unit: int = -1, widths: str = ""
    ) -> Markup:
        """Return one SVG with the trees and their legends. The arguments are those of `LOOK`."""
        if style not in STYLES:
            raise ValueError(f"A tree is drawn as one of {list(STYLES)}, not {style!r}.")
        if unit >= 0 and self.inspection is not None:
            path = colour or self.inspection.views[0].state or ""
            colouring = colourings.by_unit(self.inspection, path, unit)
        else:
            colouring = _named(self.colourings, colour, "colour")
        paintings: Sequence[Sequence[Paint]] = colouring.paints
        legends = [colouring.legend] if colouring.legend else []
        if widths != NOTHING and (widths or self.arc_widths):
            chosen = _named(self.arc_widths, widths, "arc_widths")
            paintings = [
                [Paint(p.fill, p.caption, width) for p, width in zip(*tree, strict=True)]
                for tree in zip(paintings, chosen.widths, strict=True)
            ]
            legends.append(chosen.legend)
        return snapshot(self.drawings, paintings, style, self.titles, legends + self._legends())

    def to_json(self) -> dict[str, Any]:
        """Return what tree_view.js draws from."""
        classes = [] if self.inspection is None else list(self.inspection.classes or ())
        colours = class_colours(classes)
        styles = [["top-down", "Top-down"], ["arcs", "Arcs"]]
        if any(tree.has_phrases for tree in self.trees):
            styles[1][1] = "Words in line"
        # Each of two models has its verdict in its title.
        alone = self.inspection if self.contrast is None or self.contrast.same_model else None
        return {
            "sentences": self.sentences,
            "facts": self.facts
            if alone or self.inspection is None
            else facts.of_gold(self.inspection),
            "verdict": alone and facts.verdict(alone),
            "notes": self.notes,
            "styles": styles if any(tree.parents is not None for tree in self.trees) else [],
            "classes": [
                {"name": str(classes[index]), "colour": colours[index], "index": index}
                for index in sorted(range(len(classes)), key=lambda index: rank(classes[index]))
            ],
            "ramps": RAMPS,
            "inks": _INKS,
            "colourings": [_colouring_json(colouring) for colouring in self.colourings],
            "arcWidths": [
                {"name": each.name, "widths": each.widths, "key": str(each.legend.svg())}
                for each in self.arc_widths
            ],
            "key": "".join(str(legend.svg()) for legend in self._legends()),
            "trees": [self._tree_json(index) for index in range(len(self.trees))],
        }

    def _tree_json(self, index: int) -> dict[str, Any]:
        tree, view, drawing = self.trees[index], self.views[index], self.drawings[index]
        parents, paints = drawing.shape.parents, self.colourings[0].paints[index]
        about: dict[str, Any] = {
            "svg": {style: str(drawing.svg(style, paints)) for style in STYLES},
            "title": self.titles[index],
            "names": drawing.names,
            "parents": parents,
            "root": parents.index(-1) if parents else 0,
            "wordCount": len(tree),
            "rightToLeft": drawing.shape.right_to_left,
            "facts": facts.of_nodes(tree, view),
            "probabilities": [],
            "values": [],
            "twin": self._twin(index),
        }
        if view and self.inspection:
            # The whole example's probabilities are for models that give none at a node.
            overall = self._sides[index].example_probabilities
            about["overall"] = None if overall is None else _probabilities_json(overall[None])[0]
            if self._sends_numbers:
                about["probabilities"] = _probabilities_json(view.probabilities)
                about["values"] = _values_json(view, self.inspection)
            is_plain = self.contrast is None and overall is not None
            about["decisive"] = decisive_node(view) if is_plain else None
            if view.waves is not None:
                about["waves"] = np.unique(view.waves, return_inverse=True)[1].tolist()
        return about

    def _twin(self, index: int) -> dict[str, Any] | None:
        """The same tree on the other side, and each node's number there."""
        if self.contrast is None:
            return None
        count = len(self.contrast.origins)
        origins = self.contrast.origins[index % count]
        if index >= count:
            return {"tree": index - count, "nodes": origins}
        now = {was: node for node, was in enumerate(origins)}
        nodes = [now.get(was, -1) for was in range(self.trees[index].node_count)]
        return {"tree": index + count, "nodes": nodes}


def too_large(nodes: int) -> str:
    return f"Not drawn: it has {nodes:,} nodes, and the limit is {MOST_NODES:,}."


def _named(choices: Sequence[Any], name: str, argument: str) -> Any:
    for choice in choices:
        if name in ("", choice.name):
            return choice
    raise ValueError(f"{argument} is one of {[choice.name for choice in choices]}, not {name!r}.")


def _colouring_json(colouring: Colouring) -> dict[str, Any]:
    """The paints go as text, which ipywidgets need not search and the page reads only if chosen."""
    paints = [
        {
            "fills": [paint.fill for paint in tree],
            "inks": [paint.fill and ink(paint.fill) for paint in tree],
            "captions": [paint.caption for paint in tree],
        }
        for tree in colouring.paints
    ]
    key = str(colouring.legend.svg()) if colouring.legend else ""
    return {"name": colouring.name, "paints": json.dumps(paints), "key": key}


def _probabilities_json(rows: np.ndarray | None) -> list[list[float] | None]:
    if rows is None:
        return []
    listed = zip(rows.astype(float).round(4).tolist(), np.isfinite(rows).all(1), strict=True)
    return [row if finite else None for row, finite in listed]


def _values_json(view: TreeValues, inspection: Inspection) -> list[dict[str, Any]]:
    """The state comes first."""
    folders = {path.partition("/")[0] + "/" for path in view.values if "/" in path}
    shared = folders.pop() if len(folders) == 1 else ""
    values = []
    for path in sorted(view.values, key=lambda path: path != view.state):
        rows, (low, high) = view.values[path], colourings.extent_of(inspection, path)
        values.append(
            {
                "path": path,
                "name": "state" if path == view.state else path.removeprefix(shared),
                "width": rows.shape[1],
                "onArcs": path in view.on_arcs,
                "low": low,
                "high": high,
                "data": rows.astype("<f4").tobytes(),
            }
        )
    return values
