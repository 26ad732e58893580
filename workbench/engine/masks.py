"""Dropout masks that are kept, so that a roll-out and its replay drop the same values."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch

from workbench.blocks.terms import Term
from workbench.engine.planning import upload


class Noise(NamedTuple):
    """The detail of a "noise" term. A shared Dropout has one path, and a site for each use."""

    path: str
    site: Term


def fill_mask(mask: torch.Tensor, chance: float, generator: torch.Generator) -> torch.Tensor:
    mask.uniform_(generator=generator).ge_(chance)
    return mask.div_(1 - chance) if chance < 1 else mask


class Masks:
    """For each site, a mask for every row of one set of examples, drawn when first needed.

    `seed` is that of their batches too, and so chooses the words that are shown as unknown.
    """

    def __init__(self, chances: Mapping[str, float], seed: int | None, like: torch.Tensor) -> None:
        self.chances = {path: chance for path, chance in chances.items() if chance > 0}
        self.seed, self._like = seed, like
        self._generator = torch.Generator(like.device).manual_seed(seed or 0)
        self._tables: dict[Noise, torch.Tensor] = {}
        self._steps: dict[Noise, list[tuple[torch.Tensor, np.ndarray]]] = {}

    def _draw(self, term: Term, rows: int) -> torch.Tensor:
        chance = self.chances[term.detail.path]
        return fill_mask(self._like.new_empty(rows, term.width), chance, self._generator)

    def for_step(self, term: Term, examples: np.ndarray) -> torch.Tensor:
        """The masks of the next step of each of these examples."""
        drawn = self._draw(term, len(examples))
        self._steps.setdefault(term.detail, []).append((drawn, examples))
        return drawn

    def table(self, term: Term, rows: int) -> torch.Tensor:
        """The masks of all the term's rows, in the order of the encoded data."""
        if steps := self._steps.pop(term.detail, None):
            drawn, examples = zip(*steps, strict=True)
            order = upload(np.concatenate(examples).argsort(kind="stable"), self._like.device)
            self._tables[term.detail] = torch.cat(drawn).index_select(0, order)
        elif term.detail not in self._tables:
            self._tables[term.detail] = self._draw(term, rows)
        return self._tables[term.detail]
