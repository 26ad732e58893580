"""The flags that stand for the arguments of `wb.read`, in every command that reads a file."""

import re
from collections.abc import Callable, Mapping
from typing import Any

# The readers' advice names Python's arguments.
_ADVICE = {
    r"with skip_bad=True, or keep them by reading .*": "with --skip-bad.",
    r"as in with_labels\(table, column=\.\.\.\) or read\(\.\.\., label_column=\.\.\.\)": (
        "with --label-column"
    ),
    r"\bwith (text|sheet)=": r"with --\1",
}


def add_with(add: Callable[..., Any]) -> None:
    add("--label", metavar="KEY", help="the comment key, column or table that holds the labels")
    add("--label-column", metavar="COLUMN", help="their column, if --label is a table")
    add(
        "--text",
        action="append",
        metavar="COLUMN",
        help="the column of a table that holds the sentences; give it twice for pairs. With no "
        "header, number this and --label from 0",
    )
    add("--sheet", metavar="NAME", help="the sheet of a workbook, if several would do")
    add("--skip-bad", action="store_true", help="leave out broken sentences, and list them")


def options(given: Mapping[str, Any]) -> dict[str, Any]:
    names = ("label", "label_column", "text", "sheet", "skip_bad")
    found = {name: given[name] for name in names if given.get(name) is not None}
    if "text" in found and all(column.isdecimal() for column in found["text"]):
        found["text"] = list(map(int, found["text"]))
    return found


def reworded(error: Exception) -> str:
    """The error, advising flags."""
    message = str(error)
    for in_python, in_flags in _ADVICE.items():
        message = re.sub(in_python, in_flags, message)
    return message
