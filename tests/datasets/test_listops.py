import statistics

import numpy as np
import pytest

import workbench as wb
from workbench.trees.listops import generate_listops, read_listops

OPERATIONS = {
    "[MIN": min,
    "[MAX": max,
    "[MED": lambda values: int(statistics.median(values)),
    "[SM": lambda values: sum(values) % 10,
}


def solve(tokens, values):
    """Return the next expression's value and left-branching tree; list each sub-list's value."""
    first = tokens.pop(0)
    if first.isdigit():
        return int(first), first
    arguments, tree = [], first
    while tokens[0] != "]":
        value, branch = solve(tokens, values)
        arguments.append(value)
        tree = f"( {tree} {branch} )"
    assert 2 <= len(arguments) <= 5
    values.append(OPERATIONS[first](arguments))
    return values[-1], f"( {tree} {tokens.pop(0)} )"


def brackets(tree):
    parts = [[] for _ in range(tree.node_count)]
    for node, (parent, position) in enumerate(zip(tree.parents, tree.positions, strict=True)):
        inside = " ".join(text for _, text in sorted(parts[node]))
        text = tree.words[node] if node < len(tree) else f"( {inside} )"
        if parent >= 0:
            parts[parent].append((position, text))
    return text


@pytest.fixture(scope="module")
def splits():
    return generate_listops(500, seed=3)


def test_trees_and_values_match_a_plain_evaluator(splits):
    for tree in splits[0]:
        values = []
        assert (tree.label, brackets(tree)) == solve(tree.words, values)
        assert [label for label in tree.node_labels if label is not None] == values
        rebuilt = wb.Tree.from_nodes(tree.words, tree.parents)
        assert rebuilt.positions.tolist() == tree.positions.tolist()


def test_splits_are_seeded_and_share_nothing(splits):
    texts = [tree.text for split in splits for tree in split]
    assert len(set(texts)) == len(texts) == 500 + 2_000 + 10_000
    train, dev, _ = generate_listops(100_000, seed=3)
    assert list(train[:500]) == list(splits[0])
    assert list(dev[:50]) == list(splits[1][:50])
    assert len({tree.text for tree in train} - set(texts[500:])) == 100_000
    assert generate_listops(20, seed=4)[0].labels != splits[0][:20].labels


def test_reading_gives_back_what_was_generated(splits):
    trees = splits[0][:100]
    published = "".join(f"{tree.label}\t{brackets(tree)}\r\n" for tree in trees)
    bare = "\n\n".join(f"{tree.label} {tree.text}" for tree in trees)
    assert list(read_listops(published, "a.tsv")) == list(read_listops(bare, "b")) == list(trees)


def test_deep_nesting():
    (tree,) = read_listops("7\t" + "[MAX 1 " * 10_000 + "7" + " ]" * 10_000, "deep")
    assert tree.node_labels.count(7) == 10_000


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("3\t[MAX 1 2 ]", "its value is 2"),
        ("2\t[MAX 1 2", "not closed"),
        ("2\t[MAX 1 2 ] ]", "outside every list"),
        ("2\t[MAX 1 2 ] 4", "outside every list"),
        ("2\t[AVG 1 2 ]", "not a digit"),
        ("2\t[MAX ]", "no arguments"),
        ("2", "missing"),
        ("2;[MAX 1 2 ]", "then a tab"),
        ("2\t( [MAX ( 1 ( 2 ] ) ) )", "left-branching"),
    ],
)
def test_a_broken_line_is_named(line, cause):
    with pytest.raises(wb.ReadError, match=cause) as caught:
        read_listops(f"4\t4\n\n{line}\n", "bad.tsv")
    assert (caught.value.path, caught.value.line) == ("bad.tsv", 3)


def test_the_published_file_is_the_test_set_and_matches_the_generator(data_dir, splits):
    data = wb.dataset("listops", size=5_000)
    assert "published" in data.note
    assert (len(data.test), sum(map(len, data.test))) == (10_000, 428_451)
    assert not {tree.text for tree in data.test} & {tree.text for tree in data.train + data.dev}
    published, generated = (
        np.percentile([len(tree) for tree in test], [25, 50, 75, 90])
        for test in (data.test, splits[2])
    )
    assert generated == pytest.approx(published, rel=0.1)


def test_without_the_published_file_the_test_set_is_generated(monkeypatch):
    monkeypatch.delenv("WORKBENCH_DATA", raising=False)
    data = wb.dataset("listops", size=7, seed=1)
    assert (len(data.train), len(data.test)) == (7, 10_000)
    assert "test set is generated" in data.note
