"""Blocks that learn a vector or a matrix for each word, tag or other symbol."""

from __future__ import annotations

import os
import reprlib
from collections import Counter
from dataclasses import field
from functools import cached_property
from typing import Any

import numpy as np
import torch

from workbench.blocks.base import check_width, fix
from workbench.blocks.domains import Data, Domain, Relation, bulk, each, once
from workbench.blocks.errors import DataError, Misfit
from workbench.blocks.inputs import POSITIONAL, Column, field_of, read_field
from workbench.blocks.plain import Evaluating
from workbench.blocks.rowwise import RowBlock
from workbench.blocks.terms import Lookup, Opaque, Term, gather
from workbench.blocks.tracing import Tracing
from workbench.blocks.tree_domains import read_column
from workbench.blocks.values import Fields, Items, Seq, Value
from workbench.blocks.vocabulary import ABSENT, UNKNOWN, Vocabulary, VocabularyNeed, by_frequency
from workbench.blocks.weights import Parameters
from workbench.trees import Tree
from workbench.vectors import Vectors

_SYMBOL_TYPES = frozenset({str, int, float, bool, type(None)})
_ENOUGH_UNKNOWN = 100


def symbol(value: Any) -> Any:
    """A value that a vocabulary can hold and a saved model can keep. NaN counts as None."""
    if isinstance(value, np.generic | torch.Tensor) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, str | int | float | None):
        raise Misfit(
            f"needs a text or a number, but got {reprlib.repr(value)}. "
            "Use Map over a list, AsTree() before a Tree, or Transform(str)."
        )
    return None if value != value else value


@once
def symbols(data: Data, *, path: str) -> Data:
    checked = each(symbol, data, path=path)

    def compute(column: Any) -> Any:
        assert checked.compute is not None
        plain = set(map(type, column)) <= _SYMBOL_TYPES - {float}
        return column if plain else checked.compute(column)

    return bulk(compute, data, path=path)


class Embed(RowBlock):
    """A learnt vector for each value of `key`.

    On a tree, `key` is a column ("word", "lemma", "tag", "relation", ...) and the result is a tree
    of vectors. On other data it is a field, or None for the data itself. A value not seen in
    training gets the unknown row; None, like the word of a phrase, gets zeros.

    `lower` folds case, by default for words and lemmas. `size` takes whole numbers below it as
    they are. `vectors` starts from pretrained ones, which `freeze` leaves unchanged.
    """

    key: Any = field(default=None, metadata=POSITIONAL)
    width: int | None = field(default=None, metadata=POSITIONAL)
    vectors: Vectors | None = None
    freeze: bool = False
    lower: bool | None = None
    min_count: int = 1
    size: int | None = None

    def __post_init__(self) -> None:
        if self.vectors is not None:
            if not isinstance(self.vectors, Vectors) or self.size is not None:
                raise TypeError("Embed takes `vectors` from wb.read_vectors(path), and no `size`.")
            given = self.vectors.matrix.shape[1]
            if self.width not in (None, given):
                raise ValueError(f"Embed has width {self.width}, but its vectors have {given}.")
            fix(self, width=given)
        elif self.width is None:
            raise ValueError('Embed needs a width, as in Embed("word", 100) or Embed(width=100).')
        check_width(self, self.width)
        check_width(self, self.min_count, "min_count")
        if self.size is not None:
            check_width(self, self.size, "size")

    def _index(self, value: Any) -> Any:
        if value is not None and not (isinstance(value, int) and 0 <= value < (self.size or 0)):
            raise Misfit(f"index {value!r} is out of range for a table of {self.size} rows.")
        return value

    @cached_property
    def _pretrained(self) -> Vocabulary:
        assert self.vectors is not None
        return Vocabulary(list(self.vectors.words), [], lower=self.lower is not False)

    def _fit(self, counts: Counter[Any], path: str) -> Vocabulary:
        if self.size is not None:
            return Vocabulary(list(range(self.size)), [])
        lower = self.key in ("word", "lemma") if self.lower is None else self.lower
        if self.vectors is None:
            return by_frequency(counts, lower, self.min_count)
        known = self._pretrained
        seen, others = [0] * len(known), Counter[Any]()
        for value, count in counts.items():
            if (code := known.code(value)) == UNKNOWN:
                others[value] = count
            else:
                seen[code - 1] += count
        if counts and not any(seen):
            raise DataError("none of the training words has a vector.", path)
        coverage = sum(seen) / max(counts.total(), 1)
        extra = by_frequency(Counter() if self.freeze else others, known.lower, self.min_count)
        # Frozen vectors hide rare words only if too few lack a vector to teach the unknown row.
        seen = [] if self.freeze and others.total() >= _ENOUGH_UNKNOWN else seen + extra.counts
        return Vocabulary(known.values + extra.values, seen, known.lower, coverage=coverage)

    def _make(self, generator: torch.Generator, vocabulary: Vocabulary | None) -> Parameters:
        assert vocabulary is not None and self.width is not None
        table = torch.empty(len(vocabulary) + 1, self.width).normal_(0, 0.1, generator=generator)
        unknown = None
        if self.vectors is not None:
            table[1 : len(self.vectors.words) + 1] = torch.tensor(self.vectors.matrix)
            if self.freeze:
                # The unknown row stands apart from a frozen table, so that it still learns.
                unknown = table[1:].mean(0)
                table[UNKNOWN] = 0
        return Parameters(("weight",) if self.freeze else (), weight=table, unknown=unknown)

    def trace_row(self, given: Value, at: Tracing) -> Value:
        data = at.data(given)
        if data.form == "trees":
            at.refuse(given, "one tree", "Wrap the encoder in Map(...) to apply it to each tree.")
        if data.form == "tree":
            column = Column(self.key or "word").trace_row(data, at)
            return Seq(column.domain, self._look_up(column.item, at))
        return self._look_up(
            data if self.key is None else field_of(data, self.key, path=at.path), at
        )

    def _look_up(self, values: Data, at: Tracing) -> Term:
        assert self.width is not None
        path, shape, values = at.path, (self.width,), symbols(values, path=at.path)
        if self.size is not None:
            values = each(self._index, values, path=path)
        at.weights(shape, self._make)
        at.graph.vocabularies.append(VocabularyNeed(path, values, lambda n: self._fit(n, path)))
        ids = Relation(values, Domain(), shrinks=True)
        unknown = f"{path}.unknown" if self.freeze and self.vectors is not None else None
        return gather(Term("lookup", ids.target, shape, detail=Lookup(path, ids, unknown)), ids)

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        def vector(value: Any) -> torch.Tensor:
            value = symbol(value) if self.size is None else self._index(symbol(value))
            code = at.weights.vocabularies[at.path].code(value)
            if code == UNKNOWN and at.module.unknown is not None:
                return at.module.unknown
            return at.tensor([0] * (self.width or 0)) if code == ABSENT else at.module.weight[code]

        if isinstance(given, Tree):
            return Items([vector(value) for value in read_column(given, self.key or "word")], given)
        # A bare word is handy for trying a block out, whatever field it usually comes from.
        is_bare = self.key is None or (isinstance(given, str) and isinstance(self.key, str))
        return vector(given if is_bare else read_field(given, self.key))


class TypedLinear(RowBlock):
    """Take (vector, symbol) to W_symbol vector, with a square matrix for each symbol.

    The matrices start as the identity plus noise. An unseen symbol, or None, uses the identity.
    """

    def trace_row(self, given: Value, at: Tracing) -> Value:
        if not (isinstance(given, Fields) and len(given.values) == 2):
            advice = 'Write AllOf(vector, Node("relation")) before it.'
            at.refuse(given, "(vector, symbol)", advice)
        term, kinds = at.vector(given.values[0]), symbols(at.data(given.values[1]), path=at.path)

        def make(generator: torch.Generator, vocabulary: Vocabulary | None) -> Parameters:
            noise = torch.randn(len(vocabulary or ()), term.width, term.width, generator=generator)
            return Parameters(weight=torch.eye(term.width) + 0.01 * noise)

        at.weights(term.shape, make)
        at.graph.vocabularies.append(VocabularyNeed(at.path, kinds, by_frequency))
        codes = Term("input", at.domain, (), detail=kinds)
        return Term("opaque", at.domain, term.shape, (term, codes), Opaque(at.path, _by_symbol))

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        vector, kind = given.values
        code = at.weights.vocabularies[at.path].code(symbol(kind))
        return at.module.weight[code - 1] @ vector if code > UNKNOWN else vector


def _by_symbol(module: Any, rows: torch.Tensor, codes: torch.Tensor) -> torch.Tensor:
    if not rows.is_cpu:
        return _by_symbol_at_once(module.weight, rows, codes.long())
    codes, order = codes.long().sort(stable=True)
    kinds, counts = codes.unique_consecutive(return_counts=True)
    matrices = iter(module.weight[kinds[kinds > UNKNOWN] - 1].unbind())
    groups = zip(kinds.tolist(), rows[order].split(counts.tolist()), strict=True)
    products = [group @ next(matrices).T if kind > UNKNOWN else group for kind, group in groups]
    return torch.cat(products)[order.argsort()]


def _by_symbol_at_once(weight: Any, rows: torch.Tensor, codes: torch.Tensor) -> torch.Tensor:
    """More arithmetic, but the host need not wait for a GPU to say which symbols are there."""
    if not len(weight):
        return rows
    own = (codes - 1).clamp(min=0)
    if len(weight) > rows.shape[1]:
        products = (weight.index_select(0, own) @ rows[:, :, None])[:, :, 0]
    else:
        every = (rows @ weight.flatten(0, 1).T).unflatten(1, weight.shape[:2])
        products = every.gather(1, own[:, None, None].expand(-1, 1, rows.shape[1]))[:, 0]
    return torch.where(codes[:, None] > UNKNOWN, products, rows)


class Pretrained(RowBlock):
    """Frozen, cached features of each word from a Hugging Face encoder. Phrases get zeros.

    The encoder reads the whole sentence, so a word's features depend on more than its subtree.
    `layer` takes the states after that many layers, not the last.
    """

    name: str
    layer: int | None = None

    def __post_init__(self) -> None:
        fix(self, name=os.fspath(self.name))

    @cached_property
    def _features(self) -> Any:
        from workbench.vectors.pretrained import WordFeatures

        return WordFeatures(self.name, layer=self.layer)

    def _of_nodes(self, trees: list[Tree]) -> np.ndarray:
        features = self._features([tree.words for tree in trees])
        pairs = zip(features, trees, strict=True)
        return np.concatenate([np.pad(f, ((0, t.node_count - len(f)), (0, 0))) for f, t in pairs])

    def trace_row(self, given: Value, at: Tracing) -> Value:
        nodes = Column("word").trace_row(given, at).domain
        at.graph.notes.append(
            f"The features of '{at.path}' come from an encoder that sees the whole sentence, so "
            "a node's values can depend on words outside its subtree."
        )
        features = Data(nodes, self._of_nodes, (given,), at.path)
        return Seq(nodes, Term("input", nodes, (self._features.width,), detail=features))

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        return Items(list(at.tensor(self._of_nodes([given]))), given)
