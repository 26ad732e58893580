"""A design as plain JSON data, and back. Nothing in it is ever evaluated."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from workbench.blocks.base import BLOCKS, Block, Composite, Opened
from workbench.vectors import Vectors

# A few bytes of JSON must not set off hours of building. The user's own design has no limits.
MAX_BLOCKS = 20_000
MAX_SIZE = 3_000_000
MAX_REPEATS = {"arity": 32, "encoder_layers": 32, "n": 10_000, "block": 10_000}  # by argument


class TooLarge(Exception):
    """The design is over one of the limits."""


class NeedsCode(Exception):
    """The design holds a function, module or block of the user's own."""


def to_json(value: Any, vectors: Callable[[Vectors], Any]) -> Any:
    """Only arguments that differ from their defaults are kept, so a later option takes its own.

    `vectors` gives a reference to where they are kept, or None if there is none.
    """

    def convert(part: Any) -> Any:
        return to_json(part, vectors)

    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case list():
            return list(map(convert, value))
        case tuple():
            return {"tuple": list(map(convert, value))}
        case slice():
            return {"slice": [value.start, value.stop, value.step]}
        case dict():
            return {"dict": [[convert(key), convert(part)] for key, part in value.items()]}
        case Vectors() if (reference := vectors(value)) is not None:
            return {"vectors": reference}
        case Block() if BLOCKS.get(type(value).__name__) is type(value):
            args, keywords = value.arguments()
            named = [[key, convert(part)] for key, part in keywords.items()]
            return {"block": [type(value).__name__, list(map(convert, args)), named]}
        case Composite() if _is_only_its_blocks(type(value)):
            return convert(Opened(value.parts()[0], value.title))
    return {"code": None}


def _is_only_its_blocks(kind: type[Composite]) -> bool:
    inherited = ("trace", "evaluate", "parts", "encloses")
    return all(getattr(kind, name) is getattr(Composite, name) for name in inherited)


def from_json(value: Any, vectors: Callable[[Any], Vectors]) -> Any:
    def convert(part: Any) -> Any:
        return from_json(part, vectors)

    match value:
        case list():
            return list(map(convert, value))
        case {"tuple": parts}:
            return tuple(map(convert, parts))
        case {"slice": bounds}:
            return slice(*bounds)
        case {"dict": entries}:
            return {convert(key): convert(part) for key, part in entries}
        case {"vectors": reference}:
            return vectors(reference)
        case {"block": [name, args, named]}:
            if name not in BLOCKS:
                raise ValueError(f"it has a block {name!r}, which this version does not know")
            args, named = list(map(convert, args)), {key: convert(part) for key, part in named}
            _check_numbers(BLOCKS[name], args, named)
            return BLOCKS[name](*args, **named)
        case {"code": _}:
            raise NeedsCode
    return value


def _check_numbers(kind: Any, args: list[Any], named: dict[str, Any]) -> None:
    for place, field in enumerate(dataclasses.fields(kind)):
        value = args[place] if place < len(args) else named.get(field.name)
        most = MAX_REPEATS.get(field.name, MAX_SIZE)
        for number in (
            value if isinstance(value, list | tuple) and field.name == "shape" else [value]
        ):
            if "int" in str(field.type) and isinstance(number, int | float) and abs(number) > most:
                raise TooLarge(
                    f"the {field.name} of a {kind.__name__} is over the limit of {most:,}"
                )


def check_count(design: Block) -> None:
    """Count the blocks with the prebuilt ones opened, which multiplies them at every level."""
    waiting = [design]
    for _ in range(MAX_BLOCKS):
        waiting += waiting.pop().parts()
        if not waiting:
            return
    raise TooLarge(f"it is over the limit of {MAX_BLOCKS:,} blocks")
