"""Trace a transducer on one input: decode it as usual, then replay and describe each step."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from workbench.blocks.errors import Misfit
from workbench.model.recording import compute
from workbench.transitions.cursors import Cursors
from workbench.transitions.describing import check_follow, check_traceable
from workbench.transitions.narration import narrate, way_to
from workbench.transitions.pipeline_trace import rank
from workbench.transitions.trace import Choice, Feature, Forced, Link, Step, Trace, Track
from workbench.transitions.transducer.aligned import align, as_target
from workbench.transitions.transducer.examples import Example
from workbench.transitions.transducer.network import END
from workbench.transitions.transducer.stepping import Decoder
from workbench.trees import Tree

if TYPE_CHECKING:
    from workbench.transitions.transducer.model import Transducer

_CARRIED = ("query", "context", "output")  # the layers that a step reads of the one before
_PATHS = {
    "encoder": "Transduce/encoder",
    "query": "Transduce/transducer/query[0]",
    **{layer: f"Transduce/transducer/{layer}" for layer in ("attention", "context", "output")},
}


class _Narrator:
    """The oracle gives each symbol in its aligned block, but any timing that fits is right."""

    def __init__(self, model: Transducer, example: Example) -> None:
        self.moves, self.size, self.frames = model.moves, model.block_size, len(example.input)
        self.blocks, self.given = -(-self.frames // self.size), 0
        self.target: list[int] | None = None
        if example.output is not None:
            target = as_target(example, model)
            self.target, given = target.output.tolist(), target.alignment
            self.alignment = align(model, [target])[0] if given is None else given

    def _verdict(self, action: int, state: Cursors) -> tuple[bool | None, str]:
        if self.target is None:
            return None, "It reads on." if action == 0 else "It adds a symbol to the output."
        owed, most = self.target[self.given :], self.moves.most
        if action and not owed:
            return False, "The right output has no more symbols."
        if action:
            return action == owed[0], f"The next right symbol is “{self.moves.names[owed[0]]}”."
        if not owed:
            return True, "The output is as long as it should be."
        if len(owed) <= (self.blocks - state.read[0] - 1) * most:
            return True, "The rest of the output can still be given in later blocks."
        # In a full block nothing else is legal: the mistake came earlier.
        reason = f"The blocks that are left have no room for the {len(owed)} symbols still owed."
        return bool(state.held[0] == most), reason

    def before(self, state: Cursors) -> Step:
        legal, names = self.moves.places(state)[0], self.moves.names
        full = f"A block gives at most {self.moves.most} symbols, so it must end now."
        choices = [
            Choice(name, None, True, *self._verdict(action, state))
            if legal[action]
            else Choice(name, None, False, None if self.target is None else False, full)
            for action, name in enumerate(names)
        ]
        first = int(state.read[0]) * self.size
        step = Step("", (), tuple(range(first, self.frames)), choices)
        if self.target is not None:
            is_owed = legal[1] and self.given < len(self.target)
            is_due = is_owed and self.alignment[self.given] <= state.read[0]
            step.oracle = (
                names[self.target[self.given]] if is_due or not choices[0].correct else END
            )
        step.attention = dict.fromkeys(step.buffer[: self.size], 0.0)
        step.features = [Feature("previous action", names[state.last[0]])]
        name = self.moves.name
        step.links = [
            Link(f"previous {layer}", name, state.step - 1, layer) for layer in _CARRIED
        ] + [Link(f"frame {frame}", "encoder", frame, "output") for frame in step.attention]
        return step

    def after(self, step: Step) -> None:
        if step.action != END:
            step.emits, self.given = step.action, self.given + 1


def trace_transducer(
    model: Transducer,
    example: Example,
    follow: str,
    beam: int | None,
    forced: Forced,
    pinned: Forced | None = None,
) -> Trace:
    check_follow(follow)
    frames, moves = example.input, model.moves
    is_symbols = isinstance(frames, list)
    words = [str(frame) if is_symbols else f"#{place}" for place, frame in enumerate(frames)]
    check_traceable(Tree(words), forced, [moves.name])
    if follow == "oracle" and example.output is None:
        raise Misfit("the oracle needs its output too.")
    narrator = _Narrator(model, example)
    scorer = Decoder.over(model, [frames]).scores if follow == "model" else None
    steps = narrate(moves, narrator.blocks, narrator, scorer, beam, forced, pinned or {})

    actions = np.array([moves.names.index(step.action) for step in steps])
    named = dict(model.graph.named)
    terms = {layer: named[path] for layer, path in _PATHS.items() if path in named}
    terms["logits"] = model.scores[0]
    found = compute(model, tuple(terms.values()), model.replay([frames], [actions]), "torch")
    values = {name: rows.float().numpy() for name, rows in zip(terms, found, strict=True)}
    shares = iter(values.pop("attention")[:, 0].tolist()) if "attention" in values else None
    for step, logits in zip(steps, values["logits"], strict=True):
        rank(step, logits)
        last = max(step.attention)
        step.attention = {k: next(shares) if shares else float(k == last) for k in step.attention}

    tracks = [
        _encoder_track(words, values.pop("encoder")),
        Track(moves.name, "neural transducer", steps, activations=values),
    ]
    return Trace(
        words,
        tracks,
        follow,
        moves.symbols(actions),
        forced=dict(forced),
        notes=_notes(example),
        title="" if is_symbols else f"{len(frames):,} frame{'s' * (len(frames) != 1)} of numbers",
        rerun=lambda follows, again: trace_transducer(
            model, example, follows, beam, again, way_to(again, steps)
        ),
        can_follow=("model",) if example.output is None else ("model", "oracle"),
    )


def _encoder_track(words: list[str], states: np.ndarray) -> Track:
    """The encoder decides nothing, but the transducer's links lead to it."""
    steps = [
        Step(
            "SHIFT",
            tuple(range(place)),
            tuple(range(place, len(words))),
            [Choice("SHIFT", None, True, None, "The encoder reads every frame in turn.")],
            features=[Feature("frame", word, place)],
            links=[Link("previous output", "encoder", place - 1, "output")],
        )
        for place, word in enumerate(words)
    ]
    return Track("encoder", "shift-only", steps, tuple(range(len(words))), (), {"output": states})


def _notes(example: Example) -> list[str]:
    if example.output is None:
        return []
    source = "the model's best alignment" if example.alignment is None else "the given alignment"
    return [
        f"The right output is “{' '.join(map(str, example.output))}”. The oracle times it by "
        f"{source}, and does not count another timing as a mistake."
    ]
