"""Prebuilt blocks around the cells: baselines that ignore the tree, inputs, and heads for pairs."""

from __future__ import annotations

from dataclasses import field

from workbench.blocks.base import Block, Composite
from workbench.blocks.cells import Cell
from workbench.blocks.embeddings import Embed
from workbench.blocks.heads import Classify, Rate
from workbench.blocks.inputs import POSITIONAL, Column, Get, Split
from workbench.blocks.layers import Abs, Concat, Linear, ReLU, Sigmoid
from workbench.blocks.sequences import Map, Mean, Sum, Words, Zip
from workbench.blocks.structure import AllOf
from workbench.blocks.sweeps import RNN, Previous


class BagOfWords(Composite):
    """Take a tree or sequence of vectors to the mean over its words."""

    def open(self) -> Block:
        return Words() >> Mean()


class LSTM(Cell):
    """Read the words from left to right. It gives the last state, or all if `every_word`."""

    every_word: bool = False

    def cell(self) -> Block:
        return RNN(**self.lstm_after(Previous("h"), Previous("c")))

    def open(self) -> Block:
        states = Words() >> self.cell()
        return states if self.every_word else states >> Get(-1)


class BiLSTM(LSTM):
    """An LSTM in each direction over the words, joined into 2 * width."""

    def open(self) -> Block:
        backwards = Get(slice(None, None, -1))
        forward, backward = self.cell().named("forward"), backwards >> self.cell().named("backward")
        if self.every_word:
            return Words() >> AllOf(forward, backward >> backwards) >> Zip() >> Concat()
        return Words() >> AllOf(forward >> Get(-1), backward >> Get(-1)) >> Concat()


class Features(Composite):
    """Take a tree to the sum of a vector for each of a word's features, such as Number=Plur."""

    width: int

    def open(self) -> Block:
        return Column("feats") >> Map(Split("|") >> Map(Embed(width=self.width)) >> Sum())


class Characters(Composite):
    """Take a tree to a vector for each word's spelling: the last state of an LSTM over it."""

    width: int
    embedding: int = 24

    def open(self) -> Block:
        states = Map(Embed(width=self.embedding)) >> LSTM(self.width).cell()
        return Column("word") >> Map(states >> Get(slice(-1, None)) >> Sum())


class Compare(Composite):
    """Take two vectors a and b to [a * b; |a - b|]."""

    def open(self) -> Block:
        return AllOf(Get(0) * Get(1), Get(0) - Get(1) >> Abs()) >> Concat()


class Similarity(Composite):
    """The head of Tai, Socher and Manning (2015) for a pair of vectors rated `low` to `high`."""

    label: str = field(default="label", metadata=POSITIONAL)
    hidden: int = 50
    low: int = 1
    high: int = 5
    weight: float = 1.0

    def open(self) -> Block:
        rate = Rate(self.label, self.low, self.high, weight=self.weight)
        return Compare() >> Linear(self.hidden) >> Sigmoid() >> rate


class Entailment(Composite):
    """Classify a pair of vectors from [a; b; a * b; |a - b|], so that their order counts."""

    label: str = field(default="entailment", metadata=POSITIONAL)
    hidden: int = 100
    weight: float = 1.0

    def open(self) -> Block:
        features = AllOf(Get(0), Get(1), Compare()) >> Concat()
        return features >> Linear(self.hidden) >> ReLU() >> Classify(self.label, weight=self.weight)
