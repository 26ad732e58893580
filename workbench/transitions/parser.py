"""A tagger and a dependency parser that need no choices, and the English one that is bundled."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from workbench.blocks.layers import Dropout, Linear, Tanh
from workbench.blocks.recipes import BiLSTM
from workbench.blocks.torch_modes import lasting_tensors
from workbench.engine.encoded import Encoded
from workbench.model import saving
from workbench.transitions.components import Component
from workbench.transitions.features import Fixed, Linked
from workbench.transitions.pipeline import Pipeline, some_sentences, trees_of
from workbench.transitions.systems import ArcHybrid, Swap, System, Tagger, as_system
from workbench.transitions.targets import Target
from workbench.transitions.walk import has_gold
from workbench.trees import Tree, shape
from workbench.vectors import Vectors

ENGLISH = Path(__file__).parent / "english" / "ewt.wb"

# With more non-projective trees than this, projectivising loses more than SWAP costs.
_MOST_CROSSING = 0.1
_WORDS_TO_TRAIN_ON = 6_000_000
_FEWEST_EPOCHS, _MOST_EPOCHS = 10, 50
_DROPOUT_BY_WORDS = {20_000: 0.4, 200_000: 0.25}  # a small treebank is soon learnt by heart


def suitable_system(trees: list[Tree]) -> System:
    crossing = sum(not shape.is_projective(tree.heads or []) for tree in trees)
    return Swap(lazy=True) if crossing > _MOST_CROSSING * len(trees) else ArcHybrid()


def suitable_dropout(trees: list[Tree]) -> float:
    sizes, chances = zip(*_DROPOUT_BY_WORDS.items(), strict=True)
    return round(float(np.interp(np.log(sum(map(len, trees))), np.log(sizes), chances)), 2)


def encoder(width: int, dropout: float, vectors: Vectors | None, given_tags: bool) -> Component:
    """Two layers of BiLSTM over each word and its spelling."""
    words = Fixed("input.lcword", 100 if vectors is None else None, vectors=vectors)
    features = [words >> Dropout(0.25, per="node"), Fixed("input.shape", 16, min_count=2)]
    features += [Fixed(f"input.prefix({n})", 16, min_count=3) for n in (1, 2, 3)]
    features += [Fixed(f"input.suffix({n})", 24 if n > 1 else 16, min_count=3) for n in range(1, 5)]
    features += [Fixed("input.tag", 32)] if given_tags else []
    layer = BiLSTM(width, every_word=True, dropout=dropout)
    network = layer.named("lower") >> layer.named("upper") >> Dropout(dropout)
    return Component("encoder", "shift-only", features, network)


def tagger(system: Tagger, dropout: float) -> Component:
    features = [Linked("encoder", "lower", "input.focus")]
    return Component("tagger", system, features, Dropout(dropout))


def parser(system: System, width: int, dropout: float) -> Component:
    """One hidden layer over the words around the top of the stack, and their outer relations.

    The layer is a product, so that a score can depend on how well two words go together.
    """
    words = "stack(2).focus stack(1).focus stack.focus input.focus"
    relations = (
        "stack { child(-1).label child(1).label } stack(1) { child(-1).label child(1).label }"
    )
    features = [Linked("encoder", features=words), Fixed(relations, 16)]
    hidden = Linear(width) * (Linear(width) >> Tanh())
    return Component("parser", system, features, hidden.named("hidden") >> Dropout(dropout))


class Parser(Pipeline):
    """A pipeline with good defaults, which include how `wb.train` trains it.

    The system is arc-hybrid, or swap if over a tenth of the trees have crossing arcs. With
    `morphology` the tagger predicts FEATS too. With `given_tags` there is no tagger, and the
    parser reads the data's tags. `vectors` are pretrained ones for the words.
    """

    def __init__(
        self,
        data: Iterable[Tree],
        system: System | str | None = None,
        *,
        morphology: bool = False,
        given_tags: bool = False,
        vectors: Vectors | None = None,
        width: int = 128,
        dropout: float | None = None,
        seed: int = 0,
        device: str | torch.device | None = None,
        kernels: str = "auto",
    ) -> None:
        trees = some_sentences(data)
        system = suitable_system(trees) if system is None else as_system(system)
        if not system.parses:
            raise ValueError(f"{system.name} makes no arcs. For a tagger alone, use wb.Pipeline.")
        dropout = suitable_dropout(trees) if dropout is None else dropout
        components = [
            encoder(width, dropout, vectors, given_tags),
            parser(system, width, dropout),
        ]
        tags, weights = Tagger("tag+feats" if morphology else "tag"), {"parser": 2.0}
        if not given_tags and any(has_gold(tags, tree) for tree in trees):
            components.insert(1, tagger(tags, dropout))
            weights["tagger"] = 1.0
        targets = [Target(weights)]
        if system.dynamic:
            targets = [Target(weights, pretrain=0.1), Target(weights, predicted="parser")]
        options: dict[str, Any] = {"seed": seed, "device": device, "kernels": kernels}
        once = data if hasattr(data, "__len__") else trees  # an iterator is spent by now
        super().__init__(components, once, targets, given_tags=given_tags, **options)

    @classmethod
    @lasting_tensors()
    def english(cls, device: str | torch.device | None = None) -> Self:
        """The bundled parser, trained on the English Web Treebank. Its licence is CC BY-SA 4.0."""
        loaded = saving.load(ENGLISH, device=device).float()
        assert isinstance(loaded, cls)
        return loaded

    def training_defaults(self, data: Any, given: Mapping[str, Any]) -> dict[str, Any]:
        """Its networks are gated or bounded, so it needs no clipping."""
        trees = trees_of(data) if isinstance(data, Encoded) else some_sentences(data)
        epochs = round(_WORDS_TO_TRAIN_ON / sum(map(len, trees)))
        adam = {"lr": 0.004, "betas": (0.9, 0.95)}
        return {
            "epochs": min(max(epochs, _FEWEST_EPOCHS), _MOST_EPOCHS),
            "batch_size": min(max(round(len(trees) ** 0.5 * 0.6), 8), 48),
            **(adam if given.get("optimizer", "adam") == "adam" else {}),
            "lr_schedule": "0.2,1@0.02,1@0.3,0.05",
            "average": 0.998,
        }
