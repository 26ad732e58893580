"""Predictions, and how good they are."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import torch

from workbench.blocks.embeddings import symbol
from workbench.blocks.encoding import anchor
from workbench.blocks.errors import BlockTypeError
from workbench.blocks.heads import Classify, Output, Regress
from workbench.blocks.tracing import Graph
from workbench.engine.encoded import Encoded
from workbench.model.losses import has_label
from workbench.model.recording import compute

if TYPE_CHECKING:
    from workbench.model.model import Model

NOT_FINITE = "not finite"  # stands where a prediction would, if the outputs are NaN or infinite


def likeliest(scores: np.ndarray) -> np.ndarray:
    """Each row's best class, or -1 where it is not finite; argmax alone would say class 0."""
    return np.where(np.isfinite(scores.max(1)), scores.argmax(1), -1)


def class_names(classes: list[Any], chosen: np.ndarray) -> pd.Series:
    """Name what `likeliest` chose, with None for -1."""
    names = pd.Series([*classes, None], dtype=object) if (chosen < 0).any() else pd.Series(classes)
    return names.take(chosen).reset_index(drop=True)


def finite_or_nan(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan)


def _labelling(graph: Graph) -> list[Output]:
    return [output for output in graph.outputs if isinstance(output.head, Classify | Regress)]


def main_metric(graph: Graph) -> str:
    for output in _labelling(graph)[:1]:
        if isinstance(output.head, Regress):
            return "pearson"
        tags = output.scores.domain is not graph.examples and output.head.label != "label"
        return "node_accuracy" if tags else "accuracy"
    return "loss"


@dataclass
class HeadRows:
    """All the rows of one head. A shared head has rows from each of its uses."""

    outputs: list[Output]
    encoded: Encoded

    def joined(self, parts: Any) -> np.ndarray:
        return np.concatenate([parts(output) for output in self.outputs])

    @property
    def targets(self) -> np.ndarray:
        return self.joined(self.encoded.targets)

    @property
    def examples(self) -> np.ndarray:
        return self.joined(lambda output: self.encoded.columns.examples(output.scores.domain))

    @property
    def nodes(self) -> np.ndarray:
        def numbers(output: Output) -> np.ndarray:
            columns, domain = self.encoded.columns, output.scores.domain
            found = columns.nodes(domain)
            places = (
                np.arange(columns.size(domain)) - columns.offsets[domain][columns.examples(domain)]
            )
            return places if found is None else found

        return self.joined(numbers)

    def places(self) -> pd.DataFrame:
        """Each row's example, tree and node."""
        places = pd.DataFrame({"example": self.examples, "node": self.nodes})
        # A pair has two trees, so an example can have a node number twice.
        places.insert(1, "tree", places.groupby(["example", "node"]).cumcount())
        return places

    def of_examples(self) -> np.ndarray | None:
        """The row that speaks for each example: its only one, its root, or its first step."""
        columns, first = self.encoded.columns, self.outputs[0]
        # The root stands for its tree only in the tree's own label, not in a column such as "tag".
        if first.roots and first.head.label == "label" and not self.outputs[1:]:
            rows = columns.follow(first.roots.index.domain, [first.roots])
            return rows if len(rows) == columns.count and (rows >= 0).all() else None
        if any(output.scores.domain.without_subsets.lengths for output in self.outputs):
            return None
        home, examples = anchor(first.scores.domain)[1], self.examples
        is_step = home is not columns.graph.examples
        rows = np.flatnonzero(self.nodes == 0) if is_step else np.arange(len(examples))
        rows = rows[np.argsort(examples[rows], kind="stable")]
        return rows if np.array_equal(examples[rows], np.arange(columns.count)) else None

    def scored(self) -> np.ndarray:
        """The rows that the headline figures are taken over."""
        labelled, chosen = has_label(self.targets), self.of_examples()
        if chosen is None or not labelled[chosen].any():
            return np.flatnonzero(labelled)
        return chosen[labelled[chosen]]


def _heads(encoded: Encoded) -> dict[str, HeadRows]:
    heads: dict[str, HeadRows] = {}
    for output in _labelling(encoded.columns.graph):
        heads.setdefault(output.path, HeadRows([], encoded)).outputs.append(output)
    return heads


def first_head(encoded: Encoded) -> HeadRows:
    for head in _heads(encoded).values():
        return head
    raise BlockTypeError("this design predicts nothing. End it in a head, such as Classify().")


def _all_scores(
    model: Model, encoded: Encoded, kernels: str | None = None
) -> dict[Output, torch.Tensor]:
    scores = compute(model, model.scores, encoded, kernels)
    return dict(zip(model.graph.outputs, scores, strict=True))


def _classification(gold: np.ndarray, guessed: np.ndarray, classes: list[Any]) -> dict[str, Any]:
    size = len(classes)
    columns = [*classes, NOT_FINITE] if (guessed < 0).any() else classes
    cells = gold * len(columns) + guessed % len(columns)
    counts = np.bincount(cells, minlength=size * len(columns)).reshape(size, -1)
    involved = counts.sum(0)[:size] + counts.sum(1)
    f1 = 2 * counts.diagonal()[involved > 0] / involved[involved > 0]
    table = pd.DataFrame(
        counts, pd.Index(classes, name="gold"), pd.Index(columns, name="predicted")
    )
    return {
        "accuracy": float(np.mean(gold == guessed)),
        "macro_f1": float(f1.mean()),
        "confusion": table,
    }


def _regression(gold: np.ndarray, guessed: np.ndarray) -> dict[str, Any]:
    guessed = finite_or_nan(guessed)
    spread = gold.std() * guessed.std()
    pearson = np.mean((gold - gold.mean()) * (guessed - guessed.mean())) / spread if spread else 0
    return {"pearson": float(pearson), "mse": float(np.mean((gold - guessed) ** 2))}


def evaluate(model: Model, encoded: Encoded) -> dict[str, Any]:
    scores, loss = _all_scores(model, encoded), 0.0
    for output, rows in scores.items():
        targets: Any = output.labels and encoded.table(output, rows)
        loss += output.head.weight * float(output.head.loss(rows, targets, None))
    figures: dict[str, Any] = {"loss": loss / len(encoded)}
    heads = _heads(encoded)
    for path, head in heads.items():
        block, gold, chosen = head.outputs[0].head, head.targets, head.scored()
        rows = torch.cat([scores[output] for output in head.outputs])
        if not len(chosen):
            continue
        if isinstance(block, Regress):
            found = _regression(gold[chosen], block.value(rows).double().numpy()[chosen])
        else:
            guessed = likeliest(rows.numpy())
            found = _classification(gold[chosen], guessed[chosen], model.vocabularies[path].values)
            if head.outputs[0].scores.domain is not model.graph.examples:
                found["node_accuracy"] = float(np.mean((gold == guessed)[gold >= 0]))
        if path == next(iter(heads)):
            figures |= found
        if len(heads) > 1:
            figures |= {f"{path}/{name}": figure for name, figure in found.items()}
    return figures


def _predictions(model: Model, output: Output, scores: torch.Tensor) -> dict[str, Any]:
    if isinstance(output.head, Regress):
        return {"value": finite_or_nan(output.head.value(scores).numpy())}
    classes, chances = model.vocabularies[output.path].values, scores.softmax(1).numpy()
    columns = {
        "label": class_names(classes, likeliest(chances)).array,
        "confidence": chances.max(1),
    }
    return columns | {f"p({name})": chances[:, k] for k, name in enumerate(classes)}


def predict(model: Model, encoded: Encoded, nodes: bool) -> pd.DataFrame:
    heads = _heads(encoded)
    if not heads:
        raise BlockTypeError("this design predicts nothing. End it in a head, or call the model.")
    chosen = {path: head.of_examples() for path, head in heads.items()}
    if nodes or all(rows is None for rows in chosen.values()):
        per_node = [
            p for p, h in heads.items() if h.outputs[0].scores.domain is not model.graph.examples
        ]
        if not per_node:
            raise ValueError("No head labels nodes. To see each node's prediction, use inspect().")
        chosen = {path: np.lexsort((heads[path].nodes, heads[path].examples)) for path in per_node}
        nodes = True
    scores = _all_scores(model, encoded)
    frames: list[pd.DataFrame] = []
    for path, rows in chosen.items():
        if rows is not None:
            head = heads[path]
            picked = torch.cat([scores[output] for output in head.outputs])[rows]
            frame = pd.DataFrame(_predictions(model, head.outputs[0], picked))
            frame = frame.add_prefix(f"{path}/") if frames else frame
            if nodes:
                places = pd.MultiIndex.from_frame(head.places().iloc[rows])
                frame = frame.set_index(places).sort_index()
            frames.append(frame)
    table = pd.concat(frames, axis=1) if frames[1:] else frames[0]
    return table.reset_index() if nodes else table


class Verdict(NamedTuple):
    """Outputs that are not finite give no prediction and no probabilities."""

    prediction: Any = None
    probabilities: np.ndarray | None = None
    gold: Any = None
    finite: bool = True


def verdict(model: Model, encoded: Encoded) -> Verdict:
    """What the first head says of a single example."""
    for path, head in list(_heads(encoded).items())[:1]:
        if (rows := head.of_examples()) is not None:
            scores, columns = _all_scores(model, encoded, "torch"), encoded.columns
            picked = torch.cat([scores[output] for output in head.outputs])[rows]
            gold = [label for out in head.outputs if out.labels for label in columns[out.labels]]
            block, label = head.outputs[0].head, symbol(gold[rows[0]])
            if likeliest(picked.numpy())[0] < 0:
                return Verdict(gold=label, finite=False)
            if isinstance(block, Regress):
                return Verdict(float(block.value(picked)[0]), None, label)
            chances = picked.softmax(1).float().numpy()[0]
            return Verdict(model.vocabularies[path].values[chances.argmax()], chances, label)
    return Verdict()


def majority_score(train: Encoded, dev: Encoded) -> float | None:
    for path, head in list(_heads(train).items())[:1]:
        if path in train.vocabularies:
            tags = main_metric(train.columns.graph) == "node_accuracy"
            seen, tested = (
                rows.targets[has_label(rows.targets) if tags else rows.scored()]
                for rows in (head, _heads(dev)[path])
            )
            return float(np.mean(tested == np.bincount(seen, minlength=1).argmax()))
    return None
