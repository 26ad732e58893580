"""The workbench's logic, driven through its controls without a browser."""

import gc
import threading
import weakref

import ipywidgets
import pytest
import torch

import workbench as wb
from tests.widgets.examples import tree_lstm
from workbench.widgets.recipe import CELLS, Task, recipe


@pytest.fixture(scope="module")
def reviews():
    trees = wb.dataset("reviews", size=200).train
    return trees[:160], trees[160:180], trees[180:]


@pytest.fixture
def bench():
    made = wb.Workbench()
    made.train_panel.options_form.epochs.value = 1
    yield made
    made.close()


def paste(bench, text):
    sources = bench.data_panel.sources
    sources.source.value, sources.pasted.value = "Paste", text
    sources.load_button.click()


def train(bench, press="start_button"):
    getattr(bench.train_panel, press).click()
    bench.train_panel.wait()
    assert bench.train_panel.message.value == ""
    return bench.runs[-1]


def test_clicking_makes_the_model_that_the_same_python_makes(bench, reviews):
    bench.data = reviews
    bench.train_panel.options_form.seed.value = 3
    train(bench)
    inputs = wb.AllOf(wb.Embed("word", 128), wb.Embed("relation", 32)) >> wb.Concat()
    assert bench.design == inputs >> wb.ChildSumTreeLSTM(128) >> wb.Classify()
    model = wb.Model(bench.design, reviews[0], seed=3)
    wb.train(model, *reviews[:2], epochs=1, progress=False)
    torch.testing.assert_close(bench.model.state_dict(), model.state_dict())


def shapes(trees):
    pairs = [wb.Pair(a, b, a.label) for a, b in zip(trees, trees[::-1], strict=True)]
    scores = [1 + index % 9 / 2 for index in range(len(trees))]
    return {
        "dependency": trees,
        "binary": wb.Treebank(map(wb.dependency_to_binary, trees)),
        "unparsed": wb.Treebank(wb.Tree(tree.words, label=tree.label) for tree in trees),
        "scored": wb.Treebank(t.replace(node_labels=None) for t in trees).with_labels(scores),
        "pairs": wb.Pairs(pairs),
        "rated pairs": wb.Pairs(pairs).with_labels(scores),
        "scored pairs": wb.Pairs(pairs).with_labels([10 * score for score in scores]),
    }


def test_every_cell_on_offer_fits_its_data(reviews):
    offered = set()
    for examples in shapes(reviews[0][:12]).values():
        task = Task.of(examples)
        for cell in task.cells:
            design = recipe(cell, task, width=4)
            assert wb.Model(design, examples).loss(examples).isfinite()
        offered |= set(task.cells)
    assert offered == set(CELLS)


@pytest.mark.parametrize("shape", ["binary", "unparsed", "scored", "pairs", "rated pairs"])
def test_each_shape_of_data_trains_and_is_inspected(bench, reviews, shape):
    bench.data = shapes(reviews[0][:40])[shape]
    assert train(bench).status == "finished"
    bench.tabs.selected_index = bench.tabs.titles.index("Inspect")
    panel = bench.inspect_panel
    panel.split.value, panel.only.value = "train", "mistakes"
    assert panel.message.value == ""
    assert len(panel.view.scene["trees"]) == (2 if "pairs" in shape else 1)


def test_mistakes_are_exactly_the_wrong_predictions(reviews):
    model = wb.Model(tree_lstm(), reviews[0])
    panel = wb.Workbench(data=reviews[2], model=model).inspect_panel
    panel.only.value = "mistakes"
    seen = [panel.pager.index]
    while not panel.pager.next.disabled:
        panel.pager.next.click()
        seen.append(panel.pager.index)
        assert panel.view.scene["verdict"] == "wrong"
    wrong = model.predict(reviews[2])["label"] != reviews[2].labels
    assert sorted(seen) == list(wrong[wrong].index)


def test_objects_from_python_are_what_start_trains(bench, reviews):
    bench.data, bench.design = reviews, tree_lstm(5)
    assert train(bench).model.design == tree_lstm(5)
    bench.model = given = wb.Model(tree_lstm(7), reviews[0])
    assert train(bench).model is given
    assert bench.design == tree_lstm(7)
    assert len(train(bench, "resume_button").history) == 2
    bench.runs += [wb.Run(given, reviews[0])]
    assert train(bench, "resume_button") is bench.runs[2]
    assert bench.runs[2].status == "finished"
    with pytest.raises(TypeError, match="data must be a dataset"):
        bench.data = 3


def test_a_stop_straight_after_start_is_not_lost(bench, reviews):
    bench.data = reviews
    bench.train_panel.options_form.epochs.value = 100_000
    for button in (bench.train_panel.start_button, bench.train_panel.resume_button):
        button.click()
        bench.train_panel.stop_button.click()
        bench.train_panel.wait()
        assert [run.status for run in bench.runs] == ["stopped"]


def test_a_label_is_chosen_from_a_tables_columns_and_gaps_are_counted(bench):
    rows = [f"Sentence number {n},{'ab'[n % 2] if n else ''}" for n in range(21)]
    sources = bench.data_panel.sources
    sources.text_column.value = "said"
    paste(bench, "\n".join(["said,kind", *rows]))
    assert "Nothing has a label yet" in bench.data.note
    bench.train_panel.start_button.click()
    bench.train_panel.wait()
    assert "choose a Label" in bench.train_panel.message.value
    bench.data_panel.label.value = "kind"
    data = bench.data
    assert (len(data.train), len(data.dev), len(data.test)) == (16, 2, 2)
    assert sorted(data.dev.labels) == ["a", "b"]
    assert "1 without a label" in data.note
    assert bench.data_panel.label.value == "kind"


def test_errors_are_shown_in_words_and_lose_nothing(bench, reviews):
    bench.data = reviews
    before = bench.data
    paste(bench, "1\tOwls\t_\t_\t_\t_\t9\tnsubj\t_\t_\n")
    assert "line 1" in bench.data_panel.message.value
    assert bench.data is before
    bench.train_panel.options_form.lr.value = -1
    bench.train_panel.start_button.click()
    bench.train_panel.wait()
    assert "lr must be a number" in bench.train_panel.message.value
    bench.train_panel.options_form.lr.value = 0.01
    assert train(bench).status == "finished"


def test_uploaded_files_named_for_splits_become_those_splits(bench, reviews):
    sources = bench.data_panel.sources
    sources.source.value = "Upload"
    messages = [({"step": "begin"}, [])]
    for name, part in zip(
        ["x-train.conllu", "x-dev.conllu", "x-test.conllu"], reviews, strict=True
    ):
        content = part.to_conllu().encode()
        messages += [({"step": "piece", "name": name}, [p]) for p in (content[:99], content[99:])]
    for content, pieces in [*messages, ({"step": "end"}, [])]:
        sources.upload._handle_custom_msg(content, pieces)
    assert [list(bench.data.train), list(bench.data.test)] == [list(reviews[0]), list(reviews[2])]


def test_closing_stops_the_thread_and_frees_every_widget(reviews):
    def open_widgets():
        return {key for key, _ in ipywidgets.widgets.widget._instances.items()}

    wb.train(wb.Model(tree_lstm(), reviews[1]), reviews[1], progress=False)._repr_mimebundle_()
    widgets, threads = open_widgets(), threading.active_count()  # plotly.js is loaded, and stays
    bench = wb.Workbench(data=reviews)
    bench.train_panel.options_form.epochs.value = 100_000
    bench.train_panel.start_button.click()
    bench.close()
    assert threading.active_count() == threads
    assert open_widgets() == widgets
    model = weakref.ref(bench.model)
    del bench
    gc.collect()
    assert model() is None


def test_only_the_named_tabs_show_and_nothing_points_to_the_others(reviews):
    bench = wb.Workbench(tabs=["train", "INSPECT"])
    assert bench.tabs.titles == ("Train", "Inspect")
    assert bench.tabs.children[0].children == (bench.train_panel,)
    assert "Assign some data" in bench.train_panel._empty.value
    bench.data = reviews
    bench.train_panel.options_form.epochs.value = 1
    assert train(bench).status == "finished"
    with pytest.raises(ValueError, match="The tabs are Train, Inspect, not 'Data'"):
        bench.open_tab("Data")
    bench.close()
    bench = wb.Workbench(reviews, bench.model, tabs="Data")
    assert bench.tabs.children[0].children == (bench.data_panel,)
    bench.close()
    for tabs, words in [(["Trian"], "not 'Trian'"), ([], "at least one")]:
        with pytest.raises(ValueError, match=words):
            wb.Workbench(tabs=tabs)
