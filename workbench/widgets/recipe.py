"""The designs that can be chosen by clicking, and which of them suit some data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.blocks.base import Block
from workbench.blocks.cells import (
    DTRNN,
    RNTN,
    AttentiveTreeLSTM,
    Bidirectional,
    ChildSumTreeGRU,
    ChildSumTreeLSTM,
    NaryTreeLSTM,
    RecursiveNetwork,
)
from workbench.blocks.embeddings import Embed
from workbench.blocks.heads import Classify, Regress
from workbench.blocks.layers import Concat
from workbench.blocks.recipes import LSTM, BagOfWords, BiLSTM, Compare, Entailment, Similarity
from workbench.blocks.sequences import Map, Root
from workbench.blocks.structure import AllOf
from workbench.trees import Pairs, Tree, Treebank
from workbench.trees.labels import has_node_labels

from .splits import sample_trees

WIDTH = 128
SMALL_WIDTH = 32  # of the relation and tag embeddings

Cells = dict[str, Callable[[int], Block]]
ANY_TREE: Cells = {
    "Child-sum Tree-LSTM": ChildSumTreeLSTM,
    "Child-sum Tree-GRU": ChildSumTreeGRU,
    "Attentive Tree-LSTM": AttentiveTreeLSTM,
    "Bidirectional Tree-LSTM": lambda width: Bidirectional(ChildSumTreeLSTM(width)),
}
WITH_RELATIONS: Cells = {"DT-RNN": DTRNN}
BINARY: Cells = {
    "Binary Tree-LSTM": NaryTreeLSTM,
    "Recursive network": RecursiveNetwork,
    "RNTN": RNTN,
}
NO_TREE: Cells = {
    "LSTM over the words": LSTM,
    "BiLSTM over the words": BiLSTM,
    "Bag of words": lambda width: BagOfWords(),
}
CELLS = ANY_TREE | WITH_RELATIONS | BINARY | NO_TREE


@dataclass(frozen=True)
class Task:
    """What some examples offer a design, and what they ask of it."""

    parsed: bool = True
    binary: bool = False
    relations: bool = False
    labelled: bool = True
    node_labels: bool = False
    column: str | None = None  # the words' own, if the node labels were taken from one
    pairs: bool = False
    scores: tuple[float, float] | None = None  # their range, if the labels are not classes

    @classmethod
    def of(cls, examples: Treebank | Pairs) -> "Task":
        pairs, trees = isinstance(examples, Pairs), sample_trees(examples)
        forest = [tree.parents for tree in trees if tree.parents is not None]
        labels: list[Any] = [label for label in examples.labels if label is not None]
        scored = labels and all(isinstance(label, float) for label in labels)
        column = None if pairs else _labelling_column(trees)
        return cls(
            parsed=len(forest) == len(trees),
            binary=all(np.bincount(parents + 1)[1:].max(initial=0) <= 2 for parents in forest),
            relations=column != "relation" and any(any(tree.relations) for tree in trees),
            labelled=bool(labels) or any(map(has_node_labels, trees)),
            node_labels=not pairs and any(map(has_node_labels, trees)),
            column=column,
            pairs=pairs,
            scores=(min(labels), max(labels)) if scored else None,
        )

    @property
    def cells(self) -> list[str]:
        offers = [(ANY_TREE, True), (WITH_RELATIONS, self.relations), (BINARY, self.binary)]
        return [name for cells, fits in offers if fits and self.parsed for name in cells] + [
            *NO_TREE
        ]


def _labelling_column(trees: list[Tree]) -> str | None:
    def is_copied(tree: Tree, name: str) -> bool:
        if name not in tree.column_names:
            return False
        pairs = zip(tree.node_labels, tree.column(name), strict=True)
        return all(label in (None, value) for label, value in pairs)

    labelled = list(filter(has_node_labels, trees))
    names = (name for tree in labelled[:1] for name in tree.column_names if name != "label")
    return next((name for name in names if all(is_copied(t, name) for t in labelled)), None)


def recipe(cell: str, task: Task, width: int = WIDTH) -> Block:
    """Embeddings, a cell and a head, which use the relations and node labels if there are any."""
    design: Block = Embed("word", width)
    if task.relations:
        design = AllOf(design, Embed("relation", SMALL_WIDTH)) >> Concat()
    design >>= CELLS[cell](width)
    if cell not in NO_TREE and not task.node_labels:
        design >>= Root()
    if task.pairs:
        return _for_pairs(design, task)
    if task.column:  # under its own name every node is scored; as "label", only the root would be
        return design >> Classify(task.column)
    return design >> (Regress() if task.scores else Classify())


def _for_pairs(encoder: Block, task: Task) -> Block:
    both = Map(encoder)
    if task.scores is None:
        return both >> Entailment("label")
    if 1 <= task.scores[0] <= task.scores[1] <= 5:
        return both >> Similarity()
    return both >> Compare() >> Regress()
