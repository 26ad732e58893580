import copy
import pickle
import weakref
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.trees.strategies import exactly, heads
from workbench.trees import shape


def bank(labels):
    return wb.Treebank(wb.Tree([f"w{i}"], [0], label=label) for i, label in enumerate(labels))


def test_a_dependency_tree_has_a_node_per_word():
    tree = wb.Tree(["Owls", "hoot"], np.array([2, 0]), tags=["N", "V"], node_labels=[0, 1])
    assert (tree.heads, tree.parents.tolist(), tree.positions.tolist()) == ([2, 0], [1, -1], [0, 1])
    assert (tree.column("tag"), tree.relations, tree.label) == (["N", "V"], [None, None], 1)
    with pytest.raises(KeyError, match="word, lemma, tag"):
        tree.column("colour")
    with pytest.raises(ValueError, match="read-only"):
        tree.parents[0] = 0


def test_phrases_follow_the_words_and_sit_at_their_first_word():
    tree = wb.Tree.from_nodes(["a", "b", "c"], [4, 3, 3, 4, -1], tags=["A", "B", "C"])
    assert (len(tree), tree.node_count, tree.heads) == (3, 5, None)
    assert tree.positions.tolist() == [0, 1, 2, 1, 0]
    assert tree.column("tag") == ["A", "B", "C", None, None]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: wb.Tree([]), "at least one word"),
        (lambda: wb.Tree("Owls hoot"), "list of words"),
        (lambda: wb.Tree(["a", 3]), "word 2 is 3"),
        (lambda: wb.Tree(["a", "b"], [0]), "2 words but 1 heads"),
        (lambda: wb.Tree(["a", "b"], [0, 3]), "has head 3"),
        (lambda: wb.Tree(["a", "b"], [-1, 0]), "has head -1"),
        (lambda: wb.Tree(["a", "b"], [0, 1.5]), "whole numbers"),
        (lambda: wb.Tree(["a", "b", "c"], [0, 3, 2]), "word 2 .* cycle"),
        (lambda: wb.Tree(["a", "b"], tags=["N"]), "'tag' column is 1 values"),
        (lambda: wb.Tree.from_nodes(["a"], [1, -1, 1]), "must come after"),
        (lambda: wb.Tree.from_nodes(["a"], [2, 2, -1]), "no words under it"),
        (lambda: wb.Tree(["a"]).replace(colour=1), "colour"),
        (lambda: wb.Treebank(["a"]), "item 0 is a builtins.str"),
        (lambda: wb.Pair("a", "b"), "two trees"),
    ],
)
def test_what_is_not_a_tree_is_refused(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


def test_replace_changes_only_the_copy():
    raw = wb.Tree(["a", "b"], lemmas=["x", "y"], label="yes", meta={"id": 7})
    parsed = raw.replace(heads=[0, 1], relations=["root", "dep"])
    assert (parsed.heads, parsed.lemmas, parsed.label, parsed.id) == ([0, 1], ["x", "y"], "yes", 7)
    assert (raw.heads, raw.parents, raw.relations) == (None, None, [None, None])


def test_trees_survive_pickling_and_copying():
    trees = wb.read_text("a\tX\t0\nb\tY\t1\n\nc\tZ\t0\n").with_labels([1, 2])
    assert list(pickle.loads(pickle.dumps(trees))) == list(copy.deepcopy(trees)) == list(trees)


@given(st.integers(1, 9).flatmap(lambda size: exactly(size, st.integers(-1, size - 1))))
def test_both_cycle_finders_agree_with_following_the_parents(parents):
    def ancestors(node):
        return [node := parents[node] if node >= 0 else -1 for _ in parents]

    cyclic = [node for node in range(len(parents)) if node in ancestors(node)]
    assert shape.on_cycles(np.array(parents)).tolist() == cyclic
    assert shape.first_on_cycle(parents) in (cyclic or [None])


@given(st.integers(1, 7).flatmap(heads))
def test_projectivity_agrees_with_comparing_every_two_arcs(heads):
    arcs = [sorted(arc) for arc in enumerate(heads, 1)]
    assert shape.is_projective(heads) != any(a < c < b < d for a, b in arcs for c, d in arcs)


def test_a_treebank_indexes_like_an_array():
    trees = bank("abcd")
    assert trees[-1].label == "d"
    assert trees[1:3].labels == trees[[1, 2]].labels == ["b", "c"]
    assert trees[np.array([True, False, False, True])].labels == ["a", "d"]
    assert (trees[:1] + trees[3:]).labels == trees.filter(lambda t: t.label in "ad").labels
    assert len(trees[[]]) == 0
    assert weakref.ref(trees)() is trees
    with pytest.raises(IndexError, match="mask has 1 values for 4"):
        trees[[True]]


@given(st.lists(st.sampled_from("aaabbc"), min_size=10, max_size=80), st.integers(0, 9))
def test_a_split_is_a_seeded_partition_that_keeps_class_shares(labels, seed):
    trees = bank(labels)
    train, dev, test = parts = trees.split(0.6, 0.2, seed=seed)
    assert Counter(train + dev + test) == Counter(trees)
    assert [list(part) for part in trees.split(0.6, 0.2, 0.2, seed=seed)] == list(map(list, parts))
    assert set(train.labels) == set(labels)
    for part, share in zip(parts, (0.6, 0.2, 0.2), strict=True):
        for label in "abc":
            assert abs(part.labels.count(label) - share * labels.count(label)) <= 2.5


def test_splits_differ_by_seed_spread_scores_and_refuse_bad_shares():
    trees = bank(np.linspace(0, 1, 100))
    assert list(trees.split(seed=0, stratify=False)[1]) != list(
        trees.split(seed=1, stratify=False)[1]
    )
    assert list(trees.split(seed=0)[1]) != list(trees.split(seed=1)[1])
    assert np.mean(trees.split()[1].labels) == pytest.approx(0.5, abs=0.03)
    with pytest.raises(ValueError, match="add up to at most 1"):
        trees.split(80, 20)


def test_the_summary_counts_oddities():
    crossing = wb.Tree(list("abcd"), [3, 4, 0, 3], label="x")
    summary = wb.Treebank([crossing, wb.Tree(["a", "b"], [0, 0]), wb.Tree(["e"])]).summary()
    expected = {"trees": 3, "words": 7, "vocabulary": 5, "max_depth": 3, "unparsed": 1}
    expected |= {"several_roots": 1, "non_projective": 1, "unlabelled": 2, "labels": {"x": 1}}
    assert {key: summary[key] for key in expected} == expected
    assert "x: 1" in str(summary)
    assert wb.Treebank().summary()["trees"] == 0


def test_pairs_are_a_collection_too():
    a, b = bank("ab")
    pairs = wb.Pairs([wb.Pair(a, b, 1.5, {"id": "p", "kind": "same"}), wb.Pair(b, a, 2.5)])
    assert tuple(pairs[0]) == (pairs.a[0], pairs.b[0]) == (a, b)
    assert pairs.with_labels("kind").labels == ["same", None]
    assert pairs.summary()["labels"] == {"min": 1.5, "mean": 2.0, "max": 2.5}
