"""Save a table so that a spreadsheet shows its text, and never runs it as a formula."""

import io
import math
import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.files import replacing

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
# A workbook cannot hold these; their pictures show that they are there.
_CONTROLS = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}
_MOST_ROWS = 2**20 - 1


def save_table(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write `.xlsx`, or `.csv` with an apostrophe before any text that looks like a formula."""
    content = table_bytes(table, Path(path).suffix)
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def table_bytes(table: pd.DataFrame, suffix: str) -> bytes:
    table = table.reset_index() if table.index.name else table
    if suffix.lower() == ".xlsx":
        return _workbook(table)
    if suffix.lower() == ".csv":
        # Without the byte order mark, Excel reads UTF-8 as its local code page.
        safe = table.astype(object).map(_inert).rename(columns=_inert)
        return str(safe.to_csv(index=False)).encode("utf-8-sig")
    raise ValueError(f"A table is saved as .xlsx or .csv, not as {suffix!r}.")


def _inert(value: Any) -> Any:
    is_formula = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else value


def _workbook(table: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(table) > _MOST_ROWS:
        raise ValueError(f"A sheet holds {_MOST_ROWS:,} rows, not {len(table):,}. Save it as .csv.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("table")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if pd.isna(value) is True:
            return None
        if isinstance(value, int | float) and math.isfinite(value):
            return value
        text = WriteOnlyCell(sheet, str(value).translate(_CONTROLS))
        text.data_type = "s"
        return text

    sheet.append(list(map(cell, table.columns)))
    for row in zip(*(column.tolist() for _, column in table.items()), strict=True):
        sheet.append(list(map(cell, row)))
    book.save(file := io.BytesIO())
    return file.getvalue()
