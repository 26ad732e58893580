"""What an oracle needs to know of a gold tree. Words count from 0, and a root's parent is -1."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from workbench.trees import shape


def with_one_root(parents: list[int]) -> list[int]:
    """Attach any further roots to the first."""
    first = parents.index(-1)
    return [first if p < 0 and word != first else p for word, p in enumerate(parents)]


def _children(parents: list[int]) -> list[list[int]]:
    """By word, in sentence order. The last entry, which -1 finds, holds the roots."""
    children: list[list[int]] = [[] for _ in range(len(parents) + 1)]
    for word, parent in enumerate(parents):
        children[parent].append(word)
    return children


def in_order(parents: list[int]) -> list[int]:
    """Each word's place in the order that would make the tree projective."""
    children, places, place = _children(parents), [0] * len(parents), 0
    waiting = [(root, False) for root in reversed(children[-1])]
    while waiting:
        word, opened = waiting.pop()
        if opened:
            places[word], place = place, place + 1
        else:
            waiting += [(w, w == word) for w in sorted([word, *children[word]], reverse=True)]
    return places


def projectivise(parents: list[int]) -> list[int]:
    """Reattach the deepest crossing dependent to its grandparent, until no arcs cross.

    Done from the leaves up, each finished subtree is a run of words. A head keeps the dependents
    whose runs join up with its own, and hands the others to its parent.
    """
    if shape.is_projective([parent + 1 for parent in parents]):
        return parents
    parents, children = list(parents), _children(parents)
    low, high = list(range(len(parents))), list(range(len(parents)))
    for head in np.argsort(-shape.climb(np.array(parents))[0]).tolist():
        for _, word in sorted((abs(word - head), word) for word in children[head]):
            if high[word] + 1 == low[head] or low[word] - 1 == high[head]:
                low[head], high[head] = min(low[head], low[word]), max(high[head], high[word])
            else:
                parents[word] = parents[head]
                children[parents[head]].append(word)
    return parents


def projective_parts(parents: list[int]) -> list[int]:
    """For each word, the root of the largest subtree around it that needs no swap to build."""
    missing, part = [len(each) for each in _children(parents)], list(range(len(parents)))
    stack: list[int] = []
    attached = []
    for word in range(len(parents)):
        stack.append(word)
        while len(stack) > 1:
            pairs = ((stack[-1], stack[-2]), (stack[-2], stack[-1]))
            ready = [(h, d) for h, d in pairs if parents[d] == h and not missing[d]]
            if not ready:
                break
            head, dependent = ready[0]
            missing[head] -= 1
            stack[-2:] = [head]
            attached.append(dependent)
    for word in reversed(attached):
        part[word] = part[parents[word]]
    return part


@dataclass(eq=False)
class Gold:
    """The right answers for some sentences, laid out in the slots of a `State`."""

    bounds: np.ndarray  # each sentence's first slot, and the end
    heads: np.ndarray
    labels: np.ndarray  # -1 where any label will do

    def _of_each_tree(self, compute: Callable[[list[int]], list[int]]) -> np.ndarray:
        values = np.full(len(self.heads), -1)
        for start, stop in pairwise(self.bounds.tolist()):
            values[start + 2 : stop] = compute(self.heads[start + 2 : stop].tolist())
        return values

    @cached_property
    def order(self) -> np.ndarray:
        return self._of_each_tree(in_order)

    @cached_property
    def part(self) -> np.ndarray:
        return self._of_each_tree(projective_parts)
