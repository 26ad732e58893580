"""Step SPINN or the transducer through one input, and describe each step for a trace."""

from __future__ import annotations

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Protocol

import numpy as np

from workbench.transitions.beam import Scorer, search
from workbench.transitions.cursors import Cursors, Moves
from workbench.transitions.pipeline_trace import add_rivals
from workbench.transitions.trace import Forced, Step


class Narrator(Protocol):
    def before(self, state: Cursors) -> Step:
        """The state, the choices in the order of their numbers, and the oracle's action."""

    def after(self, step: Step) -> None:
        """Take the step's action, and add what it did."""


def _number(moves: Moves, action: str) -> int:
    if action not in moves.names:
        near = get_close_matches(str(action), moves.names, 3, 0.3) or moves.names[:3]
        raise ValueError(f"{moves.name} has no action {action!r}. It has {', '.join(near)}...")
    return moves.names.index(action)


def _obeying(scorer: Scorer, forced: Mapping[int, int]) -> Scorer:
    """Leave a forced action as the only one, if any hypothesis may take it."""

    def scores(state: Any, parents: np.ndarray, legal: np.ndarray) -> np.ndarray:
        found, action = scorer(state, parents, legal), forced.get(state.step)
        if action is None or not legal[:, action].any():
            return found
        return np.where(np.arange(found.shape[1]) == action, found, -np.inf)

    return scores


def narrate(
    moves: Moves,
    size: int,
    narrator: Narrator,
    scorer: Scorer | None,
    beam: int | None,
    forced: Forced,
    pinned: Forced,
) -> list[Step]:
    """Follow the scorer, or else the oracle. `pinned` actions are forced, but not shown so."""
    chosen = {step: _number(moves, action) for (_, step), action in {**pinned, **forced}.items()}
    state, found, steps = Cursors.start(np.array([size])), None, list[Step]()
    if scorer:
        found = search(moves, state, _obeying(scorer, chosen), beam or 1)
        chosen = dict(enumerate(found.winners().tolist())) | chosen
    while not moves.finished(state)[0]:
        step = narrator.before(state)
        number = chosen[state.step] if state.step in chosen else _number(moves, step.oracle or "")
        step.action, step.forced = moves.names[number], (moves.name, state.step) in forced
        if not (choice := step.choices[number]).legal:
            raise ValueError(f"Step {state.step}, {step.action}. {choice.reason}")
        narrator.after(step)
        moves.apply(state, np.array([number]))
        steps.append(step)
    for _, number in forced:
        if not 0 <= number < len(steps):
            raise IndexError(f"{moves.name} has steps 0 to {len(steps) - 1}, not {number}.")
    if found and beam:
        add_rivals(steps, found, list(moves.names))
    return steps


def way_to(forced: Forced, steps: list[Step]) -> Forced:
    """The actions before the last forced one, since a beam might find another way there."""
    name, end = max(forced, default=("", 0))
    return {(name, number): step.action for number, step in enumerate(steps[:end])}
