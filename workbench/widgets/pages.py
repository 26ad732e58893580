"""Views as HTML that needs no kernel and no network: in a cell's output, or as a saved page."""

from collections.abc import Mapping, Sequence
from functools import singledispatch
from numbers import Real
from typing import Any

import pandas as pd
from plotly.offline import get_plotlyjs

from workbench.blocks.base import Block
from workbench.blocks.outline import Outline
from workbench.model import Model
from workbench.model.analysis.subtrees import MOST_NODES, trees_in
from workbench.training import Comparison, Run
from workbench.transitions.trace import Trace
from workbench.trees import Pairs, Treebank
from workbench.trees.catalogue import Dataset
from workbench.vectors import Vectors

from . import run_markup, trace_scene
from .assets import (
    CHART_MODULE,
    TRACE_MODULE,
    TRACE_SHEETS,
    TREE_MODULE,
    TREE_SCRIPTS,
    TREE_SHEETS,
    asset,
    module,
)
from .diagram import diagram
from .figures import Figure, reading_figures, score_name, training_figures, vectors_figure
from .markup import Markup, join, script_json, shorten, table, tag, view
from .scene import LOOK, Scene, Subject
from .splits import SPLITS, sample_trees
from .treebank_summary import node_classes, summary

# Whatever the data holds, a saved page can load nothing from anywhere.
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' blob:; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)
MOST_CONFUSED_CLASSES = 40
MOST_SAVED_EXAMPLES, MOST_SAVED_NODES = 200, 5000  # of a treebank; a node takes about 1.5 KB
_UNTOUCHED = {**LOOK, "heatmap": False, "selected": []}


def styled(content: Markup, *sheets: str) -> Markup:
    """Return a view that brings its own style sheets."""
    return view(tag("style", Markup(asset("theme.css", *sheets))), content, kind="wb-output")


def mounted(code: str, traits: Mapping[str, Any], still: object, kind: str) -> Markup:
    """Run a widget's module in place of `still`, which stays wherever scripts are not run."""
    arguments = f"{script_json(code)}, {script_json(traits)}"
    call = f"mount(document.currentScript.previousElementSibling, {arguments});"
    script = tag("script", Markup(f"(() => {{\n{asset('standalone.js')}\n{call}\n}})();"))
    return tag("div", tag("div", still), script, class_=kind)


def tree_markup(scene: Scene, **chosen: Any) -> Markup:
    still = scene.snapshot() if scene.trees else " ".join(scene.notes)
    traits = {"scene": scene.to_json(), **_UNTOUCHED, **chosen}
    return styled(mounted(TREE_MODULE, traits, still, "wb-still"), *TREE_SHEETS)


def _charts(figures: Sequence[Figure]) -> Markup:
    ready = "globalThis.workbenchPlotly = Promise.resolve(window.Plotly);"
    library = tag("script", Markup(f"{get_plotlyjs()}\n{ready}"))
    charts = (mounted(CHART_MODULE, {"figure": f}, None, "wb-chart-holder") for f in figures)
    return join([library, tag("div", *charts, class_="wb-plots")])


def _document(title: str, *body: object) -> str:
    head = tag(
        "head",
        Markup('<meta charset="utf-8">'),
        Markup(f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'),
        Markup('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        tag("title", title),
    )
    content = styled(join(body), "diagram.css", "panels.css", "page.css")
    return f"<!doctype html>\n{tag('html', head, tag('body', content), lang='en')}\n"


def _section(title: str, *content: object) -> Markup:
    return tag("section", tag("h2", title), *content)


@singledispatch
def page(subject: object, **extras: Any) -> str:
    """Return a whole HTML document."""
    if hasattr(subject, "as_page"):  # a widget
        return str(subject.as_page(**extras))
    if isinstance(subject, Block | Model):
        return page(subject.outline())
    raise TypeError(
        f"A {type(subject).__name__} cannot be saved as HTML. A tree, a pair, a treebank, a "
        "dataset, a design, an inspection, a trace, a run, a comparison, word vectors or a "
        "panel can."
    )


@page.register
def _tree_page(subject: Subject) -> str:
    return page(Scene(subject))


@page.register
def _scene_page(
    scene: Scene, tables: Sequence[Markup] = (), figures: Sequence[Figure] = (), **chosen: Any
) -> str:
    """A tree view with the traits `chosen`, under any tables and charts that go with it."""
    above = styled(tag("div", *tables, class_="wb-saved"), "picker.css") if tables else None
    title = shorten(" / ".join(scene.sentences), 80) or "Inspection"
    charts = _charts(figures) if figures else None
    return _document(title, above, charts, tree_markup(scene, **chosen))


@page.register
def _treebank_page(
    examples: Treebank | Pairs, title: str = "Examples", at: Sequence[int] | None = None
) -> str:
    """A summary of all the examples, and a pager over the first of those `at` these places."""
    return _document(title, tag("h1", title), _browser(examples, at))


@page.register
def _dataset_page(data: Dataset) -> str:
    credit = f"Licence: {data.licence}. Credit: {data.credit}." if data.licence else ""
    about = (
        tag("div", words, class_="wb-muted") for words in (data.description, data.note, credit)
    )
    parts = (_section(s, _browser(getattr(data, s))) for s in SPLITS if len(getattr(data, s)))
    return _document(data.name, tag("h1", data.name), *about, *parts)


def _browser(examples: Any, at: Sequence[int] | None = None) -> Markup:
    if not isinstance(examples, Treebank | Pairs):
        raise ValueError("Only trees and pairs of trees are drawn, and these examples are neither.")
    places, trees = range(len(examples)) if at is None else at, sample_trees(examples)
    if not len(places):
        raise ValueError("There are no examples to save.")
    scenes: list[dict[str, Any]] = []
    nodes, classes = 0, node_classes(trees)
    for place in places[:MOST_SAVED_EXAMPLES]:
        nodes += sum(t.node_count for t in trees_in(examples[place]) if t.node_count <= MOST_NODES)
        if scenes and nodes > MOST_SAVED_NODES:
            break
        scenes.append(Scene(examples[place], classes).to_json())
    code = module(*TREE_SCRIPTS, "tree_pages.js", render="renderPages")
    pager = mounted(code, {"scenes": scenes, **_UNTOUCHED}, None, "wb-still")
    held = f"This page holds {len(scenes):,} of the {len(examples):,}."
    left_out = tag("div", held, class_="wb-note") if len(scenes) < len(examples) else None
    return join([summary(examples, trees), styled(pager, *TREE_SHEETS), left_out])


@page.register
def _trace_page(trace: Trace) -> str:
    scene, start = trace_scene.scene_json(trace, live=False), trace_scene.first_position(trace)
    traits = {"scene": scene, "position": start, "practice": False, "error": ""}
    player = mounted(TRACE_MODULE, traits, trace_scene.snapshot(trace), "wb-trace-holder")
    return _document(shorten(trace.title, 80), styled(player, *TRACE_SHEETS))


@page.register
def _outline_page(outline: Outline) -> str:
    return _document("Design", tag("h1", "Design"), diagram(outline))


@page.register
def _vectors_page(vectors: Vectors) -> str:
    return _document("Word vectors", tag("h1", "Word vectors"), _charts([vectors_figure(vectors)]))


@page.register
def _comparison_page(comparison: Comparison) -> str:
    return _document(
        "Comparison",
        tag("h1", "Comparison"),
        run_markup.frame_table(comparison.table),
        run_markup.comparison_findings(comparison),
        _section("Curves", _charts(training_figures(comparison.runs))),
    )


@page.register
def _report(
    run: Run,
    scores: Mapping[str, Mapping[str, Any]] | None = None,
    title: str = "Training report",
    runs: Mapping[str, Run] | None = None,
) -> str:
    """`runs` are listed, and their curves overlaid."""
    overlaid = {name: [each] for name, each in (runs or {"run": run}).items()}
    figures = [*training_figures(overlaid), *reading_figures(run, overlaid)]
    options = ((name, repr(value)) for name, value in run_markup.chosen_options(run).items())
    model: Any = run.model
    design = None
    if hasattr(model, "design"):  # a trainable need not be made of blocks
        code = tag("div", repr(model.design), class_="wb-code")
        design = _section("Design", diagram(model.outline()), code)
    return _document(
        title,
        tag("h1", title),
        run_markup.status(run),
        _scores(run, scores or {}),
        _section("Findings", run_markup.findings_or_none(run)),
        _section("Curves", _charts(figures)),
        _section("Runs", run_markup.runs_table(runs)) if runs else None,
        _section("History", run_markup.frame_table(run.history, index=False)),
        design,
        _section("Options", table(["option", "value"], options)),
    )


def _scores(run: Run, given: Mapping[str, Mapping[str, Any]]) -> Markup | None:
    scores = dict(given)
    if run.best_epoch and "dev" not in scores:
        best = run.history.set_index("epoch").loc[run.best_epoch].filter(regex="^dev_")
        dev = {str(key).removeprefix("dev_"): value for key, value in best.items()}
        scores = {f"dev (epoch {run.best_epoch})": dev, **scores}
    if not scores:
        return None
    found = (key for row in scores.values() for key in row if isinstance(row[key], Real))
    keys = list(dict.fromkeys(found))
    rows = ([name, *(row.get(key, "") for key in keys)] for name, row in scores.items())
    parts = [_section("Scores", table(["data", *map(score_name, keys)], rows))]
    for name, row in scores.items():
        confusion = row.get("confusion")
        if isinstance(confusion, pd.DataFrame) and len(confusion) <= MOST_CONFUSED_CLASSES:
            counts = table(["true ↓ predicted →", *confusion], confusion.itertuples(name=None))
            parts.append(_section(f"Confusion on {name}", counts))
    return join(parts)
