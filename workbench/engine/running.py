"""Compile programs on demand, lend out their workspaces, and join them to autograd."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import torch

from workbench.blocks.domains import Domain
from workbench.blocks.errors import BlockTypeError
from workbench.blocks.terms import Term
from workbench.blocks.torch_modes import no_autocast
from workbench.blocks.weights import Weights
from workbench.engine.backends import choose
from workbench.engine.encoded import Batch
from workbench.engine.gradients import Rows
from workbench.engine.program import Program
from workbench.engine.workspace import Workspace


class Pass:
    """One batch, run forward. It holds a workspace, which no other pass uses while it lives."""

    _idle: list[Workspace] | None = None

    def __init__(self, workspace: Workspace, idle: list[Workspace], batch: Batch) -> None:
        with torch.no_grad(), no_autocast(workspace.like.device):
            self.results = workspace.forward(batch)
        # Only now: a workspace that was interrupted or ran out of memory is not used again.
        self.workspace, self._idle = workspace, idle

    def copies(self) -> list[torch.Tensor]:
        """The results on the CPU, in memory of their own."""
        return [result.to("cpu", copy=True) for result in self.results]

    def __del__(self) -> None:
        if self._idle is not None and len(self._idle) < 2:
            self._idle.append(self.workspace)


class Runner:
    """Runs the terms of one design with one set of weights. Threads may share it."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self._programs: dict[Any, Program] = {}
        self._idle: dict[Any, list[Workspace]] = {}

    def run(
        self,
        wanted: tuple[Term, ...],
        batch: Batch,
        kernels: str,
        trainable: Collection[str] = (),
        dropout: Mapping[str, float] | None = None,
    ) -> Pass:
        """Without `dropout`, the pass is not for training: a user's modules are in eval mode."""
        chances = masks.chances if (masks := batch.encoded.masks) else dropout or {}
        active = tuple(path for path, chance in chances.items() if chance > 0)
        if (key := (wanted, active, trainable)) not in self._programs:
            examples: Domain = batch.encoded.columns.graph.examples
            try:
                self._programs[key] = Program(list(wanted), examples, active, trainable)
            except RecursionError:
                raise BlockTypeError(
                    "this design joins or reuses one value too many times to be compiled.\n\n"
                    "Raise Python's limit with sys.setrecursionlimit."
                ) from None
        program, like = self._programs[key], self.weights.anchor
        idle = self._idle.setdefault((program, like.dtype, like.device, kernels), [])
        try:
            workspace = idle.pop()
        except IndexError:
            with torch.inference_mode(False):
                workspace = Workspace(program, self.weights, choose(like, kernels))
        workspace.dropout, workspace.training = chances, dropout is not None
        return Pass(workspace, idle, batch)

    def release(self) -> None:
        """Free the memory that is kept for the next batch."""
        pools, self._idle = self._idle, {}
        for idle in list(pools.values()):
            with suppress(IndexError):  # another thread may take one first
                while True:
                    idle.pop().close()


class _Recursion(torch.autograd.Function):
    """A whole pass as one node of autograd's graph, with its own reverse sweep."""

    @staticmethod
    def forward(ctx: Any, run: Pass, *parameters: torch.Tensor) -> tuple[torch.Tensor, ...]:
        ctx.run, ctx.parameters = run, parameters
        return tuple(result.clone() for result in run.results)

    @staticmethod
    def backward(ctx: Any, *seeds: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise RuntimeError(
                "A model has no second derivatives: leave out create_graph=True, or compute "
                "through model.block().eval(example)."
            )
        if (run := ctx.run) is None:
            raise RuntimeError("To go backward through a pass twice, use retain_graph=True.")
        # As torch frees its saved tensors, so that a loss that is kept does not hold a workspace.
        if not torch._C._autograd._get_current_graph_task_keep_graph():
            ctx.run = None
        workspace = run.workspace
        with no_autocast(workspace.like.device):
            gradients = workspace.backward(list(seeds))

        def dense(name: str, parameter: torch.Tensor) -> torch.Tensor:
            found = gradients.get(name)
            if found is None:
                return torch.zeros_like(parameter)
            return found.dense(parameter) if isinstance(found, Rows) else found.clone()

        return None, *map(dense, workspace.program.trainable, ctx.parameters)


def differentiable(run: Pass) -> tuple[torch.Tensor, ...]:
    """Copies of a pass's results that autograd can take gradients through."""
    workspace = run.workspace
    parameters = [workspace.weights.finder(name)() for name in workspace.program.trainable]
    return _Recursion.apply(run, *parameters)
