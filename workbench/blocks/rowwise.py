"""Blocks that work on one item, and so on every item of a sequence or node of a tree."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

from workbench.blocks.base import Block
from workbench.blocks.plain import Evaluating
from workbench.blocks.tracing import Tracing
from workbench.blocks.values import Fields, Items, Repeat, Seq, Value, leaves, map_leaves, move


class RowBlock(Block):
    """Given a sequence, or a tuple of sequences that line up, it applies to each item."""

    def trace_row(self, given: Value, at: Tracing) -> Value:
        raise NotImplementedError

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        raise NotImplementedError

    def trace(self, given: Value, at: Tracing) -> Value:
        return self.trace_rows(given, at)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        return self.evaluate_rows(given, at)

    def trace_rows(self, given: Value, at: Tracing) -> Value:
        items = line_up(given, at)
        if items is None:
            return self.trace_row(given, at)
        at.graph.origins.setdefault(items.item, at.gives(given)[0])
        return Seq(items.domain, self.trace_rows(items.item, at.on(items.domain)))

    def evaluate_rows(self, given: Value, at: Evaluating) -> Value:
        items = side_by_side(given)
        if items is None:
            return self.evaluate_row(given, at)
        return Items([self.evaluate_rows(item, at) for item in items.values], items.tree)


def line_up(given: Value, at: Tracing) -> Seq | None:
    """A tuple of sequences as one sequence of tuples; None if it holds no sequence."""
    first = next((part for part in leaves(given) if isinstance(part, Seq)), None)
    if first is None:
        return None

    def item(part: Value) -> Value:
        assert first is not None
        if isinstance(part, Repeat):
            return move(part.value, first.domain.up)
        if isinstance(part, Seq) and part.domain is first.domain:
            return part.item
        if isinstance(part, Seq):
            problem = "two sequences that may differ in length"
            advice = "Add `>> Zip()` before it to pair their items up to the shorter length."
        else:
            problem = "a sequence and a single value"
            advice = (
                "Add `>> Broadcast()` to the single value to repeat it for each item, "
                "or `>> Sum()` to the sequence."
            )
        at.fail(f"'{at.path}' is given {problem}.", [at.gives(first), at.gives(part)], advice)

    return Seq(first.domain, map_leaves(item, given))


def side_by_side(given: Value) -> Items | None:
    """The plain evaluator's `line_up`. It stops at the end of the shortest sequence."""
    sequences = [part for part in leaves(given) if isinstance(part, Items)]
    if not sequences:
        return None

    def row(place: int) -> Value:
        return map_leaves(
            lambda part: part.value if isinstance(part, Repeat) else part.values[place], given
        )

    length = min(len(sequence.values) for sequence in sequences)
    return Items([row(place) for place in range(length)], sequences[0].tree)


def evaluate_parts(given: Value, at: Evaluating) -> Generator[Any, Any, Fields]:
    results = []
    for part in range(len(at.site.parts)):
        results.append((yield at.call(part, given)))
    return Fields(tuple(results))


def trace_parts(given: Value, at: Tracing) -> Fields:
    return Fields(tuple(at.call(part, given) for part in range(len(at.site.parts))))
