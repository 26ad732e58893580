"""The ordinary computation, with its named values kept."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
import torch

from workbench.blocks.terms import Term
from workbench.engine import threads
from workbench.engine.encoded import Encoded

if TYPE_CHECKING:
    from workbench.model.model import Model

# Big enough for efficient products. A CPU wants a batch that fits its cache; a GPU, a full load.
_ROWS_IN_A_BATCH = {"cpu": 3000, "cuda": 50_000}


def compute(
    model: Model, wanted: tuple[Term, ...], encoded: Encoded, kernels: str | None = None
) -> list[torch.Tensor]:
    """All the rows of each term, on the CPU. Only one batch's work is in memory at a time."""
    precision = torch.promote_types(model.weights.dtype, torch.float32)  # numpy has no bfloat16
    if not len(encoded):
        return [torch.empty(0, term.width, dtype=precision) for term in wanted]
    with threads.managed(model.device):
        parts = [
            model.run(wanted, batch, kernels=kernels).copies()
            for batch in encoded.in_order(_ROWS_IN_A_BATCH.get(model.device.type, 3000))
        ]
    return [torch.cat(rows).to(precision) for rows in zip(*parts, strict=True)]


class Recorded(NamedTuple):
    """The rows of one named value. A node counts from 0, and is -1 for a whole example."""

    values: np.ndarray
    examples: np.ndarray
    nodes: np.ndarray


@dataclass(frozen=True, eq=False)
class Recording(Mapping[str, Recorded]):
    """Named values by path. A value for each child, like a forget gate, belongs to the child."""

    by_path: dict[str, Recorded]

    def __getitem__(self, path: str) -> Recorded:
        if path not in self.by_path:
            raise KeyError(f"Nothing is recorded at {path!r}. The paths are {list(self)}.")
        return self.by_path[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_path)

    def __len__(self) -> int:
        return len(self.by_path)

    def __repr__(self) -> str:
        shapes = ", ".join(f"{path}: {found.values.shape}" for path, found in self.items())
        return f"Recording({shapes})"

    def to_frame(self) -> pd.DataFrame:
        """A row for each value at each node."""
        rows = [
            (path, example, node, value)
            for path, found in self.items()
            for value, example, node in zip(*found, strict=True)
        ]
        return pd.DataFrame(rows, columns=["path", "example", "node", "value"])


def named_terms(model: Model) -> list[tuple[str, Term]]:
    """The named values, and the result of each recurrence that has no name for it."""
    names = {term for _, term in model.graph.named}
    return [*model.graph.named, *(entry for entry in model.graph.states if entry[1] not in names)]


def record(model: Model, encoded: Encoded) -> Recording:
    named, columns = named_terms(model), encoded.columns
    found: dict[str, list[Recorded]] = {}
    results = compute(model, tuple(term for _, term in named), encoded) if named else []
    for (path, term), rows in zip(named, results, strict=True):
        nodes = columns.nodes(term.domain)
        values = rows.reshape(len(rows), *(term.shape or ())).numpy()
        nodes = np.full(len(rows), -1) if nodes is None else nodes
        found.setdefault(path, []).append(Recorded(values, columns.examples(term.domain), nodes))
    return Recording(
        {p: Recorded(*map(np.concatenate, zip(*uses, strict=True))) for p, uses in found.items()}
    )
