"""A model that turns a sequence of symbols or frames into a sequence of symbols, online."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch

from workbench.blocks.base import Block
from workbench.blocks.domains import Form
from workbench.blocks.encoding import Columns
from workbench.blocks.errors import DataError, Misfit
from workbench.blocks.torch_modes import lasting_tensors
from workbench.blocks.weights import Weights
from workbench.engine import threads
from workbench.engine.encoded import Batch, Encoded
from workbench.engine.gradients import Gradient
from workbench.model import Model, recording, scoring
from workbench.transitions.beam import search
from workbench.transitions.cursors import Cursors
from workbench.transitions.pipeline import check_beam
from workbench.transitions.trace import Forced, Trace
from workbench.transitions.transducer.aligned import Aligned, align
from workbench.transitions.transducer.alignment import alignment_of
from workbench.transitions.transducer.examples import (
    Example,
    Frames,
    as_example,
    check_kind,
    each_example,
    width_of,
)
from workbench.transitions.transducer.network import END, Transduce
from workbench.transitions.transducer.stepping import Decoder, Emissions, Steppers
from workbench.transitions.transducer.streaming import Stream

_LIMITS = {"max_symbols": (1, 100), "refresh": (1, 100_000), "warm_up": (0, 10**12)}
_FRAMES_AT_ONCE = 5000
_LONGEST_WARM_UP = 50_000  # by default


class Transducer(Model):
    """The Neural Transducer. After each `block` of frames it gives up to `max_symbols` symbols.

    An example is (input, output), a dict with those keys, or a Tree with its output as its label.
    Unless it has an alignment too, the model finds its own, anew every `refresh` sequences. For
    the first `warm_up` sequences that it ever trains on, by default two epochs, it guesses
    instead that the output comes "late" (the `start` for symbols) or is spread "even" (for frames).
    """

    seen: torch.Tensor  # how many sequences it has trained on
    learning = False  # whether a run is training it now

    def __init__(
        self,
        data: Iterable[Any],
        width: int = 100,
        *,
        block: int = 1,
        max_symbols: int = 7,
        attention: str | None = "mlp",
        embedding: int = 32,
        encoder_layers: int = 1,
        dropout: float = 0.0,
        refresh: int = 256,
        warm_up: int | None = None,
        start: str | None = None,
        seed: int = 0,
        device: str | torch.device | None = None,
        kernels: str = "auto",
    ) -> None:
        examples = each_example(as_example, data)
        frame_width = width_of(examples[0].input)
        each_example(lambda example: check_kind(example.input, frame_width), examples)
        symbols = sorted({s for example in examples for s in example.output or ()}, key=str)
        if not symbols:
            raise DataError("No example has an output. Give (input, output) pairs.")
        if len({END, *map(str, symbols)}) <= len(symbols):
            raise DataError(f"Output symbols must differ as text, and {END} is the end of a block.")
        design = Transduce(
            symbols, frame_width, width, block, attention, embedding, encoder_layers, dropout
        )
        self.settings: dict[str, Any] = {
            "max_symbols": max_symbols,
            "refresh": refresh,
            "warm_up": min(2 * len(examples), _LONGEST_WARM_UP) if warm_up is None else warm_up,
            "start": start or ("even" if frame_width else "late"),
        }
        # The vocabulary of the input does not depend on the steps, so one step stands for them.
        step = {"steps": [{"block": 0, "previous": 0}], "action": [END]}
        inputs = [example.input for example in examples[: 1 if frame_width else None]]
        super().__init__(
            design, [{"input": each, **step} for each in inputs], seed, device, kernels
        )

    def _trace(self, design: Block, form: Form, seed: int, kernels: str) -> None:
        self.settings = settings = _checked(form if isinstance(form, dict) else self.settings)
        super()._trace(design, settings, seed, kernels)
        assert isinstance(design, Transduce)
        self.network, self.block_size = design, design.block
        self.refresh, self.warm_up = settings["refresh"], settings["warm_up"]
        self.start = settings["start"]
        self.moves = Emissions(design.symbols, settings["max_symbols"])

    @lasting_tensors()
    def _adopt(self, weights: Weights, device: Any) -> None:
        super()._adopt(weights, device)
        self.register_buffer("seen", torch.zeros((), dtype=torch.int64, device=self.device))

    @cached_property
    def steppers(self) -> Steppers:
        return Steppers(self)

    @property
    def metric(self) -> str:
        return "accuracy"

    def example(self, given: Any) -> Example:
        example = as_example(given)
        check_kind(example.input, self.network.frame_width)
        return example

    def encode(self, data: Any, labelled: bool = True) -> Any:
        """Examples to align with their outputs; or if not `labelled`, the model's own steps."""
        if isinstance(data, Aligned) and data.model is not self:
            raise ValueError("This data was encoded by another model. Pass the examples instead.")
        if isinstance(data, Aligned | Encoded):
            return data
        if labelled:
            return Aligned(self, data)
        inputs = self._inputs(data)
        return self.replay(inputs, self._decode(inputs, None)[0])

    def replay(self, inputs: Sequence[Frames], actions: Sequence[np.ndarray]) -> Encoded:
        """Inputs with the numbers of the actions taken on them, as data for the engine."""
        examples, names = [], np.array(self.moves.actions, dtype=object)
        for frames, taken in zip(inputs, actions, strict=True):
            block, steps = 0, [{"block": 0, "previous": 0}]
            for action in taken[:-1].tolist():
                block += not action
                steps.append({"block": block, "previous": action})
            examples.append({"input": frames, "steps": steps, "action": names[taken]})
        return Encoded(Columns(self.graph, examples), self.vocabularies)

    @contextmanager
    def training_session(self) -> Iterator[None]:
        self.learning = True
        try:
            with super().training_session():
                yield
        finally:
            self.learning = False

    def gradients(self, batch: Batch) -> tuple[torch.Tensor, dict[str, Gradient]]:
        self.seen += len(batch)
        return super().gradients(batch)

    def _inputs(self, data: Any) -> list[Frames]:
        examples = data.targets if isinstance(data, Aligned) else each_example(self.example, data)
        return [example.input for example in examples]

    def _decode(self, inputs: Sequence[Frames], beam: int | None) -> tuple[list[Any], list[float]]:
        """The actions of the best hypothesis for each input, and its log-probability."""
        check_beam(beam)
        groups = np.cumsum([len(frames) for frames in inputs]) * (beam or 1) // _FRAMES_AT_ONCE
        actions, totals = list[np.ndarray](), list[float]()
        with threads.managed(self.device):
            for count in np.unique(groups, return_counts=True)[1].tolist():
                decoder = Decoder.over(self, inputs[len(actions) : len(actions) + count])
                found = search(self.moves, Cursors.start(decoder.blocks), decoder.scores, beam or 1)
                actions += np.split(found.winners(), np.cumsum(found.lengths)[:-1])
                ends = zip(found.lengths, found.ends, strict=True)
                totals += [float(found.levels[length - 1].total[row]) for length, row in ends]
        return actions, totals

    def _frames(self, blocks: np.ndarray, frames: Frames) -> list[int]:
        """The last frame of each of these blocks."""
        return (np.minimum((blocks + 1) * self.block_size, len(frames)) - 1).tolist()

    def transduce(self, frames: Any, beam: int | None = None) -> list[Any]:
        """The output symbols for one input. Without a `beam` width, decoding is greedy."""
        given = {"input": frames} if isinstance(frames, tuple) else frames
        return self.moves.symbols(self._decode(self._inputs([given]), beam)[0][0])

    def predict(self, data: Any, beam: int | None = None) -> pd.DataFrame:
        """A row for each example: its "output" symbols, the same as text in "label", the frame
        after which each was given in "alignment", and the "log_probability" of all its steps."""
        inputs = self._inputs(data)
        actions, totals = self._decode(inputs, beam)
        outputs = list(map(self.moves.symbols, actions))
        columns = {
            "label": [" ".join(map(str, output)) for output in outputs],
            "output": outputs,
            "alignment": list(map(self._frames, map(alignment_of, actions), inputs)),
            "log_probability": totals,
        }
        return pd.DataFrame(columns)

    def stream(self, beam: int | None = None) -> Stream:
        """Start an input that is given in pieces: `feed` each, then `finish`."""
        check_beam(beam)
        return Stream(self, beam or 1)

    def align(self, data: Any) -> list[list[int]]:
        """For each example, the frame after which the model would best give each right symbol."""
        targets = self.encode(data).targets
        with threads.managed(self.device):
            return list(map(self._frames, align(self, targets), (each.input for each in targets)))

    def evaluate(self, data: Any, beam: int | None = None) -> dict[str, Any]:
        """The share of outputs that are exactly right as "accuracy", the edit distance per right
        symbol as "error_rate", and the "loss" of the given or the best alignments."""
        aligned = self.encode(data)
        outputs = [each[each > 0].tolist() for each in self._decode(self._inputs(aligned), beam)[0]]
        wanted = [target.output.tolist() for target in aligned.targets]
        distances = np.array(list(map(edit_distance, outputs, wanted)))
        with threads.managed(self.device):
            loss = scoring.evaluate(self, aligned.encoded(list(range(len(aligned)))))["loss"]
        return {
            "loss": loss,
            "accuracy": float(np.mean(distances == 0)),
            "error_rate": float(distances.sum() / max(sum(map(len, wanted)), 1)),
        }

    def majority_score(self, train: Any, dev: Any) -> None:
        return None

    def record(self, data: Any) -> recording.Recording:
        given = data if isinstance(data, Encoded) else self._inputs(data)
        return super().record(given)

    def trace(
        self,
        example: Any,
        follow: str = "model",
        beam: int | None = None,
        forced: Forced | None = None,
    ) -> Trace:
        """Every step on one example, following the "model" or the "oracle". It displays itself."""
        from workbench.transitions.transducer.tracing import trace_transducer

        check_beam(beam)
        try:
            return trace_transducer(self, self.example(example), follow, beam, forced or {})
        except Misfit as error:
            raise DataError(f"This example cannot be traced: {error}") from None

    def inspect(self, example: Any) -> Any:
        """The same as `trace`."""
        return self.trace(example)


def _checked(settings: dict[str, Any]) -> dict[str, Any]:
    if settings["start"] not in ("late", "even"):
        raise ValueError(f'start is "late" or "even", not {settings["start"]!r}.')
    for name, (low, high) in _LIMITS.items():
        if not (hasattr(value := settings[name], "__index__") and low <= value <= high):
            raise ValueError(f"{name} is a whole number from {low} to {high:,}, not {value!r}.")
    return settings | {name: int(settings[name]) for name in _LIMITS}


def edit_distance(first: Sequence[Any], second: Sequence[Any]) -> int:
    if first == second:
        return 0
    others, places = np.array(second), np.arange(len(second) + 1)
    row = places
    for item in first:
        row = np.append(row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (others != item)))
        row = np.minimum.accumulate(row - places) + places  # and any insertions
    return int(row[-1])
