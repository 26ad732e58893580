"""An LSTM as one step of a larger cell, such as SPINN's tracker."""

from workbench.blocks.base import Block
from workbench.blocks.inputs import Get
from workbench.blocks.layers import Concat
from workbench.blocks.recipes import LSTM
from workbench.blocks.structure import AllOf, Use, Wire

H, C = Get(0), Get(1)  # the halves of an LSTM's state


def lstm_step(width: int, inputs: list[Block], before: Block) -> Block:
    """Give the next (h, c) from the joined `inputs`, and from that of an earlier step."""
    steps = LSTM(width).lstm_after(before >> H, before >> C)
    return AllOf(*inputs) >> Concat() >> Wire(**steps, state=AllOf(Use("h"), Use("c")))
