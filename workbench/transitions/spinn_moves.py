"""A binary tree as SHIFT and REDUCE moves, and back. Each step makes one node of the tree."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from workbench.blocks.errors import Misfit
from workbench.blocks.inputs import AsTree
from workbench.transitions.cursors import Cursors, Moves
from workbench.transitions.gold import projectivise, with_one_root
from workbench.trees import Tree
from workbench.trees.transforms import binarise, dependency_to_binary

SHIFT, REDUCE = range(2)


class ShiftOrReduce(Moves):
    """SHIFT pushes the next word, and REDUCE joins the top two items of the stack."""

    name = "spinn"
    names = ("SHIFT", "REDUCE")

    def places(self, state: Cursors) -> np.ndarray:
        return np.stack([state.read < state.size, state.held > 1], 1)

    def finished(self, state: Cursors) -> np.ndarray:
        return (state.read == state.size) & (state.held == 1)

    def held_after(self, held: np.ndarray, actions: np.ndarray) -> np.ndarray:
        return held + np.where(actions == SHIFT, 1, -1)


def _is_binary(tree: Tree) -> bool:
    assert tree.parents is not None
    children = np.bincount(tree.parents + 1, minlength=tree.node_count + 1).tolist()
    return children == [1, *[0] * len(tree), *[2] * (len(tree) - 1)]


class BinariseInOrder(AsTree):
    """Make any tree binary, with no gaps in its phrases: crossing arcs are lifted first."""

    def convert(self, tree: Tree) -> Tree:
        if tree.parents is None:
            raise Misfit(
                "this sentence has no tree. SPINN trains on trees, so parse it first. To run on "
                'bare sentences afterwards, build it with transitions="predicted".'
            )
        if _is_binary(tree):
            return tree
        if tree.heads is None:
            return binarise(tree)
        parents = projectivise(with_one_root(tree.parents.tolist()))
        return dependency_to_binary(tree.replace(heads=[parent + 1 for parent in parents]))


class Derivation(NamedTuple):
    """For each step, what it does and reads. The top of the stack is always the step before."""

    move: list[int]
    node: list[int]  # that it makes
    front: list[int]  # the word at the front of the buffer, or -1
    second: list[int]  # the step that made the item under the top of the stack, or -1


def derive(tree: Tree) -> Derivation:
    if tree.parents is None or not _is_binary(tree):
        raise Misfit("needs a binary tree. Start the design with `BinariseInOrder() >>`.")
    parents, size = tree.parents.tolist(), len(tree)
    steps, stack, read = Derivation([], [], [], []), list[int](), 0
    for step in range(len(parents)):
        above = [parents[steps.node[item]] for item in stack[-2:]]
        joins = len(above) == 2 and above[0] == above[1]
        if not joins and read == size:
            raise Misfit(
                "a phrase has a gap in it, which shifting and reducing cannot build. If it came "
                "from crossing arcs, pass the dependency tree itself."
            )
        steps.move.append(REDUCE if joins else SHIFT)
        steps.node.append(above[0] if joins else read)
        steps.front.append(read if read < size else -1)
        steps.second.append(stack[-2] if stack[1:] else -1)
        stack[len(stack) - 2 * joins :] = [step]
        read += not joins
    return steps


def built(sentence: Tree, moves: Iterable[int]) -> Tree:
    """The tree that these moves make of a sentence's words. Its root has the sentence's label."""
    size, stack, read = len(sentence), list[int](), 0
    parents = [-1] * size
    for move in moves:
        if move == SHIFT:
            stack.append(read)
            read += 1
        else:
            parents[stack.pop()] = parents[stack.pop()] = len(parents)
            stack.append(len(parents))
            parents.append(-1)
    structural = ("word", "label", "category", "relation", "deps")
    columns = {n: sentence.column(n)[:size] for n in sentence.column_names if n not in structural}
    columns["label"] = [*[None] * (len(parents) - 1), sentence.label]
    return Tree.from_nodes(
        sentence.words, parents, columns=columns, label=sentence.label, meta=sentence.meta
    )


def brackets(moves: Iterable[int]) -> set[tuple[int, int]]:
    """The first word of each phrase that these moves make, and the word after its last."""
    starts, read, found = list[int](), 0, set()
    for move in moves:
        if move == SHIFT:
            starts.append(read)
            read += 1
        else:
            starts.pop()
            found.add((starts[-1], read))
    return found
