"""Match a table of labels to examples: on sentence id where there is one, else row by row."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from . import limits
from .cells import cell_text
from .errors import ReadError, listed, quoted
from .sentences import LABELLED_LINE, warn_of_lookalikes
from .source import ZIP, decode, load, tidy, too_many_sentences
from .tables import ID_NAMES, LABEL_NAMES, TEXT_NAMES, Table, read_table, simplified
from .values import is_number, plain

Examples = Sequence[Any]


class _JoinError(ValueError):
    def __init__(self, cause: str, row: int | None = None) -> None:
        super().__init__(cause)
        self.row = row


def labels_by_id(examples: Examples, items: Iterable[tuple[Any, Any]]) -> list[Any]:
    """Look up each example's id. Ids that no example has are passed over, as of another split."""
    owners: dict[str, Any] = {}
    for index, example in enumerate(examples):
        if example is None:
            continue
        if example.id is None:
            raise _JoinError(f"example {index} has no sent_id to join on. Give labels as a list.")
        if (owner := owners.setdefault(cell_text(example.id), example)) is not example and (
            owner != example
        ):
            raise _JoinError(f"two sentences have the id {quoted(example.id)}")
    labels: dict[str, Any] = {}
    for row, (key, label) in enumerate(items):
        key, label = cell_text(key), plain(label)
        if key in owners and label is not None and labels.setdefault(key, label) != label:
            both = f"{quoted(labels[key])} and {quoted(label)}"
            raise _JoinError(f"sentence {quoted(key)} has two labels, {both}", row)
    if missing := [key for key in owners if key not in labels]:
        raise _JoinError(
            f"there is no label for {len(missing):,} of {len(owners):,} sentences: "
            f"{listed(missing, 5)}. Add them, or filter those sentences out first."
        )
    return [None if example is None else labels[cell_text(example.id)] for example in examples]


def labels_from_file(examples: Examples, path: Path, column: str | int | None) -> list[Any]:
    data = load(path)
    if not data.startswith(ZIP) and b"|||" in data[:1000]:
        return labels_from_table(examples, _labelled_lines(decode(tidy(data), path), path), None)
    if isinstance(column, int):
        return labels_from_table(examples, read_table(data, path, has_header=False), str(column))
    table = read_table(data, path, wanted=[column] if column else [])
    if column is None and _lacks_header(examples, table):
        table = table.without_header()
    return labels_from_table(examples, table, column)


def _labelled_lines(text: str, path: Path) -> Table:
    if text.count("\n") > limits.MAX_SENTENCES:
        raise too_many_sentences(path)
    table = Table(path, ["label"], None, [], [])
    for number, line in enumerate(text.split("\n"), 1):
        if match := LABELLED_LINE.fullmatch(line):
            table.rows.append([match[1].strip()])
            table.lines.append(number)
        elif line.strip():
            raise ReadError(path, number, f'{quoted(line)} is not of the form "label ||| text"')
    return table


def _ids(examples: Examples) -> set[str]:
    return {cell_text(example.id) for example in examples if example is not None} - {""}


def _lacks_header(examples: Examples, table: Table) -> bool:
    """A first row is data if it has a sentence's id or a number, or a cell that occurs below."""
    if set(map(simplified, table.header)) & set(map(simplified, ID_NAMES + LABEL_NAMES)):
        return False
    if len(table.header) == 1 and len(table.rows) + 1 == len(examples):
        return True
    ids = _ids(examples)
    return any(
        cell in ids or is_number(cell) or (cell and any(row[i] == cell for row in table.rows))
        for i, cell in enumerate(table.header)
    )


def labels_from_table(
    examples: Examples, table: Table, column: str | None, frame: Any = None
) -> list[Any]:
    """Return a label per example. With the `frame` that the table came from, types are kept."""
    asked = None if column is None else table.require(column)
    key = _id_column(examples, table, asked)
    chosen = _label_column(table, key) if asked is None else asked
    if frame is None:
        labels = table.values(chosen)
    else:
        labels = [plain(label) for label in frame.iloc[:, chosen - len(table.header)]]
    warn_of_lookalikes(labels, table)
    keys = [] if key is None else [row[key] for row in table.rows]
    try:
        if key is not None and _ids(examples):
            return labels_by_id(examples, zip(keys, labels, strict=True))
        return _in_order(len(examples), labels, keys)
    except _JoinError as error:
        line = None if error.row is None else table.lines[error.row]
        raise ReadError(table.path, line, str(error)) from None


def _in_order(count: int, labels: list[Any], keys: list[str]) -> list[Any]:
    if len(labels) != count:
        raise _JoinError(
            f"there are {len(labels):,} labels for {count:,} sentences. "
            "With no sentence ids to join on, each sentence needs one row, in order."
        )
    if None in labels:
        raise _JoinError("the label is empty", labels.index(None))
    if not keys:
        return labels
    by_key = dict(zip(keys, labels, strict=True))
    for first in (0, 1):
        numbers = [str(number) for number in range(first, first + count)]
        if by_key.keys() == set(numbers):
            return [by_key[number] for number in numbers]
    raise _JoinError(
        "the table has ids, but the sentences have no sent_id to join on. Number the rows from 1, "
        "or remove the ids if the rows are in the order of the sentences."
    )


def _id_column(examples: Examples, table: Table, labels: int | None) -> int | None:
    """Prefer a column named as an id; failing that, one that holds the sentences' ids."""
    ids, named = _ids(examples), table.find(*ID_NAMES)
    if named is not None and (not ids or any(row[named] in ids for row in table.rows)):
        return named
    # A column with no name is the row numbers that pandas and R add, which may look like ids.
    shared = {
        column: len(found)
        for column, name in enumerate(table.header)
        if column != labels and simplified(name) not in LABEL_NAMES and len(table.header) > 1
        if (found := ids.intersection(row[column] for row in table.rows))
        if name or not all(map(is_number, found))
    }
    return max(shared, key=shared.__getitem__) if shared else named


def _label_column(table: Table, key: int | None) -> int:
    if (column := table.find("label")) is not None:
        return column
    not_labels = set(map(simplified, ("", *ID_NAMES, *TEXT_NAMES)))
    others = [
        column
        for column, name in enumerate(table.header)
        if column != key and simplified(name) not in not_labels
    ]
    usual = [column for column in others if simplified(table.header[column]) in LABEL_NAMES]
    if len(usual or others) == 1:
        return (usual or others)[0]
    raise table.error(
        "say which column holds the labels, as in with_labels(table, column=...) or "
        f"read(..., label_column=...). The table has {listed(table.header)}."
    )
