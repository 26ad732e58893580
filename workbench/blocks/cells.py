"""Prebuilt cells. Each takes Tree[Vector] to Tree[Vector], and opens into public blocks."""

from __future__ import annotations

from dataclasses import field

from workbench.blocks.base import Block, Composite, check_width
from workbench.blocks.embeddings import TypedLinear
from workbench.blocks.inputs import Get
from workbench.blocks.layers import (
    Bilinear,
    Concat,
    Constant,
    Dropout,
    Linear,
    Scale,
    Sigmoid,
    Tanh,
)
from workbench.blocks.sequences import Broadcast, Pad, Softmax, Sum
from workbench.blocks.structure import AllOf, Identity, Use
from workbench.blocks.sweeps import BottomUp, Children, Node, Parent, TopDown


class Cell(Composite):
    """What a cell's class builds on: a width, and parts for the steps that its `open` gives.

    `dropout` applies to the input and the candidate, `gate_dropout` to the gates.
    """

    width: int
    dropout: float = field(default=0.0, kw_only=True)
    gate_dropout: float = field(default=0.0, kw_only=True)
    dropout_per: str = field(default="element", kw_only=True)

    def __post_init__(self) -> None:
        check_width(self, self.width)
        self.open()  # checks the other arguments

    def drop(self) -> Block:
        return Dropout(self.dropout, self.dropout_per)

    def affine(self, *inputs: Block, bias: float = 0.0) -> Block:
        return AllOf(*inputs) >> Concat() >> Linear(self.width, initial_bias=bias)

    def gate(self, *inputs: Block, bias: float = 0.0) -> Block:
        dropout = Dropout(self.gate_dropout, self.dropout_per)
        return self.affine(*inputs, bias=bias) >> Sigmoid() >> dropout

    def candidate(self, *inputs: Block) -> Block:
        return self.affine(*inputs) >> Tanh() >> self.drop()

    def lstm(self, context: Block, kept: Block, **forget_gates: Block) -> dict[str, Block]:
        """The steps of an LSTM that reads `context`, and adds `kept` to its memory."""
        return {
            "input": self.gate(Use("x"), context),
            "output": self.gate(Use("x"), context),
            "candidate": self.candidate(Use("x"), context),
            **forget_gates,
            "c": Use("input") * Use("candidate") + kept,
            "h": Use("output") * (Use("c") >> Tanh()),
        }

    def lstm_after(self, h: Block, c: Block) -> dict[str, Block]:
        """The steps of an LSTM with one predecessor."""
        forget = self.gate(Use("x"), Use("before"), bias=1.0)
        return {"x": self.drop(), "before": h} | self.lstm(
            Use("before"), Use("forget") * c, forget=forget
        )


class ChildSumTreeLSTM(Cell):
    """The Tree-LSTM for any number of unordered children (Tai, Socher and Manning 2015)."""

    def pooling(self) -> dict[str, Block]:
        return {"total": Children("h") >> Sum()}

    def open(self) -> BottomUp:
        forget = self.gate(Use("x") >> Broadcast(), Children("h"))
        kept = Use("forget") * Children("c") >> Sum()
        return BottomUp(
            x=self.drop(), **self.pooling(), **self.lstm(Use("total"), kept, forget=forget)
        )


class AttentiveTreeLSTM(ChildSumTreeLSTM):
    """A child-sum Tree-LSTM that weighs the children by a = softmax(v tanh(W x + U h_k + b))."""

    def pooling(self) -> dict[str, Block]:
        match = self.affine(Use("x") >> Broadcast(), Children("h")) >> Tanh()
        return {
            "attention": match >> Linear(1, bias=False) >> Softmax(),
            "total": AllOf(Children("h"), Use("attention")) >> Scale() >> Sum(),
        }


class OrderedCell(Cell):
    """A cell with its own weights for each child's position. More than `arity` is an error."""

    arity: int = 2

    def __post_init__(self) -> None:
        check_width(self, self.arity, "arity")
        super().__post_init__()

    def each_child(self, name: str) -> Block:
        return Children(name) >> Pad(self.arity)


class NaryTreeLSTM(OrderedCell):
    """The Tree-LSTM with a forget gate for each child's position, whose bias starts at 1."""

    def open(self) -> BottomUp:
        places = range(self.arity)
        gates = {f"forget_{k + 1}": self.gate(Use("x"), Use("children"), bias=1.0) for k in places}
        first, *rest = (Use(gate) * (Use("memories") >> Get(k)) for k, gate in enumerate(gates))
        return BottomUp(
            x=self.drop(),
            children=self.each_child("h"),
            memories=self.each_child("c"),
            **self.lstm(Use("children"), sum(rest, first), **gates),
        )


class RecursiveNetwork(OrderedCell):
    """h = tanh(W [x; h_1; ...; h_arity] + b). At a phrase, which has no word, x is zero."""

    def composition(self) -> Block:
        return self.affine(Use("x"), Use("children"))

    def open(self) -> BottomUp:
        return BottomUp(
            x=self.drop(),
            children=self.each_child("h") >> Concat(),
            h=self.composition() >> Tanh() >> self.drop(),
        )


class RNTN(RecursiveNetwork):
    """The recursive network plus a quadratic form of the children (Socher and others 2013)."""

    def composition(self) -> Block:
        return super().composition() + (Use("children") >> Bilinear(self.width))


class ChildSumTreeGRU(Cell):
    """A GRU over the sum of the children, with a reset gate for each child."""

    def open(self) -> BottomUp:
        return BottomUp(
            x=self.drop(),
            total=Children("h") >> Sum(),
            update=self.gate(Use("x"), Use("total")),
            reset=self.gate(Use("x") >> Broadcast(), Children("h")),
            candidate=self.candidate(Use("x"), Use("reset") * Children("h") >> Sum()),
            h=(1 - Use("update")) * Use("candidate") + Use("update") * Use("total"),
        )


class DTRNN(Cell):
    """A matrix for each relation, and children weighed by their size (Socher and others 2014)."""

    column: str = "relation"

    def open(self) -> BottomUp:
        own = Use("x") >> Linear(self.width, bias=False)
        mean = AllOf(own + (Children("message") >> Sum()), 1 / Use("size")) >> Scale()
        typed = AllOf(Use("h"), Node(self.column)) >> TypedLinear()
        return BottomUp(
            x=self.drop(),
            size=Constant(1) + (Children("size") >> Sum()),
            h=mean >> Tanh() >> self.drop(),
            message=AllOf(typed, Use("size")) >> Scale(),
            state=Use("h"),
        )


class TopDownLSTM(Cell):
    """An LSTM along each path from the root to a leaf."""

    def open(self) -> TopDown:
        return TopDown(**self.lstm_after(Parent("h"), Parent("c")))


class Bidirectional(Composite):
    """Run a cell up the tree, then `down` over its states, and join the two at each node.

    The default for `down` is a TopDownLSTM as wide as `up`.
    """

    up: Block
    down: Block | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.down is None and not isinstance(self.up, Cell):
            raise ValueError("Give the top-down cell too: Bidirectional(cell, TopDownLSTM(100)).")

    def open(self) -> Block:
        down = self.down or TopDownLSTM(self.up.width)  # type: ignore[attr-defined]
        return self.up.named("up") >> AllOf(Identity(), down.named("down")) >> Concat()
