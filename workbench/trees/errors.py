"""The one error that every reader raises."""

import os
from collections.abc import Iterable


class ReadError(ValueError):
    """A file cannot be read. `path` and `line` (from 1, or None) say where, and `cause` why."""

    def __init__(self, path: str | os.PathLike[str], line: int | None, cause: str) -> None:
        self.path = os.fspath(path)
        self.line = None if line is None else int(line)
        self.cause = cause
        super().__init__(self.path, self.line, cause)

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}, line {self.line}"
        return f"{place}: {self.cause}"


def quoted(value: object) -> str:
    """Quote a piece of the user's file for a message, cut short if it is long."""
    text = str(value)
    return '"' + (text if len(text) <= 60 else text[:57] + "...") + '"'


def listed(values: Iterable[object], most: int = 12) -> str:
    """Quote the first few of some names for a message."""
    names = [quoted(value) for value in values]
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
