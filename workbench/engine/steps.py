"""Run the statements that are not elementwise: products, fills and opaque calls."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch

from workbench.blocks.weights import in_mode
from workbench.engine.masks import fill_mask
from workbench.engine.products import bind_product, bind_weight_gradient
from workbench.engine.statements import (
    Call,
    CallGradient,
    Fill,
    Product,
    Statement,
    WeightGradient,
)

if TYPE_CHECKING:
    from workbench.engine.workspace import Step, Workspace


def bind(statement: Any, workspace: Workspace) -> Step:
    return _BINDERS[type(statement)](statement, workspace)


def _fill(fill: Fill, workspace: Workspace) -> Step:
    term, result = fill.term, workspace.tensor(fill.result.whole)

    def draw(low: int, high: int) -> None:
        encoded, rows = workspace.batch.encoded, result[low:high]
        if encoded.masks is None:
            fill_mask(rows, workspace.dropout[term.detail.path], workspace.generator())
        else:
            table = encoded.masks.table(term, encoded.columns.size(term.domain))
            torch.index_select(table, 0, workspace.sources(fill.result), out=rows)

    def fetch(low: int, high: int) -> None:
        if low == high:
            return
        if term.op == "lookup":
            table = workspace.weights.at(term.detail.path).weight.detach()
        else:
            table = workspace.batch.encoded.table(term.detail, result)
        torch.index_select(table, 0, workspace.sources(fill.result), out=result[low:high])

    def fetch_with_unknown(low: int, high: int) -> None:
        fetch(low, high)
        unknown = workspace.weights.finder(term.detail.unknown)()
        result[low:high].addr_(workspace.unknown_flags(fill.result), unknown)

    if term.op == "noise":
        return draw
    return fetch_with_unknown if term.op == "lookup" and term.detail.unknown else fetch


def _trainable(call: Call, workspace: Workspace) -> list[str]:
    prefix = f"{call.opaque.path}."
    return [name for name in workspace.program.trainable if name.startswith(prefix)]


def _call(call: Call, workspace: Workspace) -> Step:
    given = [(workspace.tensor(view), shape, view.buffer.learns) for view, shape in call.given]
    result = workspace.tensor(call.result.whole)
    finders = list(map(workspace.weights.finder, _trainable(call, workspace)))

    def step(low: int, high: int) -> None:
        if low == high:
            return
        # Autograd keeps these, so they must not be views of buffers that later waves write to.
        inputs = [
            rows[low:high].reshape(high - low, *shape).clone().requires_grad_(learns)
            for rows, shape, learns in given
        ]
        module = workspace.weights.at(call.opaque.path)
        with torch.set_grad_enabled(call.result.learns), in_mode(module, workspace.training):
            output = call.opaque.call(module, *inputs)
        result[low:high] = output
        if output.requires_grad:
            learning = [rows for rows in inputs if rows.requires_grad]
            workspace.calls[call, low] = learning + [find() for find in finders], output

    return step


def _call_gradient(statement: CallGradient, workspace: Workspace) -> Step:
    call = statement.of
    seeds = workspace.tensor(call.result.adjoint.whole)
    totals = [workspace.tensor(view.adjoint) for view, _ in call.given if view.buffer.learns]
    names = _trainable(call, workspace)

    def step(low: int, high: int) -> None:
        if (call, low) not in workspace.calls:
            return
        wanted, output = workspace.calls[call, low]
        found = torch.autograd.grad(output, wanted, seeds[low:high], True, materialize_grads=True)
        for total, gradient in zip(totals, found, strict=False):
            total[low:high] += gradient.reshape(high - low, -1)
        for name, gradient in zip(names, found[len(totals) :], strict=True):
            gradient = gradient.to_dense()
            earlier = workspace.called.get(name)
            workspace.called[name] = gradient.clone() if earlier is None else earlier.add_(gradient)

    return step


_BINDERS: dict[type[Statement], Any] = {
    Product: bind_product,
    WeightGradient: bind_weight_gradient,
    Fill: _fill,
    Call: _call,
    CallGradient: _call_gradient,
}
