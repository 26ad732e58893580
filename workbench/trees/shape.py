"""Questions about parent arrays, answered without recursion. A root's parent is -1."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.integer]


def climb(parents: Indices) -> tuple[Indices, Indices]:
    """Return each node's depth, and -1 or, if it never reaches a root, a node of its cycle."""
    above = parents.astype(np.intp)
    depths = (above >= 0).astype(np.intp)
    climbing = np.flatnonzero(above >= 0)
    # Each round doubles the stride, so a chain of n nodes takes log n rounds.
    for _ in range(len(parents).bit_length()):
        if not len(climbing):
            break
        reached = above[climbing]
        depths[climbing] += depths[reached]
        above[climbing] = above[reached]
        climbing = climbing[above[climbing] >= 0]
    return depths, above


def depths_and_roots(forest: Sequence[Indices]) -> tuple[list[int], list[int]]:
    """Return the nodes on each tree's longest way down from a root, and its number of roots."""
    if not forest:
        return [], []
    sizes = [len(parents) for parents in forest]
    starts = np.cumsum([0, *sizes[:-1]])
    parents = np.concatenate(forest)
    depths = climb(np.where(parents < 0, -1, parents + np.repeat(starts, sizes)))[0]
    roots = np.add.reduceat((parents < 0).astype(int), starts)
    return (np.maximum.reduceat(depths, starts) + 1).tolist(), roots.tolist()


def on_cycles(parents: Indices) -> Indices:
    """Return the nodes that are their own ancestors, in order."""
    above = climb(parents)[1]
    return np.unique(above[above >= 0])


def first_on_cycle(parents: list[int]) -> int | None:
    """Return a node that is its own ancestor, if any. For one small tree this beats arrays."""
    reached_from = [-1] * len(parents)
    for start in range(len(parents)):
        node = start
        while node >= 0 and reached_from[node] < 0:
            reached_from[node] = start
            node = parents[node]
        if node >= 0 and reached_from[node] == start:
            return node
    return None


def first_words(parents: list[int], word_count: int) -> list[int]:
    """Return each word's index and each phrase's first word; `word_count` for an empty phrase."""
    firsts = list(range(word_count)) + [word_count] * (len(parents) - word_count)
    for node, parent in enumerate(parents):
        if parent >= word_count and firsts[node] < firsts[parent]:
            firsts[parent] = firsts[node]
    return firsts


def is_projective(heads: list[int]) -> bool:
    """Say whether no two arcs cross, counting the arcs from a root placed before the first word."""
    arcs = sorted((min(word, head), -max(word, head)) for word, head in enumerate(heads, 1))
    open_ends: list[int] = []
    for left, negated_right in arcs:
        while open_ends and open_ends[-1] <= left:
            open_ends.pop()
        if open_ends and -negated_right > open_ends[-1]:
            return False
        open_ends.append(-negated_right)
    return True
