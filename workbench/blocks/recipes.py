"""Prebuilt blocks around the cells: baselines that ignore the tree, inputs, and heads for pairs."""

from __future__ import annotations

from dataclasses import field

from workbench.blocks.base import Block, Composite, check_width
from workbench.blocks.cells import Cell
from workbench.blocks.embeddings import Embed
from workbench.blocks.heads import Classify, Rate
from workbench.blocks.inputs import POSITIONAL, Column, Get, Split
from workbench.blocks.layers import Abs, Concat, Dropout, Linear, ReLU, Sigmoid
from workbench.blocks.sequences import Map, Mean, Sum, Words, Zip
from workbench.blocks.structure import AllOf, Use, Wire
from workbench.blocks.sweeps import RNN, Previous

_DEEPEST_FRACTAL = 5


def _last() -> Block:
    """The last item of a sequence; of an empty one, zeros."""
    return Get(slice(-1, None)) >> Sum()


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
        return states if self.every_word else states >> _last()


class BiLSTM(LSTM):
    """An LSTM in each direction over the words, joined into 2 * width."""

    def open(self) -> Block:
        backwards = Get(slice(None, None, -1))
        forward, backward = self.cell().named("forward"), backwards >> self.cell().named("backward")
        if self.every_word:
            return Words() >> AllOf(forward, backward >> backwards) >> Zip() >> Concat()
        return Words() >> AllOf(forward >> _last(), backward >> _last()) >> Concat()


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
        return Column("word") >> Map(states >> _last())


class Fractal(Composite):
    """A FractalNet (Larsson and others 2017): the mean of `layer` and of two fractals in a row,
    nested `depth` times. Every copy of `layer` has its own weights.

    While training, each join drops each of its two paths with probability `drop_path`, but never
    both.
    """

    layer: Block
    depth: int
    drop_path: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_width(self, self.depth, "depth")
        if self.depth > _DEEPEST_FRACTAL:
            raise ValueError(f"A Fractal doubles with each depth; the most is {_DEEPEST_FRACTAL}.")
        self.open()  # checks the other arguments

    def open(self) -> Block:
        half = (
            self.layer if self.depth == 1 else Fractal(self.layer, self.depth - 1, self.drop_path)
        )
        ones = 0 * Use("short") + 1
        dropped = 1 - (ones >> Dropout(self.drop_path, "node")) >> ReLU()
        return Wire(
            short=self.layer,
            long=half >> half,
            # Two draws: 1 or 0 if one path is dropped, and a half if neither or both are.
            share=(1 + dropped - dropped) / 2,
            out=Use("share") * Use("short") + (1 - Use("share")) * Use("long"),
        )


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
        rate = Rate(self.label, low=self.low, high=self.high, weight=self.weight)
        return Compare() >> Linear(self.hidden) >> Sigmoid() >> rate


class Entailment(Composite):
    """Classify a pair of vectors from [a; b; a * b; |a - b|], so that their order counts."""

    label: str = field(default="entailment", metadata=POSITIONAL)
    hidden: int = 100
    weight: float = 1.0

    def open(self) -> Block:
        features = AllOf(Get(0), Get(1), Compare()) >> Concat()
        return features >> Linear(self.hidden) >> ReLU() >> Classify(self.label, weight=self.weight)
