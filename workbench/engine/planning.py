"""Build the index arrays of many batches at once, by array operations alone."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING
from zlib import crc32

import numpy as np
import torch

from workbench.blocks.domains import Data, Domain
from workbench.blocks.terms import Lookup
from workbench.blocks.vocabulary import UNKNOWN
from workbench.engine.statements import Index, Space
from workbench.engine.waves import ranges

if TYPE_CHECKING:
    from workbench.engine.encoded import Encoded
    from workbench.engine.program import Program


@dataclass(eq=False, slots=True)
class Plan:
    """The schedule of one batch. Spaces and indices go by their numbers in the program."""

    sizes: list[int]
    waves: list[list[int] | None]  # for a space in a loop: the first row of each wave, and the end
    numbers: torch.Tensor  # every index of every batch planned with this one
    starts: np.ndarray  # where each index of this batch begins in `numbers`
    on_host: np.ndarray  # `numbers` again, to be read without waiting for a device

    def index(self, number: int, low: int, high: int) -> torch.Tensor:
        """The entries of an index for the rows from `low` up to `high`, counted from 1."""
        start = int(self.starts[number]) - 1
        return self.numbers[start + low : start + high]


def upload(numbers: np.ndarray, device: torch.device) -> torch.Tensor:
    """Copy to a device without waiting for the work that is queued on it."""
    tensor = torch.from_numpy(numbers)
    tensor = tensor.pin_memory() if device.type == "cuda" else tensor
    # Pinned memory outlives its copy. Apple's GPU might read an array that has been freed.
    return tensor.to(device, non_blocking=device.type != "mps")


def scramble(values: np.ndarray, seed: int) -> np.ndarray:
    """A well-mixed 64-bit number for each value: the finaliser of SplitMix64."""
    mixed = values.astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))


@dataclass
class _Rows:
    """The rows that the planned batches have in one domain, in batch order."""

    source: np.ndarray  # each one's row in the encoded data
    slot: np.ndarray  # each one's example, counted through the planned batches
    firsts: np.ndarray  # by slot
    bounds: np.ndarray  # by batch
    batch: np.ndarray


@dataclass
class _Order:
    """A space's rows: which of its domain's they are, and the row that each of those becomes."""

    rows: np.ndarray | slice
    places: np.ndarray  # with a last entry of 0, for links without a target
    bounds: np.ndarray
    waves: np.ndarray | None = None
    ids: np.ndarray | None = None  # of a lookup


class Planner:
    def __init__(
        self, program: Program, encoded: Encoded, groups: list[np.ndarray], seed: int | None
    ) -> None:
        self.program, self.encoded, self.seed = program, encoded, seed
        self.levels = {s: w for stage in program.loops for s, w in encoded.waves(stage).items()}
        self.examples = np.concatenate(groups)
        self.slots = np.cumsum([0, *map(len, groups)])
        self._rows: dict[Domain, _Rows] = {}
        self.orders = {space: self._order(space) for space in program.spaces}

    def rows(self, domain: Domain) -> _Rows:
        if domain not in self._rows:
            offsets = self.encoded.columns.offsets[domain]
            counts = offsets[self.examples + 1] - offsets[self.examples]
            firsts = np.concatenate([[0], np.cumsum(counts)])
            slot, bounds = np.repeat(np.arange(len(counts)), counts), firsts[self.slots]
            batch = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
            self._rows[domain] = _Rows(
                ranges(offsets[self.examples], counts), slot, firsts, bounds, batch
            )
        return self._rows[domain]

    def _order(self, space: Space) -> _Order:
        if lookup := self.program.lookups.get(space.domain):
            return self._distinct(lookup)
        rows = self.rows(space.domain)
        places = np.append(np.arange(1, len(rows.batch) + 1) - rows.bounds[rows.batch], 0)
        if space.loop is None:
            return _Order(slice(None), places, rows.bounds)
        levels = self.levels[space][rows.source]
        batches, depth = len(rows.bounds) - 1, int(levels.max(initial=0)) + 1
        keys = rows.batch * depth + levels
        # numpy sorts 16-bit keys by radix, several times faster.
        order = np.argsort(keys.astype(np.min_scalar_type(batches * depth)), kind="stable")
        places[order] = places[:-1].copy()
        waves = np.ones((batches, depth + 1), dtype=np.int64)
        waves[:, 1:] += np.bincount(keys, minlength=batches * depth).reshape(batches, -1).cumsum(1)
        return _Order(order, places, rows.bounds, waves)

    def _distinct(self, lookup: Lookup) -> _Order:
        """One row for each distinct word of a batch. `places` goes by the words' own rows."""
        words: Data = lookup.ids.index
        rows, vocabulary = self.rows(words.domain), self.encoded.vocabularies[lookup.path]
        codes = self.encoded.codes(words, lookup.path)[rows.source]
        if self.seed is not None:
            luck = scramble(rows.source, self.seed + crc32(lookup.path.encode())) / 2.0**64
            codes[(luck < vocabulary.hiding_chances[codes]) & (codes > UNKNOWN)] = UNKNOWN
        present, size = np.flatnonzero(codes >= 0), len(vocabulary) + 1
        keys, inverse = np.unique(rows.batch[present] * size + codes[present], return_inverse=True)
        bounds = np.searchsorted(keys, np.arange(len(rows.bounds)) * size)
        places = np.zeros(len(codes) + 1, dtype=np.int64)
        places[present] = inverse + 1 - bounds[rows.batch[present]]
        return _Order(slice(None), places, bounds, ids=keys % size)

    def _index(self, index: Index | Space) -> tuple[np.ndarray, np.ndarray]:
        """Its entries for all the batches, and where each batch's begin. A bare space asks for
        its rows in the table that it is filled from."""
        if isinstance(index, Space):
            order = self.orders[index]
            return self.rows(index.domain).source if order.ids is None else order.ids, order.bounds
        order, places = self.orders[index.source], self.orders[index.target].places
        links, target = index.links, index.target.domain
        if target in self.program.lookups:
            # A lookup's `places` go by the rows of its words, which the last link starts from.
            links, target = links[:-1], links[-1].index.domain
        if not links:
            return places[:-1][order.rows], order.bounds
        rows, firsts = self.rows(index.source.domain), self.rows(target).firsts
        within = self.encoded.places(index.source.domain, links)[rows.source]
        return places[np.where(within < 0, -1, within + firsts[rows.slot])][
            order.rows
        ], order.bounds

    def plans(self, device: torch.device) -> list[Plan]:
        entries, bounds = zip(*map(self._index, self.program.indices), strict=True)
        bases = np.cumsum([0, *map(len, entries)])[:-1]
        starts = np.ascontiguousarray(np.array(bounds)[:, :-1].T + bases)
        numbers = upload(on_host := np.concatenate(entries), device)
        sizes = np.diff([order.bounds for order in self.orders.values()]).T.tolist()
        waves = [self._waves(order) for order in self.orders.values()]
        return [
            Plan(
                sizes[batch],
                [each[batch] if each else None for each in waves],
                numbers,
                starts[batch],
                on_host,
            )
            for batch in range(len(sizes))
        ]

    @staticmethod
    def _waves(order: _Order) -> list[list[int]] | None:
        if order.waves is None:
            return None
        used = (order.waves < order.waves[:, -1:]).sum(1) + 1
        return [waves[:count].tolist() for waves, count in zip(order.waves, used, strict=True)]
