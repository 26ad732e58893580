"""Tell a file's format from how it starts, since real ones are called `.txt` or `.conll.out`."""

import re
from collections.abc import Callable

from .sentences import LABELLED_LINE
from .tables import TEXT_NAMES, is_workbook, simplified

FORMATS = ("conll", "malt", "brackets", "listops", "table", "sentences")
_BY_SUFFIX = {
    **dict.fromkeys([".conllu", ".conllup", ".conll", ".conllx"], "conll"),
    **dict.fromkeys([".dp", ".malt"], "malt"),
    **dict.fromkeys([".mrg", ".ptb", ".tree", ".trees"], "brackets"),
    **dict.fromkeys([".csv", ".tsv", ".xlsx", ".xls"], "table"),
}

_CONLL = re.compile(r"[0-9]+([-.][0-9]+)?(\t[^\t]*){5}\t([0-9]+|_)\t.*")
_SPACED_CONLL = re.compile(r"[0-9]+([-.][0-9]+)?( +\S+){5} +([0-9]+|_)( +\S+){1,3} *")
_MALT = re.compile(r"[^\t]+\t[^\t ]+\t([0-9]+|_)(\t[^\t ]+)?\s*")
_SPACED_MALT = re.compile(r"\S+ +[^\sa-z]+ +[0-9]+( +\S+)? *")
_LISTOPS = re.compile(r"[0-9]\t[( ]*\[[A-Z]+ .*")
# Not a sentence that starts with an aside: "(Really) it is."
_BRACKETS = re.compile(r"\s*\(\s*+[^\s()]*+\s*+(\(.*|([^\s()]++\s*+)*+(\(.*|\)[\s)]*(\(.*)?)?)")
_WORD_VECTOR = re.compile(r"\S+( -?[0-9]\.[0-9]+(e-[0-9]+)?){5}")
_COMMENT = re.compile(r"(#(?!\t)|\*x\*|;;).*")


def by_suffix(suffix: str) -> str | None:
    return _BY_SUFFIX.get(suffix)


def guess_format(data: bytes, suffix: str) -> str | None:
    """Return one of FORMATS, or None. The suffix decides only where the content does not."""
    if is_workbook(data) or suffix == ".csv":
        return "table"
    head = data.lstrip()[: 2**16].decode(errors="replace").split("\n")[:200]
    lines = [line[:2000] for line in head if line.strip()]
    rows = [line for line in lines if not _COMMENT.match(line)]

    def mostly(matches: Callable[[str], object]) -> bool:
        return 2 * sum(1 for row in rows if matches(row)) > len(rows)

    if any(re.match(r"# *global\.columns *=", line) for line in lines):
        return "conll"
    if mostly(_CONLL.fullmatch) or mostly(_SPACED_CONLL.fullmatch):
        return "conll"
    if mostly(_MALT.fullmatch) or mostly(_SPACED_MALT.fullmatch):
        return "malt"
    if any(map(_LISTOPS.fullmatch, rows)):
        return "listops"
    if rows and _BRACKETS.fullmatch(rows[0]):
        return "brackets"
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    # What is left may be a broken treebank, which must not pass for plain sentences.
    if not lines or any(map(_CONLL.fullmatch, rows)) or re.match(r"# *(sent_id|text) *=", lines[0]):
        return "conll"
    if any(map(LABELLED_LINE.fullmatch, rows[:5])):
        return "sentences"
    if any(map(_is_header, rows[:5])):
        return "table"
    if mostly(_WORD_VECTOR.match):
        return None
    if mostly(lambda row: "\t" in row.strip()):
        return "conll" if mostly(re.compile(r"[0-9]+(\t[^\t]*){6}").match) else "table"
    if mostly(re.compile(r"\s*\(.*\)\s*").fullmatch):
        return "brackets"
    return "sentences" if suffix in ("", ".txt", ".text") else None


def _is_header(row: str) -> bool:
    cells = re.split("[,;|]", row)
    is_terse = len(cells) > 1 and all(len(cell.split()) < 3 for cell in cells)
    return is_terse and any(simplified(cell) in TEXT_NAMES for cell in cells)
