"""The data of a run: encoded, sampled for a quick look, and counted by class."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence, Sized
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from workbench.model.examples import listed
from workbench.training.protocol import Encoded, Trainable
from workbench.trees import Pair, Tree
from workbench.trees.collection import Collection

SCORED_EXAMPLES = 200


class Examples:
    """The training and dev sets, encoded for one model."""

    def __init__(self, model: Trainable, train: Any, dev: Any) -> None:
        for name, given in (("training", train), ("dev", dev)):
            if given is not None and len(given) == 0:
                raise ValueError(f"The {name} data is empty.")
        self._model, self.given, self.given_dev = model, train, dev
        self.train = model.encode(train)
        self.dev = None if dev is None else model.encode(dev)

    def some(self, size: int) -> np.ndarray:
        """Return the indices of a few training examples, the same few each time."""
        count = len(self.train)
        return np.sort(np.random.default_rng(0).choice(count, min(size, count), replace=False))

    @cached_property
    def sample(self) -> Encoded:
        """Enough of the training set to estimate a score."""
        if not isinstance(self.given, Collection | Sequence):
            return self.train
        return self._model.encode(take(self.given, self.some(SCORED_EXAMPLES)))

    def digests(self) -> dict[str, str | None]:
        """Return a hash of each set, by which a resumed run recognises its data."""
        dev = None if self.given_dev is None else _digest(self.given_dev)
        return {"training data": _digest(self.given), "dev data": dev}


def rereadable(data: Any) -> Any:
    """Return data that each epoch can read again: a generator's examples are listed."""
    if hasattr(data, "train"):
        raise TypeError("Pass the parts of a dataset, as in wb.train(model, data.train, data.dev).")
    return data if data is None or isinstance(data, Sized) else listed(data)


def _digest(data: Any) -> str:
    """Hash the labels, and the words and heads of trees. Other Python data has no stable text."""
    digest = hashlib.sha256(str(len(data)).encode())
    if isinstance(data, Collection | Sequence):
        for example, label in zip(data, labels_of(data), strict=True):
            trees = [(tree.words, tree.heads, tree.node_labels) for tree in _trees(example)]
            digest.update(ascii([isinstance(label, str | Real) and str(label), trees]).encode())
    return digest.hexdigest()


def _trees(example: Any) -> list[Tree]:
    parts = example if isinstance(example, Pair) else [example]
    return [part for part in parts if isinstance(part, Tree)]


def words_of(data: Any) -> list[tuple[tuple[str, ...], ...]]:
    """Return the words of each example's trees. Other kinds of example have none."""
    if not isinstance(data, Collection | Sequence):
        return [()] * len(data)
    return [tuple(tuple(tree.words) for tree in _trees(example)) for example in data]


def take(data: Any, indices: np.ndarray) -> Any:
    return data[indices] if isinstance(data, Collection) else [data[i] for i in indices.tolist()]


def labels_of(data: Any) -> list[Any]:
    """Return the label of each tree, pair or example of any other kind."""
    return [
        each.get("label") if isinstance(each, Mapping) else getattr(each, "label", None)
        for each in data
    ]


def class_weights(model: Any, data: Any, asked: Any) -> Mapping[Any, float] | None:
    """Return the weights that the option asks for. One that could have no effect is an error."""
    if asked is None:
        return None
    known = (model.vocabularies.get(output.path) for output in model.graph.outputs)
    heads = [vocabulary for vocabulary in known if vocabulary]
    classes = dict.fromkeys(name for head in heads for name in head.values)
    if not classes:
        raise ValueError("class_weights needs a design that ends in Classify.")
    if asked != "balanced":
        for name in (name for name in asked if name not in classes):
            raise ValueError(
                f"class_weights has {name!r}, which is not one of the model's classes, "
                f"{list(classes)[:20]}."
            )
        return asked
    # Each class weighs the inverse of its frequency, so that the mean weight is 1.
    counts = Counter(label for label in labels_of(data) if label is not None)
    if classes.keys().isdisjoint(counts):  # the classifier reads another field, or only nodes
        counts = +Counter(dict(zip(heads[0].values, heads[0].counts, strict=True)))
    return {label: counts.total() / (len(counts) * count) for label, count in counts.items()}
