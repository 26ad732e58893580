"""Read word vectors from GloVe or word2vec text, a little at a time."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..trees.errors import ReadError, quoted
from . import source
from .sentences import sentences
from .source import Line
from .table import Vectors
from .writing import NUMBER

_CHUNK_CHARACTERS = 2**20
_SAMPLE_ROWS = 25
_HEADER = re.compile(r"([0-9]{1,30}) ([0-9]{1,30})")


def read_vectors(
    path: str | os.PathLike[str],
    *,
    keep: Iterable[Any] | None = None,
    limit: int | None = None,
    member: str | None = None,
) -> Vectors:
    """Read GloVe or word2vec text: plain, gzipped, or a `member` of a zip archive.

    `keep` is a treebank, token lists or words: only their vectors, as written and in lower case,
    are kept. `limit` stops after that many rows of the file.
    """
    if limit is not None and limit < 1:
        raise ValueError(f"limit must be 1 or more, not {limit}")
    wanted = None if keep is None else _wanted(keep)
    path = Path(path).expanduser()
    with source.open_lines(path, member) as lines:
        return _read(path, lines, wanted, limit)


def _wanted(keep: Iterable[Any]) -> set[str]:
    if isinstance(keep, str):
        raise TypeError(f"keep must be a treebank or a list of words, such as [{keep!r}]")
    lists = ([item] if isinstance(item, str) else item for item in keep)
    words = set(chain.from_iterable(sentences(lists)))
    return words | {word.lower() for word in words}


def _read(path: Path, lines: Iterator[Line], wanted: set[str] | None, limit: int | None) -> Vectors:
    sample = list(islice(lines, _SAMPLE_ROWS))
    promised, dim = _layout(path, sample)
    if dim > source.MAX_LINE_CHARACTERS // 2 or (
        limit is None and (promised or 0) > source.MAX_LINES
    ):
        cause = (
            f"the header promises {promised:,} words of {dim:,} numbers, but the limits are "
            f"{source.MAX_LINES:,} lines of {source.MAX_LINE_CHARACTERS:,} characters"
        )
        raise ReadError(path, sample[0][0], cause)
    words: list[str] = []
    matrix = bytearray()  # grows in place, where joining blocks would take twice the memory
    waiting: list[Line] = []
    count, size, word = 0, 0, ""
    for number, line in islice(chain(sample[promised is not None :], lines), limit):
        count += 1
        word = _word(path, number, line, dim)
        if wanted is None or word in wanted:
            words.append(word)
            waiting.append((number, line[len(word) + 1 :]))
            if (size := size + len(line)) > _CHUNK_CHARACTERS:
                matrix += _numbers(path, waiting).data
                waiting, size = [], 0
    if waiting:
        matrix += _numbers(path, waiting).data
    # GloVe's own header does not count the "<unk>" row that it adds at the end.
    if promised not in (None, count, count - (word == "<unk>")) and count != limit:
        cause = f"the header promises {promised:,} words, but the file has {count:,}"
        raise ReadError(path, sample[0][0], cause)
    return Vectors(words, np.frombuffer(matrix, np.float32).reshape(-1, dim))


def _layout(path: Path, sample: list[Line]) -> tuple[int | None, int]:
    """Return the number of words that a header promises, if there is one, and the vectors' size."""
    if not sample:
        raise ReadError(path, None, "the file is empty")
    number, first = sample[0]
    header = _HEADER.fullmatch(first)
    sizes = Counter(_count_numbers(line) for _, line in sample[bool(header) :])
    dim = sizes.most_common(1)[0][0] if sizes else None
    # In a file of one-number vectors, "1990 3" is a word and its vector.
    if header and int(header[2]) and (dim != 1 or header[2] == "1"):
        return int(header[1]), int(header[2])
    if not dim:
        raise ReadError(path, number, _not_a_row(first))
    return None, dim


def _count_numbers(line: str) -> int:
    """Count the numbers that end a line. Its first field is a word, whatever it looks like."""
    return len(list(takewhile(NUMBER.fullmatch, line.split(" ")[:0:-1])))


def _word(path: Path, number: int, line: str, dim: int) -> str:
    gaps = line.count(" ")
    if gaps == dim:
        return line[: line.index(" ")]
    found = _count_numbers(line)
    if found == dim:
        return line.rsplit(" ", dim)[0]
    if not found:
        raise ReadError(path, number, _not_a_row(line))
    word = quoted(line.rsplit(" ", found)[0])
    raise ReadError(
        path, number, f"ragged vector row: {word} has {found} numbers, but should have {dim}"
    )


def _not_a_row(line: str) -> str:
    return (
        f"{quoted(line)} is not a word and its numbers. Separate them with spaces or tabs, "
        "write decimals with a point, and remove any title or column names."
    )


def _numbers(path: Path, rows: list[Line]) -> NDArray[np.float32]:
    try:
        block = np.loadtxt([text for _, text in rows], np.float32, None, " ", ndmin=2)
        if np.isfinite(block).all():
            return block
    except ValueError:
        pass
    if len(rows) > 1:  # Again, one at a time, to find the line.
        return np.concatenate([_numbers(path, [row]) for row in rows])
    number, text = rows[0]
    largest = float(np.finfo(np.float32).max)
    fields = text.split(" ")
    bad = next((f for f in fields if not (NUMBER.fullmatch(f) and abs(float(f)) <= largest)), text)
    raise ReadError(path, number, f"{quoted(bad)} is not a finite number such as -0.25")
