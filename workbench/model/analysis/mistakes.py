"""How a model does on each example, and on examples of each size."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import torch

from workbench.blocks.embeddings import symbol
from workbench.blocks.heads import Regress
from workbench.model.analysis.subtrees import text_of, trees_in
from workbench.model.examples import listed
from workbench.model.losses import has_label
from workbench.model.recording import compute
from workbench.model.scoring import (
    NOT_FINITE,
    HeadRows,
    class_names,
    finite_or_nan,
    first_head,
    likeliest,
)
from workbench.trees.shape import depths_and_roots

if TYPE_CHECKING:
    from workbench.model.model import Model

MEASURES = ("depth", "length")


def predictions(model: Model, data: Iterable[Any], nodes: bool = False) -> pd.DataFrame:
    """A row for each example, in order: its text, gold label, prediction and loss.

    Classes also get `confidence`, `correct` and each class's probability; numbers get `error`, and
    its square as their loss. If the head labels only nodes, `loss` and `correct` are their means.
    Outputs that are not finite predict nothing and have an infinite loss; if there are any, a
    column `finite` says which.

    With `nodes`, there is a row for each node that the head labels, with its place and word.
    """
    data = data if hasattr(data, "__len__") else list(data)
    examples, head = listed(data), first_head(model.encode(data, labelled=False))
    terms = tuple(output.scores for output in head.outputs)
    scores = torch.cat(compute(model, terms, head.encoded)).double()
    rows = _head_rows(model, head, scores)
    chosen = head.of_examples()
    if nodes:
        if chosen is not None and terms[0].domain is model.graph.examples:
            raise ValueError("The head labels whole examples. To see each node, use inspect().")
        places = head.places()
        words = [[tree.words for tree in trees_in(example)] for example in examples]
        places["word"] = [_word(words[e], t, n) for e, t, n in places.to_numpy().tolist()]
        return pd.concat([places, rows], axis=1)
    finite = pd.Series(likeliest(scores.numpy()) >= 0)
    if chosen is None:
        finite = finite.groupby(head.examples).all().reindex(range(len(examples)), fill_value=True)
        means = (
            rows.filter(["correct", "error", "loss"]).astype(float).groupby(head.examples).mean()
        )
        table = means.reindex(range(len(examples)))
    else:
        table, finite = rows.iloc[chosen].reset_index(drop=True), finite.iloc[chosen]
    if not finite.all():
        table["finite"] = finite.to_numpy()
    table.insert(0, "text", [text_of(example) for example in examples])
    return table.rename_axis("example")


def _word(trees: list[list[str]], tree: int, node: int) -> str | None:
    return trees[tree][node] if tree < len(trees) and node < len(trees[tree]) else None


def _head_rows(model: Model, head: HeadRows, scores: torch.Tensor) -> pd.DataFrame:
    first, targets = head.outputs[0], head.targets
    if isinstance(first.head, Regress):
        values = finite_or_nan(first.head.value(scores).numpy())
        errors = np.abs(np.where(np.isnan(values), np.inf, values) - targets)
        return pd.DataFrame(
            {"gold": targets, "predicted": values, "error": errors, "loss": errors**2}
        )
    classes, logs = model.vocabularies[first.path].values, scores.log_softmax(1).numpy()
    columns = head.encoded.columns
    gold = [symbol(label) for out in head.outputs if out.labels for label in columns[out.labels]]
    labelled = np.array([label is not None for label in gold])
    guessed = likeliest(logs)
    # The model gives no chance at all to a class that it has never seen.
    losses = np.where(
        has_label(targets) & (guessed >= 0), -logs[np.arange(len(logs)), targets], np.inf
    )
    table = {
        "gold": pd.Series(gold, dtype=object),
        "predicted": class_names(classes, guessed).astype(object),
        "confidence": np.exp(logs.max(1)),
        "correct": pd.arrays.BooleanArray((guessed == targets) & (guessed >= 0), ~labelled),
        "loss": np.where(labelled, losses, np.nan),
    }
    return pd.DataFrame(table | {f"p({c})": np.exp(logs[:, k]) for k, c in enumerate(classes)})


def by_loss(model: Model, data: Iterable[Any]) -> pd.DataFrame:
    """`predictions`, worst first. The index is each example's place in `data`."""
    return predictions(model, data).sort_values("loss", ascending=False, kind="stable")


def confusion(table: pd.DataFrame) -> pd.DataFrame:
    """Count `predictions` by gold label (rows) and prediction (columns)."""
    return table.groupby(["gold", answers(table)], sort=False).size().unstack(fill_value=0)


def answers(table: pd.DataFrame) -> pd.Series:
    """The predictions, with words in place of those that are missing."""
    return table["predicted"].where(table["predicted"].notna(), NOT_FINITE)


def accuracy_by(model: Model, data: Iterable[Any], measure: str, bins: int = 8) -> pd.DataFrame:
    """Accuracy and loss by "depth" or "length", in up to `bins` ranges of similar counts.

    `low` and `high` bound a 95% Wilson interval. Numbers get their mean absolute `error` instead.
    A pair is as deep as its deeper tree, and as long as both.
    """
    data = data if hasattr(data, "__len__") else list(data)
    return binned(predictions(model, data), sizes(listed(data), measure), bins)


def sizes(examples: Iterable[Any], measure: str) -> np.ndarray:
    if measure not in MEASURES:
        raise ValueError(f'The measure is "depth" or "length", not {measure!r}.')
    groups = list(map(trees_in, examples))
    for number, trees in enumerate(groups):
        if not trees or (measure == "depth" and any(tree.parents is None for tree in trees)):
            cause = "has no heads" if trees else "holds no Tree"
            raise ValueError(f"Example {number} {cause}, so it has no {measure}.")
    if measure == "length":
        return np.array([sum(map(len, trees)) for trees in groups])
    forest: list[Any] = [tree.parents for trees in groups for tree in trees]
    depths = iter(depths_and_roots(forest)[0])
    return np.array([max(next(depths) for _ in trees) for trees in groups])


def binned(table: pd.DataFrame, size: np.ndarray, bins: int = 8) -> pd.DataFrame:
    """Summarise `predictions` by a whole number for each example."""
    scored = table.assign(size=size)[table["loss"].notna()]
    if scored.empty:
        raise ValueError("None of these examples has a label to check the prediction against.")
    tops = np.unique(scored["size"])
    if len(tops) > bins:
        tops = np.quantile(scored["size"], np.arange(1, bins + 1) / bins, method="inverted_cdf")
    groups = scored.groupby(np.searchsorted(tops, scored["size"]))
    found = groups["size"].agg(["min", "max", "count"]).set_axis(["from", "to", "examples"], axis=1)
    found["loss"] = groups["loss"].mean()
    if "error" in scored:
        return found.assign(error=groups["error"].mean()).reset_index(drop=True)
    share, count, z = groups["correct"].mean().astype(float), found["examples"], 1.96
    middle = (share * count + z**2 / 2) / (count + z**2)
    reach = z * np.sqrt(share * (1 - share) * count + z**2 / 4) / (count + z**2)
    low, high = (middle - reach).clip(0, share), (middle + reach).clip(share, 1)
    return found.assign(accuracy=share, low=low, high=high).reset_index(drop=True)
