"""Compile the terms that are wanted of a design into fused forward and backward stages."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from workbench.blocks.domains import Domain
from workbench.blocks.terms import Lookup, Term
from workbench.engine.adjoint import differentiate
from workbench.engine.fusion import fuse
from workbench.engine.lowering import Lowering
from workbench.engine.rewriting import cut_chains, settle_dropout, split_products
from workbench.engine.statements import Access, Buffer, Fill, Index, Space, Stage, View


class Program:
    """`dropout` names the sites that are on. With nothing `trainable` there is no backward pass."""

    def __init__(
        self,
        wanted: list[Term],
        examples: Domain,
        dropout: Collection[str] = (),
        trainable: Collection[str] = (),
    ) -> None:
        rewritten = cut_chains(split_products(settle_dropout(wanted, dropout, examples)))
        lowered = Lowering(rewritten, trainable)
        self.wanted, self.trainable = wanted, trainable
        self.results: list[View] = lowered.results
        self.pieces, self.states = lowered.pieces, lowered.states
        seeded = [view.buffer for view in self.results if view.buffer.learns]
        clearing, *backward = differentiate(lowered.stages, seeded)
        forward = [lowered.resets, *lowered.stages]
        self.loops = [stage for stage in forward if stage.loop]
        self.forward, self.clearing, self.backward = map(_fused, (forward, [clearing], backward))

        statements = [s for stage in (*forward, clearing, *backward) for s in stage.statements]
        accesses: list[Access] = [a for s in statements for a in (*s.reads(), *s.writes())]
        self.fills = [statement for statement in statements if isinstance(statement, Fill)]
        self.lookups: dict[Domain, Lookup] = {
            fill.term.domain: fill.term.detail for fill in self.fills if fill.term.op == "lookup"
        }
        self.buffers = list(dict.fromkeys(self._buffers(accesses)))
        spaces = [s.space for s in statements] + [b.space for b in self.buffers if b.space]
        self.spaces: dict[Space, int] = _numbered(spaces)
        # A bare space stands for its rows' numbers in the encoded data or the embedding table.
        sources = [fill.space for fill in self.fills] + [v.buffer.space for v in self.results]
        self.indices: dict[Index | Space, int] = _numbered([a.index for a in accesses] + sources)

    def _buffers(self, accesses: list[Access]) -> Iterator[Buffer]:
        yield from (access.view.buffer for access in accesses)
        for view in (*self.results, *(piece.target for piece in self.pieces)):
            yield from [view.buffer, view.buffer.adjoint][: 1 + view.buffer.learns]


def _fused(stages: list[Stage]) -> list[Stage]:
    return [fuse(stage) for stage in stages if stage.statements]


def _numbered(things: list[Any]) -> dict[Any, int]:
    return {thing: number for number, thing in enumerate(dict.fromkeys(filter(None, things)))}
