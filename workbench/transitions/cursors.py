"""The states of SPINN and of the transducer, which are only counters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np


@dataclass
class Cursors:
    """A batch of hypotheses, in the form that `beam.search` steps."""

    sizes: np.ndarray  # by input, and shared by all the hypotheses: the words or blocks it has
    sentence: np.ndarray  # the input of each hypothesis
    read: np.ndarray  # how many words or blocks are behind it
    held: np.ndarray  # the items on its stack, or the symbols that it has given in this block
    last: np.ndarray  # its latest action
    step: int = 0

    @classmethod
    def start(cls, sizes: np.ndarray) -> Cursors:
        return cls(sizes, np.arange(len(sizes)), *np.zeros((3, len(sizes)), dtype=np.int64))

    def __len__(self) -> int:
        return len(self.sentence)

    @property
    def size(self) -> np.ndarray:
        return self.sizes[self.sentence]

    def fork(self, rows: np.ndarray) -> Cursors:
        counters = ("sentence", "read", "held", "last")
        return replace(self, **{name: getattr(self, name)[rows] for name in counters})

    view = fork


class Moves:
    """Actions without labels, which are their own system. Action 0 reads on."""

    name: str
    names: Sequence[str]

    @property
    def system(self) -> Any:
        return self

    def places(self, state: Cursors) -> np.ndarray:
        """For each hypothesis and action, whether it may be taken."""
        raise NotImplementedError

    def legal(self, places: np.ndarray) -> np.ndarray:
        return places

    def finished(self, state: Cursors) -> np.ndarray:
        raise NotImplementedError

    def held_after(self, held: np.ndarray, actions: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def apply(self, state: Cursors, actions: np.ndarray) -> None:
        state.read, state.held = state.read + (actions == 0), self.held_after(state.held, actions)
        state.last, state.step = actions, state.step + 1
