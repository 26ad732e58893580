"""The work that is timed, and its data in a form that any library can take."""

import random
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import workbench as wb

CLASSES = 5  # EWT's genres, and SST's sentiments
LR = 0.05


@dataclass(frozen=True)
class Row:
    """Child-sum with a label at the root on EWT; binary with a label at every node on SST."""

    data: str
    embed: int
    hidden: int
    batch: int | None = None  # None for prediction, where each contestant chooses its own

    @property
    def training(self):
        return self.batch is not None

    @property
    def binary(self):
        return self.data == "sst"

    def __str__(self):
        return f"{self.data}-{self.embed}-{self.hidden}-{self.batch or 'predict'}"


ROWS = [
    Row("ewt", 64, 64, 32),
    Row("ewt", 300, 150, 25),
    Row("ewt", 300, 300, 256),
    Row("sst", 300, 150, 25),
    Row("sst", 300, 150, 256),
    Row("ewt", 300, 150),
    Row("sst", 300, 150),
]


class PlainTree(NamedTuple):
    words: list[int]  # of the first nodes; the phrases that follow have none
    children: list[list[int]]  # of each node, left to right
    root: int
    labels: list[int]  # of every node, or of the root alone

    @property
    def arcs(self):
        return [(parent, k) for parent, children in enumerate(self.children) for k in children]


@cache
def sample(name, size):
    """The same `size` training trees in every process, or with 0 all of them."""
    # pytorch-tree-lstm cannot take a tree without an arc.
    trees = wb.dataset(name).train.filter(lambda tree: tree.node_count > 1)
    return trees[random.Random(0).sample(range(len(trees)), min(size or len(trees), len(trees)))]


def plain_trees(row, size):
    """The sample as lists of numbers, and the size of its vocabulary."""
    vocabulary, classes, trees = {}, {}, []
    for tree in sample(row.data, size):
        parents = tree.parents.tolist()
        children = [[] for _ in parents]
        for node in tree.positions.argsort(kind="stable").tolist():
            if parents[node] >= 0:
                children[parents[node]].append(node)
        words = [vocabulary.setdefault(word.lower(), len(vocabulary)) for word in tree.words]
        names = tree.node_labels if row.binary else [tree.label]
        labels = [classes.setdefault(name, len(classes)) for name in names]
        trees.append(PlainTree(words, children, parents.index(-1), labels))
    return trees, len(vocabulary)


def batches(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]
