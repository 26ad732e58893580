"""Transition systems: their moves, when each is legal, what it does, and their oracles.

The parsers differ from the textbook ones in one rule, which gives every tree a single root: a word
is attached to ROOT only as the last move.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from workbench.transitions.state import ROOT, Mask, State, Words

if TYPE_CHECKING:
    from workbench.transitions.trace import Trace
    from workbench.transitions.walk import Walk
    from workbench.trees import Tree

SWAPS_PER_WORD = 50  # keeps a parse linear in time; no tree of up to 100 words needs more

Bans = Iterator[tuple[str, Mask, str]]
Arcs = Mapping[str, tuple[Words | None, Words]]


class System:
    """A way to analyse a sentence by moves. Each method speaks of a whole batch of states.

    A subclass names its `moves`, and those that are `labelled`; and says what it `forbids`, which
    `arcs` the labelled moves make, how the moves `act` on the stack, and what its `oracle` does.
    """

    moves: ClassVar[tuple[str, ...]]
    labelled: ClassVar[tuple[str, ...]] = ()
    parses: ClassVar[bool] = True  # it predicts heads; if not, it reads each word once, in order
    projective: ClassVar[bool] = True  # it cannot build crossing arcs
    dynamic: ClassVar[bool] = False  # its oracle is right after a mistake too

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns of a tree that its labels come from and go to."""
        return ("relation",)

    @property
    def backwards(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def finished(self, state: State) -> Mask:
        return ~state.has_input & (state.depth == 1) if self.parses else ~state.has_input

    def forbids(self, state: State) -> Bans:
        """Yield (move, where it is illegal, why)."""
        return iter(())

    def arcs(self, state: State) -> Arcs:
        """For each labelled move, the head (None for a tag) and the word that gets the label."""
        return {}

    def act(self, state: State, chosen: Mapping[str, Mask]) -> None:
        """Change the stack and the buffer. The arcs have been made already."""
        raise NotImplementedError

    def oracle(self, state: State) -> Mapping[str, Mask]:
        """Where each move leads to the gold tree. Of several, the first one listed is followed."""
        raise NotImplementedError

    def start(self, sentence: Tree | str | list[str]) -> Walk:
        """A sentence to step through by hand. If it is a gold tree, the oracle can advise."""
        from workbench.transitions.walk import Walk

        return Walk.by_hand(self, sentence)

    def derive(self, tree: Tree) -> list[str]:
        """The oracle's actions for a gold tree."""
        return self.start(tree).finish().history

    def trace(self, tree: Tree, forced: Mapping[tuple[str, int], str] | None = None) -> Trace:
        """The oracle's steps through a gold tree, to look at or to practise on."""
        from workbench.transitions.describing import trace_oracle

        return trace_oracle(self, tree, forced or {})


@dataclass(frozen=True)
class ShiftOnly(System):
    """Read each word and decide nothing. It gives later components something to link to."""

    right_to_left: bool = False
    moves = ("SHIFT",)
    parses = False
    dynamic = True

    @property
    def name(self) -> str:
        return "shift-only-reversed" if self.right_to_left else "shift-only"

    @property
    def columns(self) -> tuple[str, ...]:
        return ()

    @property
    def backwards(self) -> bool:
        return self.right_to_left

    def act(self, state: State, chosen: Mapping[str, Mask]) -> None:
        state.shift(chosen["SHIFT"])

    def oracle(self, state: State) -> Mapping[str, Mask]:
        return {"SHIFT": state.has_input}


@dataclass(frozen=True)
class Tagger(System):
    """Give each word a tag, from left to right. "tag+feats" makes morphology part of the tag."""

    column: str = "tag"
    moves = labelled = ("TAG",)
    parses = False
    dynamic = True

    @property
    def name(self) -> str:
        return "tagger" if self.column == "tag" else f"tagger({self.column})"

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.column.split("+"))

    def arcs(self, state: State) -> Arcs:
        return {"TAG": (None, state.input())}

    def act(self, state: State, chosen: Mapping[str, Mask]) -> None:
        state.shift(chosen["TAG"])

    def oracle(self, state: State) -> Mapping[str, Mask]:
        return {"TAG": state.has_input}


def _shift_and_right_bans(state: State) -> Bans:
    yield "SHIFT", ~state.has_input, "the buffer is empty"
    yield "RIGHT_ARC", state.depth < 2, "there is no word on the stack"
    early = (state.depth == 2) & state.has_input
    yield "RIGHT_ARC", early, "a tree has one root, which is attached when no other word is left"


def _is_ready(state: State, heads: Words, words: Words) -> Mask:
    return (words >= 0) & (state.gold_head(words) == heads) & (state.owed(words) == 0)


@dataclass(frozen=True)
class ArcStandard(System):
    """Arcs join the top two words of the stack, and remove the dependent (Nivre 2004)."""

    moves: ClassVar[tuple[str, ...]] = ("SHIFT", "LEFT_ARC", "RIGHT_ARC")
    labelled = ("LEFT_ARC", "RIGHT_ARC")

    @property
    def name(self) -> str:
        return "arc-standard"

    def forbids(self, state: State) -> Bans:
        yield from _shift_and_right_bans(state)
        yield "LEFT_ARC", state.depth < 3, "it needs two words on the stack, and ROOT takes no head"

    def arcs(self, state: State) -> Arcs:
        top, below = state.stack(0), state.stack(1)
        return {"LEFT_ARC": (top, below), "RIGHT_ARC": (below, top)}

    def act(self, state: State, chosen: Mapping[str, Mask]) -> None:
        state.shift(chosen["SHIFT"])
        state.pop(chosen["LEFT_ARC"], 1)
        state.pop(chosen["RIGHT_ARC"])

    def oracle(self, state: State) -> Mapping[str, Mask]:
        top, below = state.stack(0), state.stack(1)
        left, right = _is_ready(state, top, below), _is_ready(state, below, top)
        return {"LEFT_ARC": left, "RIGHT_ARC": right, "SHIFT": ~left & ~right}


@dataclass(frozen=True)
class Swap(ArcStandard):
    """Arc-standard with SWAP, which reorders words so that arcs may cross (Nivre 2009).

    A `lazy` oracle puts swaps off, and so needs far fewer (Nivre, Kuhlmann and Hall 2009).
    """

    lazy: bool = False
    moves = (*ArcStandard.moves, "SWAP")
    projective = False

    @property
    def name(self) -> str:
        return "lazy-swap" if self.lazy else "swap"

    def forbids(self, state: State) -> Bans:
        yield from super().forbids(state)
        yield "SWAP", state.depth < 3, "it needs two words on the stack"
        yield "SWAP", state.stack(1) > state.stack(0), "these two words have been swapped already"
        spent = state.swaps >= SWAPS_PER_WORD * state.size
        yield "SWAP", spent, f"a sentence gets at most {SWAPS_PER_WORD} swaps for each word"

    def act(self, state: State, chosen: Mapping[str, Mask]) -> None:
        super().act(state, chosen)
        state.put_back(chosen["SWAP"], 1)

    def oracle(self, state: State) -> Mapping[str, Mask]:
        assert state.gold is not None
        moves, gold = super().oracle(state), state.gold
        top, below = state.slots(state.stack(0)), state.slots(state.stack(1))
        swap = moves["SHIFT"] & (gold.order[top] < gold.order[below])
        if self.lazy:
            swap &= gold.part[top] != gold.part[state.slots(state.input())]
        return {**moves, "SWAP": swap, "SHIFT": moves["SHIFT"] & ~swap}


@dataclass(frozen=True)
class ArcHybrid(System):
    """The top of the stack takes its head from the buffer's front (LEFT_ARC) or from below.

    Its oracle is dynamic: from any state, it allows each move that loses no more gold arcs
    (Goldberg and Nivre 2013).
    """

    moves = ArcStandard.moves
    labelled = ArcStandard.labelled
    dynamic = True

    @property
    def name(self) -> str:
        return "arc-hybrid"

    def forbids(self, state: State) -> Bans:
        yield from _shift_and_right_bans(state)
        yield "LEFT_ARC", state.depth < 2, "there is no word on the stack"
        yield "LEFT_ARC", ~state.has_input, "the buffer has no word to be the head"

    def arcs(self, state: State) -> Arcs:
        top = state.stack(0)
        return {"LEFT_ARC": (state.input(), top), "RIGHT_ARC": (state.stack(1), top)}

    def act(self, state: State, chosen: Mapping[str, Mask]) -> None:
        state.shift(chosen["SHIFT"])
        state.pop(chosen["LEFT_ARC"] | chosen["RIGHT_ARC"])

    def costs(self, state: State) -> dict[str, np.ndarray]:
        """How many gold arcs each move puts out of reach."""
        top, front = state.stack(0), state.input()
        head, ahead = state.gold_head(top), state.gold_head(front)
        unread = state.owed(top, right=True)
        # A word that has been read is on the stack until it gets a head.
        buried = (ahead < top) & (state.head(ahead) < ROOT)
        return {
            "LEFT_ARC": unread + ((head == state.stack(1)) | (head > front)),
            "RIGHT_ARC": unread + (state.has_input & (head >= front)),
            "SHIFT": state.owed(front, right=False) + buried,
        }

    def oracle(self, state: State) -> Mapping[str, Mask]:
        return {move: cost == 0 for move, cost in self.costs(state).items()}


_BUILT_IN = (ShiftOnly(), ShiftOnly(True), Tagger(), ArcStandard(), Swap(), Swap(True), ArcHybrid())
SYSTEMS: dict[str, System] = {system.name: system for system in _BUILT_IN}


def as_system(system: System | str) -> System:
    """Accept a system's name, such as "arc-standard" or "tagger(xpos)", for the system."""
    if isinstance(system, System):
        return system
    if isinstance(system, type):
        raise TypeError(f"{system.__name__} is a class; write {system.__name__}() to make one.")
    if tagger := re.fullmatch(r"tagger\((.+)\)", str(system)):
        return Tagger(tagger[1])
    if system not in SYSTEMS:
        raise ValueError(f"There is no transition system {system!r}. Choose from {list(SYSTEMS)}.")
    return SYSTEMS[system]


def is_built_in(system: System) -> bool:
    """Whether its name is enough to make it again."""
    return type(system) in map(type, _BUILT_IN)
