"""Run a cell one step at a time, for when its links are chosen as it goes.

What does not depend on the steps is computed beforehand, in waves. That includes each product
behind a relation that `shrinks`, so a parser's step is little more than a sum of table rows.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from workbench.blocks.domains import Column, Data, Domain, Relation
from workbench.blocks.terms import Term, reachable
from workbench.blocks.torch_modes import no_autocast
from workbench.blocks.weights import Weights, in_mode
from workbench.engine.masks import Masks
from workbench.engine.rewriting import settle_dropout, split_products
from workbench.engine.torch_kernels import FUNCTIONS


class LooksAhead(ValueError):
    """A value needs all the steps at once, so it cannot be computed while they are being chosen."""


class Stepper:
    """The `wanted` terms of the domain `steps`, split into `beforehand` and the work of a step.

    A step may have rows of its own below it, such as the frames that it attends to.
    `dropout` names the sites that are on, whose masks `start` must then be given.
    """

    def __init__(
        self, wanted: Sequence[Term], steps: Domain, examples: Domain, dropout: Collection[str] = ()
    ) -> None:
        self.steps = steps
        self.wanted = split_products(settle_dropout(list(wanted), dropout, examples))
        terms = reachable(self.wanted)
        # An embedding that the steps index is used whole, with any products taken of it.
        lookups = (t for t in terms if t.op == "lookup" and self.owns(t.detail.ids.index.domain))
        self.lookups = {term.domain: term.detail.path for term in lookups}
        self.each_step = [term for term in terms if self.owns(term.domain)]
        self.tables = [term for term in terms if term.domain in self.lookups]
        self.states = [term for term in self.each_step if term.op == "state"]
        inside = {*self.each_step, *self.tables}
        read = (arg for term in self.each_step for arg in term.args if arg not in inside)
        self.beforehand = tuple(dict.fromkeys(read))
        nested = any(state.domain is not steps for state in self.states)
        if nested or not inside.isdisjoint(reachable(self.beforehand)):
            raise LooksAhead

    def owns(self, domain: Domain) -> bool:
        while domain is not self.steps and domain.lengths is not None:
            domain = domain.lengths.domain
        return domain is self.steps

    def start(
        self,
        weights: Weights,
        beforehand: Sequence[torch.Tensor],
        columns: Mapping[Data, Column] | None = None,
        masks: Masks | None = None,
    ) -> Stepping:
        """`beforehand` has all the rows of those terms; `columns`, data that is not the steps'."""
        return Stepping(self, weights, beforehand, columns or {}, masks)


class _Columns(dict[Any, Column]):
    """Columns that are computed when first asked for; those that `outer` has are kept there."""

    outer: Callable[[Data], _Columns | None] = staticmethod(lambda data: None)

    def __missing__(self, key: Data | Relation) -> Column:
        if isinstance(key, Relation):
            return self[key.index]
        if (outer := self.outer(key)) is not None:
            return outer[key]
        assert key.compute is not None, "a column of the steps was not given"
        self[key] = key.compute(*(self[data] for data in key.inputs))
        return self[key]


def _under_zeros(rows: torch.Tensor) -> torch.Tensor:
    """A table whose row 0 is what a link without a target reads."""
    return torch.nn.functional.pad(rows, (0, 0, 1, 0))


class Stepping:
    """One decoding. Steps are numbered from 0 in the order in which they are run, across calls,
    and a link to an earlier step gives that number, so any hypothesis can go on from any other."""

    def __init__(
        self,
        stepper: Stepper,
        weights: Weights,
        beforehand: Sequence[torch.Tensor],
        columns: Mapping[Data, Column],
        masks: Masks | None,
    ) -> None:
        self.stepper, self.weights, self._like = stepper, weights, weights.anchor
        self.count = 0  # of the steps so far
        self._outer, self._masks = _Columns(columns), masks
        self._parameters: dict[Term, torch.Tensor] = {}
        self._tables = {state: self._like.new_zeros(1, state.width) for state in stepper.states}
        self.replace(beforehand)
        values: dict[Term, torch.Tensor] = {}
        for term in stepper.tables:
            values[term] = self._compute(term, values, self._outer, 0)
            self._tables[term] = _under_zeros(values[term])

    def replace(self, beforehand: Sequence[torch.Tensor]) -> None:
        """Go on with other rows for the terms computed beforehand, as when more input has come."""
        for term, rows in zip(self.stepper.beforehand, beforehand, strict=True):
            self._tables[term] = _under_zeros(rows.to(self._like))

    def keep(self, steps: np.ndarray) -> None:
        """Forget all the steps but these, and number them from 0 again."""
        rows, self.count = self._index(np.append(0, steps + 1)), len(steps)
        for state in self.stepper.states:
            self._tables[state] = self._tables[state].index_select(0, rows)

    @torch.no_grad()
    def step(self, size: int, given: Mapping[Data | Relation, Column]) -> list[torch.Tensor]:
        """Run `size` steps. `given` has their columns, or for a relation the rows it leads to."""
        stepper, columns = self.stepper, _Columns(given)
        columns.outer = lambda data: None if stepper.owns(data.domain) else self._outer
        values: dict[Term, torch.Tensor] = {}
        for term in stepper.each_step:
            if term.op != "state":
                lengths = None if term.domain is stepper.steps else term.domain.lengths
                rows = size if lengths is None else int(columns[lengths].sum())
                values[term] = self._compute(term, values, columns, rows)
        first, self.count = 1 + self.count, self.count + size
        for state in stepper.states:
            table = self._tables[state]
            if len(table) <= self.count:
                table = self._tables[state] = torch.cat(
                    [table, table.new_empty(self.count, state.width)]
                )
            table[first : first + size] = values[state.args[0]]
        return [values[term] for term in stepper.wanted]

    def _index(self, rows: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(rows, dtype=torch.int64, device=self._like.device)

    def _parameter(self, term: Term) -> torch.Tensor:
        if term not in self._parameters:
            name, spans = (term.detail, None) if term.op == "weight" else term.detail
            found = self.weights.finder(name)().detach()
            self._parameters[term] = (
                torch.cat([found[:, first : first + width] for first, width in spans], 1).T
                if spans
                else found.reshape(1, -1)
            )
        return self._parameters[term]

    def _compute(
        self, term: Term, values: dict[Term, torch.Tensor], columns: _Columns, rows: int
    ) -> torch.Tensor:
        if term.op == "gather":
            (source,), index = term.args, columns[term.detail]
            if source.domain in self.stepper.lookups and term.detail not in columns:
                index = self.weights.vocabularies[self.stepper.lookups[source.domain]].encode(index)
            table = self._tables[source] if source in self._tables else _under_zeros(values[source])
            return table.index_select(0, self._index(index + 1))
        args = [values[arg] for arg in term.args]
        match term.op:
            case "pointwise":
                return FUNCTIONS[term.detail](*args)
            case "linear":
                with no_autocast(self._like.device):
                    return args[0] @ self._parameter(term)
            case "weight":
                return self._parameter(term).expand(rows, -1)
            case "concat":
                return torch.cat(args, 1)
            case "slice":
                return args[0][:, term.detail : term.detail + term.width]
            case "expand":
                return args[0].expand(-1, term.width)
            case "constant":
                return self._like.new_full((1, 1), term.detail).expand(rows, term.width)
            case "lookup":
                module = self.weights.at(term.detail.path)
                if term.detail.unknown is None:
                    return module.weight.detach()
                return torch.cat([module.weight[:1] + module.unknown, module.weight[1:]]).detach()
            case "noise":
                assert self._masks is not None
                return self._masks.for_step(term, columns[term.domain.example])
            case "input":
                return self._like.new_tensor(columns[term.detail]).reshape(rows, term.width)
            case "reduce":
                mode, links = term.detail
                owners = np.arange(len(args[0]))
                for link in links:
                    owners = columns[link][owners]
                index, total = self._index(owners), self._like.new_zeros(rows, term.width)
                how = "sum" if mode == "add" else "amax"
                index = index[:, None].expand_as(args[0])
                return total.scatter_reduce_(0, index, args[0], how, include_self=False)
        module = self.weights.at(term.detail.path)
        shaped = (x.reshape(rows, *arg.shape or ()) for x, arg in zip(args, term.args, strict=True))
        with in_mode(module, training=False), no_autocast(self._like.device):
            result = term.detail.call(module, *(part.clone() for part in shaped))
        return result.reshape(rows, term.width).to(self._like)
