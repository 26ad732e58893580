"""Lesson 7: your own data and your own cell."""

from typing import Any

import numpy as np
import torch

from workbench.blocks.embeddings import Embed
from workbench.blocks.sequences import Root
from workbench.blocks.sweeps import BottomUp
from workbench.model import Model
from workbench.trees import Tree, Treebank, read_text

from .checking import Wrong, exercise, expect, shown
from .recursion import WIDTH, same

# The same first child under two parents, beside a sibling.
_PROBES = [Tree(["not", "the", word], [3, 3, 0]) for word in ("good", "bad")]


@exercise(
    "7.1",
    "wb.read_text takes the same arguments as wb.read, and needs no help with the title or the "
    "semicolons. Then do what the lesson did next.",
)
def trees_from_a_survey(answer: Any, survey: str) -> str:
    trees = expect(answer, Treebank, "a Treebank")
    right = read_text(survey, text="What did you think?", label="Verdict")
    if [tree.words for tree in trees] != [tree.words for tree in right]:
        sentences = shown([tree.text for tree in trees[:2]])
        raise Wrong(f"Your sentences begin {sentences}. They should be the guests' opinions.")
    if trees.labels != right.labels:
        raise Wrong(f"Your labels are {shown(trees.labels)}. They should be the verdicts.")
    if any(tree.heads is None for tree in trees):
        raise Wrong("The sentences and labels are right, but they have no heads yet.")
    return "These trees are ready for model.predict."


@exercise(
    "7.2",
    "`layer(x >> wb.Broadcast(), children)` gives a vector for each child. Squash it into a gate, "
    "and multiply the children by that step before they are summed.",
)
def a_gate_for_each_child(answer: Any) -> str:
    cell = expect(answer, BottomUp, "a wb.BottomUp cell")
    steps = dict(cell.steps)
    if "keep" not in steps:
        raise Wrong(f"Its steps are {shown(list(steps))}. None is called 'keep'.")

    def built(factor: float) -> Model:
        scaled = cell.replace(keep=steps["keep"] * factor)
        return Model(Embed("word", WIDTH) >> scaled >> Root(), _PROBES).eval()

    Model(
        Embed("word", WIDTH) >> cell, _PROBES
    )  # so that a type error speaks of the cell as written
    model = built(1.0)
    gates, examples, nodes = model.record(_PROBES)["BottomUp/keep"]
    if 2 in nodes:
        raise Wrong("'keep' has one value for each node. It needs one for each child.")
    if gates.min() < 0 or gates.max() > 1:
        raise Wrong("A gate lies between 0 and 1, but 'keep' goes beyond. Squash it.")
    gate = dict(zip(zip(examples, nodes, strict=True), gates, strict=True))
    if np.allclose(gate[0, 0], gate[0, 1]):
        raise Wrong("'keep' is the same for every child. It should read the child's state.")
    if np.allclose(gate[0, 0], gate[1, 0]):
        raise Wrong("'keep' is the same under any parent. It should read the parent's x too.")
    with torch.no_grad():
        if same(model(_PROBES), built(0.0)(_PROBES)):
            raise Wrong("'keep' is computed, but shutting it changes nothing. Use it.")
    return "Train it as above, and the inspector will offer 'keep' as the width of each line."
