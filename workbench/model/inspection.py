"""One example under a model: its values and predictions, laid on the nodes of its trees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench import display
from workbench.blocks.building import finish
from workbench.blocks.domains import Domain, once
from workbench.blocks.encoding import Columns, all_terms, anchor
from workbench.blocks.errors import BlockTypeError, DataError
from workbench.blocks.heads import Classify, Regress
from workbench.blocks.terms import Term
from workbench.blocks.tracing import Graph, trace
from workbench.blocks.vocabulary import UNKNOWN
from workbench.engine import threads
from workbench.engine.encoded import Encoded
from workbench.engine.program import Program
from workbench.model.recording import compute, named_terms
from workbench.model.scoring import class_names, likeliest, verdict
from workbench.model.step_trees import steps_as_tree
from workbench.trees import Pairs, Tree, Treebank

if TYPE_CHECKING:
    from workbench.model.model import Model

_NOT_FINITE = (
    "The model's outputs are not finite (NaN or infinity), so they are no prediction. If training "
    "diverged, train a new model with a lower rate."
)
_NEVER_SCORED = "This model learns from whole examples only, so read inner nodes as hints."


@dataclass(eq=False)
class TreeValues:
    """A row for each node of one tree. A node that lacks a value has a row of NaN."""

    tree: Tree
    unknown: np.ndarray  # whether the model has no vector for the node's word
    values: dict[str, np.ndarray] = field(default_factory=dict)
    on_arcs: set[str] = field(default_factory=set)  # values for each child, on the child's row
    state: str | None = None  # the path of the cell's result
    probabilities: np.ndarray | None = None  # the head applied to each node
    numbers: np.ndarray | None = None  # the same, in one column, if it predicts a number
    waves: np.ndarray | None = None  # the wave in which each node is computed
    not_finite: set[int] = field(default_factory=set)  # the nodes that gave a NaN or an infinity


@dataclass(eq=False, repr=False)
class Inspection(display.Drawable):
    views: list[TreeValues]
    classes: list[Any]
    prediction: Any
    example_probabilities: np.ndarray | None
    gold: Any
    notes: list[str]
    finite: bool = True  # if the outputs are not, there is no prediction

    @property
    def labels_only_nodes(self) -> bool:
        """Whether there are predictions for the nodes and none for the example, as in tagging."""
        at_nodes = any(v.probabilities is not None or v.numbers is not None for v in self.views)
        return at_nodes and self.finite and self.prediction is None

    def to_frame(self) -> pd.DataFrame:
        """A row for each node: its word, its prediction, and an array for each named value."""
        frames = []
        for number, view in enumerate(self.views):
            tree = view.tree
            frame = {"tree": number, "node": range(tree.node_count), "word": tree.column("word")}
            frame |= {"parent": tree.parents, "unknown": view.unknown}
            if view.probabilities is not None:
                frame["label"] = class_names(self.classes, likeliest(view.probabilities))
                frame |= {f"p({c})": view.probabilities[:, k] for k, c in enumerate(self.classes)}
            if view.numbers is not None:
                frame["value"] = view.numbers[:, 0]
            frames.append(pd.DataFrame(frame | {p: list(rows) for p, rows in view.values.items()}))
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    def __repr__(self) -> str:
        paths = list(dict.fromkeys(path for view in self.views for path in view.values))
        said = f"prediction={self.prediction!r}" if self.finite else "outputs not finite"
        return f"Inspection({said}, gold={self.gold!r}, values={paths})"


class Views:
    """Finds the tree and node that each row of a domain belongs to."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self.views: dict[tuple[int, int], TreeValues] = {}
        self._steps = steps_as_tree(columns) if columns.graph.calls else None

    def _view(self, tree: Tree, before: Sequence[Tree] = ()) -> TreeValues:
        key = id(tree), sum(other is tree for other in before)  # a pair may hold one tree twice
        return self.views.setdefault(key, TreeValues(tree, np.zeros(tree.node_count, bool)))

    def places(self, domain: Domain) -> list[tuple[TreeValues, np.ndarray, np.ndarray]]:
        """For each tree: the rows that belong to it, and their nodes."""
        links, home = anchor(domain)
        rows = self.columns.follow(domain, links)
        if home.tree:
            owners, nodes = self.columns.follow(home, [home.up])[rows], self.columns.nodes(domain)
            assert nodes is not None
            trees = self.columns[home.tree]
            views = (self._view(tree, trees[:k]) for k, tree in enumerate(trees))
            return [(view, owners == k, nodes[owners == k]) for k, view in enumerate(views)]
        if self._steps and home in self._steps.nodes:
            return [(self._view(self._steps.tree), rows >= 0, self._steps.nodes[home][rows])]
        return []


def _spread(earlier: np.ndarray | None, view: TreeValues, nodes: Any, rows: Any) -> np.ndarray:
    shape = (view.tree.node_count, rows.shape[1])
    table = np.full(shape, np.nan, dtype=np.float32) if earlier is None else earlier
    table[nodes] = rows
    view.not_finite.update(nodes[~np.isfinite(rows).all(1)].tolist())
    return table


@once
def _at_every_node(graph: Graph, *, model: Model) -> Graph | None:
    """The design with its head applied to each node, if that makes sense for it."""
    try:
        variant = trace(model.site, model.form, every_node=True)
    except BlockTypeError:
        return None
    finish(variant, model.vocabularies)
    return variant


def _add_predictions(model: Model, example: Any, views: list[TreeValues]) -> None:
    graph = _at_every_node(model.graph, model=model)
    outputs = graph.outputs if graph else []
    heads = [out for kind in (Classify, Regress) for out in outputs if isinstance(out.head, kind)]
    if not (graph and heads):
        return
    try:
        encoded = Encoded(Columns(graph, [example]), model.vocabularies)
    except DataError:
        return
    heads = [output for output in heads if output.path == heads[0].path]
    found = Views(encoded.columns)
    results = compute(model, tuple(output.scores for output in heads), encoded, "torch")
    for output, scores in zip(heads, results, strict=True):
        for view, rows, nodes in found.places(output.scores.domain):
            if isinstance(output.head, Regress):
                numbers = output.head.value(scores).numpy()[rows, None]
                view.numbers = _spread(view.numbers, view, nodes, numbers)
            else:
                chances = scores.softmax(1).numpy()[rows]
                view.probabilities = _spread(view.probabilities, view, nodes, chances)
    waiting = list(views)
    for twin in found.views.values():
        same = (view for view in waiting if view.tree.words == twin.tree.words)
        for view in [v for v in same if v.tree.node_count == twin.tree.node_count][:1]:
            waiting.remove(view)
            view.probabilities, view.numbers = twin.probabilities, twin.numbers
            view.not_finite |= twin.not_finite


def without_echoes(named: list[tuple[str, Term]]) -> list[tuple[str, Term]]:
    """A named cell gives the value of its last step, which is shown under the step's name."""
    echoes = {(path.rpartition("/")[0], term) for path, term in named}
    return [entry for entry in named if entry not in echoes]


def views_of(encoded: Encoded) -> Views:
    """The trees of one encoded example, always in the same order, with their unknown words."""
    found = Views(encoded.columns)
    for term in all_terms(encoded.columns.graph):
        if term.op == "lookup":
            words = term.detail.ids.index
            unknown = encoded.codes(words, term.detail.path) == UNKNOWN
            for view, rows, nodes in found.places(words.domain):
                view.unknown[nodes[unknown[rows]]] = True
        elif term.domain.tree:
            found.places(term.domain)
    return found


def _add_waves(program: Program, encoded: Encoded, found: Views) -> None:
    """With one recurrence after another, the last one's order stands."""
    for stage in program.loops:
        assert stage.loop is not None
        spaces = (program.states[s].buffer.space for s in stage.loop.states if s in program.states)
        for space in filter(None, dict.fromkeys(spaces)):
            for view, rows, nodes in found.places(space.domain):
                view.waves = (
                    np.zeros(view.tree.node_count, int) if view.waves is None else view.waves
                )
                view.waves[nodes] = encoded.waves(stage)[space][rows]


def inspect(model: Model, example: Any) -> Inspection:
    if isinstance(example, Treebank | Pairs):
        raise DataError("inspect takes one example, such as data[0], not a whole collection.")
    encoded, named = model.encode([example], labelled=False), without_echoes(named_terms(model))
    found, results = views_of(encoded), []
    if named:
        with threads.managed(model.device):
            # One example is not worth compiling kernels for.
            run = model.run(
                tuple(t for _, t in named), next(encoded.batches([[0]])), kernels="torch"
            )
        results = run.copies()
        _add_waves(run.workspace.program, encoded, found)
    states = {term for _, term in model.graph.states}
    for (path, term), values in zip(named, results, strict=True):
        about = term.domain.stands_for
        for view, rows, nodes in found.places(term.domain):
            view.values[path] = _spread(view.values.get(path), view, nodes, values.numpy()[rows])
            if about and about.target is term.domain.up.target:
                view.on_arcs.add(path)
            view.state = path if term in states else view.state
    views = list(found.views.values())
    _add_predictions(model, example, views)
    said = verdict(model, encoded)
    finite = said.prediction is not None or (said.finite and not any(v.not_finite for v in views))
    notes = [*model.graph.notes, *[_NOT_FINITE] * (not finite)]
    is_whole = all(output.scores.domain is model.graph.examples for output in model.graph.outputs)
    if finite and is_whole and any(v.probabilities is not None for v in views):
        notes.append(_NEVER_SCORED)
    return Inspection(views, model.classes, *said[:3], notes, finite)
