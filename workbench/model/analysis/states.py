"""Search the nodes of a data set by their states."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.blocks.encoding import anchor
from workbench.model.analysis.subtrees import Subtrees, text_of
from workbench.model.examples import listed
from workbench.model.inspection import views_of, without_echoes
from workbench.model.recording import compute, named_terms

if TYPE_CHECKING:
    from workbench.model.model import Model


def value_path(model: Model, path: str | None) -> str:
    """Check the path of a value that nodes have. Without one, it is the last cell's state."""
    named = without_echoes(named_terms(model))
    at_nodes = {p: term for p, term in named if anchor(term.domain)[1] is not model.graph.examples}
    states = {term for _, term in model.graph.states}
    if not at_nodes:
        raise ValueError("This design keeps no state at its nodes. Add a cell, or name a block.")
    if path is None:
        return ([p for p, term in at_nodes.items() if term in states] or list(at_nodes))[-1]
    if path not in at_nodes:
        raise ValueError(f"No value at nodes is named {path!r}. The paths are {list(at_nodes)}.")
    return path


class States:
    """One named value at every node of some data, computed once to be searched many times.

    A search gives each phrase once, with the example, tree and node where it stands.
    """

    def __init__(self, model: Model, data: Iterable[Any], path: str | None = None) -> None:
        self.model, self.path = model, value_path(model, path)
        data = data if hasattr(data, "__len__") else list(data)
        self.examples, encoded = listed(data), model.encode(data, labelled=False)
        self._terms = tuple(term for p, term in named_terms(model) if p == self.path)
        parts = [rows.numpy() for rows in compute(model, self._terms, encoded, "torch")]
        self.values = np.concatenate(parts) if parts[1:] else parts[0]
        self._firsts = np.cumsum([0, *map(len, parts)])
        self._offsets = [encoded.columns.offsets[term.domain] for term in self._terms]

    def nearest(self, state: np.ndarray, count: int = 10) -> pd.DataFrame:
        """The subtrees whose value has the highest cosine `similarity` to this one."""
        if not np.isfinite(state).all():
            raise ValueError(f"This node has no finite value at {self.path!r}.")
        lengths = np.sqrt(np.einsum("ij,ij->i", self.values, self.values)) * np.linalg.norm(state)
        cosines = np.einsum("ij,j->i", self.values, state) / np.maximum(lengths, 1e-30)
        return self._best(cosines.clip(-1, 1), "similarity", count, sign=1)

    def most_exciting(self, unit: int, count: int = 10, lowest: bool = False) -> pd.DataFrame:
        """The subtrees where one unit's `value` is highest, or lowest."""
        if not 0 <= unit < (width := self.values.shape[1]):
            raise ValueError(f"{self.path!r} has units 0 to {width - 1}, not {unit}.")
        return self._best(self.values[:, unit], "value", count, sign=-1 if lowest else 1)

    def _best(self, scores: np.ndarray, name: str, count: int, sign: int) -> pd.DataFrame:
        found: dict[str, tuple[Any, ...]] = {}
        seen = set()
        for row in np.argsort(-sign * scores, kind="stable"):
            if len(found) >= count or np.isnan(scores[row]):  # those sort last
                break
            # A common word has thousands of equal rows, and placing a row is the slow part.
            if (key := self.values[row].round(4).tobytes()) not in seen:
                seen.add(key)
                example, tree, node, phrase = self._place(row)
                about = (phrase, float(scores[row]), text_of(self.examples[example]))
                found.setdefault(phrase.casefold(), (example, tree, node, *about))
        return pd.DataFrame(
            found.values(), columns=["example", "tree", "node", "phrase", name, "text"]
        )

    def _place(self, row: int) -> tuple[int, int, int, str]:
        use = int(np.searchsorted(self._firsts, row, "right")) - 1
        row, offsets = row - self._firsts[use], self._offsets[use]
        example = int(np.searchsorted(offsets, row, "right")) - 1
        found = views_of(self.model.encode([self.examples[example]], labelled=False))
        for view, rows, nodes in found.places(self._terms[use].domain):
            for node in nodes[np.flatnonzero(rows) == row - offsets[example]].tolist():
                number = list(found.views.values()).index(view)
                return example, number, node, Subtrees(view.tree).phrase(node)
        raise ValueError(f"The rows of {self.path!r} do not belong to nodes.")


def nearest(
    model: Model,
    example: Any,
    node: int,
    data: Iterable[Any],
    *,
    tree: int = 0,
    path: str | None = None,
    count: int = 10,
) -> pd.DataFrame:
    """The subtrees of `data` whose state, or value at `path`, is most like that of this node."""
    view = model.inspect(example).views[tree]
    Subtrees(view.tree).check(node)
    path = value_path(model, path or view.state)
    return States(model, data, path).nearest(view.values[path][node], count)


def most_exciting(
    model: Model,
    data: Iterable[Any],
    unit: int,
    *,
    path: str | None = None,
    count: int = 10,
    lowest: bool = False,
) -> pd.DataFrame:
    """The subtrees of `data` where one unit of the state, or of the value at `path`, is highest."""
    return States(model, data, path).most_exciting(unit, count, lowest)
