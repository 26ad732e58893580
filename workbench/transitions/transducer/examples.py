"""What a transducer accepts as examples."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch

from workbench.blocks.embeddings import symbol
from workbench.blocks.errors import DataError, Misfit, brief
from workbench.model.examples import listed
from workbench.trees import Tree

MAX_FRAMES = 10_000  # of an input that is given whole; a stream has no limit

Frames = list[Any] | np.ndarray  # symbols, or a row of numbers for each frame


class Example(NamedTuple):
    input: Frames
    output: list[Any] | None = None
    alignment: np.ndarray | None = None  # for each output symbol, the frame that it is given at


def _items(given: Any, what: str) -> Any:
    if isinstance(given, str):
        return given.split()
    if isinstance(given, torch.Tensor):
        given = given.detach().cpu().numpy()
    if not isinstance(given, list | tuple | np.ndarray) or getattr(given, "ndim", 1) == 0:
        raise Misfit(f"the {what} must be a list, an array or text, not {brief(given)}.")
    return given


def _symbols(items: Any, what: str) -> list[Any]:
    try:
        found = [item if type(item) is str else symbol(item) for item in items]
    except Misfit:
        found = [None]
    if None in found:
        raise Misfit(f"each symbol of the {what} must be a text or a number: {brief(items)}.")
    return found


def as_frames(given: Any) -> Frames:
    """Texts and whole numbers are symbols. Fractions, or rows of numbers, are frames."""
    items = _items(given.words if isinstance(given, Tree) else given, "input")
    first = items[0] if len(items) else ""
    if isinstance(first, str) or (
        np.ndim(first) == 0 and not isinstance(first, float | np.floating)
    ):
        return _symbols(items, "input")
    try:
        frames = np.array(items, dtype=np.float64).reshape(len(items), -1)
    except (ValueError, TypeError):
        raise Misfit("the frames must be rows of numbers, all of one width.") from None
    for frame in np.flatnonzero(~np.isfinite(frames).all(1))[:1]:
        raise Misfit(f"frame {frame} has a value that is not a finite number.")
    return frames


def width_of(frames: Frames) -> int | None:
    return frames.shape[1] if isinstance(frames, np.ndarray) else None


def check_kind(frames: Frames, width: int | None) -> None:
    if width_of(frames) != width:
        found, wanted = (
            f"frames of width {w}" if w else "symbols" for w in (width_of(frames), width)
        )
        raise Misfit(f"the input has {found}, but this transducer reads {wanted}.")


def _alignment(given: Any, frames: int, symbols: int) -> np.ndarray:
    places = np.asarray(_items(given, "alignment"))
    if places.shape != (symbols,) or (symbols and places.dtype.kind not in "iu"):
        raise Misfit(f"the alignment needs a frame's number for each of {symbols} output symbols.")
    places = places.astype(np.int64)
    if (np.diff([0, *places, frames - 1]) < 0).any():
        raise Misfit(
            f"the alignment must go from 0 to {frames - 1} without falling: {brief(given)}."
        )
    return places


def _parts(given: Any) -> tuple[Any, ...]:
    if isinstance(given, Tree):
        label = None if given.label is None else str(given.label)
        return given.words, label, given.meta.get("alignment")
    if isinstance(given, Mapping):
        if "input" not in given:
            raise Misfit(f"it has the keys {brief(list(given))}, not 'input' and 'output'.")
        return given["input"], given.get("output"), given.get("alignment")
    is_pair = isinstance(given, tuple) and len(given) in (2, 3)
    return (*given, None)[:3] if is_pair else (given, None, None)


def as_example(given: Any) -> Example:
    """A Tree, a dict, a tuple (input, output) with or without an alignment, or a bare input."""
    frames, output, alignment = _parts(given)
    frames = as_frames(frames)
    if not 0 < len(frames) <= MAX_FRAMES:
        advice = " Cut it up, or decode it with stream()." * bool(len(frames))
        raise Misfit(
            f"the input must have 1 to {MAX_FRAMES:,} frames, not {len(frames):,}.{advice}"
        )
    if output is None:
        return Example(frames)
    output = _symbols(_items(output, "output"), "output")
    places = None if alignment is None else _alignment(alignment, len(frames), len(output))
    return Example(frames, output, places)


def each_example(convert: Any, data: Iterable[Any]) -> list[Any]:
    """Convert every example, and name the one that does not fit."""
    found: list[Any] = []
    try:
        found.extend(map(convert, listed(data)))
    except Misfit as error:
        raise DataError(f"Example {len(found)}: {error}", example=len(found)) from None
    return found
