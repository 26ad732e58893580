"""Row domains, and the Python-side columns that are computed once when data is encoded.

Every traced value has one row per element of a domain: the examples, their nodes, the arcs to
each node's children, the steps of a recursion. Relations lead from the rows of one to another.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from itertools import chain
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from workbench.blocks.errors import Misfit

Column = Any  # a list or a numpy array, with one entry per row
Form = str | dict[str, Any] | None  # where trees sit in Python data: "tree", "trees", or by key

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Owner = TypeVar("Owner")


def once(
    make: Callable[Concatenate[Owner, Arguments], Result],
) -> Callable[Concatenate[Owner, Arguments], Result]:
    """Remember results on the first argument, so that equal requests share rows and line up."""

    @wraps(make)
    def remembered(owner: Any, /, *args: Any, **details: Any) -> Any:
        known: dict[Hashable, Any] = owner.__dict__.setdefault("derived", {})
        if (make, args) not in known:
            known[make, args] = make(owner, *args, **details)
        return known[make, args]

    return remembered


class RowError(Exception):
    """Computing one row of a column failed; the cause is chained."""

    def __init__(self, row: int) -> None:
        self.row = row


@dataclass(eq=False)
class Data:
    """A column computed from others, or, without `compute`, supplied by the encoder."""

    domain: Domain
    compute: Callable[..., Column] | None = None
    inputs: tuple[Data, ...] = ()
    path: str = ""
    form: Form = None


@dataclass(eq=False)
class Relation:
    """For each row of `index.domain`, a row of `target`, or -1 for none."""

    index: Data
    target: Domain
    shrinks: bool = False  # the target has fewer rows, so products are cheaper there
    exact: bool = False  # every target row is reached exactly once


@dataclass(eq=False)
class Domain:
    """A set of rows: `lengths` of them for each row of the owner, if there is one."""

    lengths: Data | None = None
    tree: Data | None = None  # set if the rows are the nodes of the owner's tree
    never_empty: bool = False
    sparse: bool = False  # usually fewer rows than the owner has
    stands_for: Relation | None = None  # the rows these speak of, if not their owner's
    arguments: list[Data] = field(default_factory=list)  # of examples and recursion steps

    @cached_property
    def up(self) -> Relation:
        assert self.lengths is not None
        index = Data(self, lambda n: np.repeat(np.arange(len(n)), n), (self.lengths,))
        return Relation(index, self.lengths.domain, shrinks=not self.sparse)

    @cached_property
    def starts(self) -> Data:
        """For each owner row, its first row here."""
        assert self.lengths is not None
        return bulk(lambda n: np.cumsum(n) - n, self.lengths)

    @cached_property
    def position(self) -> Data:
        """Each row's place among those of the same owner."""
        return bulk(lambda start: np.arange(len(start)) - start, take(self.starts, self.up))

    @cached_property
    def ranges(self) -> Data:
        """For each owner row, the `range` of its rows here."""
        assert self.lengths is not None
        return each(lambda start, n: range(start, start + n), self.starts, self.lengths)

    @cached_property
    def example(self) -> Data:
        return Data(self) if self.lengths is None else take(self.up.target.example, self.up)

    @property
    def without_subsets(self) -> Domain:
        """This domain, or if its rows are those of one case, the one they were chosen from."""
        return self.up.target.without_subsets if self.sparse else self

    @property
    def about(self) -> Relation | None:
        """One step towards the tree node, recursion step or example that a row belongs to."""
        return None if self.tree or self.lengths is None else self.stands_for or self.up


def bulk(compute: Callable[..., Column], *inputs: Data, path: str = "") -> Data:
    """A column computed all at once, on the domain of its first input."""
    return Data(inputs[0].domain, compute, inputs, path)


def each(function: Callable[..., Any], *inputs: Data, path: str = "", form: Form = None) -> Data:
    """A column computed row by row. A failure is traced back to its row."""

    def compute(*columns: Column) -> list[Any]:
        results: list[Any] = []
        try:
            results.extend(map(function, *columns))
        except Exception as error:
            raise RowError(len(results)) from error
        return results

    return Data(inputs[0].domain, compute, inputs, path, form)


def integers(data: Data) -> Data:
    return bulk(lambda column: np.asarray(column, dtype=np.int64), data)


@once
def take(data: Data, relation: Relation) -> Data:
    """Read `data` through a relation that always has a target."""

    def compute(column: Column, index: np.ndarray) -> Column:
        if isinstance(column, np.ndarray):
            return column[index]
        return [column[row] for row in index.tolist()]

    return Data(relation.index.domain, compute, (data, relation.index), data.path, data.form)


def flatten(lists: Data, domain: Domain, path: str = "") -> Data:
    return Data(domain, lambda column: list(chain.from_iterable(column)), (lists,), path)


def spread(lists: Data) -> Data:
    """Give every item of every list a row in a new domain."""
    return flatten(lists, Domain(integers(each(len, lists))), lists.path)


def as_list(value: Any) -> list[Any]:
    if isinstance(value, dict | set | frozenset) or not (
        value is None or hasattr(value, "__len__")
    ):
        raise Misfit(f"needs a list, tuple or string of items, but got a {type(value).__name__}.")
    return [] if value is None else list(value)


@once
def items_of(data: Data, *, path: str) -> Data:
    items = spread(each(as_list, data, path=path))
    items.form = "tree" if data.form == "trees" else None
    return items


def subset(keep: Data) -> tuple[Domain, Relation]:
    """The rows where `keep` is true, and the relation that leads to them (-1 from the others)."""
    domain = Domain(bulk(lambda flags: np.asarray(flags, dtype=bool).astype(np.int64), keep))
    domain.sparse = True
    assert domain.lengths is not None
    index = bulk(lambda kept: np.cumsum(kept) * kept - 1, domain.lengths)
    return domain, Relation(index, domain, shrinks=True, exact=True)


@once
def occupied(items: Domain) -> tuple[Domain, Relation]:
    """The owner rows that have any items. Work on the others would be products with zero."""
    assert items.lengths is not None
    return subset(items.lengths)


def choose(rows: Data, among: Domain) -> Relation:
    """A new sequence for each owner: the listed rows of `among`."""
    index = integers(spread(rows))
    index.domain.stands_for = Relation(index, among)
    return index.domain.stands_for
