"""Data that several of these tests use."""

import workbench as wb

AWKWARD = [
    "<img src=x onerror=alert(1)>",
    "</script><script>alert(2)</script>",
    "=1+1",
    "$x$ & $y$",
    "%{x}",
]


def awkward_trees():
    """Trees whose words, relations, tags and labels all look like code."""
    orders = (AWKWARD[turn % 5 :] + AWKWARD[: turn % 5] for turn in range(30))
    return wb.Treebank(
        wb.Tree(words, [0, 1, 1, 3, 3], relations=words, tags=words, node_labels=words)
        for words in orders
    )


def tree_lstm(width=8):
    return wb.Embed("word", width) >> wb.ChildSumTreeLSTM(width) >> wb.Root() >> wb.Classify()
