"""Heads: the blocks that meet the labels. Each adds a loss and a column of predictions."""

from __future__ import annotations

import math
import reprlib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from workbench.blocks import terms
from workbench.blocks.base import check_width, fix
from workbench.blocks.domains import Data, Relation, bulk, each, flatten, take
from workbench.blocks.embeddings import symbol, symbols
from workbench.blocks.errors import BlockTypeError, DataError, Misfit
from workbench.blocks.inputs import POSITIONAL, read_field
from workbench.blocks.plain import Evaluating
from workbench.blocks.rowwise import RowBlock
from workbench.blocks.terms import Term
from workbench.blocks.tracing import Tracing
from workbench.blocks.tree_domains import read_column, roots_if_parsed
from workbench.blocks.values import Scores, Value, bring, move
from workbench.blocks.vocabulary import Vocabulary, VocabularyNeed
from workbench.blocks.weights import Parameters, glorot
from workbench.trees import Pair, Tree

_MOST_FRACTIONS = 20  # among the classes; half stars, for example, are still classes


@dataclass(eq=False)
class Output:
    """One traced head: its scores, and the label of each of their rows."""

    head: Head
    path: str
    features: Term
    labels: Data | None
    roots: Relation | None  # if the rows are a tree's nodes: the way to its roots
    scores: Term = field(init=False)  # set once the number of classes is known

    def finish(self, vocabulary: Vocabulary | None) -> None:
        self.scores = self.head.score(self.features, self.path, vocabulary)


def _label_or_none(example: Any, key: str) -> Any:
    try:
        return read_field(example, key)
    except Misfit:
        return None


def _node_labels(tree: Tree, key: str) -> list[Any]:
    labels = read_column(tree, key)
    if key == "label" and tree.parents is not None and labels.count(None) == len(labels):
        return [tree.label if parent < 0 else None for parent in tree.parents.tolist()]
    return labels


def _label_of_item(example: Any, count: int, position: int, key: str) -> Any:
    label = _label_or_none(example, key)
    if np.ndim(label):
        if len(label) != count:
            raise Misfit(f"there are {len(label)} labels in {key!r} for {count} items.")
        return label[position]
    if isinstance(example, Pair):
        raise Misfit(
            "a pair has one label, but the head is given each of its trees. Put `Compare() >>` "
            "before it, or use Similarity or Entailment."
        )
    return label


class Head(RowBlock):
    """A linear layer and a loss, which counts `weight` times.

    Given a tree, it labels every node from the column `label`. Given another sequence, it labels
    every item: `label` holds a list with one for each, or one for all.
    """

    label: str = field(default="label", metadata=POSITIONAL)
    weight: float = field(default=1.0, kw_only=True)

    def __post_init__(self) -> None:
        if not 0 <= self.weight < math.inf:
            raise ValueError(f"{self.title} needs a weight of 0 or more, but got {self.weight!r}.")

    def width(self, vocabulary: Vocabulary | None) -> int:
        """The number of scores."""
        raise NotImplementedError

    def loss(self, scores: torch.Tensor, targets: torch.Tensor, weights: Any) -> torch.Tensor:
        """The sum of the losses of the rows that have a label."""
        raise NotImplementedError

    def suit(self, layer: Parameters, labels: Sequence[Any]) -> None:
        """Adjust the first weights to the training labels."""

    def targets(self, values: Data, at: Tracing) -> Data:
        return bulk(np.asarray, each(self.number, values, path=at.path))

    def number(self, value: Any) -> float:
        value = symbol(value)
        if value is None:
            return math.nan
        with suppress(ValueError):
            if not math.isinf(number := float(value)):
                return number
        raise Misfit(f"the label {reprlib.repr(value)} is not a finite number.")

    def score(self, features: Term, path: str, vocabulary: Vocabulary | None) -> Term:
        return terms.affine(features, self.width(vocabulary), f"{path}.weight", f"{path}.bias")

    def labels(self, at: Tracing) -> Data | None:
        if at.graph.every_node:
            return None
        rows, links = at.domain, []
        while rows.stands_for:
            links.append(rows.stands_for)
            rows = rows.stands_for.target
        if not rows.tree:
            return self.targets(self._labels_of_example(at), at)
        values = flatten(each(partial(_node_labels, key=self.label), rows.tree, path=at.path), rows)
        for link in reversed(links):
            values = move(values, link)
        return self.targets(values, at)

    def _labels_of_example(self, at: Tracing) -> Data:
        items = at.domain.without_subsets
        if items.lengths is None:
            return each(partial(_label_or_none, key=self.label), at.example())
        places = (take(items.lengths, items.up), items.position)
        counts, positions = (bring(column, items, at.domain) for column in places)
        label = partial(_label_of_item, key=self.label)
        return each(label, at.example(), counts, positions, path=at.path)

    def trace_row(self, given: Value, at: Tracing) -> Value:
        features = self.features(given, at)
        roots = roots_if_parsed(at.domain) if at.domain.tree else None
        at.graph.outputs.append(Output(self, at.path, features, self.labels(at), roots))
        return Scores()

    def features(self, given: Value, at: Tracing) -> Term:
        term = at.vector(given)

        def make(generator: torch.Generator, vocabulary: Vocabulary | None) -> Parameters:
            width = self.width(vocabulary)
            return Parameters(weight=glorot(generator, width, term.width), bias=torch.zeros(width))

        at.weights(term.shape, make)
        return term

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        module = at.module
        return given if module is None else functional.linear(given, module.weight, module.bias)


class Classify(Head):
    """Predict a class, with a softmax and cross-entropy.

    The classes are those in the training data, unless listed. With `linear=False` the input is
    taken as the logits.
    """

    classes: Sequence[Any] | None = None
    linear: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.classes is not None:
            fix(self, classes=tuple(dict.fromkeys(map(symbol, self.classes))))

    def width(self, vocabulary: Vocabulary | None) -> int:
        return len(vocabulary or ())

    def targets(self, values: Data, at: Tracing) -> Data:
        path, values = at.path, symbols(values, path=at.path)
        at.graph.vocabularies.append(VocabularyNeed(path, values, lambda n: self._fit(n, path)))
        return values

    def _fit(self, counts: Counter[Any], path: str) -> Vocabulary:
        if not counts and not self.classes:
            raise DataError(
                f"nothing in the training data has a {self.label!r}. Read the data with "
                '`label=...`, or name the field that holds the class: Classify("field").',
                path,
            )
        fractions = sum(isinstance(label, float) and not label.is_integer() for label in counts)
        if fractions > _MOST_FRACTIONS and not self.classes:
            raise DataError(
                f"{self.label!r} has {fractions} different fractions, so it does not look like a "
                "class. Predict it with Regress, or list the classes with Classify(classes=[...]).",
                path,
            )
        classes = list(self.classes or sorted(counts, key=lambda c: (isinstance(c, str), c)))
        return Vocabulary(classes, [counts[name] for name in classes])

    def features(self, given: Value, at: Tracing) -> Term:
        return super().features(given, at) if self.linear else at.vector(given)

    def score(self, features: Term, path: str, vocabulary: Vocabulary | None) -> Term:
        if self.linear:
            return super().score(features, path, vocabulary)
        if features.width != (classes := self.width(vocabulary)):
            raise BlockTypeError(
                f"'{path}' is given {features.width} logits for {classes} classes.\n\n"
                f"Put Linear({classes}) before it, or leave out `linear=False`.",
                path,
            )
        return features

    def loss(self, scores: torch.Tensor, targets: torch.Tensor, weights: Any) -> torch.Tensor:
        return functional.cross_entropy(scores, targets, weights, ignore_index=-1, reduction="sum")


class Regress(Head):
    """Predict a number, with squared error. It starts at the labels' mean and scale."""

    def suit(self, layer: Parameters, labels: Sequence[Any]) -> None:
        # Steps are small, so from zero it would never reach labels such as years or prices.
        known = np.asarray(labels, dtype=np.float64)
        if len(known := known[~np.isnan(known)]) > 1:
            with torch.no_grad():
                layer.get_parameter("bias").fill_(known.mean())
                layer.get_parameter("weight").mul_(max(known.std(), 1))

    def width(self, vocabulary: Vocabulary | None) -> int:
        return 1

    def value(self, scores: torch.Tensor) -> torch.Tensor:
        return scores[:, 0]

    def loss(self, scores: torch.Tensor, targets: torch.Tensor, weights: Any) -> torch.Tensor:
        return torch.where(targets.isnan(), 0, self.value(scores) - targets).square().sum()


class Rate(Regress):
    """Predict a rating from `low` to `high` as the mean of a softmax over the whole numbers.

    The target shares a rating between its two neighbours, and the loss is the KL divergence
    (Tai, Socher and Manning 2015).
    """

    low: int = 1
    high: int = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        check_width(self, self.high - self.low, "step from low to high")

    def suit(self, layer: Parameters, labels: Sequence[Any]) -> None:
        """Its scores are logits, whatever the range."""

    def width(self, vocabulary: Vocabulary | None) -> int:
        return self.high - self.low + 1

    def number(self, value: Any) -> float:
        rating = super().number(value)
        if rating < self.low or rating > self.high:
            raise Misfit(f"the rating {rating} is out of range: {self.low} to {self.high}.")
        return rating

    def _levels(self, like: torch.Tensor) -> torch.Tensor:
        return torch.arange(self.low, self.high + 1, dtype=like.dtype, device=like.device)

    def value(self, scores: torch.Tensor) -> torch.Tensor:
        return scores.softmax(1) @ self._levels(scores)

    def loss(self, scores: torch.Tensor, targets: torch.Tensor, weights: Any) -> torch.Tensor:
        shares = (1 - (targets[:, None] - self._levels(scores)).abs()).clamp(min=0).nan_to_num(0)
        return functional.kl_div(scores.log_softmax(1), shares, reduction="sum")


class Loss(Head):
    """Add the input, one number per row, to the loss: a penalty, or a loss of your own."""

    def labels(self, at: Tracing) -> None:
        return None

    def features(self, given: Value, at: Tracing) -> Term:
        term = at.tensor(given)
        if term.shape not in (None, (), (1,)):
            advice = "Reduce it first, as in `>> (lambda rows: rows.sum(1))`."
            at.refuse(given, "one number", advice)
        return term

    def score(self, features: Term, path: str, vocabulary: Vocabulary | None) -> Term:
        return features

    def loss(self, scores: torch.Tensor, targets: torch.Tensor, weights: Any) -> torch.Tensor:
        return scores.sum()
