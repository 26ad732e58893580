"""The Compose panel's logic, driven by the commands that its page sends."""

from pathlib import Path

import numpy as np
import pytest
import torch

import workbench as wb
from tests.widgets.examples import tree_lstm
from workbench.blocks import editing
from workbench.blocks.fitting import fit
from workbench.model.trying import try_block
from workbench.widgets.compose_palette import CONTAINERS
from workbench.widgets.compose_panel import ComposePanel
from workbench.widgets.compose_python import script

CELL = (1, "inside", 0)


@pytest.fixture(scope="module")
def data():
    return wb.dataset("reviews", size=40, seed=2)


@pytest.fixture
def panel(data):
    made = ComposePanel(data, tree_lstm())
    yield made
    made.close()


@pytest.fixture
def bench():
    made = wb.Workbench(design=tree_lstm())
    made.tabs.selected_index = made.tabs.titles.index("Compose")
    made.train_panel.options_form.epochs.value = 2
    yield made
    made.close()


def do(panel, command, at=None, **more):
    """Send a command as the page does, and return the refusal, if any."""
    panel.editor.obey({"do": command, **({} if at is None else {"at": repr(at)}), **more})
    return panel.editor.state["refusal"]


def run_afresh(code):
    names = {}
    exec(code, names)
    return names


def train(bench):
    bench.train_panel.start()
    bench.train_panel.wait()
    return bench.runs[-1]


@pytest.mark.parametrize("source", ["Python", "File", "Paste", "Upload"])
def test_the_python_shown_gives_the_same_model(bench, data, source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel, sources, file = bench.compose_panel, bench.data_panel.sources, Path("it's mine.conllu")
    data.train.write(file)
    if source == "Python":
        bench.data = data
    else:
        sources.source.value = source
        sources.paths[0].value, sources.pasted.value = str(file), data.train.to_conllu()
        sources._receive([file.resolve()]) if source == "Upload" else sources.load()
    do(panel, "toggle", (1,))
    do(panel, "remove", (*CELL, "forget"))
    form = bench.train_panel.options_form
    form.seed.value, form.lr.value, form.batch_size.value = 3, 0.02, 7
    panel.python_button.value = True
    shown = panel.code.text
    run = train(bench)
    do(panel, "undo")
    assert panel.python(run) == shown != panel.code.text
    again = run_afresh(shown)["model"]
    torch.testing.assert_close(again.state_dict(), run.model.state_dict(), rtol=0, atol=0)


def test_the_python_shown_repeats_train_more_under_a_schedule(bench, data):
    bench.data, bench.train_panel.options_form.lr_schedule.value = data, "1,0.1"
    run = train(bench)
    bench.train_panel.resume()
    bench.train_panel.wait()
    again = run_afresh(bench.compose_panel.python(run))["run"]
    assert len(again.history) == 4
    torch.testing.assert_close(again.model.state_dict(), run.model.state_dict(), rtol=0, atol=0)


def test_the_python_shown_keeps_the_chosen_label(bench, tmp_path):
    trees = [wb.Tree(["a", "b"], [2, 0], meta={"kind": "xy"[n % 2]}) for n in range(20)]
    wb.Treebank(trees).write(tmp_path / "kinds.conllu")
    bench.data = tmp_path / "kinds.conllu"
    assert "choose a Label" in bench.compose_panel.editor.diagram["problem"]["words"]
    bench.data_panel.label.value = "kind"
    again = run_afresh(bench.compose_panel.python().partition("model =")[0])["data"]
    assert (list(again.train), list(again.dev)) == (list(bench.data.train), list(bench.data.dev))


def test_editing_and_trying_during_a_run_change_nothing_in_it(bench, data):
    bench.data, panel = data, bench.compose_panel
    undisturbed, edits = train(bench), []
    panel.try_button.value = panel.python_button.value = True

    class Meddler(wb.Callback):
        def on_epoch(self, run):
            edits.append(
                do(panel, "select", (1,)) or do(panel, "set", (1,), name="width", value="3")
            )
            edits.append(do(panel, "undo") or do(panel, "clear") or do(panel, "undo"))

    bench.session.observe(lambda change: change.new[-1].callbacks.append(Meddler()), "runs")
    disturbed = train(bench)
    assert edits == [None] * 4
    assert panel.trial.message.value == ""
    weights = [run.model.state_dict() for run in (undisturbed, disturbed)]
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_every_block_on_offer_is_added_nested_shown_and_undone(panel, monkeypatch):
    monkeypatch.setattr("workbench.widgets.compose_editor.repairs", lambda found: {})  # for speed
    start, editor = panel.design, panel.editor
    offers = [(group, title) for group, entries in editor.offers for title, _ in entries]
    assert len(offers) > 70
    commands = [("add", {"group": g, "title": t}) for g, t in offers if t != "Pretrained"]
    for command, more in commands + [("wrap", {"title": title}) for title in CONTAINERS]:
        assert do(panel, command, (1,), **more) is None, more
        design = panel.design
        if more.get("group") != "Your blocks":
            assert (
                run_afresh(
                    script(None, design, {}, 0).split("\n\nmodel")[0].replace("data = ", "# ")
                )["design"]
                == design
            )
        for field in (editor.state["details"] or {}).get("fields", ()):
            if field["kind"] != "fixed":  # what a field shows means what it holds
                at = editor.draft.selected
                assert do(panel, "set", at, name=field["name"], value=field["value"]) is None
                assert panel.design == design, (more, field)
        do(panel, "undo")
        assert panel.design == start


@pytest.mark.parametrize(
    ("name", "typed", "words"),
    [
        ("width", "wide", "whole number"),
        ("width", "0", "at least 1"),
        ("width", "99999999999", "at most 100,000"),
        ("width", "__import__('os')", "whole number"),
        ("dropout", "0,5", "such as 0.5"),
        ("dropout", "2", "from 0 to 1"),
    ],
)
def test_a_bad_setting_is_refused_in_words_and_changes_nothing(panel, name, typed, words):
    assert words in do(panel, "set", (1,), name=name, value=typed)
    assert panel.design == tree_lstm()
    assert not panel.editor.state["undo"]


def test_the_design_follows_the_data_until_it_is_edited(data):
    panel = ComposePanel()
    assert "depend on the data" in panel.editor.diagram["size"]
    panel.data = wb.Treebank(wb.Tree(tree.words, label=tree.label) for tree in data.train)
    assert panel.design == wb.Embed("word", 128) >> wb.LSTM(128) >> wb.Classify()
    do(panel, "swap", (1,), title="BiLSTM")
    panel.data = data
    assert panel.design == wb.Embed("word", 128) >> wb.BiLSTM(128) >> wb.Classify()
    panel.close()


def test_own_functions_join_the_palette_and_the_script_says_what_it_lacks(panel):
    panel.design = wb.Embed("word", 4) >> torch.nn.functional.gelu >> wb.Root() >> wb.Classify()
    assert run_afresh(panel.python().partition("model =")[0])["design"] == panel.design
    do(panel, "remove", (1,))
    assert do(panel, "add", (0,), group="Your blocks", title="gelu") is None
    panel.offer(torch.nn.Linear(4, 2), "squeeze")
    do(panel, "add", group="Your blocks", title="squeeze")
    assert panel.editor.diagram["blocks"][2]["gives"] == "Tree[Vector(2)]"
    assert "# SUPPLY THE DESIGN" in (code := panel.python())
    assert "no source here: Linear." in code.replace("\n# ", " ")
    assert "torch.nn.Linear(in_features=4" in code and "\ndesign = bench.design\n" in code


def test_a_tried_block_gives_what_the_plain_evaluator_gives(data):
    design, tree = tree_lstm(), data.train[3]
    model = wb.Model(design, data.train, seed=5)
    words = model.block("Embed").eval(tree)
    states = torch.stack(model.block("ChildSumTreeLSTM").eval(words)).detach().numpy()
    broken = fit(design >> wb.Root(), data.train)  # a later misfit is no obstacle
    tried = try_block(broken, (1,), tree, data.train, seed=5)
    np.testing.assert_allclose(*tried.on_nodes.views[0].values.values(), states, atol=1e-6)
    tried = try_block(fit(design, data.train), (2,), tree, data.train, trained=model)
    assert tried.is_trained
    np.testing.assert_allclose(tried.rows["Root"], states[tree.parents < 0], atol=1e-6)
    assert list(model.record([tree])) == list(wb.Model(design, data.train).record([tree]))


def test_every_part_of_a_cell_can_be_tried(panel):
    panel.design = editing.insert(panel.design, (0,), wb.Binarise())
    panel.try_button.value = True
    do(panel, "toggle", (2,))
    for at in list(panel.editor._drawn.addresses.values()):
        if not editing.is_slot(at):
            do(panel, "select", at)
            assert panel.trial.message.value == "", at
            assert panel.trial.view.scene["trees"][0]["wordCount"] == len(panel.trial.example)


def test_the_tree_on_show_in_the_data_tab_is_the_one_tried(bench, data):
    bench.data = data
    bench.data_panel.browser.pager.next.click()
    assert bench.compose_panel.trial.example == data.train[1]


def test_a_parser_is_not_taken_for_a_broken_design(panel, data):
    panel.model = wb.Parser(data.train)
    assert panel.editor.diagram["status"] == "pipeline"
    do(panel, "add", group="Recipes", title="Bag of words")
    assert panel.editor.diagram["status"] == "fits"
