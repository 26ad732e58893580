"""Draw the calls of a recursion over any Python data as a Tree, so that it can be inspected."""

from __future__ import annotations

import reprlib
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from workbench.blocks.domains import Domain
from workbench.blocks.encoding import Columns
from workbench.trees import Tree

Step = tuple[Domain, int]


class StepTree(NamedTuple):
    tree: Tree
    nodes: dict[Domain, np.ndarray]  # for each recursion, the node of each of its steps


def _caption(data: Any) -> str:
    """The plain fields of a step's data; the nested ones are drawn as its children."""
    parts = data.values() if isinstance(data, Mapping) else data
    if not isinstance(data, Mapping | list | tuple):
        return reprlib.repr(data)
    plain = [str(p) for p in parts if isinstance(p, str | int | float) and not isinstance(p, bool)]
    return " ".join(" ".join(plain).split())[:24] or "·"


def steps_as_tree(columns: Columns) -> StepTree | None:
    """The steps of one encoded example, each before the steps that it calls."""
    called: dict[Step | None, list[Step]] = defaultdict(list)
    for call in columns.graph.calls:
        caller = home = call.steps.index.domain
        links = []
        while home.lengths:
            links.append(home.up)
            home = home.up.target
        for source, target in zip(
            *(columns.follow(caller, way) for way in (links, [call.steps])), strict=True
        ):
            key = None if home is columns.graph.examples else (home, int(source))
            called[key].append((call.steps.target, int(target)))
    recursions = {call.steps.target for call in columns.graph.calls}
    nodes = {steps: np.zeros(columns.size(steps), dtype=np.int64) for steps in recursions}
    words: list[str] = []
    heads: list[int] = []
    waiting = [(step, 0) for step in reversed(called[None])]
    while waiting:
        (steps, row), head = waiting.pop()
        nodes[steps][row] = len(words)
        words.append(_caption(columns[steps.arguments[0]][row]) if steps.arguments else "·")
        heads.append(head)
        waiting += [(step, len(words)) for step in reversed(called[steps, row])]
    return StepTree(Tree(words, heads), nodes) if words else None
