"""What each subtree adds to the prediction, measured against input vectors of zeros."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.model.analysis.gates import Gated
from workbench.model.analysis.subtrees import Subtrees, node_table

if TYPE_CHECKING:
    from workbench.model.model import Model

_STEPS = (16, 32, 64, 128, 256, 512)
_legendre = cache(np.polynomial.legendre.leggauss)


def _members(gated: Gated) -> np.ndarray:
    """Whether the node of each column lies in the subtree of each row."""
    members = np.zeros((gated.size, gated.size), dtype=bool)
    for start, below in zip(gated.starts, map(Subtrees, gated.trees), strict=False):
        for node in range(len(below.names)):
            members[start + node, start + np.array(below.under(node))] = True
    return members


def occlusion(
    model: Model, example: Any, label: Any = None, *, node: int | None = None
) -> pd.DataFrame:
    """How far the score falls when the inputs of a node's `subtree`, or its `own`, are zeros.

    The score, in `attrs`, is the log-odds of `label` (by default the predicted class) or the
    predicted number. The tree keeps its shape; to remove a subtree, see `Edit.cut`.
    If the head labels nodes, `node` chooses the one whose score is explained.
    """
    gated = Gated(model, example, label, node)
    hidden = np.vstack(
        [np.zeros(gated.size, bool), np.eye(gated.size, dtype=bool), _members(gated)]
    )
    distinct, places = np.unique(hidden, axis=0, return_inverse=True)  # a leaf is its own subtree
    scores = gated.scores(~distinct * 1.0)[places.ravel()]
    own, subtree = (scores[0] - scores[1:]).reshape(2, -1)
    table = node_table(gated.trees).assign(own=own, subtree=subtree)
    table.attrs = {"label": gated.label, "score": float(scores[0])}
    return table


def integrated_gradients(
    model: Model,
    example: Any,
    label: Any = None,
    tolerance: float = 0.005,
    *,
    node: int | None = None,
) -> pd.DataFrame:
    """Share the score among the nodes by integrated gradients (Sundararajan, Taly and Yan 2017).

    The score is as in `occlusion`. The nodes' `own` shares add up to the score less the baseline's,
    and `subtree` sums those under a node. The integral gets more points until the shortfall is
    within `tolerance` of the shares' total size. `attrs` has the score, baseline, gap and steps.
    """
    gated = Gated(model, example, label, node)
    baseline, score = gated.scores(np.array([[0.0], [1.0]]).repeat(gated.size, 1)).tolist()
    for steps in _STEPS:
        points, weights = _legendre(steps)
        own = weights / 2 @ gated.gradients(((points + 1) / 2)[:, None].repeat(gated.size, 1))
        gap = score - baseline - float(own.sum())
        if abs(gap) <= tolerance * np.abs(own).sum() + 1e-6:
            break
    table = node_table(gated.trees).assign(own=own, subtree=_members(gated) @ own)
    table.attrs = {"label": gated.label, "score": score}
    table.attrs |= {"baseline": baseline, "gap": gap, "steps": steps}
    return table
