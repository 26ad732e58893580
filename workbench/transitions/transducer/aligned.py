"""Training data whose alignments follow the model as it learns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

import numpy as np

from workbench.blocks.errors import Misfit
from workbench.blocks.vocabulary import UNKNOWN
from workbench.engine.encoded import Batch, Encoded
from workbench.transitions.transducer.alignment import (
    actions_of,
    best_alignments,
    even_alignment,
    late_alignment,
)
from workbench.transitions.transducer.examples import Example, Frames, each_example
from workbench.transitions.transducer.stepping import Decoder

if TYPE_CHECKING:
    from workbench.transitions.transducer.model import Transducer

# The most that one example may cost to align: its symbols times its blocks.
MAX_HYPOTHESES = 250_000
_HYPOTHESES_AT_ONCE = 1500
_FRAMES_PER_HYPOTHESIS = 30  # that take about as much memory
_SHARE_DELAYED = 0.1  # of first guesses, so that the model also learns to wait


class Target(NamedTuple):
    """An example with its output as action numbers, and its alignment, if given, as blocks."""

    input: Frames
    blocks: int
    output: np.ndarray
    alignment: np.ndarray | None


def as_target(example: Example, model: Transducer) -> Target:
    moves, blocks = model.moves, -(-len(example.input) // model.block_size)
    if example.output is None:
        raise Misfit("it has no output. Give (input, output), or a dict with both of those keys.")
    for symbol in set(example.output) - moves.numbers.keys():
        raise Misfit(f"the output symbol {symbol!r} was not in the data that built this model.")
    output = np.array([moves.numbers[symbol] for symbol in example.output], dtype=np.int64)
    alignment = None if example.alignment is None else example.alignment // model.block_size
    fullest = (
        -(-len(output) // blocks) if alignment is None else np.bincount(alignment).max(initial=0)
    )
    if fullest > moves.most:
        raise Misfit(
            f"its {len(output)} output symbols need {fullest} in one of its {blocks} blocks, but "
            f"max_symbols is {moves.most}. Raise max_symbols, or use a smaller block."
        )
    if alignment is None and len(output) * blocks > MAX_HYPOTHESES:
        raise Misfit(
            f"{len(output):,} symbols in {blocks:,} blocks are too many to align; their product "
            f"may be {MAX_HYPOTHESES:,}. Cut it up, use a larger block, or give its alignment."
        )
    return Target(example.input, blocks, output, alignment)


def align(model: Transducer, targets: Sequence[Target]) -> list[np.ndarray]:
    """The model's own alignment of each target."""
    sizes = [
        len(target.output) + 1 + len(target.input) // _FRAMES_PER_HYPOTHESIS for target in targets
    ]
    groups = np.cumsum(sizes) // _HYPOTHESES_AT_ONCE
    found: list[np.ndarray] = []
    for count in np.unique(groups, return_counts=True)[1].tolist():
        inputs, _, outputs, _ = zip(*targets[len(found) : len(found) + count], strict=True)
        found += best_alignments(Decoder.over(model, inputs), outputs, model.moves.most)
    return found


class Aligned:
    """What a transducer's `encode` gives the trainer.

    While training, the sequences up to the next refresh are aligned together just before they are
    needed. An alignment is kept until that refresh, however often its example comes round.
    """

    def __init__(self, model: Transducer, data: Any) -> None:
        self.model = model
        self.targets: list[Target] = each_example(
            lambda e: as_target(model.example(e), model), data
        )
        self._period, self._cache = -1, dict[int, np.ndarray]()
        self._part: list[Any] = [
            None,
            0,
            [],
        ]  # the latest: its seed, `seen` before it, its examples

    def __len__(self) -> int:
        return len(self.targets)

    @cached_property
    def _longest(self) -> dict[int, int]:
        """By number of blocks, the length of the longest output."""
        return dict(sorted((target.blocks, len(target.output)) for target in self.targets))

    def _first_guess(self, target: Target, luck: float) -> np.ndarray:
        size, blocks = len(target.output), target.blocks
        if self.model.start == "even":
            return even_alignment(size, blocks)
        # Timing that gives away the length of the output teaches the model to rely on it.
        longest = self._longest[blocks]
        guess = late_alignment(longest, blocks)[:size]
        if luck < _SHARE_DELAYED:
            delay = 1 + int(luck / _SHARE_DELAYED * max(2, longest - size))
            guess = np.minimum(guess + delay, blocks - 1)
        fits = np.bincount(guess).max(initial=0) <= self.model.moves.most
        return guess if fits else late_alignment(size, blocks)

    def _fill(self, known: dict[int, np.ndarray], numbers: list[int], guess: Any = None) -> None:
        """Align those that are not known yet: by the model, or by a first guess with this seed."""
        known |= {k: given for k in numbers if (given := self.targets[k].alignment) is not None}
        missing = {k: self.targets[k] for k in numbers if k not in known}
        if guess is None:
            found = align(self.model, list(missing.values()))
        else:
            luck = np.random.default_rng(guess).random(len(missing))
            found = list(map(self._first_guess, missing.values(), luck))
        known.update(zip(missing, found, strict=True))

    def encoded(self, numbers: list[int], known: dict[int, np.ndarray] | None = None) -> Encoded:
        """Some examples with their steps, as the engine takes them."""
        self._fill(known := known or {}, numbers)
        chosen = [(self.targets[k], known[k]) for k in numbers]
        actions = [actions_of(target.output, blocks, target.blocks) for target, blocks in chosen]
        return self.model.replay([target.input for target, _ in chosen], actions)

    def batches(self, groups: Sequence[Any], seed: int | None) -> Iterator[Batch]:
        model, start = self.model, 0
        ends = np.cumsum([0, *map(len, groups)])
        while start < len(groups):
            period, into = divmod(int(model.seen), model.refresh)
            stop = min(int(ends.searchsorted(ends[start] + model.refresh - into)), len(groups))
            numbers, known, noise = np.concatenate(groups[start:stop]).tolist(), None, seed
            if seed is not None and model.learning:
                if period != self._period:
                    self._period, self._cache = period, {}
                # Dropout follows a batch's places in its own part, so each part needs a seed.
                known, noise = self._cache, crc32(str(period).encode(), seed % 2**32)
                self._fill(known, numbers, noise if int(model.seen) < model.warm_up else None)
                numbers = self._whole_part(noise, numbers)
            bounds = ends[start : stop + 1] - ends[stop] + len(numbers)
            places = [np.arange(low, high) for low, high in pairwise(bounds)]
            yield from self.encoded(numbers, known).batches(places, noise)
            start = stop

    def _whole_part(self, noise: int, rest: list[int]) -> list[int]:
        """After a stop, the examples already trained on go back in front, to keep the places."""
        (earlier, before, numbers), seen = self._part, int(self.model.seen)
        if (noise, rest) != (earlier, numbers[seen - before :]):
            self._part = [noise, seen, rest]
        return self._part[2]

    def state(self) -> list[Any]:
        """What a resumed run needs: these alignments were found by weights that are gone."""
        return [self._period, [[k, found.tolist()] for k, found in self._cache.items()], self._part]

    def restore(self, state: list[Any]) -> None:
        self._period, cache, self._part = state
        self._cache = {k: np.array(found, dtype=np.int64) for k, found in cache}

    @property
    def unknown_share(self) -> dict[str, float]:
        shares = {}
        for path, vocabulary in self.model.vocabularies.items():
            if "/encoder/" in path:
                codes = vocabulary.encode([s for target in self.targets for s in target.input])
                shares[path] = float(np.mean(codes == UNKNOWN))
        return shares

    def fingerprints(self) -> np.ndarray:
        inputs = (target.input for target in self.targets)
        keys = (each.tobytes() if isinstance(each, np.ndarray) else tuple(each) for each in inputs)
        return np.fromiter(map(hash, keys), np.int64).view(np.uint64)
