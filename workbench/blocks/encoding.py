"""Run the Python side of a design over its examples, once, and keep the results as columns.

A recursion is unrolled in rounds, not on Python's stack: the calls made in one round are the
steps of the next.
"""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from workbench.blocks.domains import Column, Data, Domain, Relation, RowError
from workbench.blocks.errors import DataError, brief, explain
from workbench.blocks.limits import CIRCULAR, ENDLESS, MAX_DEPTH, MAX_STEPS
from workbench.blocks.terms import Term, reachable
from workbench.blocks.tracing import Call, Graph
from workbench.blocks.values import terms_in

_MOST_EXAMPLES_AT_ONCE = 4096

Mark = tuple[Domain, list[Any]]  # a step of a recursion, and the data that it was given


def anchor(domain: Domain) -> tuple[list[Relation], Domain]:
    """The way from a domain's rows to the nodes, recursion steps or examples they are about."""
    links = []
    while domain.about:
        links.append(domain.about)
        domain = domain.about.target
    return links, domain


class Columns:
    """The encoded data. In every domain, the rows of one example lie together."""

    def __init__(self, graph: Graph, examples: Sequence[Any]) -> None:
        self.graph, self.count = graph, len(examples)
        data, relations = _needs(graph)
        found = _Unrolling(graph, data, relations).run(examples)
        self.offsets: dict[Domain, np.ndarray] = {}
        orders, places = {}, {}
        for domain in {column.domain for column in found if isinstance(column, Data)}:
            example = found[domain.example]
            counts = np.bincount(example, minlength=self.count)
            self.offsets[domain] = offsets = np.concatenate([[0], np.cumsum(counts)])
            orders[domain] = order = np.argsort(example, kind="stable")
            places[domain] = np.full(len(order) + 1, -1, dtype=np.int32)
            places[domain][order] = np.arange(len(order)) - offsets[example[order]]
        self._data = {
            column: _reordered(found[column], orders[column.domain])
            if graph.calls
            else found[column]
            for column in data
        }
        self._links = {
            link: places[link.target][found[link]][orders[link.index.domain]] for link in relations
        }

    def __getitem__(self, data: Data) -> Column:
        return self._data[data]

    def size(self, domain: Domain) -> int:
        return int(self.offsets[domain][-1])

    def examples(self, domain: Domain) -> np.ndarray:
        """The example of each row."""
        return np.repeat(np.arange(self.count), np.diff(self.offsets[domain]))

    def link(self, relation: Relation) -> np.ndarray:
        """For each row, its target's place among the target rows of the same example, or -1."""
        if relation.index is relation.index.domain.example:
            return np.zeros(self.size(relation.index.domain), dtype=np.int32)
        return self._links[relation]

    def follow(self, domain: Domain, links: Iterable[Relation]) -> np.ndarray:
        """For each row of `domain`, the row that the links lead to, or -1."""
        rows, examples = np.arange(self.size(domain)), self.examples(domain)
        for link in links:
            places = np.append(self.link(link), -1)[rows]
            rows = np.where(places < 0, -1, places + self.offsets[link.target][examples])
        return rows

    def nodes(self, domain: Domain) -> np.ndarray | None:
        """The node or recursion step that each row is about, counted within its tree."""
        links, home = anchor(domain)
        if home is self.graph.examples:
            return None
        rows = self.follow(domain, links)
        if home.tree:
            return np.asarray(self[home.position])[rows]
        return rows - self.offsets[home][self.examples(domain)]

    def error(self, cause: str, path: str, domain: Domain, row: int) -> DataError:
        nodes = self.nodes(domain)
        node = None if nodes is None else int(nodes[row])
        return DataError(cause, path, int(self.examples(domain)[row]), node)


def _reordered(column: Column, order: np.ndarray) -> Column:
    return column[order] if isinstance(column, np.ndarray) else [column[k] for k in order.tolist()]


def all_terms(graph: Graph) -> list[Term]:
    kept = chain(terms_in(graph.result), graph.named, graph.states)
    return reachable([*(term for _, term in kept), *(output.features for output in graph.outputs)])


def _needs(graph: Graph) -> tuple[list[Data], list[Relation]]:
    data = [need.values for need in graph.vocabularies]
    data += [output.labels for output in graph.outputs if output.labels]
    terms = all_terms(graph)
    data += [term.detail for term in terms if term.op == "input"]
    relations = [call.steps for call in graph.calls]
    relations += [t.detail for t in terms if t.op == "gather" and t.args[0].op != "lookup"]
    relations += [link for term in terms if term.op == "reduce" for link in term.detail[1]]
    relations += [output.roots for output in graph.outputs if output.roots]
    domains = [term.domain for term in terms if term.op != "lookup"] + [d.domain for d in data]
    domains += [end for link in relations for end in (link.index.domain, link.target)]
    seen = set()
    for domain in domains:
        if domain not in seen:
            seen.add(domain)
            outward = [link for link in (domain.lengths and domain.up, domain.about) if link]
            relations += outward
            domains += [link.target for link in outward]
            data += [domain.position, domain.tree] if domain.tree else domain.arguments[:1]
    return list(dict.fromkeys(data)), list(dict.fromkeys(relations))


class _Round(dict[Data, Column]):
    """The columns of the rows that one round adds, each computed when first asked for."""

    def __init__(self, unrolling: _Unrolling) -> None:
        self.unrolling = unrolling
        self.sizes: dict[Domain, int] = {}

    def size(self, domain: Domain) -> int:
        if domain not in self.sizes:
            self.sizes[domain] = int(self[domain.lengths].sum()) if domain.lengths else 0
        return self.sizes[domain]

    def start(self, domain: Domain, examples: np.ndarray, arguments: Iterable[Column]) -> None:
        self.sizes[domain], self[domain.example] = len(examples), examples
        self.update(zip(domain.arguments, arguments, strict=True))

    def __missing__(self, data: Data) -> Column:
        if not self.size(data.domain):
            return np.empty(0, dtype=np.int64)
        assert data.compute is not None
        inputs = [self[column] for column in data.inputs]
        try:
            self[data] = data.compute(*inputs)
        except RowError as failure:
            cause: Any = failure.__cause__
            raise self.error(explain(cause), data.path, data.domain, failure.row) from cause
        return self[data]

    def error(self, cause: str, path: str, domain: Domain, row: int) -> DataError:
        example = int(self[domain.example][row])
        links, home = anchor(domain)
        if home is self.unrolling.graph.examples and links:
            listed = [link.index.domain for link in links if not link.index.domain.sparse]
            if listed:
                links, home = links[: [k.index.domain for k in links].index(listed[0])], listed[0]
        for link in links:
            row = self[link.index][row]
        if home is self.unrolling.graph.examples:
            return DataError(cause, path, example)
        if home.lengths:
            node = int(self[home.position][row])
            words = self[home.tree][self[home.up.index][row]].words if home.tree else []
            return DataError(cause, path, example, node, "".join(map(repr, words[node : node + 1])))
        earlier = [*self.unrolling.found[home.example], self[home.example][:row]]
        node = sum(int((part == example).sum()) for part in earlier)
        about = brief(self[home.arguments[0]][row]) if home.arguments else ""
        return DataError(cause, path, example, node, about)


class _Unrolling:
    def __init__(self, graph: Graph, data: list[Data], relations: list[Relation]) -> None:
        self.graph, self.relations = graph, relations
        ends = [end for link in relations for end in (link.index.domain, link.target)]
        self.domains = list(dict.fromkeys([graph.examples, *ends, *(d.domain for d in data)]))
        self.data = list(dict.fromkeys([*data, *(domain.example for domain in self.domains)]))
        self.found: dict[Data, list[Column]] = defaultdict(list)
        self.indices: dict[Relation, list[np.ndarray]] = defaultdict(list)
        self.totals: dict[Domain, int] = defaultdict(int)

    def run(self, examples: Sequence[Any]) -> dict[Any, Column]:
        for start, stop in self._chunks(len(examples)):
            current: _Round | None = _Round(self)
            assert current is not None
            current.start(self.graph.examples, np.arange(start, stop), [examples[start:stop]])
            guard = _Guard(start, stop)
            while current is not None:
                current = self._finish(current, guard)
        joined: dict[Any, Column] = {data: _joined(self.found[data]) for data in self.data}
        return joined | {link: _joined(self.indices[link]) for link in self.relations}

    def _chunks(self, count: int) -> Iterator[tuple[int, int]]:
        # A recursion that never ends is found on one example, not on thousands at once.
        start, size = 0, 1 if self.graph.calls else _MOST_EXAMPLES_AT_ONCE
        while start < count:
            yield start, min(start + size, count)
            start, size = start + size, min(4 * size, _MOST_EXAMPLES_AT_ONCE)

    def _finish(self, current: _Round, guard: _Guard) -> _Round | None:
        following = _Round(self)
        calls = [call for call in self.graph.calls if current.size(call.steps.index.domain)]
        for steps in dict.fromkeys(call.steps.target for call in calls):
            mine = [call for call in calls if call.steps.target is steps]
            row = current.size(steps)
            for call in mine:
                size = current.size(call.steps.index.domain)
                current[call.steps.index] = np.arange(row, row + size)
                row += size
            passed = zip(*(call.arguments for call in mine), strict=True)
            arguments = [[x for data in same for x in current[data]] for same in passed]
            owners = [current[call.steps.index.domain.example] for call in mine]
            following.start(steps, np.concatenate(owners), arguments)
        guard.check(current, calls, self.graph.examples)
        made = {data: current[data] for data in self.data if current.size(data.domain)}
        for link in self.relations:
            if current.size(link.index.domain):
                index = current[link.index]
                self.indices[link].append(np.where(index < 0, -1, index + self.totals[link.target]))
        for data, column in made.items():
            self.found[data].append(column)
        for domain in self.domains:
            self.totals[domain] += current.size(domain)
        return following if calls else None


def _joined(parts: list[Column]) -> Column:
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts) if parts else np.empty(0, dtype=np.int64)
    return list(chain.from_iterable(parts))


class _Guard:
    """Refuses data that contains itself, and recursions that do not end.

    As in Brent's algorithm, a step is compared with only one of the steps above it: the one at
    the last depth that was a power of two.
    """

    def __init__(self, start: int, stop: int) -> None:
        self.start, self.steps, self.depth = start, np.zeros(stop - start, dtype=np.int64), 0
        self.above: dict[Domain, list[Mark | None]] = {}

    def check(self, current: _Round, calls: list[Call], examples: Domain) -> None:
        self.depth += 1
        below: dict[Domain, list[Mark | None]] = defaultdict(list)
        for call in calls:
            domain = call.steps.index.domain
            owners = current[domain.example] - self.start
            np.add.at(self.steps, owners, 1)
            worst = int(self.steps[owners].argmax())
            if self.steps[owners[worst]] > MAX_STEPS or self.depth > MAX_DEPTH:
                raise DataError(ENDLESS, call.path, int(owners[worst]) + self.start)
            rows = np.arange(current.size(domain))
            while domain.lengths:
                rows, domain = current[domain.up.index][rows], domain.up.target
            below[call.steps.target] += [
                None if domain is examples else self._mark(current, domain, row, call.path)
                for row in rows.tolist()
            ]
        self.above = below

    def _mark(self, current: _Round, steps: Domain, row: int, path: str) -> Mark | None:
        """What the steps that this one calls are compared with."""
        arguments, above = [current[data][row] for data in steps.arguments], self.above[steps][row]
        if above and above[0] is steps and all(map(operator.is_, above[1], arguments)):
            raise current.error(CIRCULAR, path, steps, row)
        return (steps, arguments) if self.depth.bit_count() == 1 else above
