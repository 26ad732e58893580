"""Lesson 4: batching."""

from collections import Counter
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from workbench.trees import Tree, Treebank
from workbench.trees.shape import climb

from .checking import Wrong, call, exercise, expect, expect_list
from .trees import tree_with

_HEADS = [[2, 3, 0, 5, 3], [0], [0, 1, 1, 1, 1], [2, 3, 4, 0], [2, 0, 2, 3, 4, 2], [3, 1, 0, 2, 3]]
_WORDS, _BATCH = 15, 32


def _waves(tree: Tree) -> int:
    assert tree.parents is not None
    return int(climb(tree.parents)[0].max()) + 1


@exercise(
    "4.1",
    "From any word, follow the heads up to 0 and count the words that you pass. Which word's "
    "count decides how long the root must wait?",
)
def waves_of_a_tree(answer: Any) -> str:
    for heads in _HEADS:
        right = _waves(Tree(["word"] * len(heads), heads))
        count = expect(call(answer, f"the heads {heads}", heads), Integral, "a whole number")  # type: ignore[type-abstract]
        if count == right:
            continue
        if count == len(heads):
            cause = "That is a wave for every word, but words that are ready run together."
        elif count == right - 1:
            cause = "Count the words on the longest path, not the arcs between them."
        else:
            cause = "The root waits for the longest path below it, wherever that starts."
        raise Wrong(f"For the heads {heads}, you gave {count}. {cause}")
    return "The number of waves is the height of the tree, whatever its size."


@exercise("4.2", "Let word 1 be the root, and fill each level before you start the next.")
def the_flattest_binary_tree(answer: Any) -> str:
    tree = tree_with([f"w{number}" for number in range(1, _WORDS + 1)], answer)
    head, children = Counter(tree.heads).most_common(1)[0]
    if children > 2:
        raise Wrong(f"Word {head} has {children} children, and at most two are allowed.")
    if (waves := _waves(tree)) > _WORDS.bit_length():
        raise Wrong(f"Your tree needs {waves} waves, and fewer are possible.")
    return f"It needs {waves} waves, where an LSTM over the same words needs {_WORDS}."


def _total_waves(heights: Sequence[int]) -> int:
    return int(np.maximum.reduceat(heights, range(0, len(heights), _BATCH)).sum())


@exercise(
    "4.3",
    "One tall tree makes its whole batch wait, so the tall ones should wait together. "
    "model.waves([tree]) measures one tree.",
)
def batches_with_fewer_waves(answer: Any, trees: Treebank) -> str:
    listed = list(answer) if isinstance(answer, Treebank) else answer
    ordered = expect_list(listed, Tree, "a list of trees")
    if Counter(ordered) != Counter(trees):
        raise Wrong(f"Keep each of the {len(trees)} trees once, and change only their order.")
    heights = [_waves(tree) for tree in ordered]
    total, before = _total_waves(heights), _total_waves([_waves(tree) for tree in trees])
    if total > _total_waves(sorted(heights, reverse=True)):
        lengths = [len(tree) for tree in ordered]
        by_length = sorted(lengths) in (lengths, lengths[::-1])
        cause = " A long sentence need not be a tall tree." if by_length else ""
        raise Wrong(f"Your batches need {total} waves in all, and fewer are possible.{cause}")
    return (
        f"{total} waves instead of {before}. Training shuffles all the same, because a batch of "
        "similar trees is a biased sample."
    )
