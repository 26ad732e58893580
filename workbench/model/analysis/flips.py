"""Where, on the way up a tree, the prediction changes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from workbench.model.analysis.subtrees import Subtrees
from workbench.model.scoring import likeliest

if TYPE_CHECKING:
    from workbench.model.inspection import TreeValues
    from workbench.model.model import Model

NO_NODE_PREDICTIONS = (
    "This design gives no prediction at a node, as one that ends in Root() >> Classify() does."
)


def decisive_node(view: TreeValues) -> int | None:
    """Where the root's prediction arises: go down by the surest child that shares it.

    A child shares it only if it is at least half as far above chance as the root is, since every
    comma has some likeliest class.
    """
    if view.probabilities is None or view.tree.parents is None:
        return None
    below, chances, labels = Subtrees(view.tree), view.probabilities, likeliest(view.probabilities)
    node = below.parents.index(-1)
    if (label := labels[node]) < 0:
        return None
    shares = (labels == label) & (
        2 * chances[:, label] >= chances[node, label] + 1 / len(chances.T)
    )
    while agreeing := [child for child in below.children[node] if shares[child]]:
        node = max(agreeing, key=lambda child: chances[child, label])
    return node


def flips(model: Model, example: Any) -> pd.DataFrame:
    """The nodes whose predicted class none of their children has, after the `decisive` one.

    The root's prediction rises unchanged from the decisive node, which may be a leaf.
    """
    inspection, rows = model.inspect(example), []
    for number, view in enumerate(inspection.views):
        if view.probabilities is None:
            continue
        below, labels = Subtrees(view.tree), likeliest(view.probabilities)
        decisive = decisive_node(view)
        for node, children in enumerate(below.children):
            theirs = dict.fromkeys(labels[child] for child in children if labels[child] >= 0)
            if node == decisive or (theirs and labels[node] >= 0 and labels[node] not in theirs):
                place = (number, node, below.names[node], below.phrase(node))
                before = [inspection.classes[label] for label in theirs]
                after = inspection.classes[labels[node]], float(view.probabilities[node].max())
                rows.append((*place, before, *after, node == decisive))
    if all(view.probabilities is None for view in inspection.views):
        raise ValueError(NO_NODE_PREDICTIONS)
    names = ["tree", "node", "word", "phrase", "children", "predicted", "confidence", "decisive"]
    table = pd.DataFrame(rows, columns=names)
    return table.sort_values("decisive", ascending=False, kind="stable", ignore_index=True)
