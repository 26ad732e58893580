"""Combine the items of a sequence two at a time."""

from __future__ import annotations

from typing import Any

import numpy as np

from workbench.blocks.base import Block
from workbench.blocks.domains import Relation, bulk, each, integers, spread
from workbench.blocks.inputs import as_sequence
from workbench.blocks.plain import Evaluating
from workbench.blocks.recurrence import States, recur
from workbench.blocks.sequences import as_items, map_tensors
from workbench.blocks.sweeps import previous_link, read_earlier
from workbench.blocks.terms import Term, gather, total
from workbench.blocks.tracing import Tracing
from workbench.blocks.values import Value, is_known, map_leaves, move, pair, terms_in


def _last_row(lengths: Any, starts: Any) -> Any:
    return bulk(lambda n, start: np.where(n > 0, start + n - 1, -1), lengths, starts)


class Fold(Block):
    """Fold a sequence from the left: `step` takes (result so far, item) to the next result.

    `start` is given the same input as the Fold, and sets the first result; the default is zeros.
    """

    encloses = True
    step: Block
    start: Block | None = None

    def trace(self, given: Value, at: Tracing) -> Value:
        sequence = as_sequence(given, at)
        items, start = sequence.domain, None if self.start is None else at.call(1, given)
        last: dict[str, Value] = {}

        def body(inside: Tracing, states: States) -> dict[str, Value]:
            first = None if start is None else move(start, items.up)
            last["state"] = states["result"]
            so_far = read_earlier(states["result"], previous_link(items), first, inside)
            return {"result": inside.call(0, pair(so_far, sequence.item))}

        guesses = {"result": start} if start is not None and is_known(start) else None
        recur(at.on(items), body, clock=object(), guesses=guesses)
        at.graph.states += terms_in(last["state"], at.path)
        link = Relation(_last_row(items.lengths, items.starts), items)
        return read_earlier(last["state"], link, start, at)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        result = (yield at.call(1, given)) if self.start else at.zeros()
        for item in as_items(given).values:
            result = yield at.call(0, pair(result, item))
        return result


def _merges(items: range, first_merge: int) -> list[tuple[int, int]]:
    """The pairs that a Reduce combines, in order. An item is its row; merge k is -1 - k."""
    merges: list[tuple[int, int]] = []
    level = list(items)
    while len(level) > 1:
        made = len(merges)
        merges += zip(level[::2], level[1::2], strict=False)
        level = [-1 - first_merge - k for k in range(made, len(merges))] + level[len(level) & ~1 :]
    return merges


class Reduce(Block):
    """Combine neighbours in rounds, as a balanced tree: `combine` takes (left, right) to one.

    An empty sequence gives the result of `empty`, or zeros.
    """

    encloses = True
    combine: Block
    empty: Block | None = None

    def trace(self, given: Value, at: Tracing) -> Value:
        items = at.sequence(given).domain
        item = map_tensors(lambda term: term, given, at)
        assert items.lengths is not None
        counts = bulk(lambda n: np.maximum(n - 1, 0), items.lengths)
        pairs = spread(each(_merges, items.ranges, bulk(lambda n: np.cumsum(n) - n, counts)))
        merges = pairs.domain
        kept: dict[str, Value] = {}

        def operand(codes: Any) -> Value:
            to_item = Relation(bulk(lambda code: np.maximum(code, -1), codes), items)
            to_merge = Relation(bulk(lambda code: np.maximum(-1 - code, -1), codes), merges)

            def either(leaf: Term, merged: Term) -> Term:
                return total([gather(leaf, to_item), gather(merged, to_merge)])

            return map_leaves(either, item, kept["state"])

        def body(inside: Tracing, states: States) -> dict[str, Value]:
            kept["state"] = states["result"]
            sides = (integers(each(lambda both, k=k: both[k], pairs)) for k in (0, 1))
            return {"result": inside.call(0, pair(*map(operand, sides)))}

        recur(at.on(merges), body, clock=object(), guesses={"result": item})
        # A lone item is its own result. With none, the code leads to no item and no merge.
        lone = bulk(lambda n, start: np.where(n == 1, start, -1), items.lengths, items.starts)
        final = Relation(_last_row(counts, merges.starts), merges)

        def whole(leaf: Term, merged: Term) -> Term:
            return total([gather(leaf, Relation(lone, items)), gather(merged, final)])

        result = map_leaves(whole, item, kept["state"])
        if self.empty is None:
            return result
        any_item = bulk(lambda n: np.where(n > 0, np.arange(len(n)), -1), items.lengths)
        return read_earlier(result, Relation(any_item, at.domain), at.call(1, given), at)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        level = list(given.values)
        if not level:
            return (yield at.call(1, given)) if self.empty else at.zeros()
        while len(level) > 1:
            combined = []
            for left in range(0, len(level) - 1, 2):
                combined.append((yield at.call(0, pair(level[left], level[left + 1]))))
            level = combined + level[2 * len(combined) :]
        return level[0]
