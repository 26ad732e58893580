"""Get a file's bytes, within the limits."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import limits
from .errors import ReadError

PathLike = str | os.PathLike[str]

ZIP = b"PK\x03\x04"
_GZIP = b"\x1f\x8b"
_PIECE = 2**20
_KEPT_UNCHECKED = 32 * 2**20


def suffix_of(path: PathLike) -> str:
    """Return the suffix in lower case, looking past `.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def too_large(path: PathLike, limit: int) -> ReadError:
    most = limit // 2**20
    return ReadError(path, None, f"the file is over the limit of {most:,} MiB unpacked. Split it.")


def too_many_sentences(path: PathLike) -> ReadError:
    most = limits.MAX_SENTENCES
    return ReadError(path, None, f"the file is over the limit of {most:,} sentences. Split it.")


def load(path: PathLike) -> bytes:
    """Return a file's bytes, unpacked if it is gzipped."""
    try:
        with Path(path).expanduser().open("rb") as file:
            if os.fstat(file.fileno()).st_size > limits.MAX_FILE_BYTES:
                raise too_large(path, limits.MAX_FILE_BYTES)
            packed = file.peek(2).startswith(_GZIP)
            return _contents(gzip.GzipFile(fileobj=file) if packed else file, path, file.seekable())
    except FileNotFoundError:
        raise ReadError(path, None, "there is no such file") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ReadError(path, None, f"the gzip file is damaged or cut short ({error})") from None
    except OSError as error:
        raise ReadError(path, None, f"the file cannot be opened: {error.strerror}") from None


def _contents(file: Any, path: PathLike, can_rewind: bool) -> bytes:
    """A large file is checked to its end before any of it is kept, so a refusal takes no memory."""
    kept: list[bytes] = []
    size = 0
    for piece in _checked_pieces(file, path):
        size += len(piece)
        if size <= _KEPT_UNCHECKED or not can_rewind:
            kept.append(piece)
    if size <= _KEPT_UNCHECKED or not can_rewind:
        return b"".join(kept)
    kept.clear()
    file.seek(0)
    return file.read(size)


def _checked_pieces(file: Any, path: PathLike) -> Iterator[bytes]:
    size = line_start = lines = 0
    line_end = b"\r"
    while piece := file.read(_PIECE):
        line_end = b"\n" if b"\n" in piece else line_end  # as `tidy` has it
        first_break = piece.find(line_end)
        line_stop = size + (len(piece) if first_break < 0 else first_break)
        if line_stop - line_start > limits.MAX_LINE_BYTES:
            most = limits.MAX_LINE_BYTES // 2**20
            raise ReadError(path, lines + 1, f"the line is longer than the limit of {most} MiB")
        if first_break >= 0:
            line_start = size + piece.rfind(line_end) + 1
        size += len(piece)
        lines += piece.count(line_end)
        if size > limits.MAX_FILE_BYTES:
            raise too_large(path, limits.MAX_FILE_BYTES)
        if lines > limits.MAX_LINES:
            cause = f"the file is over the limit of {limits.MAX_LINES:,} lines. Split it."
            raise ReadError(path, None, cause)
        yield piece


def from_text(text: str, path: str) -> bytes:
    """Return pasted text as a file's bytes, under the same limits."""
    if len(text) > limits.MAX_FILE_BYTES:
        raise too_large(path, limits.MAX_FILE_BYTES)
    return _contents(io.BytesIO(text.encode(errors="surrogatepass")), path, can_rewind=True)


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
    if text.count("\n") >= limits.MAX_SENTENCES:
        raise too_many_sentences(path)
    return text.split("\n") if text else []


def too_many_nodes() -> str:
    return f"the tree that starts here is over the limit of {limits.MAX_NODES:,} nodes"
