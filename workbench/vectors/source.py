"""The lines of a file of vectors, unpacked a little at a time and within the limits."""

import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from ..trees.errors import ReadError, listed

MAX_BYTES = 32 * 2**30  # once unpacked; glove.840B.300d is 5.6 GB
MAX_LINES = 10_000_000  # it has 2.2 million
MAX_LINE_CHARACTERS = 1_000_000
# Real vectors pack to about a third. Waiting for MAX_BYTES to be unpacked would take minutes.
MAX_PACKING, _ANY_PACKING_UP_TO = 50, 16 * 2**20

_GAPS = re.compile(r"[ \t]+")
_UNDECODED = re.compile("[\x00\udc80-\udcff]")
_DAMAGED = (OSError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError)

Line = tuple[int, str]  # its number, from 1, and its text


@contextmanager
def open_lines(path: Path, member: str | None) -> Iterator[Iterator[Line]]:
    """Give the lines that hold something, with single spaces between their fields."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("rb"))
        except FileNotFoundError:
            raise ReadError(path, None, "there is no such file") from None
        except OSError as error:
            raise ReadError(path, None, f"the file cannot be opened: {error.strerror}") from None
        try:
            _check_size(path, path.stat().st_size, packed=MAX_BYTES)
            binary = _unpacked(path, file, member)
            text = io.TextIOWrapper(binary, encoding="utf-8-sig", errors="surrogateescape")
            yield _lines(path, stack.enter_context(text), file)
        except _DAMAGED as error:
            raise ReadError(path, None, f"the file cannot be unpacked: {error}") from error


def _unpacked(path: Path, file: IO[bytes], member: str | None) -> Any:
    suffix = path.suffix.lower()
    if suffix != ".zip":
        return gzip.open(file) if suffix == ".gz" else file
    try:
        archive = zipfile.ZipFile(file)
        # macOS adds a folder of its own to every archive.
        names = [name for name in archive.namelist() if not re.search(r"^__MACOSX/|/\Z", name)]
        if member is None and len(names) == 1:
            member = names[0]
        if member is not None and member in names:
            return archive.open(member)
    except (RuntimeError, ValueError) as error:  # a password, an unknown method or a damaged name
        raise zipfile.BadZipFile(error) from None
    raise ReadError(path, None, f"the archive holds {listed(names)}; choose one with member=")


def _check_size(path: Path, size: int, packed: int) -> None:
    if size > MAX_BYTES:
        cause = f"the file is over the limit of {MAX_BYTES // 2**30} GiB unpacked"
        raise ReadError(path, None, cause)
    if size > max(MAX_PACKING * packed, _ANY_PACKING_UP_TO):
        cause = f"the file unpacks to over the limit of {MAX_PACKING} times its size. Unpack it."
        raise ReadError(path, None, cause)


def _lines(path: Path, text: IO[str], file: IO[bytes]) -> Iterator[Line]:
    size = checked = 0
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
        size += len(line)
        if size > checked + 2**20:
            checked = size
            _check_size(path, size, packed=file.tell() if file.seekable() else size)
        if number > MAX_LINES:
            cause = f"the file is over the limit of {MAX_LINES:,} lines. Read a part with limit=."
            raise ReadError(path, None, cause)
        if len(line) > MAX_LINE_CHARACTERS:
            cause = f"the line is over {MAX_LINE_CHARACTERS:,} characters, the limit"
            raise ReadError(path, number, cause)
        if ("\0" in line or not line.isascii()) and _UNDECODED.search(line):
            cause = "this is not UTF-8 text. Save the vectors as that; binary files are not read."
            raise ReadError(path, number, cause)
        # Not str.split: a no-break space, among others, is part of a word.
        line = line.strip(" \t\n")
        if "\t" in line or "  " in line:
            line = _GAPS.sub(" ", line)
        if line:
            yield number, line
