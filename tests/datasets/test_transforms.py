import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.trees.strategies import covered


def nested(tree):
    """The tree as nested tuples of words."""
    parents, positions = tree.parents.tolist(), tree.positions.tolist()

    def build(node):
        if node < len(tree):
            return tree.words[node]
        below = [child for child, parent in enumerate(parents) if parent == node]
        return tuple(build(child) for child in sorted(below, key=positions.__getitem__))

    assert parents.count(-1) == 1
    return build(parents.index(-1))


def is_binary(tree):
    parents = tree.parents.tolist()
    phrases = range(len(tree), tree.node_count)
    return sorted(parents) == sorted([-1, *phrases, *phrases])


@st.composite
def dependency_trees(draw):
    order = draw(st.permutations(range(draw(st.integers(1, 9)))))
    heads = [0] * len(order)
    for rank, word in enumerate(order):
        heads[word] = draw(st.sampled_from([-1, *order[:rank]])) + 1
    words = [f"w{word}" for word in range(len(order))]
    return wb.Tree(words, heads, tags=words, node_labels=range(len(order)), label="x")


shapes = st.recursive(st.just("w"), lambda part: st.lists(part, min_size=1, max_size=4))


def from_shape(shape):
    size = str(shape).count("w")
    parents, words = [-1] * size, iter(range(size))

    def add(part):
        if part == "w":
            return next(words)
        children = [add(child) for child in part]
        parents.append(-1)
        for child in children:
            parents[child] = len(parents) - 1
        return len(parents) - 1

    add(shape)
    return wb.Tree.from_nodes(["w"] * size, parents, node_labels=range(len(parents)))


@given(dependency_trees())
def test_every_dependency_subtree_becomes_a_phrase_with_its_label(tree):
    binary = wb.dependency_to_binary(tree)
    assert is_binary(binary)
    assert (binary.words, binary.tags, binary.label) == (tree.words, tree.tags, "x")
    labelled = zip(binary.node_labels, covered(binary), strict=True)
    assert {k: words for k, words in labelled if k is not None} == dict(enumerate(covered(tree)))


@given(shapes)
def test_binarising_keeps_every_span_with_its_highest_label(shape):
    tree = from_shape(shape)
    binary = wb.binarise(tree)
    assert is_binary(binary)
    labelled = zip(covered(binary), binary.node_labels, strict=True)
    highest = dict(zip(covered(tree), tree.node_labels, strict=True))
    assert {words: label for words, label in labelled if label is not None} == highest
    assert wb.binarise(binary) == binary


@given(shapes)
def test_binarising_gives_the_shape_that_nltk_does(shape):
    def convert(part):
        return nltk.Tree("X", ["w"] if part == "w" else [convert(child) for child in part])

    def plain(node):
        if isinstance(node, str):
            return node
        return plain(node[0]) if len(node) == 1 else tuple(map(plain, node))

    reference = convert(shape)
    reference.chomsky_normal_form(factor="left")
    assert nested(wb.binarise(from_shape(shape))) == plain(reference)


def test_a_verb_takes_its_object_before_its_subject():
    relations = ["nsubj", "root", "amod", "obj"]
    tree = wb.Tree(["Owls", "eat", "small", "mice"], [2, 0, 4, 2], relations=relations)
    binary = wb.dependency_to_binary(tree)
    assert nested(binary) == ("Owls", ("eat", ("small", "mice")))
    assert binary.column("category")[4:] == ["amod", "obj", "nsubj"]
    assert binary.relations == relations


def test_categories_show_what_was_added_and_collapsed():
    tree = wb.Tree.from_nodes(
        ["a", "b", "c"],
        [3, 4, 4, 4, 5, -1],
        categories=["N", "V", "P", "NP", "S", "TOP"],
        meta={"id": 7},
    )
    binary = wb.binarise(tree)
    assert binary.column("category") == ["NP+N", "V", "P", "@S", "TOP+S"]
    assert binary.meta == {"id": 7}


def test_several_roots_are_joined():
    forest = wb.Tree.from_nodes(["a", "b", "c"], [-1, 3, 3, -1], label=1)
    assert nested(wb.binarise(forest)) == ("a", ("b", "c"))
    assert wb.binarise(forest).label == 1


@pytest.mark.parametrize("heads", [range(10_000), [0] + [1] * 9_999], ids=["deep", "wide"])
def test_huge_trees(heads):
    binary = wb.dependency_to_binary(wb.Tree(["w"] * 10_000, heads))
    assert is_binary(binary)
    assert is_binary(wb.binarise(binary))


def test_collections_and_pairs_keep_their_kind_and_labels():
    tree = wb.Tree(["a", "b"], [2, 0], label="yes")
    binary = wb.dependency_to_binary(tree)
    assert list(wb.dependency_to_binary(wb.Treebank([tree]))) == [binary]
    pairs = wb.dependency_to_binary(wb.Pairs([wb.Pair(tree, tree, 3.5, {"id": 1})]))
    assert (list(pairs[0]), pairs.labels, pairs[0].id) == ([binary, binary], [3.5], 1)


def test_the_wrong_kind_of_tree_is_told_what_to_use():
    tree = wb.Tree(["a", "b"], [2, 0])
    with pytest.raises(ValueError, match="dependency_to_binary"):
        wb.binarise(tree)
    with pytest.raises(ValueError, match="binarise"):
        wb.dependency_to_binary(wb.dependency_to_binary(tree))
    with pytest.raises(ValueError, match="no heads"):
        wb.dependency_to_binary(wb.Tree(["a"]))
