"""What each kind of object shows in a notebook, beyond its repr."""

from functools import singledispatch
from typing import Any

from workbench.blocks.outline import Outline
from workbench.training import Comparison, Run
from workbench.transitions.trace import Trace
from workbench.trees import Pairs, Treebank
from workbench.vectors import Vectors

from . import run_markup
from .diagram import diagram
from .figures import training_figures, vectors_figure
from .live import ChartsView, RunView, is_plotted_here
from .markup import join
from .pages import styled, tree_markup
from .scene import Scene, Subject
from .trace_view import TraceView
from .treebank_view import TreebankView

Bundle = dict[str, Any]


@singledispatch
def bundle(subject: object) -> Bundle:
    """Return output by MIME type. What has no view of its own shows as its repr."""
    return {}


def _of_widget(widget: Any) -> Bundle:
    return {kind: data for kind, data in widget._repr_mimebundle_().items() if kind != "text/plain"}


@bundle.register
def _tree(subject: Subject) -> Bundle:
    # Not a widget, so that it still works in a notebook reopened with no kernel.
    scene = Scene(subject)
    picture = {"image/svg+xml": str(scene.snapshot())} if scene.trees else {}
    return {"text/html": str(tree_markup(scene)), **picture}


@bundle.register
def _treebank(examples: Treebank | Pairs) -> Bundle:
    return _of_widget(TreebankView(examples))


@bundle.register
def _trace(trace: Trace) -> Bundle:
    return _of_widget(TraceView(trace))


@bundle.register
def _outline(outline: Outline) -> Bundle:
    return {"text/html": str(styled(diagram(outline), "diagram.css"))}


@bundle.register
def _run(run: Run) -> Bundle:
    if is_plotted_here(run):
        return {}
    view = RunView()
    view.show(run)
    return _of_widget(view)


@bundle.register
def _comparison(comparison: Comparison) -> Bundle:
    view = ChartsView()
    table = run_markup.frame_table(comparison.table)
    view.above.show(join([table, run_markup.comparison_findings(comparison)]))
    view.draw(training_figures(comparison.runs))
    return _of_widget(view)


@bundle.register
def _vectors(vectors: Vectors) -> Bundle:
    view = ChartsView()
    view.draw([vectors_figure(vectors)])
    return _of_widget(view)
