"""Cells: named steps that run at every node or item, and read those of its neighbours."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from workbench.blocks.base import Block
from workbench.blocks.domains import Domain, Relation, bulk, once, subset
from workbench.blocks.inputs import as_sequence
from workbench.blocks.plain import Evaluating
from workbench.blocks.recurrence import States, recur
from workbench.blocks.sequences import as_items
from workbench.blocks.structure import Use, Wire
from workbench.blocks.terms import Term, follow, gather, total
from workbench.blocks.tracing import Tracing
from workbench.blocks.tree_domains import (
    child_link,
    column_of,
    parent_link,
    parents_of,
    read_column,
)
from workbench.blocks.values import (
    Items,
    Seq,
    Unknown,
    Value,
    agree,
    bring,
    map_leaves,
    move,
    terms_in,
)
from workbench.trees import Tree


@dataclass(frozen=True)
class Visit:
    """What the plain evaluator knows at one node or item."""

    done: dict[int, dict[str, Value]]  # the steps of those visited before
    place: int
    tree: Tree | None
    neighbours: list[int]


class Sweep(Wire, init=False):
    """Steps, as in a Wire, at each node or item. The result is the last step at each."""

    def rows(self, given: Value, at: Tracing) -> Seq:
        return at.tree(given)

    def visits(self, items: Items) -> Iterable[tuple[int, list[int]]]:
        """Each place, with the neighbours that it reads, after all of those."""
        raise NotImplementedError

    def trace(self, given: Value, at: Tracing) -> Value:
        rows = self.rows(given, at)
        at.graph.origins.setdefault(rows.item, at.gives(given)[0])

        def body(inside: Tracing, states: States) -> dict[str, Value]:
            known = inside.knowing({type(self): (self, states), Sweep: rows.domain})
            return {"x": rows.item, **self.trace_steps(rows.item, known)}

        result = self.last(recur(at.on(rows.domain), body, clock=object()))
        at.graph.states += terms_in(result, at.path)
        return Seq(rows.domain, result)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        items = as_items(given)
        done: dict[int, dict[str, Value]] = {}
        for place, neighbours in self.visits(items):
            visit, item = Visit(done, place, items.tree, neighbours), items.values[place]
            here = at.knowing({type(self): visit, Sweep: visit})
            done[place] = {"x": item, **(yield from self.evaluate_steps(item, here))}
        return Items([self.last(done[place]) for place in range(len(done))], items.tree)


def _from_the_top(tree: Any) -> list[tuple[int, list[int]]]:
    """Each node with its children in sentence order, parents first."""
    parents = parents_of(tree).tolist()
    children: dict[int, list[int]] = {node: [] for node in range(-1, len(parents))}
    for node in sorted(range(len(parents)), key=tree.positions.__getitem__):
        children[parents[node]].append(node)
    order = list(children[-1])
    for node in order:
        order += children[node]
    return [(node, children[node]) for node in order]


class BottomUp(Sweep, init=False):
    """A cell that runs from the leaves to the root. `Children("h")` reads step h of the children.

    It takes Tree[x] to Tree[its last step].
    """

    def visits(self, items: Items) -> Iterable[tuple[int, list[int]]]:
        return reversed(_from_the_top(items.tree))


class TopDown(Sweep, init=False):
    """A cell that runs from the root to the leaves. `Parent("h")` reads step h of the parent."""

    def visits(self, items: Items) -> Iterable[tuple[int, list[int]]]:
        parents = parents_of(items.tree).tolist()
        for node, _ in _from_the_top(items.tree):
            yield node, [parents[node]] if parents[node] >= 0 else []


class RNN(Sweep, init=False):
    """A cell that runs along a sequence. `Previous("h")` reads step h of the item before."""

    def rows(self, given: Value, at: Tracing) -> Seq:
        return as_sequence(given, at)

    def visits(self, items: Items) -> Iterable[tuple[int, list[int]]]:
        return ((place, [place - 1] if place else []) for place in range(len(items.values)))


class Neighbour(Block):
    """Read a step of the nodes or items that the enclosing cell has already visited."""

    cell: ClassVar[type[Sweep]]
    name: str

    def state(self, at: Tracing) -> tuple[Value, Domain]:
        if self.cell not in at.scope:
            at.fail(
                f"'{at.path}' is not inside a {self.cell.__name__}.",
                [],
                "Children belongs in a BottomUp, Parent in a TopDown and Previous in an RNN.",
            )
        (cell, states), rows = at.scope[self.cell]
        if self.name not in ("x", *cell.steps):
            problem = f"'{at.path}' reads {self.name!r}, but its cell has no such step."
            at.fail(problem, [], f"The steps are {['x', *cell.steps]}.")
        return states[self.name], rows

    def neighbours(self, at: Evaluating) -> list[Value]:
        visit = at.scope[self.cell]
        return [visit.done[place][self.name] for place in visit.neighbours]


class Children(Neighbour):
    """In a BottomUp cell: the sequence of the children's values of a step, in sentence order."""

    cell = BottomUp

    def trace(self, given: Value, at: Tracing) -> Value:
        state, nodes = self.state(at)
        link = child_link(nodes, path=at.path)
        return bring(Seq(link.index.domain, move(state, link)), nodes, at.domain)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        return Items(self.neighbours(at))


class Predecessor(Neighbour):
    """The one neighbour before. Where there is none, the result of `start`, or zeros."""

    start: Block | None = None

    def link(self, rows: Domain, at: Tracing) -> Relation:
        raise NotImplementedError

    def trace(self, given: Value, at: Tracing) -> Value:
        state, rows = self.state(at)
        link = self.link(rows, at)
        start = None if self.start is None else at.on(rows).call(0, at.on(rows).known("x"))
        return bring(read_earlier(state, link, start, at), rows, at.domain)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        for value in self.neighbours(at):
            return value
        return (yield at.call(0, at.scope["x"])) if self.start else at.zeros()


@once
def _without_target(link: Relation) -> tuple[Domain, Relation]:
    return subset(bulk(lambda index: index < 0, link.index))


def read_earlier(state: Value, link: Relation, start: Value, at: Tracing) -> Value:
    """Follow a link; where it has no target, take `start` (a value on its own rows) or zeros."""
    if start is None:
        return map_leaves(
            lambda part: follow(part, link) if isinstance(part, Term) else part, state
        )
    if isinstance(state, Unknown):
        return start
    if not agree(state, start):
        at.fail(
            f"the start of '{at.path}' does not match what it stands in for.",
            [at.gives(start), ("each step", at.gives(state)[1])],
            "Give both the same width.",
        )
    first, down = _without_target(link)

    def either(part: Value, initial: Value) -> Value:
        if isinstance(part, Unknown):
            return initial
        return total([gather(part, link), gather(gather(at.tensor(initial), first.up), down)])

    return map_leaves(either, state, start)


class Parent(Predecessor):
    """In a TopDown cell: the parent's value of a step. At a root, `start` or zeros."""

    cell = TopDown

    def link(self, rows: Domain, at: Tracing) -> Relation:
        return parent_link(rows, path=at.path)


@once
def previous_link(items: Domain) -> Relation:
    index = bulk(lambda place: np.where(place > 0, np.arange(len(place)) - 1, -1), items.position)
    return Relation(index, items)


class Previous(Predecessor):
    """In an RNN: the previous item's value of a step. At the first item, `start` or zeros."""

    cell = RNN

    def link(self, rows: Domain, at: Tracing) -> Relation:
        return previous_link(rows)


class Node(Block):
    """In a cell over a tree: the current node's entry in a column, such as "relation"."""

    column: str

    def trace(self, given: Value, at: Tracing) -> Value:
        nodes = at.scope[Sweep][0] if Sweep in at.scope else None
        if not (nodes and nodes.tree):
            at.fail(f"'{at.path}' is not inside a cell over a tree.", [], "Use Column instead.")
        return bring(column_of(nodes, self.column, path=at.path), nodes, at.domain)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        if Sweep not in at.scope:
            return Use(self.column).evaluate(given, at)
        return read_column(at.scope[Sweep].tree, self.column)[at.scope[Sweep].place]
