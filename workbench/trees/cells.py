"""What the cells of a table's column mean: numbers, text or gaps."""

import re
import unicodedata
from datetime import datetime, time
from typing import Any

from .errors import quoted
from .values import from_texts, is_number, plain

_SPREADSHEET_ERROR = re.compile(r"#(N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)")
# Among numbers these mean "no value". Among words they may well be classes.
_GAPS = {"na", "n/a", "nan", "null", "none", "-", "?"}
_LONGEST_NORMALISED = 200  # normalising a long text can take quadratic time
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+")
# One mark before three digits may be for decimals or thousands. Spaces, or two marks, settle it.
_AMBIGUOUS = re.compile(r"[-+]?[1-9][0-9]{0,2}[,.][0-9]{3}")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([ ,.])[0-9]{3}(\1[0-9]{3})*((?!\1)[,.][0-9]+)?")


class BadCell(ValueError):
    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row = row


def cell_text(value: Any) -> str:
    """Return a spreadsheet's or a DataFrame's value as a CSV file would have it."""
    value = plain(value)
    if _is_whole(value):
        value = int(value)
    elif isinstance(value, datetime) and value.time() == time.min:
        value = value.date()
    return "" if value is None else str(value).strip()


def cell_values(cells: list[str]) -> list[Any]:
    """Return a column as numbers if it holds them, with None for a gap.

    One stray word must not quietly turn a column of scores into classes, so that is an error.
    """
    texts = [
        None if not cell or _SPREADSHEET_ERROR.fullmatch(cell) else _composed(cell)
        for cell in cells
    ]
    spelled = {text: _as_number(text) for text in dict.fromkeys(texts) if text is not None}
    numbers = {text: number for text, number in spelled.items() if number is not None}
    words = [text for text in spelled if text not in numbers and text.lower() not in _GAPS]
    if not numbers or 2 * sum(text in numbers for text in texts) < len(texts) - texts.count(None):
        return from_texts(texts)
    if words and all(number.lstrip("+-").isdigit() for number in numbers.values()):
        return from_texts(texts)  # classes such as 1, 2 and "more"
    if words:
        cause = f"{quoted(words[0])} is not a plain number such as 1200.5, as the others are"
        raise BadCell(texts.index(words[0]), cause)
    _refuse_ambiguous(list(numbers), texts)
    values = from_texts([numbers.get(text or "") for text in texts])
    # pandas writes the classes 0 and 1 as 0.0 and 1.0 if their column has a gap.
    if all(value is None or _is_whole(value) for value in values):
        return [None if value is None else int(value) for value in values]
    return values


def _is_whole(value: Any) -> bool:
    return isinstance(value, float) and value.is_integer() and abs(value) < 1e15


def _composed(text: str) -> str:
    """An accent may be typed as a character of its own, and the class is still the same."""
    return unicodedata.normalize("NFC", text) if len(text) <= _LONGEST_NORMALISED else text


def _refuse_ambiguous(numbers: list[str], cells: list[str | None]) -> None:
    """1,200 is read only if other cells have decimal commas, and 1.200 only if none does."""
    doubtful = [text for text in numbers if _AMBIGUOUS.fullmatch(text)]
    clear = set(numbers).difference(doubtful)
    mark = "." if any(map(_DECIMAL_COMMA.fullmatch, clear)) else ","
    for text in doubtful:
        if mark in text:
            cause = f"the {quoted(mark)} in {quoted(text)} may mark decimals or thousands"
            raise BadCell(cells.index(text), f"{cause}. Write numbers like 1200.5.")


def _as_number(text: str) -> str | None:
    """Return a number as Python spells it, whatever its minus sign, digits and decimal mark."""
    if len(text) > _LONGEST_NORMALISED:
        return None
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    if (grouped := _GROUPED.fullmatch(text)) and not _AMBIGUOUS.fullmatch(text):
        text = text.replace(grouped[1], "")
    if _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    return text if is_number(text) else None
