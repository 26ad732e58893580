"""Blocks over sequences. A tree is a sequence too: of its nodes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import torch

from workbench.blocks import terms
from workbench.blocks.base import Block, check_width
from workbench.blocks.domains import (
    Domain,
    Relation,
    as_list,
    bulk,
    choose,
    each,
    integers,
    occupied,
    take,
)
from workbench.blocks.errors import Misfit
from workbench.blocks.inputs import as_sequence, field_of, read_field
from workbench.blocks.plain import Evaluating
from workbench.blocks.rowwise import side_by_side
from workbench.blocks.terms import Term, gather, pointwise
from workbench.blocks.tracing import Tracing
from workbench.blocks.tree_domains import parents_of, root_link, word_link
from workbench.blocks.values import Fields, Items, Repeat, Seq, Value, map_leaves, move


def as_items(given: Value) -> Items:
    return given if isinstance(given, Items) else Items(as_list(given))


def stacked(function: Callable[[torch.Tensor], torch.Tensor], values: list[Value]) -> Value:
    return map_leaves(lambda *tensors: function(torch.stack(tensors)), *values)


def map_tensors(function: Callable[[Term], Term], sequence: Seq, at: Tracing) -> Value:
    at.graph.origins.setdefault(sequence.item, at.gives(sequence)[0])
    return map_leaves(lambda part: function(at.on(sequence.domain).tensor(part)), sequence.item)


class Map(Block):
    """Apply one block to every item of a sequence or a Python list.

    If `each` takes A to B, this takes Seq[A] to Seq[B]. All items share its weights.
    """

    each: Block

    def trace(self, given: Value, at: Tracing) -> Value:
        items = as_sequence(given, at)
        at.graph.origins.setdefault(items.item, f"an item of {at.gives(given)[0]}")
        return Seq(items.domain, at.on(items.domain).call(0, items.item))

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        items, results = as_items(given), []
        for item in items.values:
            results.append((yield at.call(0, item)))
        return Items(results, items.tree)


class Pool(Block):
    """Take a sequence of tensors to one tensor, element by element. No items give zeros."""

    plainly: ClassVar[Callable[..., torch.Tensor]]

    def pooled(self, term: Term) -> Term:
        raise NotImplementedError

    def trace(self, given: Value, at: Tracing) -> Value:
        return map_tensors(self.pooled, at.sequence(given), at)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        if not given.values:
            return at.zeros()
        return stacked(lambda rows: type(self).plainly(rows, 0), given.values)


class Sum(Pool):
    """The sum of a sequence's items."""

    plainly = torch.sum

    def pooled(self, term: Term) -> Term:
        return terms.reduce("add", term)


class Mean(Pool):
    """The mean of a sequence's items."""

    plainly = torch.mean

    def pooled(self, term: Term) -> Term:
        return terms.mean(term)


class Max(Pool):
    """The largest of a sequence's items, element by element."""

    plainly = torch.amax

    def pooled(self, term: Term) -> Term:
        return terms.reduce("max", term)


class Min(Pool):
    """The smallest of a sequence's items, element by element."""

    plainly = torch.amin

    def pooled(self, term: Term) -> Term:
        return pointwise("neg", terms.reduce("max", pointwise("neg", term)))


class Softmax(Block):
    """Normalise across the items of a sequence, so that they are positive and sum to 1."""

    def trace(self, given: Value, at: Tracing) -> Value:
        if not isinstance(given, Seq):
            advice = "For a softmax within one vector, use torch.nn.Softmax(dim=1)."
            at.refuse(given, "a sequence", advice)
        up, scores = given.domain.up, at.on(given.domain).tensor(given.item)
        raised = pointwise("exp", pointwise("sub", scores, gather(terms.reduce("max", scores), up)))
        return Seq(given.domain, pointwise("div", raised, gather(terms.reduce("add", raised), up)))

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        return Items(given.values and list(torch.stack(given.values).softmax(0)), given.tree)


class Broadcast(Block):
    """Let one value stand beside every item of a sequence."""

    def trace(self, given: Value, at: Tracing) -> Value:
        at.graph.origins[repeated := Repeat(given)] = at.gives(given)[0]
        return repeated

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        return Repeat(given)


def _counted_from(items: Domain, source: Domain, skip: int = 0) -> Relation:
    """From each item to the one at the same place, plus `skip`, in another sequence."""
    starts = take(source.starts, items.up)
    return Relation(bulk(lambda start, place: start + place + skip, starts, items.position), source)


class Zip(Block):
    """Take a tuple of sequences to a sequence of tuples, as long as the shortest."""

    def trace(self, given: Value, at: Tracing) -> Value:
        parts = given.values if isinstance(given, Fields) else ()
        parts = tuple(p if isinstance(p, Repeat) else as_sequence(p, at) for p in parts)
        sources = list(dict.fromkeys(part.domain for part in parts if isinstance(part, Seq)))
        if not sources:
            at.refuse(given, "a tuple of sequences", "Build one with AllOf(first, second).")
        lengths: list[Any] = [source.lengths for source in sources]
        items = sources[0]
        if len(sources) > 1:
            items = Domain(bulk(lambda *counts: np.minimum.reduce(counts), *lengths))
            items.stands_for = _counted_from(items, sources[0])

        def item(part: Seq | Repeat) -> Value:
            if isinstance(part, Repeat):
                return move(part.value, items.up)
            same = part.domain is items
            return part.item if same else move(part.item, _counted_from(items, part.domain))

        return Seq(items, Fields(parts, given.names).map(item))

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        return side_by_side(given.map(lambda p: p if isinstance(p, Repeat) else as_items(p)))


class NGrams(Block):
    """Take a sequence to its windows: tuples of `n` neighbours."""

    n: int

    def __post_init__(self) -> None:
        check_width(self, self.n, "window")

    def trace(self, given: Value, at: Tracing) -> Value:
        source = as_sequence(given, at)
        assert source.domain.lengths is not None
        windows = Domain(bulk(lambda n: np.maximum(n - self.n + 1, 0), source.domain.lengths))
        links = (_counted_from(windows, source.domain, skip) for skip in range(self.n))
        return Seq(windows, Fields(tuple(move(source.item, link) for link in links)))

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        values = as_items(given).values
        starts = range(len(values) - self.n + 1)
        return Items([Fields(tuple(values[start : start + self.n])) for start in starts])


class Pad(Block):
    """Take a sequence of at most `n` tensors to a tuple of exactly `n`, filled up with zeros."""

    n: int

    def __post_init__(self) -> None:
        check_width(self, self.n, "length")

    def _checked(self, length: int) -> int:
        if length > self.n:
            raise Misfit(
                f"there are {length} children or items, but room for {self.n}. "
                "Start the design with `Binarise() >>`, or allow more."
            )
        return length

    def trace(self, given: Value, at: Tracing) -> Value:
        items = at.sequence(given).domain
        assert items.lengths is not None
        owners, down = occupied(items)
        lengths = integers(each(self._checked, take(items.lengths, owners.up), path=at.path))
        starts = take(items.starts, owners.up)

        def slot(place: int) -> Value:
            index = bulk(lambda start, n: np.where(place < n, start + place, -1), starts, lengths)
            link = Relation(index, items)
            return map_tensors(lambda term: gather(gather(term, link), down), given, at)

        return Fields(tuple(map(slot, range(self.n))))

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        filled = self._checked(len(given.values))
        return Fields((*given.values, *at.zeros().values[filled:]))


class Root(Block):
    """Take a tree of tensors to the one at its root; with several roots, to their mean."""

    def trace(self, given: Value, at: Tracing) -> Value:
        link = root_link(at.tree(given).domain, path=at.path)
        if at.graph.every_node:
            return given
        return map_tensors(lambda term: terms.mean(gather(term, link)), given, at)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        roots = np.flatnonzero(parents_of(given.tree) < 0)
        return stacked(lambda rows: rows.mean(0), [given.values[root] for root in roots])


class Words(Block):
    """Take a tree to the sequence of its words, without its phrases. Other sequences pass."""

    def trace(self, given: Value, at: Tracing) -> Value:
        if not at.sequence(given).domain.tree:
            return given
        link = word_link(given.domain)
        return Seq(link.index.domain, move(given.item, link))

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        return Items(given.values[: len(given.tree)]) if given.tree else given


def _span_of(items: Any, span: Any) -> Any:
    bounds = (span, span + 1) if hasattr(span, "__index__") else span
    if not (isinstance(bounds, list | tuple) and len(bounds) == 2):
        raise Misfit(f"a span is a node's index or (start, stop), but this one is {span!r}.")
    if not 0 <= bounds[0] < bounds[1] <= len(items):
        raise Misfit(f"the span {span!r} is out of range for a sequence of {len(items)} items.")
    return items[bounds[0] : bounds[1]]


class Span(Block):
    """Take a tree or sequence to the mean over the nodes that each example chooses.

    The example's `key` (for a Tree, in `.meta`) holds one index from 0, or (start, stop).
    """

    key: str = "span"

    def trace(self, given: Value, at: Tracing) -> Value:
        items = at.sequence(given).domain
        if at.graph.every_node and items.tree:
            return given
        spans = field_of(at.example(), self.key, path=at.path)
        link = choose(each(_span_of, items.ranges, spans, path=at.path), items)
        return map_tensors(lambda term: terms.mean(gather(term, link)), given, at)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        chosen = _span_of(given.values, read_field(at.subject, self.key))
        return stacked(lambda rows: rows.mean(0), chosen)
