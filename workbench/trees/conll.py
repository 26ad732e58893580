"""Read CoNLL-U, CoNLL-U Plus, CoNLL-X and Malt-TAB: a word per line, then a blank line.

The file is taken a few megabytes at a time. Every check runs on arrays over all of a piece's
lines, and a column becomes strings only when something asks for it.
"""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from . import limits, shape
from .columns import CONLLU, FROM_CONLLU, Columns, Verbatim
from .comments import COLUMNS_KEY, parse_comments
from .errors import ReadError, quoted
from .found import Found
from .grid import Grid
from .shape import Indices
from .source import decode, too_many_nodes
from .tree import Tree

_MALT = ("FORM", "UPOS", "HEAD", "DEPREL")
_OTHER_NAMES = {"UPOSTAG": "UPOS", "CPOSTAG": "UPOS", "XPOSTAG": "XPOS", "POSTAG": "XPOS"}
_PIECE_BYTES = 2**21
_BLANK_LINE = re.compile(rb"\n[ \t]*+\n")
_ROW = re.compile(rb"^(?:[^#\s]|#\t).*", re.MULTILINE)
_COLUMNS_COMMENT = re.compile(rb"\s*+(?:#.*+\s*+){0,100}?# *global\.columns *=(.*)")
_RANGE_OR_EMPTY_NODE = re.compile(r"([0-9]{1,9})([-.])([0-9]{1,9})")


def read_conll(data: bytes, found: Found, *, malt: bool = False) -> None:
    """Add the sentences of a file whose lines end in LF."""
    if not re.search(rb"\t[^\s]", data):
        data = _ROW.sub(lambda row: re.sub(rb" +", b"\t", row[0]), data)  # as pasted from a page
    layout = _layout(data, found, malt)
    loose_comments: list[str] = []
    for first_line, piece in _pieces(data, found):
        decode(piece, found.path, first_line)
        _Piece(Grid(piece), layout, first_line).add_trees(found, loose_comments, malt)
    if loose_comments and found.examples:
        left = quoted(loose_comments[0])
        warnings.warn(f"{found.path}: no sentence follows {left}, so it is not kept.", stacklevel=2)


def _layout(data: bytes, found: Found, malt: bool) -> tuple[str, ...]:
    head = data[: 2**16]
    if declared := _COLUMNS_COMMENT.match(head):
        line = 1 + head.count(b"\n", 0, declared.end())
        return _declared_layout(decode(declared[1], found.path, line), found, line)
    widths = Counter(row.rstrip(b" \t").count(b"\t") + 1 for row in _ROW.findall(head))
    if malt:
        return _MALT[: max((4, 3, 2), key=widths.__getitem__)]
    # CoNLL-X is sometimes published without its last two columns.
    return CONLLU[: max((10, 8), key=widths.__getitem__)]


def _declared_layout(text: str, found: Found, line: int) -> tuple[str, ...]:
    known = {name: name for name in CONLLU} | _OTHER_NAMES
    layout = tuple(known.get(name.upper(), name) for name in text.split())
    if "FORM" not in layout:
        raise ReadError(found.path, line, "global.columns has no FORM, the column of the words")
    if len({FROM_CONLLU.get(name, name) for name in layout}) < len(layout):
        raise ReadError(found.path, line, "global.columns names a column twice")
    return layout


def _pieces(data: bytes, found: Found) -> Iterator[tuple[int, bytes]]:
    """Cut the file after blank lines. Yield each piece with the number of its first line."""
    start, line = 0, 1
    while start < len(data):
        middle = start + _PIECE_BYTES
        blank = _BLANK_LINE.search(data, middle)
        stop = blank.end() if blank else len(data)
        # Refuse an endless sentence before making arrays for it.
        lines, tabs = (data.count(byte, middle, stop) for byte in (b"\n", b"\t"))
        if lines > 2 * limits.MAX_NODES or tabs > 30 * limits.MAX_NODES:
            opening = max(
                (m.end() for m in _BLANK_LINE.finditer(data, start, middle)), default=start
            )
            raise ReadError(found.path, line + data.count(b"\n", start, opening), too_many_nodes())
        piece = data[start:stop]
        yield line, piece if piece.endswith(b"\n") else piece + b"\n"
        start, line = stop, line + piece.count(b"\n")


def _column(grid: Grid, lines: Indices, field: int, absent: tuple[str, ...]) -> list[str | None]:
    texts = grid.texts(lines, field)
    # One string for each distinct value: a fraction of the memory, and hashed only once.
    shared = {text: None if text in absent else text for text in set(texts)}
    return list(map(shared.__getitem__, texts))


class _Piece:
    """Some whole sentences. A block is a run of lines with no blank one among them."""

    def __init__(self, grid: Grid, layout: tuple[str, ...], first_line: int) -> None:
        self.grid, self.layout, self.first_line = grid, layout, first_line
        # A block's first fault: its line, and how to describe that line.
        self.faults: dict[int, tuple[int, Callable[[int], str]]] = {}
        filled = grid.stops > grid.starts
        opens = filled & ~np.concatenate([[False], filled[:-1]])
        self.block_of = np.cumsum(opens) - 1
        self.block_lines = np.flatnonzero(opens)
        fits = grid.widths == len(layout)
        is_comment = grid.bytes[grid.starts] == ord("#")
        if layout[0] != "ID":
            is_comment &= ~fits  # "#" can be a word
        self.comments = np.flatnonzero(is_comment)
        is_row = filled & ~is_comment

        self._flag(np.flatnonzero(is_row & ~fits), self._wrong_width)
        self._flag(1 + np.flatnonzero(is_row[:-1] & is_comment[1:]), self._late_comment)
        self._find_words(np.flatnonzero(is_row & fits))
        self._find_parents()

    def _offsets(self, lines: Indices) -> Indices:
        """Return where each block's share of `lines` starts, and where the last one stops."""
        return np.append(np.searchsorted(lines, self.block_lines), len(lines))

    def _flag(self, lines: Indices, describe: Callable[[int], str]) -> None:
        blocks, firsts = np.unique(self.block_of[lines], return_index=True)
        for block, line in zip(blocks.tolist(), lines[firsts].tolist(), strict=True):
            self.faults.setdefault(block, (line, describe))

    def _find_words(self, rows: Indices) -> None:
        grid, layout = self.grid, self.layout
        ids = grid.numbers(rows, layout.index("ID")) if "ID" in layout else np.zeros_like(rows)
        self.words, self.others = rows[ids >= 0], rows[ids < 0]
        self.offsets = self._offsets(self.words)
        self.sizes = np.diff(self.offsets)
        self.positions = np.arange(len(self.words)) - np.repeat(self.offsets[:-1], self.sizes)
        self._flag(self.block_lines[self.sizes > limits.MAX_NODES], lambda _: too_many_nodes())

        blocks = self.block_of[self.others]
        before = np.searchsorted(self.words, self.others) - self.offsets[blocks]
        self.other_rows = list(zip(before.tolist(), grid.whole_lines(self.others), strict=True))
        if "ID" in layout:
            names = grid.texts(self.others, layout.index("ID"))
            sound = map(_is_in_place, names, before.tolist(), self.sizes[blocks].tolist())
            self._flag(self.others[~np.fromiter(sound, bool)], self._bad_id)
            self._flag(self.words[ids[ids >= 0] != self.positions + 1], self._out_of_sequence)
        starts, stops = grid.bounds(self.words, layout.index("FORM"))
        self._flag(self.words[starts == stops], lambda _: "the word (FORM) is empty")

    def _find_parents(self) -> None:
        self.parents = np.full(len(self.words), -1)
        self.parsed = np.zeros(len(self.sizes), bool)
        if "HEAD" not in self.layout:
            return
        field, blocks = self.layout.index("HEAD"), self.block_of[self.words]
        heads = self.grid.numbers(self.words, field)
        self.parsed[blocks[~self.grid.is_underscore(self.words, field)]] = True
        valid = (heads >= 0) & (heads <= self.sizes[blocks])
        self._flag(self.words[~valid & self.parsed[blocks]], self._bad_head)
        self.parents = np.where(valid, heads - 1, -1)
        joined = np.where(self.parents < 0, -1, self.parents + self.offsets[blocks])
        self._flag(self.words[shape.on_cycles(joined)], self._cycle)

    def add_trees(self, found: Found, loose_comments: list[str], malt: bool) -> None:
        """Add a tree or a fault per block. Comments that stand alone join the next sentence."""
        given = {
            FROM_CONLLU.get(name, name): partial(
                _column, self.grid, self.words, field, () if name == "FORM" else ("_", "")
            )
            for field, name in enumerate(self.layout)
            if name not in ("ID", "HEAD")
        }
        columns = Columns(given, self.parents, self.positions)
        layout = CONLLU if malt or self.layout == CONLLU[:8] else self.layout
        texts = self.grid.whole_lines(self.comments)
        words, others, notes = (
            self._offsets(lines).tolist() for lines in (self.words, self.others, self.comments)
        )
        parsed = self.parsed.tolist()
        for block, line in enumerate((self.block_lines + self.first_line).tolist()):
            comments = texts[notes[block] : notes[block + 1]]
            other_rows = tuple(self.other_rows[others[block] : others[block + 1]])
            start, stop = words[block], words[block + 1]
            meta = parse_comments(comments)
            if (
                COLUMNS_KEY in meta
                and _declared_layout(meta[COLUMNS_KEY], found, line) != self.layout
            ):
                raise ReadError(found.path, line, "global.columns changes within the file")
            if block in self.faults:
                place, describe = self.faults[block]
                found.fail(self.first_line + place, describe(place))
            elif start < stop:
                if loose_comments:
                    comments = loose_comments + comments
                    meta = parse_comments(comments)
                    loose_comments.clear()
                meta.pop(COLUMNS_KEY, None)
                verbatim = Verbatim(layout, tuple(comments), other_rows)
                tree = Tree._view(
                    columns, start, stop, stop, parsed[block], meta, verbatim, None, True
                )
                found.add(tree, line)
            elif other_rows or "sent_id" in meta or "text" in meta:
                found.fail(line, "the sentence has no words. A blank line ends a sentence.")
            else:
                loose_comments += comments

    def _field(self, line: int, name: str) -> str:
        return self.grid.line(line).split("\t")[self.layout.index(name)]

    def _number(self, line: int) -> int:
        return int(np.searchsorted(self.words, line) - self.offsets[self.block_of[line]]) + 1

    def _word(self, line: int) -> str:
        return f"word {self._number(line)} ({quoted(self._field(line, 'FORM'))})"

    def _wrong_width(self, line: int) -> str:
        return (
            f"{quoted(self.grid.line(line))} should have {len(self.layout)} columns "
            f"({' '.join(self.layout)}), but has {self.grid.widths[line]}. Put one tab between "
            "columns, and _ in an empty one."
        )

    def _late_comment(self, line: int) -> str:
        return "a comment follows a word. Comments go first, and a blank line ends a sentence."

    def _bad_id(self, line: int) -> str:
        return (
            f"ID {quoted(self._field(line, 'ID'))} does not fit here. An ID is a word's number, a "
            "range such as 2-3 just before its words, or an empty node such as 2.1 after word 2."
        )

    def _out_of_sequence(self, line: int) -> str:
        given = self._field(line, "ID")
        hint = " If a new sentence starts here, put a blank line before it." if given == "1" else ""
        return f"word ID {given} is out of sequence: it should be {self._number(line)}.{hint}"

    def _bad_head(self, line: int) -> str:
        head, size = self._field(line, "HEAD"), self.sizes[self.block_of[line]]
        if head in ("_", ""):
            cause = "is missing its HEAD, and only a wholly unparsed sentence may have HEAD _"
        elif head.isdecimal():
            cause = f"has HEAD {head[:20]}, out of range: the sentence has {size} words"
        else:
            cause = f"has HEAD {quoted(head)}"
        return f"{self._word(line)} {cause}. HEAD must be 0 (root) or another word's ID."

    def _cycle(self, line: int) -> str:
        return f"{self._word(line)} is on a cycle: following HEAD from it never reaches 0 (root)."


def _is_in_place(name: str, words_before: int, size: int) -> bool:
    match = _RANGE_OR_EMPTY_NODE.fullmatch(name)
    if not match:
        return False
    first, second = int(match[1]), int(match[3])
    return words_before + 1 == first <= second <= size if match[2] == "-" else first == words_before
