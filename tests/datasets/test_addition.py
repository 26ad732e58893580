import pytest

import workbench as wb
from workbench.trees.addition import addition


def numbers(tree):
    a, b = "".join(tree.words[:-1]).split("+")
    return int(a), int(b[::-1])


@pytest.fixture(scope="module")
def data():
    return wb.dataset("addition", size=20_000)


def test_the_papers_example():
    assert (addition(2, 527).words, addition(2, 527).label) == ([*"2+725", "<s>"], "9 2 5")


def test_every_label_is_the_sum_backwards(data):
    for tree in data.dev + data.train[:1000]:
        assert int("".join(tree.label.split())[::-1]) == sum(numbers(tree))


def test_no_sum_is_in_two_splits_in_either_order(data):
    splits = data.train, data.dev, data.test
    assert [len({numbers(tree) for tree in split}) for split in splits] == [20_000, 1000, 10_000]
    train, dev, test = ({frozenset(numbers(tree)) for tree in split} for split in splits)
    assert not (train & dev or train & test or dev & test)


def test_the_held_out_sets_do_not_depend_on_the_size(data):
    small = wb.dataset("addition", size=5)
    assert (small.test.labels, small.dev.labels) == (data.test.labels, data.dev.labels)


def test_more_sums_than_there_are():
    with pytest.raises(ValueError, match="sums are left"):
        wb.dataset("addition", size=10**6)
