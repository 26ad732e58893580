"""The memory of a running program, reused from batch to batch, and the loop over its waves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch

from workbench.blocks.vocabulary import UNKNOWN
from workbench.blocks.weights import Weights
from workbench.engine import steps
from workbench.engine.backends import Backend
from workbench.engine.encoded import Batch
from workbench.engine.gradients import Gradient, Rows, summed
from workbench.engine.planning import Plan
from workbench.engine.products import spare_rows
from workbench.engine.program import Program
from workbench.engine.statements import Buffer, Kernel, Piece, Stage, View

Step = Callable[[int, int], None]  # does a statement to the rows from `low` up to `high`
Bound = list[tuple[bool, list[tuple[Step, int]]]]  # per stage: is it a loop; steps and spaces


class Workspace:
    """Runs one program on one batch at a time. Results are valid until the next batch."""

    plan: Plan
    batch: Batch

    def __init__(self, program: Program, weights: Weights, backend: type[Backend]) -> None:
        weights.check_shapes()
        self.program, self.weights = program, weights
        self.backend = backend(self)
        self.like = weights.anchor
        self.dropout: Mapping[str, float] = {}
        self.training = False
        self.calls: dict[Any, Any] = {}  # the autograd graphs of opaque operations, by wave
        self.called: dict[str, torch.Tensor] = {}  # and the gradients of their parameters
        self._generator: torch.Generator | None = None
        self._seeded = False
        self._tensors = {
            buffer: self.like.new_zeros(buffer.rows, buffer.width)
            for buffer in program.buffers
            if buffer.space is None
        }
        self._capacities = [-1] * len(program.spaces)
        # Tables are watched too: rows of another width would make torch move a kernel's buffer.
        names = [f"{lookup.path}.weight" for lookup in program.lookups.values()]
        names += [piece.name for piece in program.pieces]
        if program.trainable:
            weights.check_trainable(names)
        self._parameters = {name: weights.finder(name) for name in names}
        self._addresses: list[int] = []
        self._packed = [self._part(piece, piece.target) for piece in program.pieces]
        self._prepare_gradients()

    def tensor(self, view: View) -> torch.Tensor:
        whole = self._tensors[view.buffer]
        return whole if view.width == view.buffer.width else whole.narrow(1, view.start, view.width)

    def rows(self, view: View) -> torch.Tensor:
        assert view.buffer.space is not None
        return self.tensor(view)[1 : 1 + self.plan.sizes[self.program.spaces[view.buffer.space]]]

    def sources(self, buffer: Buffer) -> torch.Tensor:
        """For each row of a buffer, its row in the encoded data or in the embedding table."""
        assert buffer.space is not None
        size = self.plan.sizes[self.program.spaces[buffer.space]]
        return self.plan.index(self.program.indices[buffer.space], 1, 1 + size)

    def unknown_flags(self, looked_up: Buffer) -> torch.Tensor:
        """1 for the row of a lookup that stands for unknown values, and 0 for the others."""
        return (self.sources(looked_up) == UNKNOWN).to(self.like.dtype)

    def generator(self) -> torch.Generator:
        """Random numbers that depend only on the batch's seed and its examples."""
        self._generator = self._generator or torch.Generator(self.like.device)
        if not self._seeded:
            self._seeded = True
            self._generator.manual_seed(self.batch.own_seed)
        return self._generator

    def _part(self, piece: Piece, view: View) -> torch.Tensor:
        return self.tensor(view)[piece.row : piece.row + piece.rows]

    @staticmethod
    def _columns(piece: Piece, parameter: torch.Tensor) -> torch.Tensor:
        return parameter.reshape(piece.rows, -1)[
            :, piece.column : piece.column + piece.target.width
        ]

    def _prepare_gradients(self) -> None:
        learning = [piece for piece in self.program.pieces if piece.name in self.program.trainable]
        self._gradients = {p.name: torch.zeros_like(self._parameters[p.name]()) for p in learning}
        self._unpacked = [self._columns(piece, self._gradients[piece.name]) for piece in learning]
        self._packed_gradients = [self._part(piece, piece.target.adjoint) for piece in learning]
        covered = Counter[str]()
        for piece in learning:
            covered[piece.name] += piece.rows * piece.target.width
        self._used_once = all(covered[name] == g.numel() for name, g in self._gradients.items())
        biases = [b for b in self._tensors if b.learns and b.rows == 1]
        self._summed = [self._tensors[buffer.adjoint] for buffer in biases]
        self._lookups: dict[str, list[Buffer]] = {}
        self._unknowns: dict[str, list[Buffer]] = {}
        for fill in (fill for fill in self.program.fills if fill.result.learns):
            if (name := f"{fill.term.detail.path}.weight") in self.program.trainable:
                self._lookups.setdefault(name, []).append(fill.result)
            if (name := fill.term.detail.unknown) in self.program.trainable:
                self._unknowns.setdefault(name, []).append(fill.result)

    def close(self) -> None:
        """Free the memory now: the steps refer back to this, which only the collector sees."""
        vars(self).clear()

    @torch.inference_mode(False)
    def _make_room(self) -> None:
        sizes = self.plan.sizes
        self._capacities = [
            max(old, new + new // 4) for old, new in zip(self._capacities, sizes, strict=True)
        ]
        self._forward = self._clearing = self._backward = []  # type: Bound
        for buffer in self.program.buffers:
            if buffer.space is not None:
                self._tensors.pop(buffer, None)
                capacity = self._capacities[self.program.spaces[buffer.space]]
                rows = 1 + capacity + spare_rows(capacity)
                self._tensors[buffer] = self.like.new_zeros(rows, buffer.width)
        self._forward = self._bind(self.program.forward)
        self._clearing = self._bind(self.program.clearing)
        self._backward = self._bind(self.program.backward)

    def _bind(self, stages: list[Stage]) -> Bound:
        def step(statement: Any) -> Step:
            binder = self.backend.bind if isinstance(statement, Kernel) else steps.bind
            return binder(statement, self)

        spaces = self.program.spaces
        return [
            (stage.loop is not None, [(step(s), spaces[s.space]) for s in stage.statements])
            for stage in stages
        ]

    def _run(self, stages: Bound, backwards: bool) -> None:
        sizes, all_waves = self.plan.sizes, self.plan.waves
        for is_loop, bound in stages:
            if not is_loop:
                for step, space in bound:
                    step(1, 1 + sizes[space])
                continue
            timed: list[Any] = [(step, all_waves[space]) for step, space in bound]
            ends = range(1, max(len(waves) for _, waves in timed))
            for end in reversed(ends) if backwards else ends:
                for step, waves in timed:
                    if end < len(waves) and waves[end - 1] < waves[end]:
                        step(waves[end - 1], waves[end])

    def _pack(self) -> None:
        parameters = {name: find() for name, find in self._parameters.items()}
        addresses = [parameter.data_ptr() for parameter in parameters.values()]
        if addresses != self._addresses or not all(p.is_contiguous() for p in parameters.values()):
            self.weights.check_shapes()
            self._addresses = addresses
            pieces = self.program.pieces
            self._loose = [self._columns(p, parameters[p.name].detach()) for p in pieces]
        if self._packed:
            torch._foreach_copy_(self._packed, self._loose)

    def forward(self, batch: Batch) -> list[torch.Tensor]:
        """The rows of each wanted term. Call it with gradients off."""
        self.batch, self.plan = batch, batch.plan(self.program, self.like.device)
        self.calls, self._seeded = {}, False
        if not all(map(int.__le__, self.plan.sizes, self._capacities)):
            self._make_room()
        self._pack()
        self.backend.start(self)
        self._run(self._forward, backwards=False)
        return [self.rows(view) for view in self.program.results]

    def backward(self, seeds: list[torch.Tensor | None]) -> dict[str, Gradient]:
        """From the gradient of each result to that of each trainable parameter."""
        self.called = {}
        self._run(self._clearing, backwards=True)
        if self._summed:
            torch._foreach_zero_(self._summed)
        for view, seed in zip(self.program.results, seeds, strict=True):
            if seed is not None and view.buffer.learns:
                self.rows(view.adjoint).add_(seed)
        self._run(self._backward, backwards=True)
        if self._unpacked and self._used_once:
            torch._foreach_copy_(self._unpacked, self._packed_gradients)
        elif self._unpacked:
            torch._foreach_zero_(list(self._gradients.values()))
            for total, part in zip(self._unpacked, self._packed_gradients, strict=True):
                total += part
        tables = {name: self._table_gradient(uses) for name, uses in self._lookups.items()}
        unknowns = {name: self._unknown_gradient(uses) for name, uses in self._unknowns.items()}
        return {**self._gradients, **self.called, **tables, **unknowns}

    def _unknown_gradient(self, uses: list[Buffer]) -> torch.Tensor:
        parts = [self.unknown_flags(buffer) @ self.rows(buffer.adjoint.whole) for buffer in uses]
        return sum(parts[1:], parts[0])

    def _table_gradient(self, uses: list[Buffer]) -> Rows:
        values = [self.rows(buffer.adjoint.whole) for buffer in uses]
        if len(uses) == 1:
            return Rows(self.sources(uses[0]), values[0])
        starts = [self.plan.starts[self.program.indices[b.space]] for b in uses if b.space]
        ids = [self.plan.on_host[k : k + len(rows)] for k, rows in zip(starts, values, strict=True)]
        return summed(np.concatenate(ids), torch.cat(values))
