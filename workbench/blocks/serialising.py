"""A design as plain JSON data, and back. Nothing in it is ever evaluated."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from workbench.blocks.base import BLOCKS, Block
from workbench.vectors import Vectors


class NeedsCode(Exception):
    """The design holds a function, module or block of the user's own."""


def to_json(value: Any, vectors: Callable[[Vectors], Any]) -> Any:
    """Only arguments that differ from their defaults are kept, so a later option takes its own."""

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
        case Vectors():
            return {"vectors": vectors(value)}
        case Block() if BLOCKS.get(type(value).__name__) is type(value):
            args, keywords = value.arguments()
            named = [[key, convert(part)] for key, part in keywords.items()]
            return {"block": [type(value).__name__, list(map(convert, args)), named]}
    return {"code": None}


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
            return BLOCKS[name](*map(convert, args), **{key: convert(part) for key, part in named})
        case {"code": _}:
            raise NeedsCode
    return value
