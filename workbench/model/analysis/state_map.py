"""States in two dimensions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import torch

from workbench.model.analysis.mistakes import predictions
from workbench.model.analysis.states import value_path
from workbench.model.analysis.subtrees import MOST_NODES, largest_tree, node_table
from workbench.model.examples import listed
from workbench.model.recording import compute
from workbench.model.scoring import class_names, first_head, likeliest

if TYPE_CHECKING:
    from workbench.model.model import Model


def state_map(
    model: Model,
    data: Iterable[Any],
    nodes: bool = False,
    *,
    path: str | None = None,
    most: int = 2000,
) -> pd.DataFrame:
    """Place examples by the first two principal components, `x` and `y`, of what the head reads.

    With `nodes`, place every subtree by its state, or its value at `path`. A seeded sample of the
    examples gives about `most` points. `attrs["variance"]` is the share that each axis explains.
    """
    examples = listed(data)
    order = np.random.default_rng(0).permutation(len(examples)).tolist()
    if nodes or path:
        table, states = _of_nodes(model, examples, order, value_path(model, path), most)
    else:
        table, states = _of_examples(model, examples, sorted(order[:most]))
    finite = np.isfinite(states).all(1)
    if not finite.any():
        raise ValueError("The model's states are not finite, so there is nothing to place.")
    table, centred = table[finite], states[finite] - states[finite].mean(0, dtype=float)
    # The padding gives a state of one unit its second axis.
    centred = np.pad(centred, ((0, 0), (0, max(0, 2 - centred.shape[1]))))
    spread, axes = np.linalg.eigh(centred.T @ centred)
    axes = axes[:, [-1, -2]]
    x, y = (centred @ (axes * np.sign(axes[np.abs(axes).argmax(0), [0, 1]]))).T
    table = table.assign(x=x, y=y).reset_index(drop=True)
    table.attrs = {"variance": (spread[[-1, -2]].clip(0) / (spread.sum() or 1)).tolist()}
    return table


def _of_examples(model: Model, examples: list[Any], chosen: list[int]) -> tuple[pd.DataFrame, Any]:
    some = [examples[index] for index in chosen]
    head = first_head(model.encode(some, labelled=False))
    if (rows := head.of_examples()) is None:
        raise ValueError("This model labels only nodes, so map its subtrees instead.")
    features = tuple(output.features for output in head.outputs)
    states = torch.cat(compute(model, features, head.encoded, "torch")).numpy()[rows]
    table = predictions(model, some).filter(["text", "gold", "predicted", "correct"])
    return table.set_axis(chosen).rename_axis("example").reset_index(), states


def _of_nodes(
    model: Model, examples: list[Any], order: list[int], path: str, most: int
) -> tuple[pd.DataFrame, Any]:
    tables, states, count = [], [], 0
    for index in order:
        if largest_tree(examples[index]) > MOST_NODES:
            continue
        inspection = model.inspect(examples[index])
        for number, view in enumerate(inspection.views):
            if path in view.values:
                table = node_table([view.tree]).assign(tree=number)
                table.insert(0, "example", index)
                if view.probabilities is not None:
                    table["predicted"] = class_names(
                        inspection.classes, likeliest(view.probabilities)
                    )
                tables.append(table)
                states.append(view.values[path])
                count += len(table)
        if count >= most:
            break
    if not tables:
        raise ValueError(f"Subtrees are mapped only in trees of up to {MOST_NODES:,} nodes.")
    return pd.concat(tables, ignore_index=True), np.concatenate(states)
