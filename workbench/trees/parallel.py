"""Read SICK's parallel files: line n of NAME.toks, NAME.parents and NAME.rels is one tree."""

import re
from pathlib import Path
from typing import Any

from . import limits
from .errors import ReadError, listed, quoted
from .found import Found
from .pair import Pair
from .source import load, load_lines, too_many_nodes
from .tables import read_table
from .tree import Tree
from .values import is_number

SUFFIXES = (".toks", ".parents", ".rels")
_ITEM = re.compile(r"[^ \t]+")


def read_parallel(path: Path, found: Found) -> None:
    """Add the pairs of a folder with a.toks and b.toks, or the trees of one set of files."""
    if not path.is_dir():
        stem = Path(path.name.removesuffix(".gz")).stem
        return _add_trees(_Side(path.parent, stem), found)
    stems = {file.name.partition(".toks")[0] for file in path.glob("*.toks*")}
    if {"a", "b"} <= stems:
        return _add_pairs(path, found)
    if len(stems) == 1:
        return _add_trees(_Side(path, stems.pop()), found)
    holds = listed(sorted(file.name for file in path.iterdir())) or "nothing"
    cause = f"this folder has no a.toks and b.toks, so name one file. It holds {holds}."
    raise ReadError(path, None, cause)


def _find(folder: Path, name: str) -> Path | None:
    return next((file for file in (folder / name, folder / f"{name}.gz") if file.is_file()), None)


class _Lines:
    """An optional file with a line for each sentence."""

    def __init__(self, folder: Path, name: str, like: "_Lines | None" = None) -> None:
        file = _find(folder, name)
        self.path = file or folder / name
        self.lines = load_lines(self.path) if file or not like else []
        if like and file and len(self.lines) != len(like.lines):
            raise ReadError(
                file,
                min(len(self.lines), len(like.lines)) + 1,
                f"the file has {len(self.lines):,} lines, but {like.path.name} has "
                f"{len(like.lines):,}. They must match line for line.",
            )

    def items(self, index: int, count: int | None = None, each: str = "pair") -> list[str] | None:
        if not self.lines:
            return None
        items = _ITEM.findall(self.lines[index])
        if count is not None and len(items) != count:
            raise self.error(
                index, f"expected {count} values, one for each {each}, not {len(items)}"
            )
        return items

    def error(self, index: int, cause: str) -> ReadError:
        return ReadError(self.path, index + 1, cause)


class _Side:
    def __init__(self, folder: Path, stem: str, like: _Lines | None = None) -> None:
        self.words = _Lines(folder, f"{stem}.toks", like)
        self.heads = _Lines(folder, f"{stem}.parents", self.words)
        self.relations = _Lines(folder, f"{stem}.rels", self.words)

    def tree(self, index: int) -> Tree:
        words = self.words.items(index)
        if not words or len(words) > limits.MAX_NODES:
            raise self.words.error(index, too_many_nodes() if words else "the line has no words")
        each = f"word in {self.words.path.name}"
        heads = self.heads.items(index, len(words), each)
        relations = self.relations.items(index, len(words), each)
        try:
            return Tree(words, None if heads is None else map(_head, heads), relations=relations)
        except ValueError as error:
            raise self.heads.error(index, str(error)) from None


def _head(text: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,9}", text):
        raise ValueError(f"head {quoted(text)} is not a word's number")
    return int(text)


def _add_trees(side: _Side, found: Found) -> None:
    for index in range(len(side.words.lines)):
        try:
            found.add(side.tree(index), index + 1)
        except ReadError as error:
            found.fail(error.line, error.cause, error.path)


def _add_pairs(folder: Path, found: Found) -> None:
    a = _Side(folder, "a")
    b = _Side(folder, "b", a.words)
    scores, ids = _Lines(folder, "sim.txt", a.words), _Lines(folder, "id.txt", a.words)
    entailments = _entailments(folder) if ids.lines else {}
    for index in range(len(a.words.lines)):
        meta: dict[str, Any] = {}
        try:
            if name := ids.items(index, 1):
                meta["id"] = name[0]
            if score := scores.items(index, 1):
                if not is_number(score[0]):
                    raise scores.error(index, f"{quoted(score[0])} is not a number such as 3.5")
                meta["relatedness"] = float(score[0])
            if meta.get("id") in entailments:
                meta["entailment"] = entailments[meta["id"]]
            found.add(Pair(a.tree(index), b.tree(index), meta.get("relatedness"), meta), index + 1)
        except ReadError as error:
            found.fail(error.line, error.cause, error.path)


def _entailments(folder: Path) -> dict[str, str]:
    """SICK keeps these in its original tables, beside the folders of parsed sentences."""
    judgments: dict[str, str] = {}
    for file in sorted([*folder.resolve().parent.glob("SICK*.txt*"), *folder.glob("SICK*.txt*")]):
        table = read_table(load(file), file, wanted=["pair_ID"])
        name, judgment = (
            table.find("pair_ID"),
            table.find("entailment_judgment", "entailment_label"),
        )
        if name is not None and judgment is not None:
            judgments |= {row[name]: row[judgment] for row in table.rows}
    return judgments
