"""SPINN: a Tree-LSTM that reads a sentence by shifting and reducing, and can parse as it goes."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from workbench.blocks.base import Block, as_block
from workbench.blocks.domains import Form
from workbench.blocks.embeddings import Embed
from workbench.blocks.errors import DataError
from workbench.blocks.heads import Classify
from workbench.blocks.layers import Dropout
from workbench.blocks.recipes import Entailment, Similarity
from workbench.blocks.sequences import Map, Root
from workbench.engine import threads
from workbench.engine.encoded import Encoded
from workbench.model import Model, scoring
from workbench.model.examples import listed
from workbench.model.recording import compute
from workbench.transitions.pipeline import check_beam
from workbench.transitions.sentences import as_sentence
from workbench.transitions.spinn_blocks import ChooseMove, StackTreeLSTM
from workbench.transitions.spinn_moves import BinariseInOrder, brackets, derive
from workbench.transitions.spinn_parsing import Traced, parse, trees_of
from workbench.transitions.spinn_trace import trace_spinn
from workbench.transitions.trace import Forced, Trace
from workbench.trees import Pair, Pairs, Tree, Treebank

if TYPE_CHECKING:
    import pandas as pd


class SPINN(Model):
    """A classifier of trees or pairs (Bowman and others 2016). It always trains on given trees.

    With `transitions="predicted"` its tracker learns their moves too, at `move_weight` times the
    loss, and afterwards it needs only the words. `tracker=None` leaves a plain binary Tree-LSTM.

    `embed` gives each word a vector. `head` takes the tree of states, or a pair's two roots.
    """

    def __init__(
        self,
        data: Iterable[Any],
        width: int = 128,
        *,
        tracker: int | None = 64,
        transitions: str = "given",
        move_weight: float = 1.0,
        embed: Block | None = None,
        head: Block | None = None,
        dropout: float = 0.2,
        seed: int = 0,
        device: str | torch.device | None = None,
        kernels: str = "auto",
    ) -> None:
        if transitions not in ("given", "predicted"):
            raise ValueError(f'transitions are "given" or "predicted", not {transitions!r}.')
        if not move_weight > 0:
            raise ValueError(f"move_weight must be above 0, not {move_weight!r}.")
        examples = _examples(data)
        weight = move_weight if transitions == "predicted" else 0.0
        words = as_block(embed or Embed("word", width)) >> Dropout(dropout)
        cell = StackTreeLSTM(width, tracker=tracker, move_weight=weight)
        design = BinariseInOrder() >> words >> cell
        if isinstance(first := examples[0], Pair):
            usual = Similarity() if isinstance(first.label, float) else Entailment("label")
            design = Map(design >> Root() >> Dropout(dropout)) >> (head or usual)
        else:
            design >>= head or Root() >> Dropout(dropout) >> Classify()
        given = data if isinstance(data, Treebank | Pairs) else examples
        super().__init__(design, given, seed, device, kernels)

    def _trace(self, design: Block, form: Form, seed: int, kernels: str) -> None:
        super()._trace(design, form, seed, kernels)
        # Messages and plain scores speak of the first head, which should be the task's.
        self.graph.outputs.sort(key=lambda output: isinstance(output.head, ChooseMove))

    @cached_property
    def traced(self) -> Traced:
        return Traced(self)

    @property
    def transitions(self) -> str:
        return "predicted" if "logits" in self.traced.layers else "given"

    def as_given(self, examples: Any, labelled: bool = False) -> Encoded:
        """Encode examples with the trees that they have."""
        return super().encode(examples, labelled)

    def encode(self, data: Any, labelled: bool = True) -> Encoded:
        """The given trees, to learn from; or if not `labelled`, those that the model would use."""
        if labelled or isinstance(data, Encoded) or self.transitions == "given":
            return super().encode(data, labelled)
        return self.as_given(self._parsed(self._checked(data), None))

    def _checked(self, data: Any) -> list[Any]:
        if isinstance(data, Encoded):
            return list(data.columns[data.columns.graph.examples.arguments[0]])
        return _examples(data, pairs=self.form == "trees")

    def _parsed(self, examples: list[Any], beam: int | None) -> list[Any]:
        check_beam(beam)
        if self.transitions == "given":
            raise ValueError('This SPINN cannot parse. Build it with transitions="predicted".')
        with threads.managed(self.device):
            return parse(self, examples, beam or 1)

    def _as_used(self, data: Any, beam: int | None, labelled: bool) -> Encoded:
        if self.transitions == "given" and beam is None:
            return self.as_given(data, labelled)
        return self.as_given(self._parsed(self._checked(data), beam), labelled)

    def parse(self, data: Any, beam: int | None = None) -> Any:
        """The model's own binary trees for a text, Tree or Pair, or for a collection of them."""
        if isinstance(data, str | Tree | Pair):
            return self.parse([data], beam)[0]
        parsed = self._parsed(self._checked(data), beam)
        return Pairs(parsed) if self.form == "trees" else Treebank(parsed)

    def predict(self, data: Any, nodes: bool = False, beam: int | None = None) -> pd.DataFrame:
        """A row for each example, in order; with `nodes`, for each node that a head labels."""
        return scoring.predict(self, self._as_used(data, beam, labelled=False), nodes)

    def evaluate(self, data: Any, beam: int | None = None) -> dict[str, Any]:
        """A classifier's scores; with predicted transitions, on the model's own trees.

        If the data has trees, "brackets" is the share of their phrases that it finds, and
        "transition_accuracy" the share of their moves that it picks after the right earlier ones.
        """
        used = self._as_used(data, beam, labelled=True)
        scores = scoring.evaluate(self, used)
        if self.transitions == "given":
            return scores
        examples = self._checked(data)
        if any(tree.parents is None for example in examples for tree in trees_of(example)):
            return scores
        given = self.as_given(data if isinstance(data, Encoded) else examples, labelled=True)
        gold, own = (list(map(_brackets, self.trees_in(each))) for each in (given, used))
        (leads,) = compute(self, self.scores[-1:], given)
        scores.pop("node_accuracy", None)  # its own trees have a label only at the root
        return scores | {
            "loss": scoring.evaluate(self, given)["loss"],
            "transition_accuracy": float(np.mean(leads.numpy() < 0)),
            "brackets": sum(map(len, map(set.intersection, gold, own)))
            / (sum(map(len, gold)) or 1),
        }

    def trees_in(self, encoded: Encoded) -> list[Tree]:
        """The binary trees that the cell runs over."""
        return encoded.columns[self.traced.steps.trees]

    def trace(
        self,
        example: Any,
        follow: str = "model",
        beam: int | None = None,
        forced: Forced | None = None,
        side: int = 0,
    ) -> Trace:
        """Every step on one sentence, following the "model" or the "oracle". It displays itself.

        Of a pair, it shows the sentence at `side`, 0 or 1.
        """
        check_beam(beam)
        return trace_spinn(self, self._checked([example])[0], side, follow, beam, forced or {})


def _brackets(tree: Tree) -> set[tuple[int, int]]:
    return brackets(derive(tree).move)


def _examples(data: Any, pairs: bool | None = None) -> list[Any]:
    examples = listed(data)
    if not (isinstance(examples[0], Pair) if pairs is None else pairs):
        return [as_sentence(given, f"Sentence {number}") for number, given in enumerate(examples)]
    for number, given in enumerate(examples):
        if not isinstance(given, Pair):
            raise DataError(f"This model takes pairs, but example {number} is {given!r:.60}.")
    return examples
