"""Read back phrases and pairs, which our CoNLL-U files hold as JSON in comments."""

from .comments import NODES_KEY, PAIR_KEY
from .errors import ReadError, quoted
from .found import Found
from .pair import Pair
from .tree import Tree
from .values import from_json, parse_json

_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, RecursionError)


def restore_nodes(found: Found) -> None:
    for index, flat in enumerate(found.examples):
        if flat is not None and NODES_KEY in flat.meta:
            try:
                found.examples[index] = _with_nodes(flat)
            except _MALFORMED as error:
                found.reject(index, f"the {NODES_KEY} comment is damaged: {error}")


def _with_nodes(flat: Tree) -> Tree:
    meta = dict(flat.meta)
    stored = parse_json(meta.pop(NODES_KEY))
    columns = {name: flat.column(name) for name in flat.column_names if name != "word"}
    for name, values in stored["columns"].items():
        if name == "word" or not isinstance(values, list):
            raise ValueError(f"it cannot give the column {quoted(name)} like this")
        columns[name] = list(map(from_json, values))
    if stored["parents"] is None:
        tree = Tree(flat.words, columns=columns)
    else:
        tree = Tree.from_nodes(flat.words, stored["parents"], columns=columns)
    tree = tree.replace(label=flat.label, meta=meta)
    tree._verbatim = flat._verbatim
    return tree


def restore_pairs(found: Found) -> None:
    trees = found.examples
    if not any(tree is not None and PAIR_KEY in tree.meta for tree in trees):
        return
    if len(trees) % 2:
        raise ReadError(
            found.path, found.lines[-1], "a file of pairs has an odd number of sentences"
        )
    found.examples, found.lines = trees[::2], found.lines[::2]
    for index, (a, b) in enumerate(zip(trees[::2], trees[1::2], strict=True)):
        if a is None or b is None:
            found.examples[index] = None
            continue
        try:
            stored = parse_json(a.meta.pop(PAIR_KEY))
            found.examples[index] = Pair(a, b, from_json(stored["label"]), stored["meta"])
        except _MALFORMED as error:
            found.reject(index, f"the {PAIR_KEY} comment is missing or damaged: {error}")
