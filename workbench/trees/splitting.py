"""Seeded, stratified splits."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def split_indices(labels: list[Any], shares: Sequence[float], seed: int) -> list[np.ndarray]:
    """Deal the examples into parts, so that every run of similar labels is shared out fairly."""
    if not all(share > 0 for share in shares) or sum(shares) > 1 + 1e-9:
        raise ValueError(
            f"shares must be above 0 and add up to at most 1, as in split(0.8, 0.1); "
            f"got {tuple(shares)}"
        )
    if sum(shares) < 1 - 1e-9:
        shares = [*shares, 1 - sum(shares)]
    sizes = _sizes(len(labels), np.array(shares))
    rng = np.random.default_rng(seed)
    shuffled = rng.permutation(len(labels))
    order = shuffled[np.argsort(_strata(labels, rng)[shuffled], kind="stable")]
    # Spread each part's turns evenly along the examples, which are now sorted by label.
    turns = np.concatenate([(np.arange(size) + 0.5) / max(size, 1) for size in sizes])
    parts = np.repeat(np.arange(len(sizes)), sizes)[np.argsort(turns, kind="stable")]
    _keep_every_class(parts, [labels[index] for index in order], int(sizes.argmax()))
    return [np.sort(order[parts == part]) for part in range(len(sizes))]


def _sizes(total: int, shares: np.ndarray) -> np.ndarray:
    sizes = np.diff(np.round(np.cumsum([0, *shares]) * total)).astype(int)
    for part in np.flatnonzero(sizes == 0):
        if sizes.max() > 1:
            sizes[sizes.argmax()] -= 1
            sizes[part] = 1
    return sizes


def _strata(labels: list[Any], rng: np.random.Generator) -> np.ndarray:
    """Number the classes in a random order. For scores, each decile is a class."""
    if all(isinstance(label, float) for label in labels) and len(set(labels)) > 20:
        return np.searchsorted(np.quantile(labels, np.arange(1, 10) / 10), labels)
    names, codes = np.unique(np.array(list(map(repr, labels)), object), return_inverse=True)
    return rng.permutation(len(names))[codes]


def _keep_every_class(parts: np.ndarray, labels: list[Any], largest: int) -> None:
    """Swap so that the largest part has every class: a model cannot score one it never saw."""
    if any(isinstance(label, float) for label in labels):
        return
    members: dict[str, list[int]] = {}
    for place, label in enumerate(labels):
        members.setdefault(repr(label), []).append(place)
    inside = [[place for place in places if parts[place] == largest] for places in members.values()]
    # Common classes give first, and each keeps one example.
    spare = sorted((rank, place) for places in inside for rank, place in enumerate(places) if rank)
    for places, kept in zip(members.values(), inside, strict=True):
        if not kept and spare:
            parts[spare.pop()[1]] = parts[places[0]]
            parts[places[0]] = largest
