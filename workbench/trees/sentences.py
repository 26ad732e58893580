"""Read sentences that have no heads yet: from a table, or one to a line."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from . import limits
from .comments import LABEL_KEY
from .errors import ReadError, listed, quoted
from .found import Found
from .pair import Pair
from .tables import ID_NAMES, TEXT_NAMES, Table
from .tree import Tree
from .values import from_texts
from .words import tokenise

LABELLED_LINE = re.compile(r"([^|]*)\|\|\|(.*)")


def read_lines(text: str, found: Found) -> None:
    """Add a sentence for each line, which may be `label ||| text`."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not any(LABELLED_LINE.fullmatch(line) for _, line in lines[:5]):
        for number, line in lines:
            _add(found, number, [line], None, {})
        return
    matches = [LABELLED_LINE.fullmatch(line) for _, line in lines]
    labels = from_texts([(match[1].strip() or None) if match else None for match in matches])
    for (number, line), match, label in zip(lines, matches, labels, strict=True):
        if match and label is not None:
            _add(found, number, [match[2]], label, {})
        else:
            found.fail(number, f'{quoted(line)} is not of the form "label ||| text"')


def read_rows(table: Table, found: Found, texts: Sequence[str], label: str | None) -> None:
    """Add a sentence for each row, or a pair if two `texts` are named. The rest goes to `meta`."""
    text_columns = [table.require(name) for name in texts] or [_usual_text_column(table)]
    if not table.rows:
        raise table.error("the table has a header, but no rows")
    label_column = table.find(LABEL_KEY) if label is None else table.require(label)
    labels = [None] * len(table.rows) if label_column is None else table.values(label_column)
    warn_of_lookalikes(labels, table)
    others = _other_columns(table, {*text_columns, label_column})
    for index, (line, row) in enumerate(zip(table.lines, table.rows, strict=True)):
        if empty := [table.header[column] for column in text_columns if not row[column]]:
            found.fail(line, f"the row has no sentence in {quoted(empty[0])}")
        elif label is not None and labels[index] is None:
            found.fail(line, no_label(label))
        else:
            meta = {name: values[index] for name, values in others.items()}
            _add(found, line, [row[column] for column in text_columns], labels[index], meta)


def no_label(key: str) -> str:
    return (
        f"the sentence has no {quoted(key)} to be its label. Leave such sentences out with "
        f"skip_bad=True, or keep them by reading without label= and calling with_labels({key!r})."
    )


def warn_of_lookalikes(labels: list[Any], table: Table) -> None:
    """Labels such as "Yes" and "yes" are probably one class, but only the user knows."""
    names = sorted({label for label in labels if isinstance(label, str) and len(label) < 200})
    bare = {name: unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in names}
    counts = Counter(bare.values())
    if alike := sorted((name for name in names if counts[bare[name]] > 1), key=bare.__getitem__):
        warnings.warn(
            f"{table.path}: the labels {listed(alike)} look alike, but count as different classes. "
            "To merge them, use with_labels(lambda tree: tree.label.lower()) or the like.",
            stacklevel=2,
        )


def _usual_text_column(table: Table) -> int:
    usual = {table.find(name) for name in TEXT_NAMES[:2]} - {None} or (
        {table.find(name) for name in TEXT_NAMES} - {None}
    )
    if len(usual) == 1 and (column := usual.pop()) is not None:
        return column
    raise table.error(
        "this looks like a table. Say which column holds the sentences with text=: its name, or "
        f"its number from 0 if there is no header. The first row has {listed(table.header)}."
    )


def _other_columns(table: Table, taken: set[int | None]) -> dict[str, list[Any]]:
    others: dict[str, list[Any]] = {}
    id_column = table.find(*ID_NAMES)
    for column, name in enumerate(table.header):
        if column in taken:
            continue
        if not name or name in others:
            name = f"{name or 'column'} {column + 1}"
        others[name] = [row[column] or None for row in table.rows]
        if column == id_column:
            others.setdefault(name if name in ("id", "sent_id") else "sent_id", others[name])
        else:
            with suppress(ReadError):  # an ambiguous number stays as text
                others[name] = table.values(column)
    return others


def _add(found: Found, line: int, texts: list[str], label: Any, meta: dict[str, Any]) -> None:
    if max(map(len, texts)) > (most := limits.MAX_SENTENCE_CHARACTERS):
        found.fail(line, f"the sentence is over the limit of {most:,} characters")
    elif not all(words := list(map(tokenise, texts))):
        found.fail(line, "the sentence is empty")
    elif len(texts) == 1:
        found.add(_sentence(texts[0], words[0], label, meta), line)
    else:
        a, b = (_sentence(*parts, None, {}) for parts in zip(texts, words, strict=True))
        meta = {"id" if key == "sent_id" else key: value for key, value in meta.items()}
        found.add(Pair(a, b, label, meta), line)


def _sentence(text: str, words: list[str], label: Any, meta: dict[str, Any]) -> Tree:
    return Tree._build(words, None, {}, label, {"text": " ".join(text.split()), **meta})
