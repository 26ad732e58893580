"""A design, bound to its data's vocabularies and given weights."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import torch
from torch import nn

from workbench import display
from workbench.blocks.alone import Placed
from workbench.blocks.base import Block, as_block
from workbench.blocks.building import build, finish
from workbench.blocks.domains import Form
from workbench.blocks.encoding import Columns
from workbench.blocks.errors import BlockTypeError
from workbench.blocks.outline import Outline, outline
from workbench.blocks.sites import place
from workbench.blocks.terms import Term
from workbench.blocks.torch_modes import lasting_tensors
from workbench.blocks.tracing import Graph, trace
from workbench.blocks.tree_domains import form_of
from workbench.blocks.values import terms_in
from workbench.blocks.vocabulary import Vocabulary
from workbench.blocks.weights import Weights
from workbench.engine import threads
from workbench.engine.backends import KERNELS
from workbench.engine.encoded import Batch, Encoded
from workbench.engine.gradients import Gradient
from workbench.engine.running import Pass, Runner, differentiable
from workbench.model import examples as data_sets
from workbench.model import inspection, losses, probing, recording, scoring
from workbench.model.copying import Copyable

if TYPE_CHECKING:
    import pandas as pd

Data = Iterable[Any] | Encoded
KINDS: dict[str, type[Model]] = {}  # the classes that a saved model may name
_FOREIGN = "This data was encoded by another model. Pass the examples instead."


class Model(Copyable):
    """A torch module built from a design. Its vocabularies and classes come from `data`.

    Data is a Treebank, Pairs or a list of any Python examples. The device is CUDA if there is
    one. `kernels` is "auto" (the fastest that is proven on the device), "torch" or "fused".
    `classes_from` is further examples, whose classes the model has too, but not their words.
    """

    @lasting_tensors()
    def __init__(
        self,
        design: Block,
        data: Iterable[Any],
        seed: int = 0,
        device: str | torch.device | None = None,
        kernels: str = "auto",
        *,
        classes_from: Iterable[Any] | None = None,
    ) -> None:
        super().__init__()
        design, examples = as_block(design), data_sets.listed(data)
        self._trace(design, form_of(examples[0]), seed, kernels)
        columns = Columns(self.graph, examples)
        scored = (
            None if classes_from is None else Columns(self.graph, data_sets.listed(classes_from))
        )
        self._adopt(build(self.graph, columns, seed, scored), device)
        self._remember(data, Encoded(columns, self.vocabularies))
        data_sets.warn_of_empty_columns(self.graph, self.vocabularies)

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("workbench."):
            KINDS[cls.__name__] = cls

    @classmethod
    @lasting_tensors()
    def assemble(
        cls, design: Block, form: Form, vocabularies: dict[str, Vocabulary], seed: int, device: Any
    ) -> Self:
        """A model from known vocabularies, without data."""
        model = cls.__new__(cls)
        nn.Module.__init__(model)
        model._trace(design, form, seed, "auto")
        finish(model.graph, vocabularies)
        model._adopt(Weights(model.graph.makers, vocabularies, seed), device)
        return model

    def _trace(self, design: Block, form: Form, seed: int, kernels: str) -> None:
        if kernels not in KERNELS:
            raise ValueError(f"kernels must be one of {', '.join(KERNELS)}, not {kernels!r}.")
        self.design, self.form, self.seed, self.kernels = as_block(design), form, seed, kernels
        self.site = place(self.design)
        self.graph: Graph = trace(self.site, form)
        if not self.graph.outputs and not any(terms_in(self.graph.result)):
            raise BlockTypeError("this design computes no tensor. Add blocks such as Embed.")
        self.dropout = dict(self.graph.dropout)
        self.class_weights: Mapping[Any, float] | None = None

    @lasting_tensors()
    def _adopt(self, weights: Weights, device: Any) -> None:
        self.weights = weights.to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self._runner = Runner(weights)
        self._encoded: dict[int, Encoded] = {}
        self._fixed_parameters: list[tuple[str, nn.Parameter]] | None = None
        self._rebuilt = {*vars(self), "_rebuilt"}

    @property
    def device(self) -> torch.device:
        return self.weights.device

    @property
    def vocabularies(self) -> dict[str, Vocabulary]:
        """By the path of each embedding and classifier."""
        return self.weights.vocabularies

    @property
    def classes(self) -> list[Any]:
        """Those of the first classifier."""
        known = (self.vocabularies.get(output.path) for output in self.graph.outputs)
        return next((list(vocabulary.values) for vocabulary in known if vocabulary), [])

    @property
    def coverage(self) -> dict[str, float]:
        """For each Embed with `vectors`, the share of the training words that had one."""
        shares = {path: vocabulary.coverage for path, vocabulary in self.vocabularies.items()}
        return {path: share for path, share in shares.items() if share is not None}

    @property
    def metric(self) -> str:
        """The key of `evaluate` that picks the best epoch."""
        return scoring.main_metric(self.graph)

    @property
    def higher_is_better(self) -> bool:
        return self.metric != "loss"

    def block_of(self, parameter: str) -> str:
        """The path of the block that owns one of `named_parameters()`."""
        return parameter.split(".")[1]

    def block(self, path: str = "") -> Placed:
        """The block at a path, or the whole design, with `.parameters` and `.eval(x)`."""
        sites = {site.path: site for site in reversed(list(self.site.walk()))} | {"": self.site}
        if path not in sites:
            near = ", ".join(map(repr, get_close_matches(path, sites, 3, 0.3)))
            raise KeyError(f"There is no block at {path!r}. The nearest paths are {near}.")
        return Placed(sites[path], self.weights, self.graph)

    def outline(self) -> Outline:
        return outline(self.site, self.graph, self.weights)

    def __repr__(self) -> str:
        return repr(self.outline())

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return display.mimebundle(self.outline())

    def _remember(self, data: Any, encoded: Encoded) -> None:
        if data_sets.cannot_change(data, self.site):
            self._encoded[id(data)] = encoded
            weakref.finalize(data, _forget, weakref.ref(self), id(data))

    def encode(self, data: Data, labelled: bool = True) -> Encoded:
        """Turn examples into arrays. If `labelled`, a missing or unknown label is an error."""
        encoded = data if isinstance(data, Encoded) else self._encoded.get(id(data))
        if encoded is None:
            examples = data_sets.listed(data, like=self.form)  # type: ignore[arg-type]
            encoded = Encoded(Columns(self.graph, examples), self.vocabularies)
            self._remember(data, encoded)
        if encoded.columns.graph is not self.graph:
            raise ValueError(_FOREIGN)
        if labelled:
            losses.check_labels(encoded)
        return encoded

    def _batch(self, data: Data | Batch, labelled: bool) -> Batch:
        if isinstance(data, Batch):
            return data
        encoded = self.encode(data, labelled)
        seed = int(torch.randint(2**62, (), device="cpu")) if self.training else None
        return next(encoded.batches([range(len(encoded))], seed))

    @cached_property
    def scores(self) -> tuple[Term, ...]:
        return tuple(output.scores for output in self.graph.outputs)

    @property
    def results(self) -> tuple[Term, ...]:
        return self.scores or tuple(term for _, term in terms_in(self.graph.result))

    def trainable(self) -> tuple[str, ...]:
        parameters = self._fixed_parameters or self.weights.named_parameters()
        return tuple(name for name, parameter in parameters if parameter.requires_grad)

    def run(
        self,
        wanted: tuple[Term, ...],
        batch: Batch,
        learning: bool = False,
        dropout: bool = False,
        kernels: str | None = None,
    ) -> Pass:
        """Compute any terms of the graph for a batch."""
        graph = batch.chunk.encoded.columns.graph
        if graph is not self.graph and not graph.every_node:  # inspect traces a variant of its own
            raise ValueError(_FOREIGN)
        trainable, chances = self.trainable() if learning else (), self.dropout if dropout else None
        return self._runner.run(wanted, batch, kernels or self.kernels, trainable, chances)

    def _differentiable(self, wanted: tuple[Term, ...], batch: Batch) -> tuple[Pass, Any]:
        run = self.run(wanted, batch, torch.is_grad_enabled(), self.training)
        return run, differentiable(run)

    def forward(self, data: Data | Batch) -> Any:
        """The scores of the head, or without a head the design's result: a row per example, or
        per node or item. Several heads or tensors come as a tuple."""
        wanted = self.results
        _, results = self._differentiable(wanted, self._batch(data, labelled=False))
        shaped = [r.reshape(len(r), *(t.shape or ())) for r, t in zip(results, wanted, strict=True)]
        return shaped[0] if len(shaped) == 1 else tuple(shaped)

    def loss(self, data: Data | Batch) -> torch.Tensor:
        """The mean loss per example, for a training loop of your own."""
        run, scores = self._differentiable(self.scores, self._batch(data, labelled=True))
        return losses.mean_loss(run, scores, self.class_weights)

    def gradients(self, batch: Batch) -> tuple[torch.Tensor, dict[str, Gradient]]:
        """The loss and its gradients, valid until the next call. `.grad` is untouched."""
        self._latest = None  # frees its workspace for this batch
        self._latest = run = self.run(self.scores, batch, learning=True, dropout=True)
        loss, seeds = losses.loss_and_seeds(run, self.class_weights)
        with torch.no_grad():
            return loss, {f"weights.{name}": g for name, g in run.workspace.backward(seeds).items()}

    _latest: Pass | None = None

    @contextmanager
    def training_session(self) -> Iterator[None]:
        self._fixed_parameters = list(self.weights.named_parameters())
        try:
            with threads.managed(self.device):
                yield
        finally:
            self._fixed_parameters = self._latest = None
            self._runner.release()

    def evaluate(self, data: Data) -> dict[str, Any]:
        """Loss, and accuracy, macro F1 and a confusion table, or Pearson's r and squared error."""
        return scoring.evaluate(self, self.encode(data))

    def predict(self, data: Data, nodes: bool = False) -> pd.DataFrame:
        """A row for each example, in order; with `nodes`, for each node that a head labels."""
        if data_sets.is_empty(data):
            data = Encoded(Columns(self.graph, []), self.vocabularies)
        return scoring.predict(self, self.encode(data, labelled=False), nodes)

    def majority_score(self, train: Data, dev: Data) -> float | None:
        return scoring.majority_score(self.encode(train), self.encode(dev))

    def record(self, data: Data) -> recording.Recording:
        """Every named value, with the example and node that each row came from."""
        return recording.record(self, self.encode(data, labelled=False))

    def inspect(self, example: Any) -> inspection.Inspection:
        """One example's values and predictions at every node. It displays itself."""
        return inspection.inspect(self, example)

    def probe(self, batch: Batch) -> probing.Probe:
        return probing.probe(self, batch)

    def first_non_finite(self, batch: Batch) -> str | None:
        return probing.first_non_finite(self, batch)

    def waves(self, data: Data) -> int:
        """How many waves, one after another, these examples need as one batch."""
        return probing.waves(self, self._batch(data, labelled=False))

    def save(self, path: str | os.PathLike[str]) -> None:
        from workbench.model.saving import write

        write(path, self)


KINDS["Model"] = Model


def _forget(model: weakref.ref[Model], key: int) -> None:
    if (alive := model()) is not None:
        alive._encoded.pop(key, None)
