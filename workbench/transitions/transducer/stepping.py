"""Run the traced network a frame and a step at a time, for decoding and aligning."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from workbench.blocks.sequences import Map
from workbench.blocks.sweeps import previous_link
from workbench.engine.stepper import Stepper
from workbench.engine.waves import ranges
from workbench.transitions.cursors import Cursors, Moves
from workbench.transitions.transducer.examples import Frames
from workbench.transitions.transducer.network import END, Blockwise

if TYPE_CHECKING:
    from workbench.transitions.transducer.model import Transducer


class Emissions(Moves):
    """In each block, give up to `most` symbols, and then the end of the block."""

    name = "transducer"

    def __init__(self, symbols: Sequence[Any], most: int) -> None:
        self.actions, self.most = [END, *symbols], most
        self.names = list(map(str, self.actions))
        self.numbers = {symbol: number for number, symbol in enumerate(symbols, 1)}

    def places(self, state: Cursors) -> np.ndarray:
        return (state.held < self.most)[:, None] | (np.arange(len(self.actions)) == 0)

    def finished(self, state: Cursors) -> np.ndarray:
        return state.read == state.size

    def held_after(self, held: np.ndarray, actions: np.ndarray) -> np.ndarray:
        return np.where(actions == 0, 0, held + 1)

    def symbols(self, actions: Any) -> list[Any]:
        return [self.actions[action] for action in actions if action]


class Steppers:
    """The two recurrences of a traced transducer, and the columns that drive them."""

    def __init__(self, model: Transducer) -> None:
        graph, sites = model.graph, list(model.site.walk())
        self.frame = graph.inputs[next(s for s in sites if isinstance(s.block, Map)).parts[0]]
        blockwise = next(site for site in sites if isinstance(site.block, Blockwise))
        frames, steps = graph.inputs[blockwise].values[0], graph.types[blockwise]
        window = steps.item.values[1]
        self.window_lengths, self.window_rows = window.domain.lengths, window.item.detail
        self.encoder = Stepper([frames.item], frames.domain, graph.examples)
        self.decoder = Stepper(model.scores, steps.domain, graph.examples)
        self.previous = next(t.detail.ids for t in self.decoder.tables if t.op == "lookup")


class Encoder:
    """The encoder's state on some inputs, which may go on."""

    def __init__(self, model: Transducer, count: int) -> None:
        self._steppers = steppers = model.steppers
        self._stepping = steppers.encoder.start(model.weights, ())
        self._before = np.full(count, -1)

    def read(self, inputs: Sequence[Frames]) -> torch.Tensor:
        """A row for each frame, one input after another."""
        steppers, stepping = self._steppers, self._stepping
        sizes = np.array([len(frames) for frames in inputs])
        starts, states, rows = np.cumsum(sizes) - sizes, [], []
        for place in range(sizes.max()):
            live = np.flatnonzero(sizes > place)
            given = {
                steppers.frame: [inputs[number][place] for number in live.tolist()],
                previous_link(steppers.encoder.steps).index: self._before[live],
            }
            states += stepping.step(len(live), given)
            stepping.keep(np.arange(stepping.count - len(live), stepping.count))
            self._before[live] = np.arange(len(live))
            rows.append(starts[live] + place)
        return torch.cat(states)[np.concatenate(rows).argsort()]


class Decoder:
    """The transducer's steps over encoded frames. Input k has rows `starts[k]` to `stops[k]`."""

    def __init__(self, model: Transducer, frames: torch.Tensor, sizes: np.ndarray) -> None:
        self._steppers, self.block = model.steppers, model.block_size
        self.stepping = self._steppers.decoder.start(model.weights, [frames])
        self.stops = np.cumsum(sizes)
        self.starts = self.stops - sizes

    @classmethod
    def over(cls, model: Transducer, inputs: Sequence[Frames]) -> Decoder:
        sizes = np.array([len(frames) for frames in inputs])
        return cls(model, Encoder(model, len(inputs)).read(inputs), sizes)

    @property
    def blocks(self) -> np.ndarray:
        return -((self.starts - self.stops) // self.block)

    def step(self, inputs: np.ndarray, blocks: Any, last: np.ndarray, before: Any) -> np.ndarray:
        """The log-probability of each action, after the actions `last` at the steps `before`."""
        steppers, first = self._steppers, self.starts[inputs] + blocks * self.block
        lengths = np.minimum(self.stops[inputs] - first, self.block)
        given = {
            steppers.window_lengths: lengths,
            steppers.window_rows: ranges(first, lengths),
            steppers.previous: last + 1,
            previous_link(steppers.decoder.steps).index: before,
        }
        (scores,) = self.stepping.step(len(inputs), given)
        # Even a diverged network must choose something.
        return np.fmax(scores.cpu().double().log_softmax(1).numpy(), -1e30)

    def scores(self, state: Any, parents: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """A scorer for `beam.search`."""
        before = np.full(len(state), -1)
        if state.step:
            self.stepping.keep(self.stepping.count - self._latest + parents)
            before = np.arange(len(state))
        self._latest: int = len(state)
        return np.where(legal, self.step(state.sentence, state.read, state.last, before), -np.inf)
