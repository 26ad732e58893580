"""The workbench on numbers and on labels of words, and as data and runs replace each other."""

import io
import re

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.widgets.examples import tree_lstm
from tests.widgets.test_inspect_panel import keys, use
from workbench.model.analysis.subtrees import Subtrees


@pytest.fixture(scope="module")
def trees():
    reviews = wb.dataset("reviews", size=40).train
    return wb.Treebank(tree.replace(meta={"size": len(tree) + 0.5}) for tree in reviews)


@pytest.fixture
def bench(trees):
    made = wb.Workbench(trees, foreground=True)
    yield made
    made.close()


def step(bench):
    """Begin a run and stop it after one batch."""
    panel = bench.train_panel
    panel._train(None, one_step=True)
    panel.stop()
    return panel.run


def test_a_number_is_predicted_at_every_node_as_for_its_subtree_alone(trees):
    design = wb.Embed("word", 6) >> wb.ChildSumTreeLSTM(5) >> wb.Root() >> wb.Regress()
    model = wb.Model(design, data := trees.with_labels("size"), kernels="torch")
    tree = data[0]
    root, leaf = tree.heads.index(0), min(set(range(len(tree))) - set(tree.parents))
    alone = model.predict([tree, wb.Tree([tree.words[leaf]], [0])])["value"]
    assert model.inspect(tree).to_frame()["value"][[root, leaf]].tolist() == pytest.approx(
        alone.tolist(), abs=1e-6
    )
    panel = wb.InspectPanel((data, data), model)
    assert panel.view.shown.colourings[0].paints[0][leaf].caption == f"{alone[1]:z.2f}"
    panel.view.selected = [0, leaf]
    use(panel, "What if").word.value = "owls"
    changes = panel.table["change"]
    assert changes[0] != 0 and changes[1 + root] == pytest.approx(changes[0], abs=1e-6)
    assert "change in the prediction" in panel.view.figure(".svg")
    panel.close()


@pytest.mark.parametrize("column", ["tag", "relation"])
def test_a_column_of_the_words_is_scored_on_all_of_them_and_is_no_input(bench, column):
    bench.data_panel.label.value = column
    assert f"Embed({column!r}" not in repr(bench.design)
    step(bench)
    bench.open_tab("Inspect")
    panel, dev = bench.inspect_panel, bench.data.dev
    gold = [label for tree in dev for label in tree.column(column)]
    guessed = bench.model.predict(dev, nodes=True)["label"]
    assert bench.model.metric == "node_accuracy"
    assert f"all nodes: accuracy {np.mean(guessed == gold):.1%}" in panel.tool.sentences.html
    counts = re.findall(r'title="(\d+) of ', panel.tool.matrix.html)
    assert sum(map(int, counts)) == len(gold)
    for cell in keys(panel.tool.matrix):
        panel.tool.matrix.pick(*cell)
        (_, node), nodes = panel.view.selection, panel.inspection.to_frame()
        assert panel.only.value == f"{panel.example.column(column)[node]} → {nodes['label'][node]}"


def test_a_tagger_has_contributions_to_one_node_a_map_and_a_table_of_its_words(trees):
    model = wb.Model(wb.Embed("word", 6) >> wb.ChildSumTreeLSTM(5) >> wb.Classify("tag"), trees)
    panel, tree = wb.InspectPanel((trees, trees), model), trees[0]
    node = next(k for k in tree.parents.tolist() if k >= 0 and tree.parents[k] >= 0)
    panel.view.selected = [0, node]
    use(panel, "Contributions")
    chance = model.inspect(tree).views[0].probabilities[node].max()
    assert panel.table.attrs["score"] == pytest.approx(np.log(chance / (1 - chance)), abs=1e-5)
    assert panel.table.index[panel.table["own"] != 0].tolist() == sorted(Subtrees(tree).under(node))
    assert "node" in use(panel, "Map").table
    words = [word for each in trees for word in each.words]
    saved = pd.read_csv(io.BytesIO(panel._predictions(".csv")[1]))
    assert saved["word"].tolist() == words and "predicted" in saved
    panel.close()


def test_a_run_is_not_taken_for_one_on_the_data_loaded_since(bench):
    first, data = step(bench), bench.data
    bench.data_panel.label.value = "size"
    bench.open_tab("Train")
    assert bench.train_panel.pinned.example in list(data.dev)
    bench.open_tab("Inspect")
    panel = bench.inspect_panel
    assert panel._mismatch.layout.display is None
    step(bench)
    assert panel._mismatch.layout.display == "none"
    assert "your data (2)" in bench.train_panel._table.value
    bench.model = first.model
    panel._mismatch.children[-1].click()
    assert bench.data is data and panel._mismatch.layout.display == "none"


def test_compare_turns_to_each_new_run_and_to_a_rival_for_the_same_task(bench):
    bench.open_tab("Inspect")
    step(bench)
    tool = use(bench.inspect_panel, "Compare")
    step(bench)
    assert (tool.first.value, tool.second.value) == ("run 1", "run 2")
    bench.data_panel.label.value = "size"
    step(bench)
    assert tool.first.value.startswith("run 3, ") and tool.second.value == "run 3"
    assert not bench.inspect_panel.message.value


def test_the_python_for_a_run_says_what_it_cannot_rebuild(bench, trees):
    python = bench.compose_panel.python
    assert "CHECK" not in (code := python(step(bench))) and "new ones" not in code
    bench.model = wb.Model(tree_lstm(), trees)
    assert "starts from new ones" in python(step(bench))
    bench.runs += [wb.Run(wb.Model(tree_lstm(), trees), trees[:5])]
    assert "CHECK THE DATA" in python(bench.runs[-1])


def test_a_changed_phrase_is_listed_by_its_words():
    data = wb.read_text("(1 (0 (0 not) (1 good)) (1 film))\n(0 (0 bad) (1 film))")
    model = wb.Model(wb.Embed("word", 6) >> wb.NaryTreeLSTM(5) >> wb.Classify(), data)
    panel = wb.InspectPanel(data, model)
    panel.view.selected = [0, 1]
    use(panel, "What if").word.value = "bad"
    assert "not bad<" in panel.tool.changes.html and "•" not in panel.tool.changes.html
    panel.close()


def test_whole_numbers_that_may_be_scores_are_pointed_out(bench, trees):
    bench.open_tab("Train")
    assert "whole numbers" not in bench.train_panel._design.value
    bench.data = trees.with_labels(range(1980, 2020))
    assert "different whole numbers" in bench.train_panel._design.value
    bench.design = wb.Embed("word", 4) >> wb.Root() >> wb.Regress()
    assert "whole numbers" not in bench.train_panel._design.value


def test_two_columns_of_a_table_load_as_pairs(bench, tmp_path):
    rows = "".join(f"Owl {k} hoots,Elm {k} grows,{k % 2}\n" for k in range(20))
    (tmp_path / "pairs.csv").write_text(f"a,b,label\n{rows}", encoding="utf-8")
    sources = bench.data_panel.sources
    sources.source.value, sources.paths[0].value = "File", str(tmp_path / "pairs.csv")
    sources.text_column.value, sources.second_column.value = "a", "b"
    sources.load()
    bench.data_panel.parse()
    first, second = bench.data.train[0]
    assert (first.words[0], second.words[0]) == ("Owl", "Elm") and second.heads
    model = step(bench).model
    with pytest.raises(wb.DataError, match="two trees at a time"):
        model.predict([first])
