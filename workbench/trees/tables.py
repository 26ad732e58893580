"""Read a CSV, TSV or xlsx table as people save them: any separator, titles, empty rows."""

import csv
import re
import statistics
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from . import limits
from .cells import BadCell, cell_text, cell_values
from .errors import ReadError, listed, quoted
from .sheets import open_sheets, sheet_rows
from .source import ZIP, PathLike, decode, tidy, too_many_sentences

Row = tuple[int, list[str]]  # a line number and its cells

TEXT_NAMES = ("text", "sentence", "review", "utterance", "question", "phrase", "tweet", "comment")
ID_NAMES = ("sent_id", "sentence_id", "pair_id", "id")
LABEL_NAMES = ("label", "labels", "class", "category", "sentiment", "target", "gold", "score")

_SEPARATORS = "\t,;|"
_HEADER_WITHIN = 30  # rows
_LINE = re.compile(r"[^\r\n]++(?:\r\n?|\n)?|\r\n?|\n")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def simplified(name: object) -> str:
    """Column names match whatever their case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", str(name)).casefold()


@dataclass
class Table:
    """Cells as text, without the spaces round them. Every row is as wide as the header."""

    path: PathLike
    header: list[str]
    header_line: int | None
    rows: list[list[str]]
    lines: list[int]

    def find(self, *names: str) -> int | None:
        """Return the column that has the first of these names to occur."""
        for name in names:
            matches = [i for i, cell in enumerate(self.header) if cell == name] or [
                i
                for i, cell in enumerate(self.header)
                if simplified(cell) == simplified(name) != ""
            ]
            if len(matches) > 1:
                raise self.error(f"{len(matches)} columns are called {quoted(name)}. Rename one.")
            if matches:
                return matches[0]
        return None

    def require(self, name: str) -> int:
        column = self.find(name)
        if column is None:
            raise self.error(f"there is no column {quoted(name)}. There are {listed(self.header)}.")
        return column

    def error(self, cause: str) -> ReadError:
        return ReadError(self.path, self.header_line, cause)

    def values(self, column: int) -> list[Any]:
        """Return a column as numbers if it holds only numbers, with None for an empty cell."""
        try:
            return cell_values([row[column] for row in self.rows])
        except BadCell as bad:
            cause = f"in column {quoted(self.header[column])}, {bad}"
            raise ReadError(self.path, self.lines[bad.row], cause) from None

    def without_header(self) -> "Table":
        """Take the first row for data after all, and number the columns from 0."""
        names = [str(column) for column in range(len(self.header))]
        lines = [self.header_line or 1, *self.lines]
        return Table(self.path, names, self.header_line, [self.header, *self.rows], lines)


def is_workbook(data: bytes) -> bool:
    return data.startswith((ZIP, _OLD_EXCEL))


def read_table(
    data: bytes,
    path: PathLike,
    *,
    wanted: Sequence[str] = (),
    sheet: str | None = None,
    has_header: bool = True,
) -> Table:
    """Read a table. Its header is the row that best matches `wanted` and the usual names."""
    if data.startswith(_OLD_EXCEL):
        raise ReadError(path, None, "this is an old or locked Excel file. Save it as plain .xlsx.")
    if data.startswith(ZIP):
        rows = _sheet_rows(data, path, wanted, sheet)
    else:
        rows = _text_rows(decode(tidy(data), path), path, wanted)
    if not rows:
        raise ReadError(path, None, "the table is empty")
    if not has_header:
        names = [str(column) for column in range(max(len(cells) for _, cells in rows))]
        return _table(path, (rows[0][0], names), rows)
    start = _header_score(rows, wanted)[1]
    return _table(path, rows[start], rows[start + 1 :])


def from_frame(frame: Any, path: str = "the DataFrame") -> Table:
    """Treat a DataFrame as a table. A named index counts as a column, and lines count its rows."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    rows = [[cell_text(cell) for cell in row] for row in frame.itertuples(index=False, name=None)]
    return Table(path, list(map(str, frame.columns)), None, rows, list(range(1, len(rows) + 1)))


def _header_score(rows: Sequence[Row], wanted: Sequence[str]) -> tuple[tuple[int, ...], int]:
    """Return how much the likeliest header looks like one, and which row it is."""
    asked = set(map(simplified, wanted)) - {""}
    usual = set(map(simplified, TEXT_NAMES + ID_NAMES + LABEL_NAMES))
    top = [cells for _, cells in rows[:_HEADER_WITHIN]]
    widths = [sum(map(bool, cells)) for cells in top]
    best: tuple[tuple[int, ...], int] = ((), 0)
    for index, cells in enumerate(top):
        names = set(map(simplified, cells))
        following = widths[index + 1 :]
        usual_width = statistics.median_low(following) if following else 0
        # A title is narrower than the rows under it, and a header never is.
        # pandas and R leave the column of row numbers unnamed.
        is_wide = widths[index] + (not cells[0]) >= max(usual_width, 2)
        score = (len(names & asked), bool(names & usual), is_wide)
        if score > best[0]:
            best = (score, index)
        if is_wide and score[0] == len(asked) and (asked or score[1]):
            break
    return best


def _table(path: PathLike, header: Row, body: list[Row]) -> Table:
    """Pad the rows, and drop empty columns and repeats of the header."""
    header_line, names = header
    width = max(len(cells) for _, cells in [header, *body])
    if width * len(body) > limits.MAX_TABLE_CELLS:
        raise _too_many_cells(path)
    names = names + [""] * (width - len(names))
    padded = [(line, cells + [""] * (width - len(cells))) for line, cells in body]
    padded = [(line, cells) for line, cells in padded if cells != names or width == 1]
    used = [i for i, name in enumerate(names) if name or any(cells[i] for _, cells in padded)]
    rows = [[cells[i] for i in used] for _, cells in padded]
    return Table(path, [names[i] for i in used], header_line, rows, [line for line, _ in padded])


def _too_many_cells(path: PathLike) -> ReadError:
    return ReadError(path, None, f"the table is over the limit of {limits.MAX_TABLE_CELLS:,} cells")


def _within_limits(rows: Iterable[Row], path: PathLike) -> Iterator[Row]:
    cell_count = 0
    for index, (line, cells) in enumerate(rows):
        cell_count += len(cells)
        if cell_count > limits.MAX_TABLE_CELLS:
            raise _too_many_cells(path)
        if index > limits.MAX_SENTENCES:
            raise too_many_sentences(path)
        if len(cells) > limits.MAX_TABLE_COLUMNS:
            most = limits.MAX_TABLE_COLUMNS
            raise ReadError(path, line, f"the row is over the limit of {most:,} columns")
        yield line, cells


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    """Drop empty rows, and empty cells at the end of a row."""
    for line, cells in rows:
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def _all_rows(text: str, path: PathLike, separator: str, **dialect: Any) -> list[Row]:
    def rows() -> Iterator[Row]:
        return _within_limits(_split(text, path, separator, **dialect), path)

    lines = text.count("\n") + text.count("\r")
    if lines > limits.MAX_SENTENCES or lines + text.count(separator) > limits.MAX_TABLE_CELLS:
        deque(rows(), maxlen=0)  # it may be too large, so find out before keeping anything
    return list(_filled(rows()))


def _split(text: str, path: PathLike, separator: str, **dialect: Any) -> Iterator[Row]:
    lines = (line[0] for line in _LINE.finditer(text))  # StringIO would take 4 bytes a character
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = 'a quoted cell does not end where it should. Inside one, write a quote as "".'
        if "limit" in str(error):
            cause = f"a cell is over the limit of {csv.field_size_limit():,} characters, or {cause}"
        raise ReadError(path, line, cause) from None


def _text_rows(text: str, path: PathLike, wanted: Sequence[str]) -> list[Row]:
    text = re.sub(r'\A"?sep=."?[,;\t]*(?=[\r\n])', "", text, flags=re.IGNORECASE)  # a note to Excel

    def likelihood(separator: str) -> tuple[Any, ...]:
        top = list(islice(_filled(_split(text[:100_000], path, separator)), _HEADER_WITHIN))
        score, start = _header_score(top, wanted)
        widths = [len(cells) for _, cells in top[start:]] or [0]
        return score, widths[0] > 1 and max(widths) == widths[0], widths[0]

    separator = max(_SEPARATORS, key=likelihood)
    rows = _tab_rows(text, path) if separator == "\t" else None
    rows = rows or _all_rows(text, path, separator, strict=True)
    if rows:
        _refuse_overflow(rows[_header_score(rows, wanted)[1] :], path, separator)
    return rows


def _tab_rows(text: str, path: PathLike) -> list[Row]:
    """Spreadsheets quote a TSV's cells, but most programs do not, and then a quote is just text."""
    bare = _all_rows(text, path, "\t", quoting=csv.QUOTE_NONE)
    if '"' not in text:
        return bare
    try:
        rows = _all_rows(text, path, "\t", strict=True)
    except ReadError:
        return bare
    swallows_rows = any("\t" in cell and "\n" in cell for _, cells in rows for cell in cells)
    return bare if swallows_rows else rows


def _refuse_overflow(rows: list[Row], path: PathLike, separator: str) -> None:
    width = len(rows[0][1])
    for line, cells in rows:
        if len(cells) > width:
            raise ReadError(
                path,
                line,
                f"the row has {len(cells)} cells, but the header on line {rows[0][0]} has {width}. "
                f"Put quotes round a cell that contains {separator!r}, and name every column.",
            )


def _sheet_rows(data: bytes, path: PathLike, wanted: Sequence[str], name: str | None) -> list[Row]:
    with open_sheets(data, path) as sheets:

        def rows(name: str) -> Iterator[Row]:
            return _filled(_within_limits(sheet_rows(sheets[name], path), path))

        if name is None:
            tops = {name: list(islice(rows(name), _HEADER_WITHIN)) for name in sheets}
            name = _likeliest_sheet(tops, path, wanted)
        elif name not in sheets:
            raise ReadError(path, None, f"there is no sheet {quoted(name)}, only {listed(sheets)}")
        return [] if name is None else list(rows(name))


def _likeliest_sheet(
    tops: dict[str, list[Row]], path: PathLike, wanted: Sequence[str]
) -> str | None:
    scores = {name: _header_score(rows, wanted)[0] for name, rows in tops.items() if rows}
    highest = max(scores.values(), default=None)
    best = [name for name, score in scores.items() if score == highest]
    if len(best) > 1:
        raise ReadError(path, None, f"sheets {listed(best)} all have a table. Choose with sheet=.")
    return best[0] if best else None
