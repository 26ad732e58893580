"""`read` and `read_text`: choose a reader, then put the labels on."""

import os
import re
import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import labels, limits, parallel, source
from .allocating import collector_paused
from .brackets import read_brackets
from .conll import read_conll
from .errors import ReadError
from .extensions import restore_nodes, restore_pairs
from .formats import FORMATS, guess_format
from .found import Found
from .pair import Pair
from .pairs import Pairs
from .sentences import no_label, read_lines, read_rows
from .tables import is_workbook, read_table
from .treebank import Treebank

Text = str | int | Sequence[str | int] | None

# What comes between two sentences, so that they can be counted before any is read.
_BETWEEN = {"conll": b"\n\n", "malt": b"\n\n", "brackets": b"\n("}


def read(
    path: str | os.PathLike[str],
    *,
    label: Any = None,
    text: Text = None,
    label_column: str | int | None = None,
    sheet: str | None = None,
    format: str | None = None,
    skip_bad: bool = False,
) -> Any:
    """Read trees or sentences from a file, plain or gzipped, as a `Treebank`.

    It takes CoNLL-U (and Plus), CoNLL-X, Malt-TAB, bracketed trees, ListOps, tables of sentences
    (CSV, TSV, xlsx) and a sentence per line. A folder of SICK's parallel files gives `Pairs`.

    label: a comment key, a column, a key in MISC, or anything else that `with_labels` takes.
    text: the column of a table that holds the sentences, or two for `Pairs`. With no header, give
        this and `label` as numbers, from 0. `sheet` chooses among a workbook's.
    label_column: the column to use when `label` is a table with several.
    format: "conll", "malt", "brackets", "listops", "table" or "sentences", to overrule the guess.
    skip_bad: leave out broken sentences and list them in `.skipped`, instead of raising ReadError.
    """
    found, file = Found(path, skip_bad), Path(path).expanduser()
    if "\n" in os.fspath(path):
        raise ReadError("the path", None, "this is text, not a file's name. Use wb.read_text.")
    suffix = source.suffix_of(path)
    if os.path.isdir(file) or (suffix in parallel.SUFFIXES and format is None):
        parallel.read_parallel(file, found)
        return _finished(found, label, label_column)
    with collector_paused():
        return _read(source.load(path), found, suffix, label, text, label_column, sheet, format)


def read_text(
    content: str,
    /,
    *,
    label: Any = None,
    text: Text = None,
    label_column: str | int | None = None,
    format: str | None = None,
    skip_bad: bool = False,
) -> Any:
    """Read pasted text, in any of the formats that `read` takes and with its options.

    >>> read_text("(S (NP (NNS Owls)) (VP (VBP hoot)))")[0].words
    ['Owls', 'hoot']
    """
    found = Found("<pasted text>", skip_bad)
    data = source.from_text(content, "<pasted text>")
    if content.lstrip("\r\n").startswith((" ", "\t")):  # indented, as in a Python string
        data = source.from_text(textwrap.dedent(content.replace("\r\n", "\n")), "<pasted text>")
    return _read(data, found, "", label, text, label_column, None, format)


def _read(
    data: bytes,
    found: Found,
    suffix: str,
    label: Any,
    text: Text,
    label_column: str | int | None,
    sheet: str | None,
    format: str | None,
) -> Treebank | Pairs:
    if format not in (None, *FORMATS):
        raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
    data = _without_fence(data)
    lines = data if is_workbook(data) else source.tidy(data)
    format = format or ("table" if text is not None else guess_format(lines, suffix))
    if format == "table":
        is_name = isinstance(label, str) and not os.path.isfile(os.path.expanduser(label))
        column, label = (str(label), None) if is_name or isinstance(label, int) else (None, label)
        given = [] if text is None else text if isinstance(text, list | tuple) else [text]
        if len(given) > 2:
            raise ValueError(f"text names one column, or two for pairs, but not {len(given)}.")
        has_header = not any(isinstance(name, int) for name in given)
        texts = list(map(str, given))
        wanted = [name for name in (*texts, column) if name and has_header]
        table = read_table(data, found.path, wanted=wanted, sheet=sheet, has_header=has_header)
        read_rows(table, found, texts, column)
    else:
        _read_lines(lines, found, format)
    return _finished(found, label, label_column)


def _without_fence(data: bytes) -> bytes:
    """Text copied from Markdown may still be in its ``` lines. They become blank ones."""
    opening = re.match(rb"\s*+```\w*+(?=[\r\n])", data)
    if not (opening and data.rstrip().endswith(b"```")):
        return data
    return b"\n" * opening[0].count(b"\n") + data.rstrip()[opening.end() : -3]


def _read_lines(data: bytes, found: Found, format: str | None) -> None:
    if format and data.count(_BETWEEN.get(format, b"\n")) > limits.MAX_SENTENCES:
        raise source.too_many_sentences(found.path)
    if format in ("conll", "malt"):
        read_conll(data, found, malt=format == "malt")
        found.examples[:] = labels.with_stored_labels(found.examples, on_nodes=b"Label=" in data)
        restore_nodes(found)
        restore_pairs(found)
        return
    text = source.decode(data, found.path)
    if format == "brackets":
        read_brackets(text, found)
        found.examples[:] = labels.with_stored_labels(found.examples, on_nodes=False)
    elif format == "listops":
        _read_listops(text, found)
    elif format == "sentences":
        read_lines(text, found)
    else:
        raise ReadError(
            found.path,
            1,
            "this is not CoNLL, Malt-TAB, bracketed trees or ListOps. For a table, name its column "
            'of sentences with text=; for a sentence per line, pass format="sentences".',
        )


def _read_listops(text: str, found: Found) -> None:
    from .listops import read_listops

    for number, line in enumerate(text.split("\n"), 1):
        try:
            for tree in read_listops(line, found.path) if line.strip() else ():
                found.add(tree, number)
        except ReadError as error:
            found.fail(number, error.cause)


def _finished(found: Found, label: Any, label_column: str | int | None) -> Treebank | Pairs:
    if label is not None:
        try:
            found.examples[:] = labels.labelled(found.examples, label, label_column)
        except labels.UnknownKey as error:
            raise ReadError(found.path, None, str(error)) from None
    if isinstance(label, str):
        _require_labels(found, label)
    kept = [example for example in found.examples if example is not None]
    if found.skipped and not kept:
        raise found.skipped[0]
    skipped = sorted(found.skipped, key=lambda error: error.line or 0)
    if skipped:
        warnings.warn(
            f"skipped {len(skipped):,} of {len(found.examples):,} sentences, listed in .skipped. "
            f"The first: {skipped[0]}",
            stacklevel=4,
        )
    if kept and isinstance(kept[0], Pair):
        return Pairs(kept, skipped=skipped)
    return Treebank(kept, skipped=skipped)


def _require_labels(found: Found, key: str) -> None:
    """A key of the sentences must label them all. One of the words may leave gaps."""
    kept = [example for example in found.examples if example is not None]
    if labels.meta_key(kept, key) is not None:
        for index, example in enumerate(found.examples):
            if example is not None and example.label is None:
                found.reject(index, no_label(key))
