"""The designs that can be chosen by clicking, and which of them suit some data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench import blocks
from workbench.blocks.base import Block
from workbench.trees import Pairs, Treebank

from .splits import has_node_labels, sample_trees

SMALL_WIDTH = 32  # of the relation and tag embeddings

Cells = dict[str, Callable[[int], Block]]
ANY_TREE: Cells = {
    "Child-sum Tree-LSTM": blocks.ChildSumTreeLSTM,
    "Child-sum Tree-GRU": blocks.ChildSumTreeGRU,
    "Attentive Tree-LSTM": blocks.AttentiveTreeLSTM,
    "Bidirectional Tree-LSTM": lambda width: blocks.Bidirectional(blocks.ChildSumTreeLSTM(width)),
}
WITH_RELATIONS: Cells = {"DT-RNN": blocks.DTRNN}
BINARY: Cells = {
    "Binary Tree-LSTM": blocks.NaryTreeLSTM,
    "Recursive network": blocks.RecursiveNetwork,
    "RNTN": blocks.RNTN,
}
BAG_OF_WORDS = "Bag of words"
NO_TREE: Cells = {
    "LSTM over the words": blocks.LSTM,
    "BiLSTM over the words": blocks.BiLSTM,
    BAG_OF_WORDS: lambda width: blocks.BagOfWords(),
}
CELLS = ANY_TREE | WITH_RELATIONS | BINARY | NO_TREE


@dataclass(frozen=True)
class Task:
    """What some examples offer a design, and what they ask of it."""

    parsed: bool = True
    binary: bool = False
    relations: bool = False
    tags: bool = False
    node_labels: bool = False
    pairs: bool = False
    scores: tuple[float, float] | None = None  # their range, if the labels are not classes

    @classmethod
    def of(cls, examples: Treebank | Pairs) -> "Task":
        pairs, trees = isinstance(examples, Pairs), sample_trees(examples)
        forest = [tree.parents for tree in trees if tree.parents is not None]
        labels: list[Any] = [label for label in examples.labels if label is not None]
        scored = labels and all(isinstance(label, float) for label in labels)
        return cls(
            parsed=len(forest) == len(trees),
            binary=all(np.bincount(parents + 1)[1:].max(initial=0) <= 2 for parents in forest),
            relations=any(any(tree.relations) for tree in trees),
            tags=any(any(tree.tags) for tree in trees),
            node_labels=not pairs and any(map(has_node_labels, trees)),
            pairs=pairs,
            scores=(min(labels), max(labels)) if scored else None,
        )

    @property
    def cells(self) -> list[str]:
        offers = [(ANY_TREE, True), (WITH_RELATIONS, self.relations), (BINARY, self.binary)]
        return [name for cells, fits in offers if fits and self.parsed for name in cells] + [
            *NO_TREE
        ]


@dataclass(frozen=True)
class Recipe:
    """Embeddings, a cell and a head."""

    cell: str
    embedding: int = 128
    hidden: int = 128
    dropout: float = 0.0
    relations: bool = False
    tags: bool = False
    every_node: bool = False

    def design(self, task: Task) -> Block:
        design: Block = blocks.Embed("word", self.embedding)
        wanted = [name for name, on in (("relation", self.relations), ("tag", self.tags)) if on]
        if wanted:
            others = (blocks.Embed(name, SMALL_WIDTH) for name in wanted)
            design = blocks.AllOf(design, *others) >> blocks.Concat()
        if self.dropout:
            design >>= blocks.Dropout(self.dropout)
        design >>= CELLS[self.cell](self.hidden)
        if self.cell not in NO_TREE and not self.every_node:
            design >>= blocks.Root()
        if task.pairs:
            return _for_pairs(design, task)
        return design >> (blocks.Regress() if task.scores else blocks.Classify())


def _for_pairs(encoder: Block, task: Task) -> Block:
    both = blocks.Map(encoder)
    if task.scores is None:
        return both >> blocks.Entailment("label")
    if 1 <= task.scores[0] <= task.scores[1] <= 5:
        return both >> blocks.Similarity()
    return both >> blocks.Compare() >> blocks.Regress()
