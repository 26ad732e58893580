"""Lesson 3: inside a Tree-LSTM."""

from typing import Any

import numpy as np
import torch

from workbench.model import Model
from workbench.trees import Tree

from .checking import Wrong, call, exercise, expect, shown
from .recursion import WIDTH, expect_vector, same

_RIVALS = ("input", "output", "candidate")


def _value(model: Model, tree: Tree, word: str, step: str) -> np.ndarray:
    values, _, nodes = model.record([tree])[f"ChildSumTreeLSTM/{step}"]
    return values[nodes == tree.words.index(word)][0]


@exercise(
    "3.1",
    "Every product is elementwise. `forget * memories` has a row for each child, and those rows "
    "must become one vector.",
)
def the_last_two_equations(answer: Any) -> str:
    random = torch.Generator().manual_seed(0)
    for count in (3, 0):
        i, o, u = torch.rand(3, WIDTH, generator=random)
        forget, memories = torch.rand(2, count, WIDTH, generator=random)
        case = f"a node with {count} children"
        given = (part.clone() for part in (i, o, u, forget, memories))
        h = expect_vector(call(answer, case, *given), case, WIDTH)
        kept = (forget * memories).sum(0)
        c = i * u + kept
        if same(h, o * c.tanh()):
            continue
        for cause, memory in {
            "The forget gates play no part in it.": i * u + memories.sum(0),
            "The children's memories play no part in it.": i * u,
            "The input gate plays no part in it.": u + kept,
            "Each child has its own forget gate: multiply before you add.": (
                i * u + forget.sum(0) * memories.sum(0)
            ),
            "That adds all the numbers into one. Add over the children only.": i * u + kept.sum(),
        }.items():
            if same(h, o * memory.tanh()):
                raise Wrong(cause)
        for cause, result in {
            "That is the memory c. Return the state h.": c,
            "The tanh is missing.": o * c,
            "The output gate plays no part in it.": c.tanh(),
        }.items():
            if same(h, result):
                raise Wrong(cause)
        raise Wrong(f"For {case}, the result is not that of the equations.")
    return "That is all there is to the cell, once the gates are known."


@exercise(
    "3.2",
    "value(tree, word, step) gives a step's vector. Subtract one sentence's from the other's, "
    "and take the mean of the absolute differences.",
)
def what_negation_moves_most(answer: Any, model: Model, plain: Tree, negated: Tree) -> str:
    step = expect(answer, str, "the name of a step, in quotes").strip().lower()
    if step not in _RIVALS:
        raise Wrong(f"Choose among {', '.join(map(repr, _RIVALS))}, not {shown(answer)}.")
    moved = {
        name: abs(
            _value(model, plain, "fresh", name) - _value(model, negated, "fresh", name)
        ).mean()
        for name in _RIVALS
    }
    if moved[step] < max(moved.values()):
        raise Wrong(f"The {step} moves by {moved[step]:.2f} a unit, and another step moves more.")
    figures = ", ".join(f"{name} {size:.2f}" for name, size in moved.items())
    return f"The mean changes are: {figures}. The gates do not work alone."


@exercise("3.3", "Look at the equation for the forget gate. What are the only things it reads?")
def what_a_forget_gate_sees(answer: Any, model: Model, original: Tree) -> str:
    words = [*expect(answer, str, "a sentence, in quotes").rstrip(" .").split(), "."]
    if len(words) != len(original):
        raise Wrong(f"Keep all {len(original)} words in place: {' '.join(original.words)}")
    changed = [old for old, new in zip(original.words, words, strict=True) if old != new]
    if len(changed) != 1:
        raise Wrong(f"Change exactly one word. You changed {len(changed)}.")
    if changed[0] in ("the", "soup", "was", "fresh"):
        raise Wrong(f"{changed[0]!r} is inside the clause. Change a word outside it.")
    trees = original, original.replace(words=words)
    before, after = (_value(model, tree, "fresh", "forget") for tree in trees)
    if np.allclose(before, after, atol=1e-5):
        raise Wrong(f"The gate has not moved at all, so it cannot see {changed[0]!r}.")
    return f"The gate moved by {abs(after - before).mean():.2f} a unit: it reads the parent's word."
