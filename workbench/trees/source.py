"""Get a file's bytes within the limits, and gather what a reader finds in them."""

import codecs
import gzip
import io
import os
import zlib
from pathlib import Path
from typing import Any

from . import limits
from .errors import ReadError

PathLike = str | os.PathLike[str]

ZIP = b"PK\x03\x04"
_GZIP = b"\x1f\x8b"
_PIECE = 2**20


def suffix_of(path: PathLike) -> str:
    """Return the suffix in lower case, looking past `.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def too_large(path: PathLike) -> ReadError:
    most = limits.MAX_FILE_BYTES // 2**20
    return ReadError(path, None, f"the file is over the limit of {most} MiB unpacked. Split it.")


def load(path: PathLike) -> bytes:
    """Return a file's bytes, unpacked if it is gzipped."""
    try:
        with Path(path).expanduser().open("rb") as file:
            if os.fstat(file.fileno()).st_size > limits.MAX_FILE_BYTES:
                raise too_large(path)
            packed = file.peek(2).startswith(_GZIP)
            return _within_limits(gzip.GzipFile(fileobj=file) if packed else file, path)
    except FileNotFoundError:
        raise ReadError(path, None, "there is no such file") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ReadError(path, None, f"the gzip file is damaged or cut short ({error})") from None
    except OSError as error:
        raise ReadError(path, None, f"the file cannot be opened: {error.strerror}") from None


def _within_limits(file: Any, path: PathLike) -> bytes:
    pieces: list[bytes] = []
    size = line_start = 0
    while piece := file.read(_PIECE):
        pieces.append(piece)
        first_break = piece.find(b"\n")
        line_stop = size + (len(piece) if first_break < 0 else first_break)
        if line_stop - line_start > limits.MAX_LINE_BYTES:
            line = 1 + sum(earlier.count(b"\n") for earlier in pieces[:-1])
            most = limits.MAX_LINE_BYTES // 2**20
            raise ReadError(path, line, f"the line is longer than the limit of {most} MiB")
        if first_break >= 0:
            line_start = size + piece.rfind(b"\n") + 1
        size += len(piece)
        if size > limits.MAX_FILE_BYTES:
            raise too_large(path)
    return b"".join(pieces)


def from_text(text: str, path: str) -> bytes:
    """Return pasted text as a file's bytes, under the same limits."""
    if len(text) > limits.MAX_FILE_BYTES:
        raise too_large(path)
    return _within_limits(io.BytesIO(text.encode(errors="surrogatepass")), path)


def tidy(data: bytes) -> bytes:
    """Drop the byte order mark, and end lines in LF. CR alone ends one only if LF never does."""
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" not in data:
        return data
    return data.replace(b"\r\n" if b"\n" in data else b"\r", b"\n")


def decode(data: bytes, path: PathLike, first_line: int = 1) -> str:
    """Decode UTF-8, or say on which line the file is something else."""
    try:
        text = data.decode()
        if "\0" not in text:
            return text
        place = data.index(b"\0")
    except UnicodeDecodeError as error:
        place = error.start
    raise ReadError(
        path,
        first_line + data.count(b"\n", 0, place),
        f"this is not UTF-8 text (byte {data[place]:02X}). "
        'Save the file as UTF-8; Excel calls that "CSV UTF-8".',
    )


def load_lines(path: PathLike) -> list[str]:
    """Return a text file's lines, without the blank ones at its end."""
    text = decode(tidy(load(path)), path).rstrip(" \t\n")
    return text.split("\n") if text else []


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


def too_many_nodes() -> str:
    return f"the tree that starts here is over the limit of {limits.MAX_NODES:,} nodes"
