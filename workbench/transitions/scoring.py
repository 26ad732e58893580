"""Score tags and trees by the rules of the CoNLL 2018 shared task, on gold words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from workbench.trees import Tree

SCORE_OF_COLUMN = {"tag": "upos", "relation": "las"}


def _universal(relation: Any) -> str:
    return str(relation).partition(":")[0]


def scores(gold: Sequence[Tree], predicted: Sequence[Mapping[str, list[Any]]]) -> dict[str, float]:
    """The share of the words that are right in each predicted column.

    Punctuation counts, and the subtype of a relation, after its colon, does not.
    """

    def matches(name: str) -> np.ndarray:
        theirs = (
            tree.heads if name == "heads" else tree.column(name)[: len(tree)] for tree in gold
        )
        pairs = (
            pair
            for right, ours in zip(theirs, predicted, strict=True)
            for pair in zip(right or (), ours[name], strict=True)
        )
        if name == "relation":
            return np.array([a == b or _universal(a) == _universal(b) for a, b in pairs])
        return np.array([a == b for a, b in pairs])

    right = {name: matches(name) for name in predicted[0]}
    if "heads" in right:
        right["uas"] = right.pop("heads")
        if "relation" in right:
            right["relation"] = right.pop("relation") & right["uas"]
    return {SCORE_OF_COLUMN.get(name, name): float(flags.mean()) for name, flags in right.items()}
