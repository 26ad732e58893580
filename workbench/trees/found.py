"""Gather what a reader finds in a file, and what it has to skip."""

from typing import Any

from . import limits
from .errors import ReadError
from .source import PathLike, too_many_sentences


class Found:
    """A file's examples in order, with their lines.

    A skipped one leaves None, so that labels given by position still meet their own sentences.
    """

    def __init__(self, path: PathLike, skip_bad: bool = False) -> None:
        self.path = path
        self.skip_bad = skip_bad
        self.examples: list[Any] = []
        self.lines: list[int | None] = []
        self.skipped: list[ReadError] = []

    def add(self, example: Any, line: int | None) -> None:
        if len(self.examples) >= limits.MAX_SENTENCES:
            raise too_many_sentences(self.path)
        self.examples.append(example)
        self.lines.append(line)

    def fail(self, line: int | None, cause: str, path: PathLike | None = None) -> None:
        """Report a bad example in place of the next one."""
        self.add(None, line)
        self._skip(ReadError(path or self.path, line, cause))

    def reject(self, index: int, cause: str) -> None:
        """Report that an example found earlier is bad after all."""
        self.examples[index] = None
        self._skip(ReadError(self.path, self.lines[index], cause))

    def _skip(self, error: ReadError) -> None:
        if not self.skip_bad:
            raise error from None
        self.skipped.append(error)
        if len(self.skipped) > limits.MAX_SKIPPED:
            cause = f"more than {limits.MAX_SKIPPED:,} sentences are bad, the limit for skipping"
            first = self.skipped[0]
            raise ReadError(first.path, first.line, f"{cause}. Here, {first.cause}")
