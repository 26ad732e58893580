"""Put labels on examples: from their own comments and columns, or from outside."""

import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any

from .columns import FROM_CONLLU
from .comments import LABEL_KEY, NODE_LABEL_KEY
from .errors import listed, quoted
from .joining import labels_by_id, labels_from_file, labels_from_table
from .tables import ID_NAMES, from_frame, simplified
from .tree import Tree
from .values import from_texts

# None stands for an example that was skipped, and is passed through.
Examples = Sequence[Any]

_MOST_NUMBERED_CLASSES = 11


class UnknownKey(ValueError):
    """No example has the comment or column that was named."""


def labelled(examples: Examples, source: Any, column: str | int | None = None) -> list[Any]:
    """Return the examples with the labels that `source` gives; see `Treebank.with_labels`."""
    if isinstance(source, str) and column is None and (own := by_key(examples, source)) is not None:
        return own
    if isinstance(source, str) and not os.path.isfile(os.path.expanduser(source)):
        raise UnknownKey(_no_such_key(examples, source))
    labels = _outside_labels(examples, source, column)
    if len(labels) != len(examples):
        raise ValueError(f"there are {len(labels):,} labels for {len(examples):,} examples")
    pairs = zip(examples, labels, strict=True)
    return [None if example is None else example.replace(label=label) for example, label in pairs]


def _outside_labels(examples: Examples, source: Any, column: str | int | None) -> list[Any]:
    pandas = sys.modules.get("pandas")
    if isinstance(source, str | os.PathLike):
        return labels_from_file(examples, Path(source), column)
    if pandas and isinstance(source, pandas.DataFrame):
        if not _is_positional(source.index) and source.index.name is None:
            source = source.rename_axis("index")
        name = None if column is None else str(column)
        return labels_from_table(examples, from_frame(source), name, frame=source)
    if pandas and isinstance(source, pandas.Series) and not _is_positional(source.index):
        return labels_by_id(examples, source.items())
    if isinstance(source, Mapping):
        return labels_by_id(examples, source.items())
    if callable(source):
        return [None if example is None else source(example) for example in examples]
    if isinstance(source, Iterable) and not isinstance(source, set | frozenset | bytes):
        return [tuple(label) if isinstance(label, list) else label for label in source]
    raise TypeError(f"labels cannot come from a {type(source).__name__}; give a list, key or table")


def _is_positional(index: Any) -> bool:
    """An index of plain numbers is pandas' own, unless it is named as an id."""
    named = simplified(index.name) in map(simplified, ID_NAMES)
    return index.dtype.kind in "iu" and not named


def with_stored_labels(examples: Examples, *, on_nodes: bool) -> Examples:
    """Restore the labels that `write` stores: `Label=` in MISC, and `# label =` comments."""
    if on_nodes:
        examples = _from_nodes(examples, lambda tree: _misc(tree, NODE_LABEL_KEY)) or examples
    return _from_meta(examples, LABEL_KEY, keep_others=True) or examples


def by_key(examples: Examples, key: str) -> list[Any] | None:
    """Label by a key of `meta`, a token column or a key in MISC. None if there is no such key."""
    present = [example for example in examples if example is not None]
    if not present:
        return list(examples)
    if name := meta_key(present, key):
        return _from_meta(examples, name)
    if key == LABEL_KEY and any(example.label is not None for example in present):
        return list(examples)
    if not isinstance(present[0], Tree):
        return None
    columns = {name for tree in present for name in tree.column_names}
    name = _match(FROM_CONLLU.get(key.upper(), key), columns)
    if name and (own := _from_nodes(examples, lambda tree: _column(tree, name))):
        return own
    misc_key = _match(key, _misc_keys(present))
    return _from_nodes(examples, lambda tree: _misc(tree, misc_key)) if misc_key else None


def meta_key(examples: Examples, key: str) -> str | None:
    """Return `key` as the examples' `meta` spells it, if any of them has it."""
    return _match(key, _meta_keys(examples))


def _match(key: str, names: Iterable[str]) -> str | None:
    alike = [name for name in names if simplified(name) == simplified(key)]
    return key if key in alike else alike[0] if len(alike) == 1 else None


def _meta_keys(examples: Examples) -> list[str]:
    return list(dict.fromkeys(key for example in examples for key in example.meta))


def _misc_keys(trees: Examples) -> set[str]:
    cells = {cell for tree in trees for cell in _column(tree, "misc") if isinstance(cell, str)}
    return {item.partition("=")[0] for cell in cells for item in cell.split("|") if "=" in item}


def _column(tree: Tree, name: str) -> list[Any]:
    return tree.column(name) if name in tree.column_names else [None] * tree.node_count


def _misc(tree: Tree, key: str) -> list[Any]:
    item = re.compile(rf"(?:^|\|){re.escape(key)}=([^|]*)")
    matches = (item.search(str(cell)) if cell else None for cell in _column(tree, "misc"))
    return [match[1] if match else None for match in matches]


def _typed(values: list[Any]) -> list[Any]:
    if all(value is None or isinstance(value, str) for value in values):
        return from_texts([None if value in ("", "_") else value for value in values])
    return values


def _from_meta(examples: Examples, key: str, keep_others: bool = False) -> list[Any] | None:
    if not any(example is not None and key in example.meta for example in examples):
        return None
    labels = _typed([None if example is None else example.meta.get(key) for example in examples])
    return [
        example
        if example is None or (keep_others and key not in example.meta)
        else _as_read(example, example.replace(label=label))
        for example, label in zip(examples, labels, strict=True)
    ]


def _from_nodes(examples: Examples, values_of: Any) -> list[Any] | None:
    trees = [tree for tree in examples if tree is not None]
    values = _typed([value for tree in trees for value in values_of(tree)])
    if all(value is None for value in values):
        return None
    remaining = iter(values)

    def relabelled(tree: Tree) -> Tree:
        own = list(islice(remaining, tree.node_count))
        return _as_read(tree, tree.replace(node_labels=own, label=tree._root_value(own)))

    return [None if tree is None else relabelled(tree) for tree in examples]


def _as_read(before: Any, after: Any) -> Any:
    """Labels from a tree's own comments or columns are written back with those, and not again."""
    if isinstance(after, Tree):
        after._labels_as_read = before._labels_as_read
    return after


def _no_such_key(examples: Examples, key: str) -> str:
    present = [example for example in examples if example is not None]
    keys = _meta_keys(present)
    # Keys that every sentence has are the likely ones.
    keys.sort(key=lambda name: -sum(name in example.meta for example in present[:200]))
    cause = f"no comment, column or file is called {quoted(key)}."
    cause += f" The sentences have {listed(keys)}." if keys else " The sentences have no comments."
    if present and isinstance(present[0], Tree):
        columns = [name for name in present[0].column_names if any(present[0].column(name))]
        cause += f" The words have {listed(columns + sorted(_misc_keys(present[:200])), 20)}."
    return cause


def has_node_labels(example: object) -> bool:
    return isinstance(example, Tree) and any(label is not None for label in example.node_labels)


def doubt_about(labels: Iterable[Any]) -> str | None:
    """Describe labels that could be classes or scores: more whole numbers than a 0 to 10 scale."""
    numbers = [label for label in labels if label is not None]
    if not all(isinstance(label, Real) and float(label).is_integer() for label in numbers):
        return None
    if len(values := set(numbers)) <= _MOST_NUMBERED_CLASSES:
        return None
    return (
        f"The labels are {len(values):,} different whole numbers, from {min(values):g} to "
        f"{max(values):g}."
    )
