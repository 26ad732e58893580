"""Meet a pass's scores with their labels."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import torch

from workbench.blocks.errors import BlockTypeError, DataError
from workbench.blocks.heads import Classify, Head, Output
from workbench.blocks.vocabulary import UNKNOWN
from workbench.engine.encoded import Encoded
from workbench.engine.running import Pass

ClassWeights = Mapping[Any, float] | None
_SUM = 2  # aten's number for reduction="sum"


def has_label(targets: np.ndarray) -> np.ndarray:
    return targets >= 0 if targets.dtype.kind == "i" else ~np.isnan(targets)


def check_labels(encoded: Encoded) -> None:
    """Nodes may lack labels, and an example may lack those of some heads, but not of all."""
    columns, outputs = encoded.columns, encoded.columns.graph.outputs
    if not outputs:
        raise BlockTypeError("this design has no loss. End it in a head, such as `>> Classify()`.")
    covered = np.zeros(len(encoded), dtype=bool)
    for output in outputs:
        domain = output.scores.domain
        if output.labels is None:
            covered |= all(other.labels is None for other in outputs)
            continue
        if vocabulary := encoded.vocabularies.get(output.path):
            for row in np.flatnonzero(encoded.codes(output.labels, output.path) == UNKNOWN)[:1]:
                cause = (
                    f"the label {columns[output.labels][row]!r} is not one of the model's classes, "
                    f"{vocabulary.values[:20]}. To add it, use Classify(classes=[...])."
                )
                raise columns.error(cause, output.path, domain, row)
        present = has_label(encoded.targets(output))
        covered |= present if domain is columns.graph.examples else present.any()
    for example in np.flatnonzero(~covered)[:1]:
        cause = f"the example has no {outputs[0].head.label!r}, which the loss needs."
        raise DataError(cause, outputs[0].path, int(example))


def _class_weights(output: Output, encoded: Encoded, weights: ClassWeights, like: Any) -> Any:
    vocabulary = encoded.vocabularies.get(output.path)
    if not (weights and vocabulary):
        return None
    return encoded.constants(tuple(weights.get(name, 1.0) for name in vocabulary.values), like)


def _targets(run: Pass, number: int) -> Any:
    workspace = run.workspace
    encoded = workspace.batch.encoded
    output = encoded.columns.graph.outputs[number]
    if output.labels is None:
        return None
    rows = workspace.sources(workspace.program.results[number].buffer)
    return encoded.table(output, workspace.like).index_select(0, rows)


def _heads(run: Pass, weights: ClassWeights) -> Iterator[tuple[Head, Any, Any, float]]:
    """Each head, with its targets, its class weights and its factor in the batch's loss."""
    batch, like = run.workspace.batch, run.workspace.like
    for number, output in enumerate(batch.encoded.columns.graph.outputs):
        by_class = _class_weights(output, batch.encoded, weights, like)
        yield output.head, _targets(run, number), by_class, output.head.weight / len(batch)


def mean_loss(run: Pass, scores: Sequence[torch.Tensor], weights: ClassWeights) -> torch.Tensor:
    """Summed over labelled rows and weighted heads, and averaged over the examples."""
    pairs = zip(_heads(run, weights), scores, strict=False)
    return reduce(
        add, (head.loss(rows, *labels) * factor for (head, *labels, factor), rows in pairs)
    )


def _loss_and_gradient(head: Head, scores: torch.Tensor, targets: Any, weights: Any) -> Any:
    if type(head).loss is Classify.loss and weights is None:
        # The operations that autograd would run. Starting it takes a tenth of a small step.
        logs = scores.log_softmax(1)
        loss, count = torch.ops.aten.nll_loss_forward.default(logs, targets, None, _SUM, -1)
        one = torch.ones_like(loss)
        picked = torch.ops.aten.nll_loss_backward.default(one, logs, targets, None, _SUM, -1, count)
        return loss, torch._log_softmax_backward_data(picked, logs, 1, logs.dtype)
    with torch.enable_grad():
        loss = head.loss(scores := scores.detach().requires_grad_(), targets, weights)
    return loss.detach(), torch.autograd.grad(loss, scores)[0]


def loss_and_seeds(run: Pass, weights: ClassWeights) -> tuple[torch.Tensor, list[Any]]:
    """The loss, and its gradient with respect to each result."""
    losses, seeds = [], list[Any]([None] * len(run.results))
    for number, (head, targets, by_class, factor) in enumerate(_heads(run, weights)):
        loss, gradient = _loss_and_gradient(head, run.results[number], targets, by_class)
        losses.append(loss * factor)
        seeds[number] = gradient * factor
    return reduce(add, losses), seeds
