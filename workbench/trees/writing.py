"""Write trees as CoNLL-U or as brackets."""

import gzip
import io
import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from workbench.files import replacing

from .columns import CONLLU, FROM_CONLLU, STANDARD, Verbatim
from .comments import COLUMNS_KEY, LABEL_KEY, NODE_LABEL_KEY, NODES_KEY, updated_comments
from .compulsory import compulsory_parts
from .errors import quoted
from .formats import by_suffix
from .phrases import bracket_names, walk
from .source import suffix_of
from .tree import Tree
from .values import to_json, to_texts

_TO_CONLLU = {name: conllu for conllu, name in FROM_CONLLU.items()}
_COLUMNS_COMMENT = re.compile(r"# *global\.columns *=")
_BREAKS_A_ROW = re.compile(r"[\t\r\n\0]")
_NO_SPACE = "SpaceAfter=No"


def write(trees: Sequence[Tree], path: str | os.PathLike[str], format: str | None) -> None:
    suffix = suffix_of(path)
    format = format or by_suffix(suffix) or "conll"
    if format not in ("conll", "brackets"):
        raise ValueError(
            f"trees are written as CoNLL-U (.conllu) or brackets (.mrg), not {format!r}. "
            "For a table, use to_frame() and pandas."
        )
    with replacing(path) as scratch, scratch.open("wb") as file:
        packed = os.fspath(path).lower().endswith(".gz")
        target = gzip.GzipFile("", "wb", 6, file, mtime=0) if packed else file
        with io.TextIOWrapper(target, encoding="utf-8", newline="\n") as text:
            text.writelines(_bracketed(trees) if format == "brackets" else _sentences(trees))


def to_conllu(trees: Sequence[Tree]) -> str:
    """Return CoNLL-U, or CoNLL-U Plus if the trees have other columns."""
    return "".join(_sentences(trees))


def _sentences(trees: Sequence[Tree]) -> Iterator[str]:
    add_labels = not all(tree._labels_as_read for tree in trees)
    add_numbers = all(tree.id is None for tree in trees)  # or a number might be another's id
    labels = to_texts(tree.label for tree in trees)
    node_labels = to_texts(label for tree in trees if add_labels for label in tree.node_labels)
    layout, place = _layout(trees, needs_misc=any(node_labels)), 0
    yield from (line + "\n" for line in _header(trees, layout))
    for index, (tree, label) in enumerate(zip(trees, labels, strict=True)):
        verbatim, nodes = tree._verbatim or Verbatim(), _nodes_comment(tree)
        meta, misc = tree.meta, _field(tree, "MISC")
        if tree._verbatim is None:
            meta, joined = compulsory_parts(tree, index + 1 if add_numbers else None)
            misc = list(map(_with_no_space, misc, joined))
        meta = {**meta, NODES_KEY: nodes}
        if add_labels:
            if not nodes:
                misc = list(map(_with_label, misc, node_labels[place : place + len(tree)]))
            # "_" keeps the root's label from standing in when the file is read.
            has_others = any(label is not None for label in tree.node_labels)
            meta[LABEL_KEY] = label or ("_" if has_others else None)
        place += tree.node_count
        comments = (line for line in verbatim.comments if not _COLUMNS_COMMENT.match(line))
        try:
            rows = _rows(tree, verbatim, layout, misc)
        except ValueError as error:
            raise ValueError(f"tree {index} cannot be written: {error}") from None
        yield "\n".join([*updated_comments(comments, meta), *rows, "\n"])


def _nodes_comment(tree: Tree) -> str | None:
    """Return the parents, and the columns that rows of words cannot hold, if there are any."""
    if not tree.has_phrases and not any(tree.column("category")):
        return None
    columns = {}
    for name in tree.column_names:
        values = tree.column(name)
        beyond_rows = values if name in ("category", "label") else values[len(tree) :]
        if any(value is not None for value in beyond_rows):
            columns[name] = values
    parents = None if tree.parents is None else tree.parents.tolist()
    return to_json({"parents": parents, "columns": columns})


def _layout(trees: Sequence[Tree], needs_misc: bool) -> tuple[str, ...]:
    """Keep the columns that the trees were read with, and add any others that they need."""
    layout: dict[str, None] = {}
    for own in dict.fromkeys((tree._verbatim or Verbatim()).layout for tree in trees):
        layout |= dict.fromkeys(own)
    for tree in trees:
        if "HEAD" not in layout and tree.heads is not None:
            layout["HEAD"] = None
        for name in tree._columns.given:
            conllu = _TO_CONLLU.get(name, name)
            if conllu in layout or name in ("category", "label"):
                continue
            if name not in STANDARD or any(tree.column(name)):
                if conllu.split() != [conllu]:
                    raise ValueError(f"CoNLL-U cannot have a column called {quoted(name)}")
                layout[conllu] = None
    return tuple(layout | ({"MISC": None} if needs_misc else {}))


def _header(trees: Sequence[Tree], layout: tuple[str, ...]) -> list[str]:
    first = (trees[0]._verbatim if trees else None) or Verbatim()
    declared = [line for line in first.comments if _COLUMNS_COMMENT.match(line)]
    if declared and first.layout == layout:
        return declared[:1]
    return [] if layout in (CONLLU, ()) else [f"# {COLUMNS_KEY} = {' '.join(layout)}"]


def _rows(
    tree: Tree, verbatim: Verbatim, layout: tuple[str, ...], misc: Sequence[Any]
) -> list[str]:
    fields = []
    for name in layout:
        values = misc if name == "MISC" else _field(tree, name)
        texts = ["_" if value is None else str(value) or "_" for value in values]
        if not (joined := "".join(texts)).isprintable() and _BREAKS_A_ROW.search(joined):
            raise ValueError(f"its {name} column has a tab or a line break")
        fields.append(texts)
    words = list(map("\t".join, zip(*fields, strict=True)))
    rows: list[str] = []
    done = 0
    for words_before, row in verbatim.other_rows:
        if verbatim.layout != layout:
            by_name = dict(zip(verbatim.layout, row.split("\t"), strict=False))
            row = "\t".join(by_name.get(name, "_") for name in layout)
        rows += [*words[done:words_before], row]
        done = words_before
    return rows + words[done:]


def _field(tree: Tree, name: str) -> Sequence[Any]:
    if name == "ID":
        return range(1, len(tree) + 1)
    if name == "HEAD":
        return tree.heads or [None] * len(tree)
    name = FROM_CONLLU.get(name, name)
    return tree.column(name)[: len(tree)] if name in tree._columns.given else [None] * len(tree)


def _with_no_space(misc: Any, is_joined: bool) -> Any:
    if not is_joined or _NO_SPACE in str(misc):
        return misc
    return f"{misc}|{_NO_SPACE}" if misc else _NO_SPACE


def _with_label(misc: Any, label: str | None) -> str | None:
    if not misc and label is None:
        return None
    prefix = f"{NODE_LABEL_KEY}="
    items = [item for item in (str(misc).split("|") if misc else []) if not item.startswith(prefix)]
    return "|".join(items if label is None else [*items, prefix + label])


def _bracketed(trees: Sequence[Tree]) -> Iterator[str]:
    """Yield a tree per line. `meta`, and a label that is not the root's, go in comments."""
    add_labels = any(tree.label != tree.node_labels[-1] or LABEL_KEY in tree.meta for tree in trees)
    labels = to_texts(tree.label for tree in trees)
    for index, (tree, label) in enumerate(zip(trees, labels, strict=True)):
        meta = {**tree.meta, LABEL_KEY: label or "_"} if add_labels else tree.meta
        try:
            lines = [*updated_comments((), meta), "".join(_brackets(tree)).lstrip(), ""]
        except ValueError as error:
            raise ValueError(f"tree {index}: {error}. A .conllu file holds any tree.") from None
        yield "\n".join(lines)


def _brackets(tree: Tree) -> Iterator[str]:
    steps, names, labels = walk(tree), bracket_names(tree), tree.node_labels
    given = [label for label in labels if label is not None]
    if given and (names != labels or not all(type(label) in (int, float) for label in given)):
        raise ValueError("brackets hold either categories or node labels that are numbers")
    words = tree.words
    for step, node in steps:
        name = "_" if names[node] is None else _escaped(str(names[node]))
        if step == "word":
            yield f" ({name} {_escaped(words[node])})"
        else:
            yield f" ({name}" if step == "open" else ")"


@lru_cache(maxsize=2**16)
def _escaped(text: str) -> str:
    if re.search(r"\s", text, re.ASCII):
        raise ValueError(f"brackets cannot hold the space in {quoted(text)}")
    return text.replace("(", "-LRB-").replace(")", "-RRB-")
