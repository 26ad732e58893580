"""Look inside a training step, for the trainer's diagnosis."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch

from workbench.blocks.errors import locate
from workbench.blocks.terms import Term, reachable
from workbench.blocks.tracing import Graph
from workbench.engine.encoded import Batch
from workbench.engine.gradients import Rows
from workbench.engine.loops import users_of
from workbench.engine.running import Pass
from workbench.engine.waves import ranges
from workbench.model.losses import loss_and_seeds

if TYPE_CHECKING:
    from workbench.model.model import Model

# A probe runs a few times in a whole training, so usually it is not worth compiling kernels for.
_ROWS_WORTH_COMPILING = 5000


class Activation(NamedTuple):
    path: str
    function: str  # "relu", "sigmoid" or "tanh"
    values: torch.Tensor
    feeds_head: bool  # whether these are the logits


@dataclass
class Probe:
    activations: list[Activation]
    # By cell: the mean norm of the gradient that reaches a node from its parent. The first entry
    # is for the children of the root.
    depth_gradients: dict[str, np.ndarray]


def _block_of(term: Term, graph: Graph, users: dict[Term, list[Term]]) -> str:
    """A block makes several terms, and only its last is its result."""
    while term not in graph.origins and users[term]:
        term = users[term][0]
    heads = {output.scores: output.path for output in graph.outputs}
    return graph.origins.get(term) or heads.get(term, "")


def _without_dropout(term: Term) -> Term:
    return _without_dropout(term.args[0]) if term.op == "dropout" else term


def _most_rows(batch: Batch, terms: list[Term]) -> int:
    offsets, examples = batch.encoded.columns.offsets, batch.examples
    starts = [offsets[term.domain] for term in terms if term.domain in offsets]
    return max((int((each[examples + 1] - each[examples]).sum()) for each in starts), default=0)


def probe(model: Model, batch: Batch) -> Probe:
    terms = reachable(model.scores)
    watched = [t for t in terms if t.op == "pointwise" and t.detail in ("relu", "sigmoid", "tanh")]
    kernels = None if _most_rows(batch, watched) > _ROWS_WORTH_COMPILING else "torch"
    run = model.run((*model.scores, *watched), batch, learning=True, kernels=kernels)
    users, logits = users_of(terms), set(map(_without_dropout, model.scores))
    activations = [
        Activation(_block_of(term, model.graph, users), term.detail, rows.clone(), term in logits)
        for term, rows in zip(watched, run.results[len(model.scores) :], strict=True)
    ]
    seeds = loss_and_seeds(run, model.class_weights)[1]
    with torch.no_grad():
        run.workspace.backward(seeds)
    return Probe(activations, _depth_gradients(run))


def _depth_gradients(run: Pass) -> dict[str, np.ndarray]:
    workspace, found = run.workspace, {}
    program, encoded, examples = (
        workspace.program,
        workspace.batch.encoded,
        workspace.batch.examples,
    )
    for stage in program.loops:
        assert stage.loop is not None
        states = [state for state in stage.loop.states if state in program.states]
        views = [program.states[s] for s in states if s.domain is states[0].domain]
        space = views[0].buffer.space
        if not (stage.loop.clocks and space and views[0].buffer.learns):
            continue
        offsets = encoded.columns.offsets[space.domain]
        rows = ranges(offsets[examples], offsets[examples + 1] - offsets[examples])
        by_wave = rows[np.argsort(encoded.waves(stage)[space][rows], kind="stable")]
        depths = encoded.waves(stage, backwards=True)[space][by_wave]
        gradients = torch.cat([workspace.rows(view.adjoint) for view in views], 1)
        totals = np.bincount(depths, gradients.cpu().double().norm(dim=1).numpy())
        found[states[0].detail.path] = (totals / np.maximum(np.bincount(depths), 1))[1:]
    return found


def waves(model: Model, batch: Batch) -> int:
    program = model.run(model.results, batch, kernels="torch").workspace.program
    levels = (batch.encoded.waves(stage).values() for stage in program.loops)
    return sum(max(int(rows.max(initial=-1)) for rows in stage) + 1 for stage in levels)


def first_non_finite(model: Model, batch: Batch) -> str | None:
    """Name the first value that is not finite although all its inputs are."""
    columns, everything = batch.encoded.columns, reachable(model.scores)
    terms = [term for term in everything if term.op != "lookup"]
    run = model.run(tuple(terms), batch, dropout=True, kernels="torch")
    users = users_of(everything)

    def marked(number: int, flags: torch.Tensor) -> np.ndarray:
        """Flags for the batch's rows of a term, as flags for its rows in the whole data."""
        marks = np.zeros(columns.size(terms[number].domain) + 1, dtype=bool)
        rows = run.workspace.sources(run.workspace.program.results[number].buffer)
        marks[rows[flags.any(1)].cpu().numpy()] = True
        return marks

    def named(term: Term, marks: np.ndarray) -> str:
        where = columns.error("", "", term.domain, int(marks.argmax()))
        return locate(_block_of(term, model.graph, users), where.example, where.node)

    bad = {term: marked(k, ~run.results[k].isfinite()) for k, term in enumerate(terms)}
    for term in terms:
        born = bad[term].copy()
        for arg in (arg for arg in term.args if arg in bad):
            if term.op == "gather":
                born[:-1] &= ~bad[arg][columns.follow(term.domain, [term.detail])]
            elif term.op == "reduce":
                born[columns.follow(arg.domain, term.detail[1])[bad[arg][:-1]]] = False
            else:
                born &= ~bad[arg]
        if born.any():
            return named(term, born)
    for k, term in enumerate(terms):
        # The one finite result of a fused function whose gradient is not.
        is_root = term.op == "pointwise" and term.detail == "sqrt"
        if is_root and (zeros := marked(k, run.results[k] == 0)).any():
            return named(term, zeros)
    return _in_loss_or_gradient(model, batch)


def _in_loss_or_gradient(model: Model, batch: Batch) -> str | None:
    for alone in batch.encoded.batches(list(batch.examples[:, None]), batch.seed):
        loss, gradients = model.gradients(alone)
        blocks = [] if loss.isfinite() else [model.graph.outputs[0].path]
        for name in reversed([name for name, _ in model.named_parameters() if name in gradients]):
            found = gradients[name]
            if not (found.values if isinstance(found, Rows) else found).isfinite().all():
                blocks.append(model.block_of(name))
        if blocks:
            return locate(blocks[0], int(alone.examples[0]), None)
    return None
