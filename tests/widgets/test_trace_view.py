"""The trace widgets, driven from Python."""

import gc
import weakref
from xml.etree import ElementTree

import pytest

import workbench as wb
from tests.widgets.examples import AWKWARD, awkward_trees
from workbench.widgets.session import Session
from workbench.widgets.trace_panel import TracePanel
from workbench.widgets.trace_view import TraceView


@pytest.fixture(scope="module")
def trees():
    return wb.dataset("reviews", size=40).train


@pytest.fixture(scope="module")
def parser(trees):
    return wb.Parser(trees, width=4)


def test_forcing_is_undone_latest_first(parser, trees):
    trace = parser.trace(trees[0])
    view = TraceView(trace)
    tag = next(c.action for c in trace["tagger"].steps[1].choices[1:])
    view.force(1, tag, "tagger")
    view.force(2, "SHIFT")
    assert view.step is view.trace["parser"].steps[2]
    assert view.to_frame()["forced"].sum() == 2
    view.undo()
    assert view.trace.forced == {("tagger", 1): tag}
    view.undo()
    assert repr(view.trace) == repr(trace)


def test_a_refused_request_is_explained_and_a_stale_one_ignored(trees):
    view = TraceView(trace := wb.ArcStandard().trace(trees[0]))
    view._answer(view, {"do": "force", "with": [0, "LEFT_ARC"], "turn": 1}, [])
    assert "Illegal: it needs two words" in view.error
    view._answer(view, {"do": "force", "with": [2, "SHIFT"], "turn": 0}, [])
    assert view.trace is trace
    with pytest.raises(TypeError, match="not a Tree"):
        view.show(trees[0])


def test_a_trace_in_a_cell_has_a_snapshot_whose_words_are_text():
    bundle = wb.Swap().trace(awkward_trees()[0])._repr_mimebundle_()
    titles = ElementTree.fromstring(bundle["image/svg+xml"]).iterfind(".//{*}title")
    assert [title.text for title in titles] == AWKWARD


def test_the_panel_follows_its_session_and_keeps_the_readers_place(parser, trees):
    session = Session()
    panel = TracePanel(session, awake=False)
    session.data = (trees, trees[:3])
    assert panel.trace is None
    panel.wake(True)
    assert repr(panel.trace) == repr(wb.ArcStandard().trace(trees[0]))

    session.model = parser
    panel.beam.value = 2
    assert repr(panel.trace) == repr(parser.trace(trees[0], beam=2))
    panel.view.follow("oracle")
    panel.pager.next.click()
    assert (panel.trace.words, panel.trace.follows) == (trees[1].words, "oracle")
    panel.view.go_to(3)
    shown = panel.trace
    panel.wake(False)
    panel.wake(True)
    assert panel.trace is shown
    session.revision += 1
    assert panel.trace is not shown
    assert panel.view.step is panel.trace["parser"].steps[3]


def test_the_panel_takes_the_sessions_example_and_saves_words_as_text(trees):
    panel = TracePanel(session := Session(data=trees))
    session.example = wb.Tree(["=1+1", "hoot"], [2, 0])
    _, table = panel.downloads.makers["Steps (CSV)"]()
    assert table.decode().splitlines()[1].endswith("ROOT,'=1+1 hoot")
    panel.back.click()
    assert panel.trace.words == trees[0].words


def test_a_typed_sentence_is_parsed_for_a_model_that_needs_a_tree(parser, trees):
    spinn = wb.SPINN(trees, 4)
    panel = TracePanel(Session(model=spinn, parser=parser))
    panel.sentence.value = "The soup was good."
    expected = spinn.trace(parser.parse("The soup was good."))
    assert panel.trace.tracks[0].arcs() == expected.tracks[0].arcs()


def test_closing_the_panel_frees_it_and_its_trace(parser, trees):
    session = Session(data=trees, model=parser)
    panel = TracePanel(session)
    held = [weakref.ref(each) for each in (panel, panel.view, panel.trace)]
    panel.close()
    session.revision += 1
    del panel
    gc.collect()
    assert [each() for each in held] == [None] * 3
