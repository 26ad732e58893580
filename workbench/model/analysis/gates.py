"""A model's score for one example, as a function of a dimmer on each node's input vectors."""

from __future__ import annotations

import copy
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch.nn import functional

from workbench.blocks.embeddings import Embed, Pretrained
from workbench.blocks.heads import Regress
from workbench.blocks.inputs import Numbers
from workbench.blocks.terms import Opaque, Term
from workbench.blocks.weights import Parameters
from workbench.engine import threads
from workbench.engine.rewriting import rebuild
from workbench.engine.running import Pass, Runner
from workbench.model.analysis.subtrees import MOST_NODES
from workbench.model.inspection import views_of
from workbench.model.scoring import first_head

if TYPE_CHECKING:
    from workbench.model.model import Model

_ROWS_AT_ONCE = 3000
_PATH = "(gates)"


def _dimmed(nodes: torch.Tensor, module: Any, rows: torch.Tensor) -> torch.Tensor:
    """A batch holds copies of the example, one for each row of gates. Node -1 is left alone."""
    gates = functional.pad(module.weight, (0, 1), value=1.0)[:, nodes]
    return rows * gates.reshape(-1, *[1] * (rows.ndim - 1))


class Gated:
    """Gates have a column for each node, tree after tree: 1 leaves its inputs, 0 zeroes them.

    The score is the log-odds of `label` (by default the predicted class), or the predicted number.
    It is the example's, or else that of a `node` that the head labels.
    """

    def __init__(
        self, model: Model, example: Any, label: Any = None, node: int | None = None
    ) -> None:
        self._model, self._encoded = model, model.encode([example], labelled=False)
        head = first_head(self._encoded)
        if node is not None:
            is_whole = head.outputs[0].scores.domain is model.graph.examples
            if is_whole or not len(rows := np.flatnonzero(head.nodes == node)):
                raise ValueError(f"This model's head does not label node {node}.")
        elif (found := head.of_examples()) is not None:
            rows = found
        else:
            raise ValueError("This model labels only nodes. Say which to explain, with node=.")
        self._row, self._head = int(rows[0]), head.outputs[0].head
        self._found = views_of(self._encoded)
        self._views = list(self._found.views.values())
        self.trees = [view.tree for view in self._views]
        self.starts = np.cumsum([0, *(tree.node_count for tree in self.trees)])
        self.size = int(self.starts[-1])
        if not 0 < self.size <= MOST_NODES:
            raise ValueError(
                f"Contributions need 1 to {MOST_NODES:,} nodes, and this example has {self.size:,}."
            )
        readers = (
            s for s in model.site.walk() if isinstance(s.block, Embed | Pretrained | Numbers)
        )
        self._readers = {site.path for site in readers}
        self._wanted = tuple(rebuild([output.scores for output in head.outputs], self._gate))
        # The model's own parameters and one more, so that a model in training is not touched.
        self._weights = copy.copy(model.weights)
        self._weights._modules = dict(model.weights._modules)
        self._runner = Runner(self._weights)
        self.label, self._class = None, 0
        if not isinstance(self._head, Regress):
            self._choose(model.vocabularies[head.outputs[0].path].values, label)

    def _choose(self, classes: list[Any], label: Any) -> None:
        if len(classes) < 2:
            raise ValueError("This model has one class, so nothing can change its prediction.")
        if label is None:
            run = self._run(np.ones((1, self.size)), learning=False)
            label = classes[int(self._logits(run.results, 1).argmax())]
        if label not in classes:
            raise ValueError(f"{label!r} is not one of the model's classes, {classes[:20]}.")
        self.label, self._class = label, classes.index(label)

    def _gate(self, term: Term, copies: dict[Term, Term]) -> Term | None:
        if self._model.graph.origins.get(term) not in self._readers:
            return None
        nodes = np.full(self._encoded.columns.size(term.domain), -1)
        for view, rows, at in self._found.places(term.domain):
            nodes[rows] = at + self.starts[self._views.index(view)]
        given = Term(term.op, term.domain, term.shape, tuple(map(copies.__getitem__, term.args)))
        given.detail = term.detail
        dim = partial(_dimmed, torch.from_numpy(nodes).to(self._model.device))
        return Term("opaque", term.domain, term.shape, (given,), Opaque(_PATH, dim))

    def _run(self, gates: np.ndarray, learning: bool) -> Pass:
        self._weights._modules[_PATH] = module = self._weights.at(_PATH) or Parameters()
        module.weight = torch.nn.Parameter(self._weights.anchor.new_tensor(gates))
        batch = next(self._encoded.batches([[0] * len(gates)]))
        with threads.managed(self._model.device):
            return self._runner.run(self._wanted, batch, "torch", (f"{_PATH}.weight",) * learning)

    def _logits(self, results: list[torch.Tensor], count: int) -> torch.Tensor:
        by_copy = [rows.reshape(count, len(rows) // count, rows.shape[1]) for rows in results]
        return torch.cat(by_copy, 1)[:, self._row]

    def _score(self, results: list[torch.Tensor], count: int) -> torch.Tensor:
        logits = self._logits(results, count)
        if isinstance(self._head, Regress):
            return self._head.value(logits)
        others = torch.cat([logits[:, : self._class], logits[:, self._class + 1 :]], 1)
        return logits[:, self._class] - others.logsumexp(1)

    def _chunks(self, gates: np.ndarray) -> list[np.ndarray]:
        step = max(1, _ROWS_AT_ONCE // self.size)
        return [gates[start : start + step] for start in range(0, len(gates), step)]

    def scores(self, gates: np.ndarray) -> np.ndarray:
        """The score for each row of gates."""
        parts = [
            self._score(self._run(some, learning=False).copies(), len(some))
            for some in self._chunks(gates)
        ]
        scores = torch.cat(parts).double().numpy()
        if not np.isfinite(scores).all():
            raise ValueError("The model's outputs are not finite, so there is no score to share.")
        return scores

    def gradients(self, gates: np.ndarray) -> np.ndarray:
        """For each row of gates, the score's derivative by each."""
        parts = []
        for some in self._chunks(gates):
            run = self._run(some, learning=True)
            with torch.enable_grad():
                results = [rows.clone().requires_grad_() for rows in run.results]
                seeds = torch.autograd.grad(self._score(results, len(some)).sum(), results)
            with torch.no_grad(), threads.managed(self._model.device):
                found = run.workspace.backward(list(seeds)).get(f"{_PATH}.weight")
            parts.append(found.cpu().numpy() if isinstance(found, torch.Tensor) else 0 * some)
        return np.concatenate(parts, dtype=float)
