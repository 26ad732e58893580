"""The transducer's network, as blocks. Given an alignment, its steps are ordinary data:

{"input": frames, "steps": [{"block": 0, "previous": 0}, ...], "action": ["<e>", ...]}
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from workbench.blocks.base import Block, Composite, check_width, fix
from workbench.blocks.domains import Domain, Relation, bulk, integers, take
from workbench.blocks.embeddings import Embed
from workbench.blocks.functions import Function
from workbench.blocks.heads import Classify
from workbench.blocks.inputs import Get, OneHot, Vector, as_sequence, field_of
from workbench.blocks.layers import Concat, Dropout, Linear, Scale, Tanh
from workbench.blocks.plain import Evaluating
from workbench.blocks.recipes import LSTM
from workbench.blocks.sequences import Broadcast, Map, Pad, Softmax, Sum
from workbench.blocks.structure import AllOf, Use
from workbench.blocks.sweeps import RNN, Previous
from workbench.blocks.tracing import Tracing
from workbench.blocks.values import Fields, Items, Seq, Value, move
from workbench.transitions.recurrent import H, lstm_step

END = "<e>"  # of a block; it is action 0, and the `previous` action of the first step
ATTENTIONS = ("mlp", "dot", "lstm", None)
_PARTS = ("step", "frames", "places")


class Blockwise(Block):
    """Take (frames, steps) to a record for each step: the `step`, and the `frames` of its block
    with their `places` in it. A block has `size` frames; the last may have fewer."""

    size: int

    def trace(self, given: Value, at: Tracing) -> Value:
        frames, steps = at.sequence(given.values[0]), as_sequence(given.values[1], at)
        assert frames.domain.lengths is not None
        blocks = integers(field_of(steps.item, "block", path=at.path))
        total, start = (
            take(column, steps.domain.up)
            for column in (frames.domain.lengths, frames.domain.starts)
        )
        lengths = bulk(lambda block, n: np.minimum(n - block * self.size, self.size), blocks, total)
        first = bulk(lambda block, start: start + block * self.size, blocks, start)
        window = Domain(lengths, never_empty=True)
        rows = bulk(np.add, take(first, window.up), window.position)
        inside = Seq(window, move(frames.item, Relation(rows, frames.domain)))
        return Seq(steps.domain, Fields((steps.item, inside, Seq(window, window.position)), _PARTS))

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        frames, steps = given.values

        def record(step: Any) -> Fields:
            inside = frames.values[step["block"] * self.size :][: self.size]
            return Fields((step, Items(inside), Items(list(range(len(inside))))), _PARTS)

        return Items(list(map(record, steps)))


def _row_sums(rows: torch.Tensor) -> torch.Tensor:
    return rows.sum(1, keepdim=True)


class Transduce(Composite):
    """An LSTM over the frames, and at each step, with y the action before:

    query = LSTM([previous context; y]), context = attention(query, the block's frames),
    top = LSTM([context; query]), and a softmax on top. The state carries across blocks.
    """

    symbols: Sequence[Any]
    frame_width: int | None = None  # None if the input is symbols
    width: int = 100
    block: int = 1
    attention: str | None = "mlp"
    embedding: int = 32
    encoder_layers: int = 1
    dropout: float = 0.0

    def __post_init__(self) -> None:
        fix(self, symbols=tuple(self.symbols))
        for name in ("width", "block", "embedding", "encoder_layers"):
            check_width(self, getattr(self, name), name)
        if self.attention not in ATTENTIONS:
            raise ValueError(f"attention must be one of {ATTENTIONS}, not {self.attention!r}.")

    def encoder(self) -> Block:
        frame = Vector(self.frame_width) if self.frame_width else Embed(width=self.embedding)
        layers = Get("input") >> Map(frame)
        for _ in range(self.encoder_layers):
            layers >>= LSTM(self.width, every_word=True) >> Dropout(self.dropout)
        return layers.named("encoder")

    def attending(self) -> dict[str, Block]:
        frames, query = Get("frames"), Use("query") >> H >> Broadcast()
        if self.block == 1:
            return {"context": frames >> Sum()}
        if self.attention is None:
            return {"context": frames >> Get(-1)}
        steps: dict[str, Block] = {}
        hidden = AllOf(query, frames) >> Concat() >> Linear(self.width) >> Tanh()
        scores = hidden >> Linear(1, bias=False)
        if self.attention == "dot":
            scores = query * frames >> Function(_row_sums)
        elif self.attention == "lstm":
            steps["focus"] = lstm_step(self.width, [scores >> Pad(self.block)], Previous("focus"))
            by_place = Use("focus") >> H >> Linear(self.block) >> Broadcast()
            scores = by_place * (Get("places") >> OneHot(self.block)) >> Function(_row_sums)
        return steps | {
            "attention": scores >> Softmax(),
            "context": AllOf(frames, Use("attention")) >> Scale() >> Sum(),
        }

    def open(self) -> Block:
        actions = (END, *self.symbols)
        previous = Get("step") >> Embed("previous", self.embedding, size=len(actions))
        cell = RNN(
            query=lstm_step(self.width, [Previous("context"), previous], Previous("query")),
            **self.attending(),
            top=lstm_step(self.width, [Use("context"), Use("query") >> H], Previous("top")),
            output=Use("top") >> H >> Dropout(self.dropout),
        )
        steps = AllOf(self.encoder(), Get("steps")) >> Blockwise(self.block)
        return steps >> cell.named("transducer") >> Classify("action", classes=actions)
