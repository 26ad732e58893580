"""A batch of parser states, held in arrays so that all of them take a step at once."""

from __future__ import annotations

import copy

import numpy as np

from workbench.engine.waves import ranges
from workbench.transitions.gold import Gold

ROOT, OUTSIDE = -1, -2
ACTIONS_REMEMBERED = 8

Words = np.ndarray  # one for each state: an index from 0, ROOT or OUTSIDE
Mask = np.ndarray

# The rows of the table. Each has a slot for OUTSIDE, ROOT and every word of every state.
_STACK, _QUEUE, _HEAD, _FIRST, _LAST, _BEFORE, _AFTER = range(7)  # these hold words
_LABEL, _TOUCHED, _REDUCED = range(7, 10)
_OWED = 10  # and the next: the gold dependents on the left and the right that have no head yet
_PER_STATE = ("sentence", "size", "depth", "next", "swaps", "recent", "_base", "_home")


def slot_bounds(sizes: np.ndarray) -> np.ndarray:
    """Each sentence's first slot, and the end. Word w is in slot first + 2 + w."""
    return np.concatenate([[0], np.cumsum(sizes + 2)])


class State:
    """A stack, a buffer and the arcs and labels so far, for each of several sentences.

    Every question gives an array with an entry for each state, and every change takes a mask of
    the states that it applies to. The stack starts with ROOT.
    """

    def __init__(self, sizes: np.ndarray, gold: Gold | None = None, backwards: bool = False):
        bounds = slot_bounds(sizes)
        self.gold, self.step = gold, 0
        self.sentence, self.size = np.arange(len(sizes)), sizes
        self.depth = np.ones_like(sizes)  # of the stack, with ROOT
        self.next = np.zeros_like(sizes)  # how many words have left the buffer
        self.swaps = np.zeros_like(sizes)
        self.recent = np.full((len(sizes), ACTIONS_REMEMBERED), -1)  # actions, the latest first
        self._base = self._home = bounds[:-1] + 2
        self._table = table = np.full((_OWED + 2, bounds[-1]), OUTSIDE)
        table[_LABEL:_OWED], table[_OWED:] = -1, 0
        bases = np.repeat(self._base, sizes + 2)
        words = np.arange(bounds[-1]) - bases
        last = np.repeat(sizes - 1, sizes + 2)
        table[_QUEUE] = np.where(backwards & (words >= 0), last - words, words)
        table[_STACK, self._base - 1] = ROOT
        if gold is not None:
            known = gold.heads > OUTSIDE
            sides = _OWED + (words > gold.heads)
            np.add.at(table, (sides[known], (bases + gold.heads)[known]), 1)

    def __len__(self) -> int:
        return len(self.sentence)

    def _at(self, row: int, words: Words) -> np.ndarray:
        return self._table[row].take(self._base + words)

    def stack(self, k: int = 0) -> Words:
        """The word k below the top."""
        return self._at(_STACK, np.maximum(self.depth - (2 + k), OUTSIDE))

    def input(self, k: int = 0) -> Words:
        """The word k behind the front of the buffer; with k < 0, one that has been read."""
        place = self.next + k
        return self._at(_QUEUE, np.where((place < self.size) & (place >= ROOT), place, OUTSIDE))

    @property
    def has_input(self) -> Mask:
        return self.next < self.size

    def head(self, words: Words) -> Words:
        return self._at(_HEAD, words)

    def label(self, words: Words) -> np.ndarray:
        """The number of each word's relation or tag so far, or -1."""
        return self._at(_LABEL, words)

    def child(self, words: Words, right: bool) -> Words:
        """The outermost dependent on one side."""
        found = self._at(_LAST if right else _FIRST, words)
        return np.where(found > words if right else found < words, found, OUTSIDE)

    def sibling(self, words: Words, right: bool) -> Words:
        return self._at(_AFTER if right else _BEFORE, words)

    def touched(self, words: Words) -> np.ndarray:
        """The latest step that shifted each word or gave it a dependent, or -1."""
        return self._at(_TOUCHED, words)

    def reduced(self, words: Words) -> np.ndarray:
        """The step that attached each word to another word, or -1."""
        return self._at(_REDUCED, words)

    def slots(self, words: Words) -> np.ndarray:
        """Where these words are in an array that is laid out by sentence, as `Gold` is."""
        return self._home + words

    def gold_head(self, words: Words) -> Words:
        assert self.gold is not None
        return self.gold.heads[self.slots(words)]

    def owed(self, words: Words, right: bool | None = None) -> np.ndarray:
        """How many gold dependents have no head yet: on one side, or on both."""
        if right is None:
            return self.owed(words, False) + self.owed(words, True)
        return self._at(_OWED + right, words)

    def shift(self, where: Mask) -> None:
        """Move the front of the buffer onto the stack."""
        base = self._base[where]
        words = self._table[_QUEUE, base + self.next[where]]
        self._table[_STACK, base + self.depth[where] - 1] = words
        self._table[_TOUCHED, base + words] = self.step
        self.depth, self.next = self.depth + where, self.next + where

    def pop(self, where: Mask, k: int = 0) -> None:
        """Remove the word k below the top of the stack."""
        top = (self._base + self.depth - 2)[where]
        for below in range(k, 0, -1):
            self._table[_STACK, top - below] = self._table[_STACK, top - below + 1]
        self.depth = self.depth - where

    def put_back(self, where: Mask, k: int = 0) -> None:
        """Return the word k below the top of the stack to the front of the buffer."""
        self.next, self.swaps = self.next - where, self.swaps + where
        self._table[_QUEUE, (self._base + self.next)[where]] = self.stack(k)[where]
        self.pop(where, k)

    def mark(self, where: Mask, words: Words, labels: np.ndarray) -> None:
        self._table[_LABEL, (self._base + words)[where]] = labels[where]

    def attach(self, where: Mask, heads: Words, words: Words) -> None:
        table, base = self._table, self._base[where]
        if self.gold is not None:
            owners = self.gold_head(words)
            table[_OWED + (words > owners)[where], base + owners[where]] -= 1
        heads, words = heads[where], words[where]
        table[_HEAD, base + words] = heads
        table[_TOUCHED, base + heads] = self.step
        table[_REDUCED, base + words] = np.where(heads == ROOT, -1, self.step)
        # Dependents form a list in sentence order. Only after a swap is a new one not at an end.
        before = table[_LAST, base + heads]
        before = np.where(words < table[_FIRST, base + heads], OUTSIDE, before)
        while (passed := before > words).any():
            before = np.where(passed, table[_BEFORE, base + before], before)
        onward = np.where(before < 0, _FIRST, _AFTER), base + np.where(before < 0, heads, before)
        after = table[onward]
        back = np.where(after < 0, _LAST, _BEFORE), base + np.where(after < 0, heads, after)
        table[onward] = table[back] = words
        table[_BEFORE, base + words], table[_AFTER, base + words] = before, after

    def view(self, rows: np.ndarray) -> State:
        """Some of the states. Their arcs and labels are shared with these."""
        part = copy.copy(self)
        for name in _PER_STATE:
            setattr(part, name, getattr(self, name)[rows])
        return part

    def fork(self, rows: np.ndarray) -> State:
        """Independent copies of some of the states, as a beam needs them."""
        part = self.view(rows)
        part._table = self._table.take(ranges(part._base - 2, part.size + 2), axis=1)
        part._base = slot_bounds(part.size)[:-1] + 2
        return part

    def answers(self) -> tuple[Words, np.ndarray]:
        """The head and the label of every word of every state, one state after another."""
        slots = ranges(self._base, self.size)
        return self._table[_HEAD, slots], self._table[_LABEL, slots]

    def contents(self, row: int = 0) -> tuple[list[int], list[int]]:
        """One state's stack, from the bottom, and its buffer, from the front."""
        base = self._base[row]
        stack = self._table[_STACK, base - 1 : base - 1 + self.depth[row]]
        return stack.tolist(), self._table[
            _QUEUE, base + self.next[row] : base + self.size[row]
        ].tolist()
