"""Decode an input that arrives a little at a time."""

from __future__ import annotations

from itertools import takewhile
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from workbench.blocks.errors import DataError, Misfit
from workbench.transitions.beam import searching
from workbench.transitions.cursors import Cursors
from workbench.transitions.transducer.examples import as_frames, check_kind
from workbench.transitions.transducer.stepping import Decoder, Encoder

if TYPE_CHECKING:
    from workbench.transitions.transducer.model import Transducer

_UNKNOWN_LENGTH = 2**40


class Stream:
    """The ordinary search, which waits whenever a hypothesis needs a block that has not come.

    A symbol is handed over as soon as every hypothesis has it, so none is ever taken back.
    """

    def __init__(self, model: Transducer, beam: int) -> None:
        self.output: list[Any] = []
        self._model, self._encoder = model, Encoder(model, 1)
        self._frames = model.weights.anchor.new_zeros(0, model.network.width)
        self._decoder = Decoder(model, self._frames, np.array([0]))
        self._state = Cursors.start(np.array([_UNKNOWN_LENGTH]))
        self._search = searching(model.moves, self._state, self._decoder.scores, beam)
        self._found: Any = None
        self._pending: list[tuple[int, ...]] = [()]  # of each hypothesis, beyond `output`
        self._count, self._finished = 0, False

    def feed(self, frames: Any) -> list[Any]:
        """Take a block, or any number of frames, and return the symbols that are now certain."""
        if self._finished:
            raise ValueError("This stream has finished. Start another with model.stream().")
        try:
            if not len(frames := as_frames(frames)):
                return []
            check_kind(frames, self._model.network.frame_width)
        except Misfit as error:
            raise DataError(f"After {self._count:,} frames: {error}") from None
        decoder, size = self._decoder, self._model.block_size
        # Frames that every hypothesis has passed are forgotten, and the rest move up.
        passed = int(self._state.read.min()) * size + int(decoder.starts[0])
        self._frames = torch.cat([self._frames[passed:], self._encoder.read([frames])])
        self._count += len(frames)
        decoder.starts[0], decoder.stops[0] = decoder.starts[0] - passed, len(self._frames)
        decoder.stepping.replace([self._frames])
        before = len(self.output)
        while self._state.read.max() < self._count // size:
            self._step()
        return self.output[before:]

    def _step(self) -> None:
        self._found, self._state = next(self._search)
        level = self._found.levels[-1]
        pairs = zip(level.parent.tolist(), level.action.tolist(), strict=True)
        pending = [
            self._pending[parent] + ((action,) if action else ()) for parent, action in pairs
        ]
        columns = zip(*pending, strict=False)
        agreed = [same[0] for same in takewhile(lambda each: len(set(each)) == 1, columns)]
        self._pending = [each[len(agreed) :] for each in pending]
        self.output += self._model.moves.symbols(agreed)

    def finish(self) -> list[Any]:
        """Say that the input has ended, and return the rest of the output."""
        before, was_finished, self._finished = len(self.output), self._finished, True
        if self._count and not was_finished:
            self._state.sizes[0] = self._decoder.blocks[0]
            for found, _ in self._search:
                self._found = found
            self.output += self._model.moves.symbols(self._found.winners())[before:]
        return self.output[before:]
