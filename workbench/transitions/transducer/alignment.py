"""Choose the block in which each output symbol is given."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from workbench.transitions.beam import best_of_each
from workbench.transitions.transducer.stepping import Decoder


def best_alignments(decoder: Decoder, targets: Sequence[np.ndarray], most: int) -> list[np.ndarray]:
    """The paper's approximation: after each block, keep the one most probable hypothesis for each
    number of symbols given. All the inputs are searched together."""
    blocks, sizes = decoder.blocks, np.array([len(target) for target in targets])
    symbols, firsts = np.concatenate(targets), np.cumsum(sizes) - sizes
    inputs: np.ndarray = np.arange(len(targets))
    totals: np.ndarray = np.zeros(len(inputs))
    done, before = np.zeros_like(inputs), np.full_like(inputs, -1)
    kept = []  # after each block, for each hypothesis: its input, its count and its parent
    for block in range(blocks.max()):
        parents = np.flatnonzero(blocks[inputs] > block)
        inputs, done, totals, before = (each[parents] for each in (inputs, done, totals, before))
        last, closed = np.zeros_like(inputs), []
        for given in range(most + 1):
            steps = decoder.stepping.count + np.arange(len(inputs))
            scores = decoder.step(inputs, block, last, before)
            left = sizes[inputs] - done
            fits = left <= (blocks[inputs] - block - 1) * most
            closed.append(
                [each[fits] for each in (inputs, done, totals + scores[:, 0], steps, parents)]
            )
            more = np.flatnonzero(left > 0)
            if given == most or not len(more):
                break
            last = symbols[(firsts[inputs] + done)[more]]
            inputs, done, before, parents = inputs[more], done[more] + 1, steps[more], parents[more]
            totals = totals[more] + scores[more, last]
        inputs, done, totals, steps, parents = map(np.concatenate, zip(*closed, strict=True))
        best = best_of_each(inputs * (sizes.max() + 1) + done, totals, 1)
        inputs, done, totals, before = inputs[best], done[best], totals[best], np.arange(len(best))
        decoder.stepping.keep(steps[best])
        kept.append((inputs, done, parents[best]))

    counts, rows = np.repeat(sizes[:, None], len(kept), 1), np.zeros(0, dtype=np.int64)
    for block, (inputs, done, parents) in reversed(list(enumerate(kept))):
        # Only the complete hypothesis of an input outlasts its last block.
        rows = np.concatenate([rows, np.flatnonzero(blocks[inputs] == block + 1)])
        counts[inputs[rows], block], rows = done[rows], parents[rows]
    return [
        row.searchsorted(np.arange(size), "right") for row, size in zip(counts, sizes, strict=True)
    ]


def even_alignment(symbols: int, blocks: int) -> np.ndarray:
    return ((np.arange(symbols) + 1) * blocks - 1) // max(symbols, 1)


def late_alignment(symbols: int, blocks: int) -> np.ndarray:
    """One symbol to a block, ending in the last; with too many for that, an even spread."""
    return np.maximum(even_alignment(symbols, blocks), np.arange(symbols) + blocks - symbols)


def actions_of(target: np.ndarray, alignment: np.ndarray, blocks: int) -> np.ndarray:
    """The symbols' numbers, with a 0 at the end of each block."""
    actions = np.zeros(len(target) + blocks, dtype=np.int64)
    actions[np.arange(len(target)) + alignment] = target
    return actions


def alignment_of(actions: np.ndarray) -> np.ndarray:
    """The block of each symbol among some actions."""
    return np.cumsum(actions == 0)[actions > 0]
