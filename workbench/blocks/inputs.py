"""Blocks that read Python data. They run once, when the data is encoded."""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import field as dataclass_field
from functools import partial
from typing import Any

import numpy as np
import torch

from workbench.blocks.base import Block, as_shape, check_width, fix
from workbench.blocks.domains import Data, Relation, choose, each, integers, items_of, once
from workbench.blocks.errors import Misfit, brief
from workbench.blocks.plain import Evaluating
from workbench.blocks.rowwise import RowBlock
from workbench.blocks.terms import numbers
from workbench.blocks.tracing import Tracing
from workbench.blocks.tree_domains import checked_tree, column_of, nodes_of, read_column
from workbench.blocks.values import Fields, Items, Seq, Unknown, Value, move
from workbench.trees import Pair, Tree
from workbench.trees.transforms import binarise, dependency_to_binary

POSITIONAL = {"positional": True}


def read_field(data: Any, key: Any) -> Any:
    """An item or attribute of Python data; of a Tree or Pair, also an entry of `.meta`."""
    if isinstance(data, Tree | Pair) and isinstance(key, str):
        is_property = isinstance(getattr(type(data), key, None), property)
        if key == "label" or (is_property and key not in data.meta):
            return getattr(data, key)
        data = data.meta
    try:
        by_name = isinstance(key, str) and not isinstance(data, Mapping) and hasattr(data, key)
        return getattr(data, key) if by_name else data[key]
    except (LookupError, TypeError):
        has = f"; it has {reprlib.repr(list(data))}" if isinstance(data, Mapping) else ""
        raise Misfit(f"there is no key {key!r} in {brief(data)}{has}.") from None


@once
def field_of(data: Data, key: Hashable, *, path: str) -> Data:
    form = data.form.get(str(key)) if isinstance(data.form, dict) else None
    if data.form == "trees" and isinstance(key, int):
        form = "tree"
    return each(partial(read_field, key=key), data, path=path, form=form)


def _item_at(items: Any, index: Any) -> Any:
    if not hasattr(index, "__index__") or not -len(items) <= index < len(items):
        raise Misfit(f"index {index!r} is out of range for a sequence of {len(items)} items.")
    return items[index]


def _pick(sequence: Seq, index: Data, at: Tracing) -> Value:
    rows = integers(each(_item_at, sequence.domain.ranges, index, path=at.path))
    return move(sequence.item, Relation(rows, sequence.domain))


class Get(Block):
    """Pick a part: a key or attribute of Python data, a field of a tuple or record, or an index
    or `slice` of a sequence. A field name applies to each item of a sequence."""

    key: Any

    def trace(self, given: Value, at: Tracing) -> Value:
        key = self.key
        match given:
            case Unknown():
                return given
            case Data() if isinstance(key, slice):
                return each(partial(read_field, key=key), given, path=at.path)
            case Data():
                return field_of(given, key, path=at.path)
            case Seq(domain, item) if isinstance(key, slice):
                link = choose(each(lambda rows: rows[key], domain.ranges), domain)
                return Seq(link.index.domain, move(item, link))
            case Seq(domain, _) if isinstance(key, int):
                return _pick(given, each(lambda _: key, domain.ranges), at)
            case Seq(domain, item):
                return Seq(domain, self.trace(item, at.on(domain)))
            case Fields() if (part := self._part(given)) is not Misfit:
                return part
        advice = "" if isinstance(given, Fields) else "To take columns of a tensor, use Function."
        at.refuse(given, f"something with the key {key!r}", advice or "Use one of its fields.")

    def _part(self, given: Fields) -> Value:
        if isinstance(self.key, slice):
            return Fields(given.values[self.key], given.names and given.names[self.key])
        if self.key in (given.names or ()):
            return dict(zip(given.names or (), given.values, strict=True))[self.key]
        in_range = isinstance(self.key, int) and -len(given.values) <= self.key < len(given.values)
        return given.values[self.key] if in_range else Misfit

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        match given:
            case Fields():
                return self._part(given)
            case Items(values) if isinstance(self.key, slice):
                return Items(values[self.key])
            case Items(values) if isinstance(self.key, int):
                return _item_at(values, self.key)
            case Items(values, tree):
                return Items([self.evaluate(item, at) for item in values], tree)
        return read_field(given, self.key)


class Nth(Block):
    """Take (sequence, index) to one item, where the index comes from the data and counts from 0."""

    def trace(self, given: Value, at: Tracing) -> Value:
        if not (isinstance(given, Fields) and len(given.values) == 2):
            at.refuse(given, "(sequence, index)", 'Write AllOf(sequence, Get("index")) before it.')
        return _pick(at.sequence(given.values[0]), at.data(given.values[1]), at)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        return _item_at(given.values[0].values, given.values[1])


class Transform(RowBlock):
    """Apply a Python function to Python data."""

    function: Callable[[Any], Any]

    def trace_row(self, given: Value, at: Tracing) -> Value:
        return each(self.function, at.data(given), path=at.path)

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        return self.function(given)


class Split(RowBlock):
    """Split text into a list of pieces. None gives an empty list."""

    separator: str | None = dataclass_field(default=None, metadata=POSITIONAL)

    def trace_row(self, given: Value, at: Tracing) -> Value:
        return each(lambda text: self.evaluate_row(text, None), at.data(given), path=at.path)

    def evaluate_row(self, given: Value, at: Evaluating | None) -> Value:
        return [] if given is None else given.split(self.separator)


class AsTree(RowBlock):
    """Say that Python data is a Tree, where that cannot be seen from the first example."""

    def convert(self, tree: Tree) -> Tree:
        return tree

    def trace_row(self, given: Value, at: Tracing) -> Value:
        def converted(value: Any) -> Tree:
            return self.convert(checked_tree(value))

        return each(converted, at.data(given), path=at.path, form="tree")

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        return self.convert(checked_tree(given))


class Binarise(AsTree):
    """Make any tree binary: a bracketed one by regrouping, a dependency tree by adding phrases."""

    def convert(self, tree: Tree) -> Tree:
        return binarise(tree) if tree.heads is None else dependency_to_binary(tree)


class Column(RowBlock):
    """Take a tree to a column of its nodes, such as "word", "tag" or "relation", as Python data."""

    name: str

    def trace_row(self, given: Value, at: Tracing) -> Value:
        if not (isinstance(given, Data) and given.form == "tree"):
            at.refuse(given, "a Tree", "If this is a Tree, say so with `>> AsTree()` before it.")
        nodes = nodes_of(given, path=at.path)
        return Seq(nodes, column_of(nodes, self.name, path=at.path))

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        return Items(read_column(given, self.name), given)


class Numbers(RowBlock):
    """The common part of the blocks that turn Python data into a tensor."""

    def dimensions(self) -> tuple[int, ...]:
        raise NotImplementedError

    def convert(self, value: Any) -> np.ndarray:
        if isinstance(value, torch.Tensor):
            value = value.detach().cpu()
        array = np.asarray(value)
        if array.dtype.kind not in "biuf":
            raise Misfit(f"needs numbers, but got {reprlib.repr(value)}.")
        if array.shape != self.dimensions():
            raise Misfit(f"needs shape {self.dimensions()}, but got {array.shape}.")
        return array

    def trace_row(self, given: Value, at: Tracing) -> Value:
        return numbers(each(self.convert, at.data(given), path=at.path), self.dimensions())

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        return at.tensor(self.convert(given))


class Scalar(Numbers):
    """Take a number to a tensor."""

    def dimensions(self) -> tuple[int, ...]:
        return ()


class Vector(Numbers):
    """Take a list or array to a tensor of this width, or of this shape if given a tuple."""

    shape: int | tuple[int, ...]

    def __post_init__(self) -> None:
        self.dimensions()

    def dimensions(self) -> tuple[int, ...]:
        return as_shape(self, self.shape)


class OneHot(Numbers):
    """Take one of `choices` (a list, a range, or n for 0 to n - 1) to a one-hot vector.

    Anything else is an error, or with `strict=False` gives zeros.
    """

    choices: int | Sequence[Any]
    strict: bool = True

    def __post_init__(self) -> None:
        is_count = isinstance(self.choices, int | np.integer)
        fix(self, choices=int(self.choices) if is_count else tuple(self.choices))  # type: ignore[arg-type]
        check_width(self, len(self._listed()), "number of choices")

    def _listed(self) -> Sequence[Any]:
        return range(self.choices) if isinstance(self.choices, int) else self.choices

    def dimensions(self) -> tuple[int, ...]:
        return (len(self._listed()),)

    def convert(self, value: Any) -> np.ndarray:
        choices, row = self._listed(), np.zeros(self.dimensions(), dtype=bool)
        if value in choices:
            row[choices.index(value)] = True
        elif self.strict:
            raise Misfit(f"{value!r} is out of range: it is not in {reprlib.repr(choices)}.")
        return row


class Length(Block):
    """The number of items in a sequence, a tuple or Python data, as a scalar."""

    def trace(self, given: Value, at: Tracing) -> Value:
        if isinstance(given, Fields):
            return numbers(each(lambda _: len(given.values), at.domain.example))
        if isinstance(given, Data):
            return numbers(each(len, given, path=at.path))
        lengths = at.sequence(given).domain.lengths
        assert lengths is not None
        return numbers(lengths)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        return at.tensor(len(given.values if isinstance(given, Fields | Items) else given))


def as_sequence(given: Value, at: Tracing) -> Seq:
    """A sequence as it is, or Python data as the sequence of its items."""
    if not isinstance(given, Data):
        return at.sequence(given)
    if given.form == "tree":
        advice = 'Choose what to read at each node, with Column("word") or Embed("word", 100).'
        at.refuse(given, "a sequence", advice)
    items = items_of(given, path=at.path)
    return Seq(items.domain, items)
