"""A model made of components, which tags and parses sentences."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import torch
from torch import nn

from workbench.blocks.base import Block
from workbench.blocks.building import build
from workbench.blocks.domains import Form
from workbench.blocks.encoding import Columns
from workbench.blocks.errors import BlockTypeError, DataError
from workbench.blocks.torch_modes import lasting_tensors
from workbench.engine import threads
from workbench.engine.encoded import Batch, Encoded
from workbench.engine.gradients import Gradient
from workbench.engine.masks import Masks
from workbench.engine.running import Pass
from workbench.engine.stepper import LooksAhead, Stepper
from workbench.model import Model
from workbench.transitions import scoring
from workbench.transitions.components import Component, Components
from workbench.transitions.decoding import Decoding, needs_stepping
from workbench.transitions.lexicon import build_lexicon
from workbench.transitions.sentences import annotated, as_sentence, as_sentences
from workbench.transitions.targets import Target, check_targets, choose_target, default_targets
from workbench.transitions.trace import Forced, Trace
from workbench.transitions.wiring import Wiring
from workbench.trees import Pairs, Tree, Treebank

if TYPE_CHECKING:
    import pandas as pd

MAX_BEAM = 256
# Enough to spread the cost of a step over many sentences. A Parser keeps 4 kB for each word.
_WORDS_DECODED_AT_ONCE = 30_000
_STEPS_SCORED_AT_ONCE = 6000


class Pipeline(Model):
    """Components that run one after another, and train together. Its lexicon comes from `data`.

    With `given_tags`, the feature `tag` reads the data's own tags, which every input must have.
    """

    progress = 0.0  # the share of its run that is done, as the trainer last set it

    @lasting_tensors()
    def __init__(
        self,
        components: Sequence[Component],
        data: Iterable[Tree],
        targets: Sequence[Target] | None = None,
        *,
        given_tags: bool = False,
        seed: int = 0,
        device: str | torch.device | None = None,
        kernels: str = "auto",
    ) -> None:
        nn.Module.__init__(self)
        listed = [components] if isinstance(components, Block) else components
        design, trees = Components(*listed), some_sentences(data)
        form = build_lexicon(design, trees) | {"given_tags": given_tags}
        form["targets"] = None if targets is None else [asdict(target) for target in targets]
        self._trace(design, form, seed, kernels)
        derivations = Decoding(self, trees, oracle=self.wirings).derivations
        columns = Columns(self.graph, derivations.examples())
        self._adopt(build(self.graph, columns, seed), device)
        self._remember(data, Encoded(columns, self.vocabularies))

    def _trace(self, design: Block, form: Form, seed: int, kernels: str) -> None:
        super()._trace(design, form, seed, kernels)
        assert isinstance(form, dict)
        self.wirings: dict[str, Wiring] = self.graph.result.wirings
        self.given_tags: bool = form["given_tags"]
        # By parser, how many training trees it had to make projective, or give one root.
        self.projectivised: dict[str, int] = form["projectivised"]
        given = form["targets"]
        self.targets = (
            default_targets(self.wirings) if given is None else [Target(**t) for t in given]
        )
        check_targets(self.targets, self.wirings)
        self._steppers: dict[tuple[str, tuple[str, ...]], Stepper] = {}
        for wiring in filter(needs_stepping, self.wirings.values()):
            try:
                self.stepper(wiring)
            except LooksAhead:
                raise BlockTypeError(
                    f"the network of '{wiring.name}' reads its later steps, which depend on what "
                    "it decides.\n\n"
                    "Move blocks such as BiLSTM to a shift-only component before it.",
                    wiring.name,
                ) from None

    def stepper(self, wiring: Wiring, dropout: tuple[str, ...] = ()) -> Stepper:
        """A component's network, to run a step at a time with these dropout sites on."""
        if (key := (wiring.name, dropout)) not in self._steppers:
            logits = [wiring.layers["logits"]]
            self._steppers[key] = Stepper(logits, wiring.steps, self.graph.examples, dropout)
        return self._steppers[key]

    @property
    def components(self) -> list[Component]:
        return list(self.design.components)  # type: ignore[attr-defined]

    @property
    def actions(self) -> dict[str, list[str]]:
        """The names of each component's actions, by number."""
        return {name: list(wiring.actions.names) for name, wiring in self.wirings.items()}

    @property
    def classes(self) -> list[Any]:
        return []

    @property
    def metric(self) -> str:
        """The score of the last component that decides anything, but a parser's if there is one."""
        systems = [wiring.actions.system for wiring in self.wirings.values() if wiring.output]
        if parsers := [system for system in systems if system.parses]:
            return "las" if "relation" in parsers[-1].columns else "uas"
        return scoring.SCORE_OF_COLUMN.get(column := systems[-1].columns[0], column)

    def training_defaults(self, data: Any, given: Mapping[str, Any]) -> dict[str, Any]:
        """The options that `wb.train` uses where it is `given` no others."""
        # Links make a network recurrent, and one without gates has gradients that explode.
        return {"clip": 5.0}

    def __repr__(self) -> str:
        changes = [
            f"{name}: {count:,} training trees were changed to be projective with one root."
            for name, count in self.projectivised.items()
            if count
        ]
        return "\n".join([super().__repr__(), *changes])

    def encode(self, data: Any, labelled: bool = True) -> Encoded:
        """The oracle's derivations of gold trees; or if not `labelled`, the model's own."""
        encoded = data if isinstance(data, Encoded) else labelled and self._encoded.get(id(data))
        if not encoded:
            oracle = self.wirings if labelled else ()
            encoded = Decoding(self, some_sentences(data), oracle).encoded()
            if labelled:
                self._remember(data, encoded)
        return super().encode(encoded, labelled=False)

    def _prepared(self, batch: Batch, dropout: bool) -> tuple[Batch, dict[str, float]]:
        """The batch as its target unrolls it, and the weight of each component's loss."""
        seed = batch.own_seed
        target = choose_target(self.targets, self.progress, seed)
        weights = target.normalised(self.wirings)
        if target.predicted:
            everything = trees_of(batch.encoded)
            trees = [everything[number] for number in batch.examples.tolist()]
            oracle = self.wirings.keys() - target.predicted
            masks = Masks(
                self.dropout if dropout else {},
                None if batch.seed is None else seed,
                self.weights.anchor,
            )
            decoding = Decoding(self, trees, oracle, weights, until=[*weights][-1], masks=masks)
            batch = next(decoding.encoded().batches([range(len(trees))], masks.seed))
        return batch, weights

    def _logits(self, names: Iterable[str]) -> Any:
        return tuple(self.wirings[name].layers["logits"] for name in names)

    def _losses(self, run: Pass, names: Iterable[str], scores: Any) -> Iterator[torch.Tensor]:
        """Each component's loss, summed over its steps."""
        workspace = run.workspace
        for name, view, rows in zip(names, workspace.program.results, scores, strict=True):
            output = self.wirings[name].output
            assert output is not None and output.labels is not None
            steps = workspace.sources(view.buffer).cpu().numpy()
            targets = torch.from_numpy(workspace.batch.encoded.columns[output.labels][steps])
            yield output.head.loss(rows, targets, None)

    def _mean_loss(self, run: Pass, weights: dict[str, float], scores: Any) -> torch.Tensor:
        parts = zip(self._losses(run, weights, scores), weights.values(), scores, strict=True)
        return torch.stack([loss * (weight / len(rows)) for loss, weight, rows in parts]).sum()

    def loss(self, data: Any) -> torch.Tensor:
        """The weighted mean loss per step, for a training loop of your own."""
        batch, weights = self._prepared(self._batch(data, labelled=True), self.training)
        run, scores = self._differentiable(self._logits(weights), batch)
        return self._mean_loss(run, weights, scores)

    def gradients(self, batch: Batch) -> tuple[torch.Tensor, dict[str, Gradient]]:
        self._latest = None  # frees its workspace for this batch
        batch, weights = self._prepared(batch, dropout=True)
        self._latest = run = self.run(self._logits(weights), batch, learning=True, dropout=True)
        scores = [result.detach().requires_grad_() for result in run.results]
        with torch.enable_grad():
            loss = self._mean_loss(run, weights, scores)
        seeds: list[Any] = list(torch.autograd.grad(loss, scores))
        with torch.no_grad():
            found = run.workspace.backward(seeds)
        return loss.detach(), {f"weights.{name}": gradient for name, gradient in found.items()}

    def _oracle_loss(self, encoded: Encoded) -> float:
        weights, total = Target().normalised(self.wirings), 0.0
        sizes = [encoded.columns.size(self.wirings[name].steps) for name in weights]
        with threads.managed(self.device):
            for batch in encoded.in_order(_STEPS_SCORED_AT_ONCE):
                run = self.run(self._logits(weights), batch)
                losses = zip(self._losses(run, weights, run.results), sizes, strict=True)
                total += sum(float(loss) / size for loss, size in losses)
        return total / len(weights)

    def _predict(self, trees: Sequence[Tree], beam: int | None) -> list[dict[str, list[Any]]]:
        """Each sentence's predicted columns. Those of like length are decoded together."""
        check_beam(beam)
        sizes = np.array([len(tree) for tree in trees], dtype=np.int64)
        order = np.argsort(sizes, kind="stable")
        batches = np.cumsum(sizes[order]) * (1 + (beam or 1) // 2) // _WORDS_DECODED_AT_ONCE
        found: dict[int, dict[str, list[Any]]] = {}
        with threads.managed(self.device):
            for group in np.split(order, np.flatnonzero(np.diff(batches)) + 1) if trees else ():
                some = [trees[number] for number in group.tolist()]
                decoding = Decoding(self, some, width=beam)
                found.update(zip(group.tolist(), decoding.annotations(), strict=True))
        return [found[number] for number in range(len(trees))]

    @overload
    def parse(self, data: str | Tree, beam: int | None = None) -> Tree: ...
    @overload
    def parse(self, data: Pairs, beam: int | None = None) -> Pairs: ...
    @overload
    def parse(self, data: Iterable[Any], beam: int | None = None) -> Treebank: ...
    def parse(self, data: Any, beam: int | None = None) -> Tree | Treebank | Pairs:
        """Tag and parse a text or a Tree; or a Treebank, Pairs, or a list of texts or word lists.

        Labels, ids, comments and order are kept. Without a `beam` width, decoding is greedy.
        """
        if isinstance(data, Pairs):
            sides = zip(data, self.parse(data.a, beam), self.parse(data.b, beam), strict=True)
            return Pairs(pair.replace(a=a, b=b) for pair, a, b in sides)
        single = isinstance(data, str | Tree)
        trees = [as_sentence(data)] if single else as_sentences(data)
        parsed = list(map(annotated, trees, self._predict(trees, beam)))
        return parsed[0] if single else Treebank(parsed)

    def evaluate(self, data: Any, beam: int | None = None) -> dict[str, Any]:
        """The fractions "upos", "uas" and "las" as CoNLL 2018 defines them, and the "loss"."""
        encoded = self.encode(data)
        trees = trees_of(encoded)
        found = scoring.scores(trees, self._predict(trees, beam))
        return found | {"loss": self._oracle_loss(encoded)}

    def predict(self, data: Any, nodes: bool = True) -> pd.DataFrame:
        """The parses as a table, with a row for each word."""
        return self.parse(as_sentences(data)).to_frame()

    def majority_score(self, train: Any, dev: Any) -> None:
        return None

    def trace(
        self,
        sentence: Tree | str | list[str],
        follow: str = "model",
        beam: int | None = None,
        forced: Forced | None = None,
    ) -> Trace:
        """Every step on one sentence, following the "model" or the "oracle". It displays itself."""
        from workbench.transitions.pipeline_trace import trace_pipeline

        check_beam(beam)
        return trace_pipeline(self, as_sentence(sentence), follow, beam, forced or {})

    def inspect(self, example: Any) -> Any:
        """The same as `trace`."""
        return self.trace(example)


def check_beam(beam: Any) -> None:
    if beam is not None and not (hasattr(beam, "__index__") and 1 <= beam <= MAX_BEAM):
        raise ValueError(f"beam must be a whole number from 1 to {MAX_BEAM}, not {beam!r}.")


def some_sentences(data: Iterable[Any]) -> list[Tree]:
    if not (trees := as_sentences(data)):
        raise DataError("There are no sentences in this data.")
    return trees


def trees_of(encoded: Encoded) -> Sequence[Tree]:
    columns = encoded.columns
    return columns[columns.graph.examples.arguments[0]][0].derivations.trees
