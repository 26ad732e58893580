"""What flows between blocks: tensors, Python data, tuples and sequences.

While tracing, a tensor is a `Term`, Python data is `Data` and a sequence is a `Seq`. The plain
evaluator uses real tensors, real objects and `Items`. `Fields` and `Repeat` serve both.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from workbench.blocks.domains import Data, Domain, Relation, bulk, once, take
from workbench.blocks.terms import Term, gather
from workbench.blocks.tree_domains import nodes_of
from workbench.trees import Tree

Value = Any


@dataclass(eq=False)
class Fields:
    """A tuple, or with `names` a record."""

    values: tuple[Value, ...]
    names: tuple[Any, ...] | None = None

    def map(self, function: Callable[[Value], Value]) -> Fields:
        return Fields(tuple(map(function, self.values)), self.names)


@dataclass(eq=False)
class Seq:
    """A traced sequence: `item` has one row per element of `domain`."""

    domain: Domain
    item: Value


@dataclass(eq=False)
class Items:
    """An evaluated sequence; with `tree`, one item per node."""

    values: list[Value]
    tree: Tree | None = None


@dataclass(eq=False)
class Repeat:
    """One value that stands for a sequence of any length."""

    value: Value


class Unknown:
    """The result of a recursive call, before its type is inferred."""


class Scores:
    """What a head gives. It goes to the loss and the predictions, and to no other block."""


def pair(first: Value, second: Value) -> Fields:
    return Fields((first, second))


def leaves(value: Value) -> Iterator[Value]:
    """Everything in nested tuples that is not itself a tuple."""
    if isinstance(value, Fields):
        for part in value.values:
            yield from leaves(part)
    else:
        yield value


def map_leaves(function: Callable[..., Value], value: Value, *others: Value) -> Value:
    if not isinstance(value, Fields):
        return function(value, *others)
    parts = zip(value.values, *(other.values for other in others), strict=True)
    return Fields(tuple(map_leaves(function, *part) for part in parts), value.names)


def terms_in(value: Value, name: str = "") -> Iterator[tuple[str, Term]]:
    """Every tensor in a traced value, with `name` extended by its field names."""
    if isinstance(value, Term):
        yield name, value
    elif isinstance(value, Seq):
        yield from terms_in(value.item, name)
    elif isinstance(value, Fields):
        for key, part in zip(value.names or range(len(value.values)), value.values, strict=True):
            yield from terms_in(part, f"{name}[{key}]")


def describe(value: Value) -> str:
    """The type of a traced value, as errors and diagrams show it."""
    match value:
        case Term(shape=None) | Unknown():
            return "Vector(?)"
        case Term(shape=()):
            return "Scalar"
        case Term(shape=tuple(shape)):
            return f"Vector({shape[0]})" if len(shape) == 1 else f"Tensor{shape}"
        case Seq(domain, item):
            return f"{'Tree' if domain.tree else 'Seq'}[{describe(item)}]"
        case Fields(values, None):
            return f"({', '.join(map(describe, values))})"
        case Fields(values, tuple(names)):
            parts = (f"{name}: {describe(part)}" for name, part in zip(names, values, strict=True))
            return f"{{{', '.join(parts)}}}"
        case Repeat(inner):
            return f"Broadcast[{describe(inner)}]"
        case Scores():
            return "Scores"
    return {"tree": "Tree", "trees": "Trees"}.get(str(value.form), "Python data")


def is_known(value: Value) -> bool:
    return "?" not in describe(value)


def agree(first: Value, second: Value) -> bool:
    """Whether two traced values have the same type, as far as it is known yet."""
    match first, second:
        case (Unknown(), _) | (_, Unknown()):
            return True
        case Term(), Term():
            return None in (first.shape, second.shape) or first.shape == second.shape
        case Fields(), Fields():
            same_fields = first.names == second.names and len(first.values) == len(second.values)
            return same_fields and all(map(agree, first.values, second.values))
        case Seq(), Seq():
            return agree(first.item, second.item)
        case Repeat(), Repeat():
            return agree(first.value, second.value)
    return type(first) is type(second)


@once
def _copies(items: Domain, relation: Relation) -> Relation:
    assert items.lengths is not None
    if items.tree:
        copy = nodes_of(take(items.tree, relation), path="")
    else:
        copy = Domain(take(items.lengths, relation), never_empty=items.never_empty)
    starts = take(take(items.starts, relation), copy.up)
    original = Relation(bulk(lambda start, place: start + place, starts, copy.position), items)
    copy.stands_for = original
    return original


def move(value: Value, relation: Relation) -> Value:
    """Read a whole traced value through a relation that always has a target."""
    match value:
        case Term():
            return gather(value, relation)
        case Data():
            return take(value, relation)
        case Fields():
            return value.map(lambda part: move(part, relation))
        case Repeat(inner):
            return Repeat(move(inner, relation))
        case Seq(domain, item):
            original = _copies(domain, relation)
            return Seq(original.index.domain, move(item, original))
    return value


def bring(value: Value, home: Domain, domain: Domain) -> Value:
    """Repeat a value on `home` for each row of a domain that lies inside it."""
    return value if domain is home else move(bring(value, home, domain.up.target), domain.up)
