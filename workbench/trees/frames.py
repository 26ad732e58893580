"""Exchange trees with pandas, as a row per node."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .columns import FROM_CONLLU
from .errors import listed
from .tree import Tree
from .values import plain

_SENTENCE_KEYS = ("tree", "sent_id", "sentence_id", "sentence")
# The frame's "label" is the tree's, so that of a node goes by another name.
_NODE_LABEL = "node_label"


def to_frame(trees: Sequence[Tree]) -> pd.DataFrame:
    """Nodes count from 1 and a root's head is 0, as in CoNLL. Empty columns are left out."""
    names = dict.fromkeys(["word", *(name for tree in trees for name in tree.column_names)])
    counts = np.array([tree.node_count for tree in trees], dtype=np.int64)

    def of_trees(values: list[Any]) -> pd.Series:
        return _series(values).repeat(counts.tolist()).reset_index(drop=True)

    def of_nodes(name: str) -> list[Any]:
        values: list[Any] = []
        for tree in trees:
            try:
                values += tree.column(name)
            except KeyError:
                values += [None] * tree.node_count
        return values

    table = {"tree": of_trees(list(range(len(trees))))}
    if any(tree.id is not None for tree in trees):
        table["sent_id"] = of_trees([tree.id for tree in trees])
    table["node"] = pd.Series(
        1 + np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    )
    table |= {"word": _series(of_nodes("word")), "head": _heads(trees)}
    for name in list(names)[1:]:
        if (values := of_nodes(name)).count(None) < len(values):
            table[_NODE_LABEL if name == "label" else name] = _series(values)
    # With node labels it stays even if empty, or the root's would stand in on the way back.
    if _NODE_LABEL in table or any(tree.label is not None for tree in trees):
        table["label"] = of_trees([tree.label for tree in trees])
    return pd.DataFrame(table, copy=False)


def _heads(trees: Sequence[Tree]) -> pd.Series:
    parents = [tree.parents for tree in trees]
    if trees and all(each is not None for each in parents):
        return pd.Series(np.concatenate(parents).astype(np.int64) + 1)  # type: ignore[arg-type]
    heads = ([None] * len(t) if t.parents is None else (t.parents + 1).tolist() for t in trees)
    return _series([head for each in heads for head in each])


def _series(values: list[Any]) -> pd.Series:
    """Whole numbers with gaps stay whole."""
    kinds = set(map(type, values))
    return pd.Series(values, dtype="Int64" if kinds == {int, type(None)} else None)


def from_frame(frame: pd.DataFrame) -> list[Tree]:
    table = {_our_name(name): [plain(value) for value in frame[name].tolist()] for name in frame}
    if "word" not in table:
        raise ValueError(
            'a frame with a row per word needs a "word" column; for a row per sentence, name the '
            f"column of sentences with text=. This one has {listed(frame.columns)}."
        )
    key = next((name for name in _SENTENCE_KEYS if name in table), None)
    rows_of: dict[Any, list[int]] = {}
    for row, sentence in enumerate(table[key] if key else [0] * len(frame)):
        rows_of.setdefault(sentence, []).append(row)
    trees = []
    for sentence, rows in rows_of.items():
        try:
            own = {name: [values[row] for row in rows] for name, values in table.items()}
            trees.append(_tree(own))
        except ValueError as error:
            raise ValueError(f"{key or 'tree'} {sentence!r} of the frame: {error}") from None
    return trees


def _our_name(name: Any) -> str:
    upper = str(name).upper()
    if upper in ("ID", "HEAD", "WORD"):
        return "node" if upper == "ID" else upper.lower()
    return FROM_CONLLU.get(upper, str(name))


def _tree(table: dict[str, list[Any]]) -> Tree:
    if "node" in table:
        numbers = _whole(table.pop("node"))
        if set(numbers) != set(range(1, len(numbers) + 1)):
            raise ValueError("its nodes must be numbered 1, 2, 3 and so on, each once")
        order = sorted(range(len(numbers)), key=numbers.__getitem__)
        table = {name: [values[row] for row in order] for name, values in table.items()}
    words, heads = table.pop("word"), _whole(table.pop("head", []))
    keys = {name: table.pop(name)[0] for name in _SENTENCE_KEYS if name in table}
    name = keys.get("sent_id", keys.get("sentence_id"))
    has_label = "label" in table
    labels = table.pop("label", [None])
    if labels.count(labels[0]) < len(labels):
        raise ValueError(f'"label" differs from row to row. Call it "{_NODE_LABEL}" if it should.')
    table["label"] = table.pop(_NODE_LABEL, [None] * len(words))
    meta = {} if name is None else {"sent_id": name}
    size = len(words) - words.count(None)
    if None in words[:size]:
        raise ValueError(
            f"word {words.index(None) + 1} is missing. pandas takes words such as null and NA "
            "for gaps unless it reads with keep_default_na=False."
        )
    words = [str(word) for word in words[:size]]
    if heads.count(None) == len(heads):
        tree = Tree(words, columns=table)
    elif size == len(heads):
        tree = Tree(words, heads, columns=table)
    else:
        parents = [head - 1 if isinstance(head, int) else head for head in heads]
        tree = Tree.from_nodes(words, parents, columns=table)
    return tree.replace(label=labels[0] if has_label else tree.label, meta=meta)


def _whole(values: list[Any]) -> list[Any]:
    """A column with gaps, or read as text, has 2.0 or "2" for 2."""
    return [int(float(v)) if str(v).removesuffix(".0").isdecimal() else v for v in values]
