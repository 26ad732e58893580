"""The Train and Data panels, driven through their controls without a browser."""

import threading

import pytest
import torch

import workbench as wb
from tests.widgets.examples import AWKWARD, awkward_trees, tree_lstm
from workbench.blocks.editing import walk
from workbench.widgets.live import _PAGE_SECONDS, Paced
from workbench.widgets.parsing import parsed


@pytest.fixture(scope="module")
def reviews():
    trees = wb.dataset("reviews", size=120).train
    return trees[:100], trees[100:]


@pytest.fixture(scope="module")
def parser(reviews):
    return wb.Parser(reviews[1], width=4)


def click(panel, name):
    button = getattr(panel, f"{name}_button")
    assert not button.disabled
    button.click()
    panel.wait()
    assert panel.message.value == panel.pinned.message.value == ""


def titles(view):
    return [chart.figure["layout"]["title"]["text"] for chart in view.charts]


def assert_same_weights(model, other):
    torch.testing.assert_close(model.state_dict(), other.state_dict(), rtol=0, atol=0)


def test_steps_recolour_the_pinned_tree_and_end_where_an_unbroken_run_does(reviews):
    panel = wb.TrainPanel(
        reviews,
        wb.Embed("word", 8)
        >> wb.Dropout(0.1)
        >> wb.ChildSumTreeLSTM(8)
        >> wb.Root()
        >> wb.Classify(),
    )
    form = panel.options_form
    form.epochs.value, form.dropout.value, form.lr_schedule.value = 2, " 0,0.4 ", "1,0.1"
    panel.pinned.pager.number.value = 2
    assert panel.pinned.view.scene["sentences"] == [panel.data.dev[1].text]
    seen = []
    for step in (1, 2, 3):
        click(panel, "step")
        assert (panel.run.status, panel.run.log.steps) == ("paused", step)
        seen.append(panel.pinned.view.shown.views[0].probabilities)
        assert (seen[-1] == panel.model.inspect(panel.data.dev[1]).views[0].probabilities).all()
    assert (seen[0] != seen[1]).any() and (seen[1] != seen[2]).any()
    assert titles(panel.readings) == ["Gradient norm by block", "Learning rate", "Dropout"]
    assert panel.readings.charts[2].figure["data"][0]["y"][1] == pytest.approx(0.4 * 32 / 180, 1e-3)
    click(panel, "stop")
    assert panel.run.status == "stopped"
    click(panel, "resume")
    model = wb.Model(panel.design, panel.data.train)
    wb.Run(model, panel.data.train, panel.data.dev, **form.chosen).fit()
    assert_same_weights(panel.model, model)


def test_editing_and_inspecting_during_a_run_change_no_bit(reviews):
    design = wb.Embed("word", 8) >> wb.Dropout(0.3) >> wb.ChildSumTreeLSTM(8) >> wb.Classify()
    bench = wb.Workbench(data=reviews, design=design)
    panel, data = bench.train_panel, bench.data
    panel.options_form.epochs.value = 100_000
    panel.start_button.click()
    while not (bench.runs and bench.runs[0].log.steps):
        panel.wait(0.01)
    for tool in ("Errors", "What if", "Contributions", "Compare"):
        bench.open_tab("Inspect")
        bench.inspect_panel.tool_menu.value = tool
        bench.inspect_panel.pager.next.click()
        assert bench.inspect_panel.message.value == ""
        bench.open_tab("Train")
        panel.pinned.pager.next.click()
    bench.open_tab("Compose")
    bench.compose_panel.try_button.value = True
    bench.compose_panel.editor.draft.selected = next(
        at for at, block in walk(design) if isinstance(block, wb.Dropout)
    )
    bench.compose_panel.editor.obey({"do": "remove"})
    assert bench.design != design
    bench.data = reviews[1]
    assert bench.runs[0].status == "running"
    click(panel, "pause")

    class PauseThere(wb.Callback):
        def on_start(self, run):
            run._loop.pause_at = bench.runs[0].log.steps

    model = wb.Model(design, data.train)
    wb.Run(model, data.train, data.dev, epochs=100_000, callbacks=[PauseThere()]).fit()
    assert_same_weights(bench.model, model)
    bench.close()


def test_runs_are_kept_overlaid_and_each_can_go_on(reviews):
    panel = wb.TrainPanel(reviews, tree_lstm(), foreground=True)
    threads, panel.options_form.epochs.value = set(), 1
    panel.session.observe(lambda _: threads.add(threading.current_thread()), "revision")
    for rate in (0.01, 1e11):
        panel.options_form.lr.value = rate
        click(panel, "start")
    assert threads == {threading.current_thread()}
    assert [line["name"] for line in panel.view.charts[0].figure["data"]] == ["run 1", "run 2"]
    assert "wb-finding" in panel.view.beside.value
    panel.run_menu.value = "run 1"
    click(panel, "resume")
    assert len(panel.runs[0].history) == 2 and panel.model is panel.runs[0].model
    name, content = panel.downloads.makers["History (CSV)"]()
    assert name == "run-1.csv" and len(content.splitlines()) == 3
    panel.overlay.value = False
    assert [line["name"] for line in panel.view.charts[0].figure["data"]] == ["train", "dev"]


def test_a_blocks_name_stays_text_in_the_charts_and_the_list_of_runs():
    design = wb.Embed("word", 4).named("<img src=x>") >> wb.ChildSumTreeLSTM(4) >> wb.Classify()
    panel = wb.TrainPanel(awkward_trees(), design)
    panel.options_form.epochs.value = 1
    click(panel, "start")
    click(panel, "start")
    drawn = str(panel.readings.charts[0].figure) + panel._table.value
    assert drawn.count("&lt;img") >= 3 and "<img" not in drawn


def test_drawing_waits_in_proportion_to_its_cost(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("workbench.widgets.live.time.monotonic", lambda: clock[0])

    def draw(drawn):
        drawn.append(clock[0])
        clock[0] += 0.05

    paced, drawn = Paced(draw, 0.02), []
    for _ in range(500):
        clock[0] += 0.2
        paced.on_progress(drawn)
    assert 0.015 < (0.05 + _PAGE_SECONDS) * len(drawn) / clock[0] <= 0.021


def test_panels_alone_suit_their_data_share_a_session_and_let_go_of_it(reviews):
    data = wb.DataPanel()
    train = wb.TrainPanel(session=data.session)
    data.data = reviews
    assert train.pinned.example in list(reviews[1])
    train.close()
    data.data = reviews[::-1]
    assert train.pinned.example not in list(data.data.dev)
    alone = wb.TrainPanel(reviews)
    assert "ChildSumTreeLSTM" in repr(alone.design)
    alone.model = wb.Model(tree_lstm(), reviews[0])
    click(alone, "step")
    assert alone.run.model.design == tree_lstm()


def test_parse_keeps_labels_and_splits_and_its_python_repeats_it(parser):
    bench = wb.Workbench(parser=parser)
    rows = [f"The film number {n} was {AWKWARD[2]},{'ab'[n % 2]}" for n in range(20)]
    panel, sources = bench.data_panel, bench.data_panel.sources
    sources.source.value, sources.pasted.value = "Paste", "\n".join(["text,kind", *rows])
    sources.load_button.click()
    panel.label.value = "kind"
    raw = bench.data
    assert "Tree" not in repr(bench.design)
    panel.parse_button.click()
    assert panel.message.value == "" and panel._unparsed.layout.display == "none"
    assert "ChildSumTreeLSTM" in repr(bench.design)
    names = {"bench": bench}
    exec(bench.compose_panel.python().partition("design =")[0], names)
    for split in ("train", "dev", "test"):
        expected = list(parser.parse(getattr(raw, split)))
        assert list(getattr(bench.data, split)) == expected == list(getattr(names["data"], split))
    panel.label.value = ""
    assert bench.data.train[0].heads is not None


def test_pairs_are_parsed_and_given_heads_stay(parser, reviews):
    pairs = wb.Pairs(wb.Pair(tree, wb.Tree(tree.words), 2.5) for tree in reviews[1][:3])
    result = parsed(wb.DataPanel(pairs).data, parser).train
    assert [pair.a for pair in result] == list(reviews[1][:3])
    assert [pair.b.heads for pair in result] == [parser.parse(pair.b).heads for pair in pairs]
    assert list(result.labels) == [2.5] * 3


def test_a_parse_that_fails_says_why_and_loses_nothing(parser):
    panel = wb.DataPanel([wb.Tree(["Owls"]), wb.Tree(["hoot"] * 2001)], parser=parser)
    before = panel.data
    panel.parse_button.click()
    assert "Sentence 1 has 2,001 words" in panel.message.value and panel.data is before


def test_a_parser_trains_with_its_parse_pinned(reviews):
    panel = wb.TrainPanel(reviews[1], model=wb.Parser(reviews[1], width=4))
    click(panel, "step")
    assert panel.pinned.view.shown.trees[0].heads == panel.model.parse(panel.pinned.example).heads
