"""Labels as Python values, and as the text that files hold."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

# "007" and "1_000" are names, although Python would read them as numbers.
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,17})")
_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]{0,17})(\.[0-9]+)?|\.[0-9]+)([eE][-+][0-9]{1,3})?")
_NEEDS_QUOTES = re.compile(r"[\x00-\x1f|]|^\s|\s$|^_?$")


def plain(value: Any) -> Any:
    """Return a numpy or torch scalar as Python's own, and any kind of missing value as None."""
    if value is None or type(value) in (str, int):
        return value
    if isinstance(value, np.generic) or getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, float):
        return None if value != value else value
    pandas = sys.modules.get("pandas")
    return None if pandas and (value is pandas.NA or value is pandas.NaT) else value


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def from_texts(texts: Sequence[str | None]) -> list[Any]:
    """Read a whole column: as numbers, truth values or JSON if all of it is, else as text."""
    distinct = {text for text in texts if text is not None}
    values: dict[str, Any]
    if all(map(_INTEGER.fullmatch, distinct)):
        values = {text: int(text) for text in distinct}
    elif all(map(_NUMBER.fullmatch, distinct)):
        values = {text: float(text) for text in distinct}
    elif {text.lower() for text in distinct} <= {"true", "false"}:
        values = {text: text.lower() == "true" for text in distinct}
    else:
        try:
            values = {text: _literal(text) for text in distinct}
        except (ValueError, RecursionError):
            return list(texts)
    return [None if text is None else values[text] for text in texts]


def _literal(text: str) -> Any:
    if not (text in ("true", "false") or text.startswith(('"', "[", "{")) or is_number(text)):
        raise ValueError(text)
    return from_json(parse_json(text))


def parse_json(text: str) -> Any:
    """Raise ValueError also for half of an escaped character, which could not be written again."""
    value = json.loads(text)
    if "\\u" in text:
        to_json(value).encode()
    return value


def from_json(value: Any) -> Any:
    """Return a label that was stored as JSON. Lists become tuples, as labels have it."""
    return tuple(map(from_json, value)) if isinstance(value, list) else value


def to_texts(values: Iterable[Any]) -> list[str | None]:
    """Write a whole column so that `from_texts` gives it back, and plainly where that works."""
    values = list(values)
    texts = [None if value is None else str(value) for value in values]
    safe = not any(text is not None and _NEEDS_QUOTES.search(text) for text in set(texts))
    if safe and from_texts(texts) == values:
        return texts
    # A bar would end a MISC item.
    return [None if value is None else to_json(value).replace("|", r"\u007c") for value in values]


def to_json(value: Any) -> str:
    """Write a value on one line; what JSON has no form for becomes its text."""
    return json.dumps(value, ensure_ascii=False, default=_jsonable)


def _jsonable(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
