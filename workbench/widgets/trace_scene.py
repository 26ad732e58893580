"""Everything that the player shows of one trace, gathered to be sent to the page once."""

import base64
import json
import math
from typing import Any

import numpy as np

from workbench.transitions.trace import Choice, Rival, Step, Trace, Track

from .colours import DISTINCT, RAMPS, SEQUENTIAL, ramp_legend
from .drawing import WORD_LENGTH
from .layout import reads_right_to_left
from .markup import Markup, shorten
from .trace_drawing import draw_arcs, draw_track, is_aligned
from .trace_outcome import changes, faults_of, outcome

_LANES = [DISTINCT[k] for k in (0, 3, 2, 4, 7)]  # the oranges mark disagreement and forcing
_RIVAL_ACTIONS = 4


def snapshot(trace: Trace) -> Markup:
    """Return one SVG of what the trace has built by its end."""
    return draw_track(trace, trace.tracks[_drawn_tracks(trace)[-1]]).snapshot()


def first_position(trace: Trace) -> int:
    """Where a player opens: at the last component, since the others are there to feed it."""
    return sum(len(track.steps) for track in trace.tracks[:-1])


def scene_json(trace: Trace, live: bool, unforced: Trace | None = None, **stamps: int) -> str:
    """Return what trace_view.js plays. Only a `live` player has a kernel to run the trace again.

    `unforced` is the trace to compare a forced one with.
    """
    texts: dict[str, int] = {}  # most actions and reasons come again at every step
    drawn = _drawn_tracks(trace)
    gold = draw_arcs(trace, trace.gold_arcs, tagged=False).svg() if trace.gold_arcs else None
    aligned = any(map(is_aligned, trace.tracks))
    scene = {
        **stamps,
        "names": [*trace.words, *trace.phrases],
        "title": trace.title,
        "wordCount": len(trace.words),
        "rightToLeft": reads_right_to_left(trace.words),
        "follows": trace.follows,
        "canFollow": trace.can_follow,
        "live": live and trace.rerun is not None,
        "facts": [*outcome(trace), *changes(unforced, trace)],
        "notes": trace.notes,
        "pictures": {k: draw_track(trace, trace.tracks[k]).svg() for k in set(drawn)},
        "gold": gold,
        "attentionKey": ramp_legend(SEQUENTIAL, 0, 1, "attention").svg() if aligned else None,
        "ramps": RAMPS,
        "tracks": [
            _track_json(trace, track, texts)
            | {"picture": drawn[k], "colour": _LANES[(len(drawn) - 1 - k) % len(_LANES)]}
            for k, track in enumerate(trace.tracks)
        ],
    }
    return json.dumps(scene | {"texts": list(texts)}, separators=(",", ":"), default=_plain)


def _plain(value: np.generic) -> Any:
    return value.item()


def _drawn_tracks(trace: Trace) -> list[int]:
    """For each track, the one whose picture it shows: the next that builds, or else the last."""
    building = [k for k, track in enumerate(trace.tracks) if track.arcs() or is_aligned(track)]
    last = building[-1] if building else 0
    return [next((k for k in building if k >= own), last) for own in range(len(trace.tracks))]


def _rounded(value: float | None) -> float | None:
    return round(float(value), 4) if value is not None and math.isfinite(value) else None


def _track_json(trace: Trace, track: Track, texts: dict[str, int]) -> dict[str, Any]:
    faults = faults_of(trace, track.arcs())
    taken = [step.action for step in track.steps]
    steps = [
        {
            "action": step.action,
            "caption": _caption(trace, step),
            "stack": step.stack,
            "buffer": step.buffer,
            "choices": _choices_json(step.choices, texts),
            "oracle": step.oracle,
            "forced": step.forced,
            "disagrees": step.disagrees,
            "arcs": [[arc.dependent, arc.head, faults.get(arc)] for arc in step.arcs],
            "tags": [[node, shorten(name, WORD_LENGTH)] for node, name in step.tags.items()],
            "features": step.features,
            "links": step.links,
            "rivals": [_rival_json(rival, taken) for rival in step.rivals],
            "emits": step.emits,
        }
        for step in track.steps
    ]
    return {
        "name": track.name,
        "system": track.system,
        "aligned": is_aligned(track),
        "steps": steps,
        "end": {"stack": track.stack, "buffer": track.buffer},
        "layers": [_layer_json(name, rows) for name, rows in track.activations.items()],
    }


def _caption(trace: Trace, step: Step) -> str:
    """A few letters for the step's place in the timeline."""
    if step.tags:
        return " ".join(step.tags.values())
    if len(step.arcs) == 1 and not trace.phrases:
        head, dependent, label = step.arcs[0]
        return ("←" if dependent < head else "→") + label
    if step.action == "SHIFT" and step.buffer:
        return trace.caption(step.buffer[0])
    return step.action.lower() if step.arcs else step.emits or step.action


def _choices_json(choices: list[Choice], texts: dict[str, int]) -> list[Any]:
    verdicts = {True: "r", False: "w", None: "l"}
    return [
        [texts.setdefault(choice.action, len(texts)) for choice in choices],
        [texts.setdefault(_verdict_and_reason(choice), len(texts)) for choice in choices],
        [_rounded(choice.probability) for choice in choices],
        "".join(verdicts[choice.correct] if choice.legal else "i" for choice in choices),
    ]


def _verdict_and_reason(choice: Choice) -> str:
    verdict = {True: "Right", False: "Wrong", None: ""}[choice.correct]
    verdict = verdict if choice.legal else "Illegal"
    return choice.reason if choice.reason.startswith(verdict) else f"{verdict}. {choice.reason}"


def _rival_json(rival: Rival, taken: list[str]) -> dict[str, Any]:
    pairs = enumerate(zip(rival.actions, taken, strict=False))
    return {
        "last": rival.actions[-_RIVAL_ACTIONS:],
        "length": len(rival.actions),
        "parts": next((k for k, (its, ours) in pairs if its != ours), None),
        "score": _rounded(rival.log_probability),
        "wins": rival.wins,
    }


def _layer_json(name: str, rows: np.ndarray) -> dict[str, Any]:
    """A layer has one scale for the whole trace, so that steps compare.

    Values go as half floats, which hold the three digits shown, and as fractions of the largest.
    """
    finite = rows[np.isfinite(rows)]
    high = float(np.abs(finite).max(initial=0)) or 1.0
    return {
        "name": name,
        "width": rows.shape[1],
        "low": -high if (finite < 0).any() else 0,
        "high": high,
        "data": base64.b64encode((rows / high).astype("<f2").tobytes()).decode(),
    }
