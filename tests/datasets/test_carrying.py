import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.trees.strategies import covered, heads, phrase_parents


@given(st.data(), st.integers(1, 8))
def test_a_node_gets_the_label_of_the_phrase_with_its_set_of_words(data, size):
    words, parents = list("abcdefgh"[:size]), data.draw(phrase_parents(size))
    phrases = wb.Tree.from_nodes(words, parents, node_labels=range(len(parents)))
    parsed = wb.Tree(words, data.draw(heads(size)))
    sets = covered(phrases)
    expected = [sets.index(under) if under in sets else None for under in covered(parsed)]
    carried = wb.carry_labels(phrases, parsed)
    assert carried.node_labels == expected
    assert (carried.heads, carried.label) == (parsed.heads, phrases.label)


def test_labels_come_back_from_a_binary_tree():
    trees = wb.dataset("reviews", size=50).train
    bare = wb.Treebank(wb.Tree(tree.words, tree.heads) for tree in trees)
    back = wb.carry_labels(wb.dependency_to_binary(trees), bare)
    assert [tree.node_labels for tree in back] == [tree.node_labels for tree in trees]


def test_the_highest_label_of_a_unary_chain_counts():
    chain = wb.Tree.from_nodes(["a"], [1, 2, -1], node_labels=["low", "high", None])
    assert wb.carry_labels(chain, wb.Tree(["a"], [0])).node_labels == ["high"]


def test_trees_that_do_not_belong_together_are_refused():
    owl, elm = wb.Tree(["owl"], [0]), wb.Tree(["elm"], [0])
    with pytest.raises(ValueError, match="index 1 have different words"):
        wb.carry_labels([owl, owl], [owl, elm])
    with pytest.raises(ValueError, match="source has 2 trees, the target 1"):
        wb.carry_labels([owl, owl], [owl])
    with pytest.raises(ValueError, match="no heads yet"):
        wb.carry_labels(owl, wb.Tree(["owl"]))
