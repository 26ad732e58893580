"""Lesson 2: a recursive network by hand, then from blocks."""

from typing import Any

import torch

from workbench.blocks.base import Block
from workbench.blocks.embeddings import Embed
from workbench.blocks.sequences import Root
from workbench.model import Model
from workbench.trees import Tree

from .checking import Wrong, call, exercise, expect

WIDTH = 32  # that of the lessons, which an answer may spell out

# The root is the last word.
_PROBES = {
    "plain": Tree(["very", "the", "good"], [3, 3, 0]),
    "other word": Tree(["very", "the", "bad"], [3, 3, 0]),
    "other child": Tree(["not", "the", "good"], [3, 3, 0]),
    "grandchild": Tree(["not", "very", "the", "good"], [2, 4, 4, 0]),
    "reordered": Tree(["the", "very", "good"], [3, 3, 0]),
    "repeated": Tree(["very", "very", "the", "good"], [4, 4, 4, 0]),
    "only child": Tree(["very", "good"], [2, 0]),
    "only child twice": Tree(["very", "very", "good"], [3, 3, 0]),
}


def same(first: torch.Tensor, second: torch.Tensor) -> bool:
    return first.shape == second.shape and torch.allclose(first, second, atol=1e-5)


def expect_vector(result: Any, case: str, width: int) -> torch.Tensor:
    vector = expect(result, torch.Tensor, "a tensor")
    if vector.shape != (width,):
        raise Wrong(f"For {case}, the result has shape {list(vector.shape)}, not [{width}].")
    return vector


@exercise(
    "2.1",
    "torch.stack makes a list of vectors into a matrix with a row for each, and amax reduces "
    "one of its axes. An empty list cannot be stacked.",
)
def a_step_with_the_maximum(answer: Any) -> str:
    random = torch.Generator().manual_seed(0)
    weight = torch.randn(WIDTH, 2 * WIDTH, generator=random) / 8

    def compose(joined: torch.Tensor) -> torch.Tensor:
        return joined @ weight.T

    for count in (3, 1, 0):
        x, *states = torch.rand(count + 1, WIDTH, generator=random) * 2 - 1
        case = f"a node with {count} {'child' if count == 1 else 'children'}"
        h = expect_vector(call(answer, case, x, states, compose), case, WIDTH)
        rows = torch.stack(states or [torch.zeros(WIDTH)])
        largest = rows.amax(0)
        if same(h, compose(torch.cat([x, largest])).tanh()):
            continue
        mistakes = {
            "It still adds the children up.": [x, rows.sum(0)],
            "That is the mean of the children.": [x, rows.mean(0)],
            "Zeros took part in the maximum, so it is never negative.": [x, largest.relu()],
            "The word's vector goes first, then the children's.": [largest, x],
        }
        for cause, parts in mistakes.items():
            if same(h, compose(torch.cat(parts)).tanh()):
                raise Wrong(cause)
        if same(h, compose(torch.cat([x, largest]))):
            raise Wrong("The tanh is missing.")
        raise Wrong(f"For {case}, the result is not that of the formula.")
    return "Each unit now hears only the child that excites it most."


@exercise("2.2", "Copy the lesson's cell. Only one block in it has to change: type wb.M and Tab.")
def a_cell_deaf_to_repetition(answer: Any) -> str:
    cell = expect(answer, Block, "a cell made of blocks")
    trees = list(_PROBES.values())
    with torch.no_grad():
        roots = Model(Embed("word", WIDTH) >> cell >> Root(), trees).eval()(trees)
    state = dict(zip(_PROBES, roots, strict=True))
    for change, ignored in [
        ("other word", "its own word"),
        ("other child", "its children"),
        ("grandchild", "its grandchildren: it should read the children's last step"),
    ]:
        if same(state["plain"], state[change]):
            raise Wrong(f"A node's state does not depend on {ignored}.")
    if not same(state["plain"], state["reordered"]):
        raise Wrong("The order of the children changes the state, and it should not.")
    if not same(state["only child"], state["only child twice"]):
        raise Wrong("'very very good' differs from 'very good': a repeated child counts twice.")
    if not same(state["plain"], state["repeated"]):
        raise Wrong(
            "Nearly: repeating an only child changes nothing. But repeating one of two does, as "
            "it would with a mean."
        )
    return "And unlike the step that you wrote by hand, it is batched."
