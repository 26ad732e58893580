"""The row domains of a tree: its nodes, their children, its roots and its words."""

from operator import attrgetter
from typing import Any

import numpy as np

from workbench.blocks.domains import (
    Data,
    Domain,
    Form,
    Relation,
    bulk,
    each,
    flatten,
    integers,
    once,
    take,
)
from workbench.blocks.errors import Misfit
from workbench.trees import Pair, Tree


def form_of(example: Any, depth: int = 3) -> Form:
    """Where the trees are in an example. It decides whether `Embed` gives a vector or a tree."""
    if isinstance(example, Tree):
        return "tree"
    if isinstance(example, Pair | list | tuple) and len(example):
        return "trees" if all(isinstance(item, Tree) for item in example) else None
    if isinstance(example, dict) and depth:
        forms = {key: form_of(part, depth - 1) for key, part in example.items()}
        return {key: form for key, form in forms.items() if form and isinstance(key, str)} or None
    return None


def checked_tree(value: Any) -> Tree:
    if not isinstance(value, Tree):
        raise Misfit(f"needs a Tree, but got a {type(value).__name__}.")
    return value


def parents_of(tree: Tree | None) -> np.ndarray:
    if tree is None:
        raise Misfit("needs a value for each node of a tree, such as Embed's `eval` gives.")
    if tree.parents is None:
        raise Misfit(
            "this sentence has no heads yet. Parse it first, or use a design that ignores the "
            "tree, such as LSTM or BagOfWords."
        )
    return tree.parents


def read_column(tree: Tree, name: str) -> list[Any]:
    try:
        return tree.column(name)
    except KeyError as error:
        raise Misfit(f"{error.args[0]}.") from None


@once
def nodes_of(tree: Data, *, path: str) -> Domain:
    lengths = each(lambda value: checked_tree(value).node_count, tree, path=path)
    return Domain(integers(lengths), tree=tree, never_empty=True)


@once
def column_of(nodes: Domain, name: str, *, path: str) -> Data:
    assert nodes.tree is not None
    return flatten(each(lambda tree: read_column(tree, name), nodes.tree, path=path), nodes, path)


@once
def parent_link(nodes: Domain, *, path: str) -> Relation:
    assert nodes.tree is not None
    within_tree = Data(nodes, np.concatenate, (each(parents_of, nodes.tree, path=path),))
    starts = take(nodes.starts, nodes.up)
    index = bulk(
        lambda parent, start: np.where(parent < 0, -1, parent + start), within_tree, starts
    )
    return Relation(index, nodes)


def _grouped(nodes: Domain, owner_row: Data, owners: Domain) -> Relation:
    """The nodes that have an owner, grouped by it and in sentence order."""
    assert nodes.tree is not None
    places = Data(nodes, np.concatenate, (each(attrgetter("positions"), nodes.tree),))

    def count(owner: np.ndarray, example: np.ndarray) -> np.ndarray:
        return np.bincount(owner[owner >= 0], minlength=len(example))

    def order(owner: np.ndarray, place: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(owner >= 0)
        return rows[np.argsort(owner[rows] * (int(place.max()) + 1) + place[rows], kind="stable")]

    members = Domain(Data(owners, count, (owner_row, owners.example)))
    members.stands_for = Relation(Data(members, order, (owner_row, places)), nodes)
    return members.stands_for


@once
def child_link(nodes: Domain, *, path: str) -> Relation:
    """From a row for each child of each node, to that child."""
    return _grouped(nodes, parent_link(nodes, path=path).index, nodes)


@once
def root_link(nodes: Domain, *, path: str) -> Relation:
    parents = parent_link(nodes, path=path).index
    tree_row = bulk(lambda parent, tree: np.where(parent < 0, tree, -1), parents, nodes.up.index)
    link = _grouped(nodes, tree_row, nodes.up.target)
    link.index.domain.never_empty = True
    return link


def roots_if_parsed(nodes: Domain) -> Relation:
    """From each tree to its first root, or to nothing if it has no heads."""
    assert nodes.tree is not None
    first = integers(each(lambda t: -1 if t.parents is None else t.parents.argmin(), nodes.tree))
    index = bulk(lambda root, start: np.where(root < 0, -1, root + start), first, nodes.starts)
    return Relation(index, nodes)


@once
def word_link(nodes: Domain) -> Relation:
    assert nodes.tree is not None
    words = Domain(integers(each(len, nodes.tree)), never_empty=True)
    index = bulk(np.add, take(nodes.starts, words.up), words.position)
    words.stands_for = Relation(index, nodes)
    return words.stands_for
