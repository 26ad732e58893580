"""The script behind the published results prepares its data rightly, and runs."""

import numpy as np
import pytest

import workbench as wb
from tests.benchmarks.published import recipes, tasks
from tests.benchmarks.published.__main__ import main


def test_the_binary_task_has_the_published_sizes(data_dir):
    train, dev, test = tasks.TASKS["sst-binary"]()
    assert [len(train.filter(tasks.has_label)), len(dev), len(test)] == [6920, 872, 1821]
    assert {label for tree in train for label in tree.node_labels} == {None, "negative", "positive"}


def test_the_baseline_with_phrase_labels_ignores_the_tree():
    design, _ = recipes.sst_from_encoder(wb.Embed("word", 8))["mean of words, phrase labels"]
    trees = wb.Treebank(
        wb.Tree.from_nodes(list("abc"), parents, node_labels=[0, 1, 0, 1, 0])
        for parents in ([3, 3, 4, 4, -1], [4, 3, 3, 4, -1])
    )
    left, right = wb.Model(design, trees).predict(trees)["p(0)"]
    assert left == pytest.approx(right, abs=1e-6)


def test_a_trial_gives_a_row_for_each_task(data_dir):
    vectors = data_dir / "glove-6b-50d-sst" / "glove.6B.50d.sst.txt.gz"
    trial = ["--vectors", str(vectors), "--dev", "--trees", "60", "--seeds", "2"]
    table = main(["sst-binary", "sick", *trial])
    assert list(table["metric"]) == ["dev accuracy", "dev pearson"]
    np.testing.assert_allclose(table["mean"], table["dev"], atol=1e-3)
