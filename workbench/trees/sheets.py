"""The cells of an .xlsx workbook, as text."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from . import limits
from .cells import cell_text
from .errors import ReadError
from .source import PathLike, too_large

_EXCEL_ROWS = 2**20


@contextmanager
def open_sheets(data: bytes, path: PathLike) -> Iterator[dict[str, Any]]:
    """Give the sheets by name. They are unpacked as they are read, within the `with` block."""
    import openpyxl

    try:
        # zipfile never unpacks more than a member is said to hold.
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(member.file_size for member in members) > limits.MAX_WORKBOOK_BYTES:
            raise too_large(path, limits.MAX_WORKBOOK_BYTES)
        # Its warnings are about styles and drawings.
        with warnings.catch_warnings(action="ignore"):
            file = io.BytesIO(data)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            yield {sheet.title: sheet for sheet in book.worksheets}
    except (ReadError, MemoryError):
        raise
    except Exception as error:  # a damaged workbook raises whatever zipfile or the XML parser does
        cause = f"this is not an .xlsx workbook that can be read ({error}). Unpack a zip first."
        raise ReadError(path, None, cause) from None


def sheet_rows(sheet: Any, path: PathLike) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        if line > _EXCEL_ROWS:
            raise ReadError(path, line, f"the sheet is over Excel's limit of {_EXCEL_ROWS:,} rows")
        yield line, ["" if cell is None else cell_text(cell) for cell in row]
