"""The blocks on offer: the prebuilt ones, and any that the user has defined."""

import dataclasses
import inspect
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import workbench
from workbench.blocks import editing
from workbench.blocks.base import BLOCKS, Block
from workbench.blocks.cells import Bidirectional, Cell, ChildSumTreeLSTM
from workbench.blocks.embeddings import Embed
from workbench.blocks.functions import Function
from workbench.blocks.heads import Classify, Regress
from workbench.blocks.inputs import Column, Get, OneHot, Transform
from workbench.blocks.layers import Activation, Concat, Constant, Dropout, Linear, Tanh
from workbench.blocks.recipes import LSTM, BagOfWords, Characters, Features, Fractal
from workbench.blocks.recursion import Recursive
from workbench.blocks.sequences import Map, Pool, Root, Sum
from workbench.blocks.structure import AllOf, Identity, OneOf, Optional, Record, Use, Wire
from workbench.blocks.sweeps import RNN, BottomUp, Children, Node, Parent, Previous, TopDown

from .recipe import SMALL_WIDTH, WIDTH

OWN = "Your blocks"
_OTHERS = "Python data and more"
_GROUPS = {
    "Inputs": "Embed EmbedRelation EmbedTag WordsAndRelations Characters Features Binarise",
    "Tree cells": "ChildSumTreeLSTM ChildSumTreeGRU AttentiveTreeLSTM NaryTreeLSTM "
    "RecursiveNetwork RNTN DTRNN TopDownLSTM Bidirectional",
    "Without the tree": "LSTM BiLSTM BagOfWords Words NGrams",
    "Layers": "Linear Tanh ReLU Sigmoid Abs Dropout Concat Scale Bilinear Fractal",
    "Pooling": "Root Sum Mean Max Min Softmax Span",
    "Heads": "Classify Regress Rate Compare Similarity Entailment Loss",
    "Wiring": "AllOf Map Add Multiply Wire Use Identity Broadcast Zip Pad Get Constant",
    "Parts of a cell": "BottomUp TopDown RNN Children Parent Previous Node TypedLinear",
}
_FAMILIES: list[tuple[type, ...]] = [
    (LSTM, BagOfWords),
    (Cell,),
    (Pool, Root),
    (Activation,),
    (Classify, Regress),
]
# What a block can be nested in; it takes the first slot.
CONTAINERS: dict[str, Block] = {
    "Map": Map(Identity()),
    "AllOf": AllOf(Identity(), Identity()),
    "a sum with its input": Identity() + Identity(),
    "Wire": Wire(out=Identity()),
    "Bidirectional": Bidirectional(ChildSumTreeLSTM(WIDTH)),
    "a name": Identity().named("value"),
    "shared weights": Identity().shared("shared"),
}


class Entry(NamedTuple):
    title: str
    block: Block
    about: str


def about(block: Block) -> str:
    """The first paragraph of a block's documentation."""
    subject = block.function if isinstance(block, Function) else type(block)
    text = subject.__doc__ or ""
    if text.startswith(f"{type(block).__name__}("):  # a dataclass's stand-in: its signature
        text = Activation.__doc__ or "" if isinstance(block, Activation) else ""
    return " ".join(inspect.cleandoc(text).partition("\n\n")[0].split()).replace("`", "")


def _simple_cell(kind: type[Wire], earlier: Block) -> Block:
    return kind(h=AllOf(Use("x"), earlier) >> Concat() >> Linear(WIDTH) >> Tanh())


def _ready_made() -> dict[str, Entry]:
    """The entries whose arguments cannot be guessed from their types."""
    relations = Embed("relation", SMALL_WIDTH)
    blocks = [
        *(Characters(SMALL_WIDTH), Features(SMALL_WIDTH), Dropout(0.2), Constant(1), Get(0)),
        *(Use("x"), Children("h"), Parent("h"), Previous("h"), Node("relation"), Column("tag")),
        *(CONTAINERS[name] for name in ("AllOf", "Wire", "Bidirectional")),
        _simple_cell(BottomUp, Children("h") >> Sum()),
        _simple_cell(TopDown, Parent("h")),
        _simple_cell(RNN, Previous("h")),
        *(Fractal(Linear(WIDTH) >> Tanh(), 2), OneHot(2), Optional(Identity())),
        *(Record({"field": Identity()}), OneOf("kind", {"case": Identity()})),
        Recursive(Identity(), "encode"),
    ]
    both = AllOf(Embed("word", WIDTH), relations) >> Concat()
    return {type(b).__name__: Entry(type(b).__name__, b, about(b)) for b in blocks} | {
        "Embed": Entry("Embed word", Embed("word", WIDTH), "A learnt vector for each word."),
        "EmbedRelation": Entry("Embed relation", relations, "A learnt vector for each relation."),
        "EmbedTag": Entry("Embed tag", Embed("tag", SMALL_WIDTH), "A learnt vector for each tag."),
        "WordsAndRelations": Entry("Words and relations", both, "Both embeddings, joined."),
        "Add": Entry("a + b", Identity() + Identity(), "Add the results of two blocks."),
        "Multiply": Entry("a × b", Identity() * Identity(), "Multiply the results of two blocks."),
    }


def _guessed(kind: Any) -> Entry | None:
    """A block of this class, with a plausible value for each argument that has no default."""
    arguments: dict[str, Any] = {}
    for field in dataclasses.fields(kind):
        if field.default is field.default_factory is dataclasses.MISSING:
            annotation = getattr(field.type, "__name__", str(field.type)).partition(" |")[0]
            is_size = field.name in ("width", "shape", "size", "hidden")
            guesses = {"int": WIDTH if is_size else 2, "float": 0.5, "bool": False, "str": ""}
            arguments[field.name] = (guesses | {"Block": Identity()}).get(annotation)
    with suppress(Exception):  # an abstract class, or one that refuses the guess
        block = kind(**arguments)
        block.parts()
        if None not in arguments.values() and kind.trace is not Block.trace:
            return Entry(kind.__name__, block, about(block))
    return None


def _subclasses(kind: type[Block]) -> Iterator[type[Block]]:
    for subclass in kind.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


def is_own(block: Block) -> bool:
    """Whether this block is, or holds a function that is, the user's own code."""
    return isinstance(block, Function | Transform) or type(block) not in BLOCKS.values()


class Palette:
    """`groups` holds the entries by group and title."""

    def __init__(self) -> None:
        public = {n: kind for n, kind in BLOCKS.items() if n in dir(workbench)}
        public = {n: k for n, k in public.items() if k.__module__.startswith("workbench.blocks")}
        guessed = {name: _guessed(kind) for name, kind in public.items()}
        entries = {name: entry for name, entry in guessed.items() if entry} | _ready_made()
        listed = {g: [entries.pop(n) for n in names.split()] for g, names in _GROUPS.items()}
        listed[_OTHERS] = sorted(entries.values(), key=lambda entry: entry.title)
        self._prebuilt = {g: {entry.title: entry for entry in e} for g, e in listed.items()}
        self._offered: dict[str, Entry] = {}
        self._defined: dict[type, Entry | None] = {}
        self.groups = self._prebuilt
        self.refresh()

    def refresh(self) -> None:
        """Take in new subclasses of Block. Of two with one name, the later one counts."""
        for kind in _subclasses(Block):
            if not kind.__module__.startswith("workbench.") and kind not in self._defined:
                self._defined[kind] = _guessed(kind)
        own = {entry.title: entry for entry in self._defined.values() if entry} | self._offered
        self.groups = ({OWN: own} if own else {}) | self._prebuilt

    def offer(self, block: Block, title: str | None = None) -> None:
        title = title or block.title
        self._offered[title] = Entry(title, block, about(block))
        self.refresh()

    def learn(self, design: Block | None) -> None:
        """Offer the user's own blocks in a design, so that one that is removed can come back."""
        for _, block in editing.walk(design):
            if is_own(block) and block.title not in self.groups.get(OWN, ()):
                self.offer(block)

    def alternatives(self, block: Block) -> dict[str, Block]:
        """The blocks that do the same job, by title."""

        def family(member: Block) -> Any:
            return next((kinds for kinds in _FAMILIES if isinstance(member, kinds)), None)

        entries = (entry for group in self.groups.values() for entry in group.values())
        others = (entry for entry in entries if type(entry.block) is not type(block))
        own = family(block)
        return {e.title: e.block for e in others if own is not None and family(e.block) is own}
