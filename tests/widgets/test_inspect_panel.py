"""The Inspect tab's logic, driven through its controls without a browser."""

import json
import re
import threading

import numpy as np
import pandas as pd
import pytest
import torch

import workbench as wb
from tests.widgets.examples import tree_lstm
from workbench.widgets.inspect_panel import InspectPanel
from workbench.widgets.inspect_tools import TOOLS, errors


@pytest.fixture(scope="module")
def trees():
    return wb.dataset("reviews", size=60).train


@pytest.fixture
def opened():
    made = []

    def open_panel(design, data):
        model = wb.Model(design, data, kernels="torch")
        made.append(InspectPanel((data, data[::-1]), model))
        return made[-1]

    yield open_panel
    for panel in made:
        panel.close()


@pytest.fixture
def panel(opened, trees):
    return opened(tree_lstm(), trees)


def use(panel, name):
    panel.tool_menu.value = name
    return panel.tool


def keys(picker):
    return [list(map(int, key.split())) for key in re.findall('data-pick="(.*?)"', picker.html)]


def test_each_cell_of_the_matrix_leads_to_exactly_its_examples(panel, trees):
    table, seen = wb.analysis.by_loss(panel.session.model, trees[::-1]), []
    for cell in keys(panel.tool.matrix):
        panel.tool.matrix.pick(*cell)
        gold, predicted = panel.inspection.gold, panel.inspection.prediction
        assert panel.only.value == f"{gold} → {predicted}"
        inside = table.index[(table["gold"] == gold) & (table["predicted"] == predicted)].tolist()
        assert panel.pager.matches == inside
        assert keys(panel.tool.sentences) == [[index] for index in inside[:7]]
        seen += inside
        if gold != predicted:
            flip = wb.analysis.flips(panel.session.model, panel.example).iloc[0]
            assert panel.view.selected == [0, flip["node"]]
    assert sorted(seen) == list(range(len(trees)))
    panel.only.value = "highest loss first"
    assert panel.pager.matches == table.index.tolist()


def test_a_large_split_is_scored_only_when_asked(opened, trees, monkeypatch):
    monkeypatch.setattr(errors, "MOST_SCORED_UNASKED", 10)
    panel = opened(tree_lstm(), trees)
    panel.pager.next.click()
    assert panel.table is None and len(keys(panel.tool.sentences)) == 7
    panel.tool.score_button.click()
    assert len(panel.table) == len(trees) and keys(panel.tool.matrix)


def test_clicks_make_the_edit_that_python_makes_and_undo_it(panel):
    tool, tree = use(panel, "What if"), panel.example
    root = int(tree.parents.argmin())
    first, *_, last = (node for node in range(len(tree)) if node not in tree.parents)
    panel.view.selected = [0, first]
    tool.cut_button.click()
    panel.view.selected = [0, last]  # in the original, where its number is one higher
    tool.word.value = "zebra"
    tool.relation.value = "det"
    tool.head.value = 0
    edit = wb.analysis.Edit(tree).cut(first).set_word(last - 1, "zebra")
    edit = edit.set_relation(last - 1, "det").attach(last - 1, 0)
    assert tool.edit.edited == edit.edited
    pd.testing.assert_frame_equal(panel.table, wb.analysis.what_if(panel.session.model, edit))
    assert panel.view.selected == [1, last - 1]
    assert panel.view.shown.views[1].unknown[last - 1]

    tool.word.value = " "
    assert "cannot be empty" in panel.message.value
    assert (tool.word.value, len(tool.edit.steps)) == ("zebra", 4)
    tool.undo_button.click()
    assert (len(tool.edit.steps), panel.message.value) == (3, "")
    use(panel, "Errors")
    assert panel.view.selected == [0, last]
    use(panel, "What if").reset_button.click()
    assert panel.view.shown.trees == [tree]
    panel.view.selected = [0, root]
    assert tool.cut_button.disabled


def test_a_typed_sentence_goes_through_the_users_parser(panel, trees):
    panel.session.parser = parser = wb.Parser(trees, width=8, kernels="torch")
    tool = use(panel, "What if")
    tool.sentence.value = "The soup isn't bad."
    assert panel.message.value == ""
    assert panel.view.shown.trees[1].heads == parser.parse("The soup isn't bad.").heads
    panel.model = parser
    assert panel.view.scene is None and panel.message.value == ""


def test_similar_subtrees_follow_the_node_and_lead_to_their_trees(panel):
    tool, model, trees = use(panel, "Similar"), panel.session.model, panel.session.data.train
    panel.view.selected = [0, 1]
    pd.testing.assert_frame_equal(
        panel.table, wb.analysis.nearest(model, panel.example, 1, trees, count=7)
    )
    panel.view.colour, panel.view.unit = "ChildSumTreeLSTM/input", 5
    best = tool.exciting.iloc[0]
    tool.units.pick(*keys(tool.units)[0])
    assert (panel.split.value, panel.example) == ("train", trees[int(best["example"])])
    highest = model.record(trees)["ChildSumTreeLSTM/input"].values[:, 5].max()
    assert panel.view.selected_values["ChildSumTreeLSTM/input"][5] == pytest.approx(highest)


def test_a_run_can_be_compared_with_its_own_epochs(panel, trees):
    assert "only one model" in use(panel, "Compare").changes.html
    run = wb.Run(wb.Model(tree_lstm(), trees, kernels="torch"), trees, epochs=2)
    untrained = run.model.inspect(panel.example).example_probabilities.max()
    panel.session.add_run(run)
    run.fit()
    panel.session.revision += 1
    tool = panel.tool
    assert tool.first.options[1:] == (
        "run 1",
        "run 1, untrained",
        "run 1, epoch 1",
        "run 1, epoch 2",
    )
    tool.first.value, tool.second.value = "run 1, untrained", "run 1, epoch 2"
    assert panel.table["p_before"][0] == pytest.approx(untrained)
    assert panel.table["change"].abs().max() > 0


def test_a_model_in_training_is_looked_at_as_it_was_and_is_not_disturbed(panel, trees):
    class Looking(wb.Callback):
        def on_epoch(self, run):
            looker = threading.Thread(target=lambda: [use(panel, name) for name in TOOLS])
            looker.start()
            looker.join()
            seen.append(panel.inspection.example_probabilities)

    seen = []
    models = [wb.Model(tree_lstm(), trees, kernels="torch") for _ in range(2)]
    panel.session.add_run(wb.Run(models[0], trees, epochs=2, callbacks=[Looking()]))
    panel.session.runs[0].fit()
    wb.Run(models[1], trees, epochs=2).fit()
    torch.testing.assert_close(models[0].state_dict(), models[1].state_dict(), rtol=0, atol=0)
    np.testing.assert_array_equal(*seen)
    panel.refresh()
    assert panel.chooser.model is models[0]


def kinds(trees):
    encoder = wb.Embed("word", 4) >> wb.ChildSumTreeLSTM(4)
    pairs = wb.Pairs(wb.Pair(a, trees[0], 1 + k % 9 / 2) for k, a in enumerate(trees))
    unparsed = wb.Treebank(wb.Tree(tree.words, label=tree.label) for tree in trees)
    nary = wb.Embed("word", 4) >> wb.NaryTreeLSTM(4) >> wb.Classify()
    dicts = [{"w": tree.words[0], "label": tree.label} for tree in trees]
    return {
        "phrases": (nary, wb.dependency_to_binary(trees)),
        "many classes": (tree_lstm(), trees.with_labels([f"c{k}" for k in range(len(trees))])),
        "rated pairs": (wb.Map(encoder >> wb.Root()) >> wb.Similarity(hidden=4), pairs),
        "unparsed": (wb.Embed("word", 4) >> wb.LSTM(4) >> wb.Classify(), unparsed),
        "bag of words": (wb.Embed("word", 4) >> wb.BagOfWords() >> wb.Classify(), unparsed),
        "tagger": (encoder >> wb.Classify("tag"), trees),
        "no trees": (wb.Embed("w", 4) >> wb.Classify(), dicts),
    }


@pytest.mark.parametrize(
    ("kind", "refusals"),
    [
        ("phrases", {}),
        ("many classes", {}),
        ("rated pairs", {}),
        ("unparsed", {}),
        ("bag of words", {"Similar": "keeps no state"}),
        ("tagger", {}),
        (
            "no trees",
            {
                "What if": "Only a tree or a pair",
                "Contributions": "this example has 0",
                "Similar": "keeps no state",
                "Accuracy": "holds no Tree",
            },
        ),
    ],
)
def test_every_tool_works_or_says_why_not(opened, trees, kind, refusals):
    design, data = kinds(trees[:20])[kind]
    panel = opened(design, data)
    panel.session.runs = [wb.Run(wb.Model(design, data, seed=1, kernels="torch"), data)]
    for name in TOOLS:
        tool = use(panel, name)
        if name == "What if" and name not in refusals:
            panel.view.selected = [0, 0]
            tool.cut_button.click()
        if name in refusals:
            assert refusals[name] in panel.message.value
        else:
            assert panel.message.value == ""
            assert len(panel.table)
        assert panel.view.scene is not None
    for name, make in panel.downloads.makers.items():
        if kind == "no trees" and name in ("Figure (SVG)", "TikZ"):
            with pytest.raises(ValueError, match="no tree to draw"):
                make()
        else:
            assert make()[1]


def test_every_tool_says_that_a_diverged_models_outputs_are_not_finite(panel):
    with torch.no_grad():
        for weight in panel.model.parameters():
            weight.fill_(torch.nan)
    panel.refresh()
    scene, tool = panel.view.scene, panel.tool
    assert scene["facts"][0] == ("predicted", "nothing: the outputs are not finite")
    assert set(json.loads(scene["colourings"][0]["paints"])[0]["captions"]) == {"not finite"}
    assert "not finite for 60 of 60" in tool.sentences.html
    tool.matrix.pick(*keys(tool.matrix)[0])
    assert panel.only.value.endswith("→ not finite") and panel.pager.matches
    for name in TOOLS:
        use(panel, name)
        said = panel.message.value
        assert "not finite" in said if name in ("Contributions", "Map") else said == ""
        assert "not finite" in panel.view.scene["notes"][0]
        assert not re.search(r"\bnan\b", panel.view.figure(".svg") + str(panel.tool.saved()))
    use(panel, "What if").word.value = "owls"
    assert panel.message.value == "" and "not finite" in panel.view.scene["trees"][1]["title"]


def test_a_typed_sentence_goes_to_the_bundled_parser(panel):
    tool = use(panel, "What if")
    tool.sentence.value = "The soup wasn't very good."
    assert panel.message.value == ""
    (tree,) = tool.edit.trees
    assert list(tree.words) == ["The", "soup", "was", "n't", "very", "good", "."]
    assert (tree.heads[1], tree.relations[1], tree.heads[5]) == (6, "nsubj", 0)
    assert panel.table["after"][0] == panel.model.predict([tree])["label"][0]
