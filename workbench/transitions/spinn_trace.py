"""Trace SPINN on one sentence: parse it as usual, then replay and describe each step."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.blocks.errors import DataError, Misfit
from workbench.model import scoring
from workbench.model.recording import compute
from workbench.transitions.cursors import Cursors
from workbench.transitions.describing import check_follow, check_traceable
from workbench.transitions.narration import narrate, way_to
from workbench.transitions.pipeline_trace import rank
from workbench.transitions.spinn_moves import BinariseInOrder, brackets, built, derive
from workbench.transitions.spinn_parsing import MOVES, Tracker, trees_of, with_trees
from workbench.transitions.trace import Arc, Choice, Feature, Forced, Link, Step, Trace, Track
from workbench.trees import Pair, Tree

if TYPE_CHECKING:
    from workbench.transitions.spinn import SPINN

_ILLEGAL = (
    "The buffer is empty, so there is no word to shift.",
    "REDUCE joins two items, and the stack has fewer.",
)
_LAYERS = {"item[0]": "h", "item[1]": "c", "tracker[0]": "tracker", "logits": "logits"}
_GATES = ("input", "forget_left", "forget_right", "output", "candidate")


class _Narrator:
    """The oracle allows a move that loses no gold phrase, so it can advise after a mistake too."""

    def __init__(self, words: list[str], gold: list[int] | None, tracks: bool) -> None:
        self.words, self.tracks = words, tracks
        self.gold = None if gold is None else brackets(gold)
        self.spans = [(word, word + 1) for word in range(len(words))]  # by node
        self.stack: list[int] = []
        self.made: dict[int, int] = {}  # by node, its step

    def text(self, start: int, stop: int) -> str:
        words = self.words[start:stop]
        return " ".join(words if len(words) < 5 else [*words[:2], "…", words[-1]])

    def _verdicts(self, read: int) -> list[tuple[bool | None, str]]:
        if self.gold is None:
            return [(None, "It pushes the next word."), (None, "It joins the top two items.")]
        starts = [self.spans[node][0] for node in self.stack]
        ending = [span for span in self.gold if span[1] == read and span[0] in starts[:-1]]
        going_on = [span for span in self.gold if span[0] in starts[-1:] and span[1] > read]
        shift = (True, "No gold phrase can be closed here, so shifting loses none.")
        reduce = (True, "It loses no gold phrase that can still be built.")
        if ending:
            phrase = self.text(*max(ending))
            shift = (False, f"The gold phrase “{phrase}” ends here, and must be closed first.")
            reduce = (True, f"The gold phrase “{phrase}” ends here.")
        if going_on:
            phrase = self.text(*min(going_on))
            reduce = (False, f"The top item starts the gold phrase “{phrase}”, which goes on.")
        return [shift, reduce]

    def before(self, state: Cursors) -> Step:
        read, wrong = int(state.read[0]), None if self.gold is None else False
        options = zip(
            MOVES.names, MOVES.places(state)[0], self._verdicts(read), _ILLEGAL, strict=True
        )
        choices = [
            Choice(name, None, True, *verdict) if legal else Choice(name, None, False, wrong, why)
            for name, legal, verdict, why in options
        ]
        step = Step("", tuple(self.stack), tuple(range(read, len(self.words))), choices)
        step.oracle = next((choice.action for choice in choices if choice.correct), None)
        front = step.buffer[0] if step.buffer else None
        step.features = [
            Feature("input.word", "<outside>" if front is None else self.words[front], front)
        ]
        return step

    def after(self, step: Step) -> None:
        number, joins = len(self.made), step.action == "REDUCE"
        made = [*(self.made[node] for node in step.stack[:-3:-1]), -1, -1]
        if joins or self.tracks:
            step.links = [Link(f"stack({k})", MOVES.name, made[k], "h") for k in (0, 1)]
        if self.tracks:
            step.links.append(Link("tracker", MOVES.name, number - 1, "tracker"))
        if joins:
            right, left = self.stack.pop(), self.stack.pop()
            step.arcs = [Arc(len(self.spans), left), Arc(len(self.spans), right)]
            self.spans.append((self.spans[left][0], self.spans[right][1]))
        self.stack.append(len(self.spans) - 1 if joins else step.buffer[0])
        self.made[self.stack[-1]] = number


def trace_spinn(
    model: SPINN,
    example: Any,
    side: int,
    follow: str,
    beam: int | None,
    forced: Forced,
    pinned: Forced | None = None,
) -> Trace:
    check_follow(follow)
    trees, predicts = trees_of(example), model.transitions == "predicted"
    if side not in range(len(trees)):
        raise ValueError(f"side must be among {list(range(len(trees)))}, not {side!r}.")
    sentence, follow = trees[side], follow if predicts else "oracle"
    check_traceable(sentence, forced, [MOVES.name])
    if follow == "oracle":
        if sentence.parents is None:
            raise DataError(f"Following the oracle or given transitions needs a tree: {sentence}")
        trees = model.trees_in(model.as_given([example]))
    elif isinstance(example, Pair):
        trees = list(model.parse(example, beam))
    gold = None if sentence.parents is None else _gold_moves(sentence)

    narrator = _Narrator(sentence.words, gold, "tracker[0]" in model.traced.layers)
    scorer = Tracker(model, [example], first=side).scores if follow == "model" else None
    steps = narrate(MOVES, len(sentence), narrator, scorer, beam, forced, pinned or {})
    trees = list(trees)
    trees[side] = built(sentence, (MOVES.names.index(step.action) for step in steps))
    encoded = model.as_given([with_trees(example, trees)])
    activations = _activations(model, encoded, side * trees[0].node_count, len(steps))
    for step, logits in zip(steps, activations.get("logits", ()), strict=False):
        rank(step, logits)

    notes = [] if predicts else ["This model is given its transitions, so it ranks no actions."]
    can_follow = {"model": predicts, "oracle": gold is not None}
    return Trace(
        sentence.words,
        [Track(MOVES.name, "shift-reduce", steps, tuple(narrator.stack), (), activations)],
        follow,
        scoring.verdict(model, encoded)[0],
        phrases=[narrator.text(*span) for span in narrator.spans[len(sentence) :]],
        gold_arcs=[] if gold is None else _arcs(built(sentence, gold)),
        forced=dict(forced),
        notes=notes,
        rerun=lambda follows, again: trace_spinn(
            model, example, side, follows, beam, again, way_to(again, steps)
        ),
        can_follow=tuple(name for name, can in can_follow.items() if can),
    )


def _gold_moves(tree: Tree) -> list[int]:
    try:
        return derive(BinariseInOrder().convert(tree)).move
    except Misfit as error:
        raise DataError(f"{tree} cannot be traced: {error}") from None


def _arcs(tree: Tree) -> list[Arc]:
    assert tree.parents is not None
    return [Arc(head, node) for node, head in enumerate(tree.parents.tolist()) if head >= 0]


def _activations(model: SPINN, encoded: Any, first: int, count: int) -> dict[str, np.ndarray]:
    """A row for each step. The gates have NaN at a SHIFT."""
    layers, steps = model.traced.layers, model.traced.steps.domain
    names = _LAYERS | {f"item/reduce/{gate}": f"{gate} gate" for gate in _GATES}
    names["item/reduce/candidate"] = "candidate"
    terms = {name: layers[path] for path, name in names.items() if path in layers}
    found, columns = {}, encoded.columns
    values = compute(model, tuple(terms.values()), encoded, "torch")
    for (name, term), rows in zip(terms.items(), values, strict=True):
        table = np.full((columns.size(steps), term.width), np.nan, dtype=np.float32)
        table[columns.follow(term.domain, [] if term.domain is steps else [term.domain.up])] = rows
        found[name] = table[first : first + count]
    return found
