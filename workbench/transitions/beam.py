"""Beam search over a batch of sentences."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from workbench.transitions.derivations import check_progress

# From states, the row that each had in the previous call, and which actions are legal: to the
# log-probability of each action, with minus infinity for those that may not be taken.
Scorer = Callable[[Any, np.ndarray, np.ndarray], np.ndarray]


class Level(NamedTuple):
    """The hypotheses that are kept after a step: by sentence, and the best first."""

    sentence: np.ndarray
    parent: np.ndarray  # in the level before
    action: np.ndarray
    total: np.ndarray


class Search(NamedTuple):
    levels: list[Level]
    lengths: np.ndarray  # by sentence: the steps of its best finished hypothesis
    ends: np.ndarray  # and that hypothesis's row in its last level

    def winners(self) -> np.ndarray:
        """The actions of each sentence's best hypothesis, one sentence after another."""
        actions, rows = np.empty(self.lengths.sum(), dtype=np.int64), self.ends.copy()
        starts = np.cumsum(self.lengths) - self.lengths
        for step, level in reversed(list(enumerate(self.levels))):
            live = np.flatnonzero(self.lengths > step)
            actions[starts[live] + step] = level.action[rows[live]]
            rows[live] = level.parent[rows[live]]
        return actions


def best_of_each(groups: np.ndarray, totals: np.ndarray, width: int) -> np.ndarray:
    """The rows of each group's `width` highest totals: by group, and the best first."""
    order = np.lexsort((-totals, groups))
    ranks = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return order[ranks < width]


def search(actions: Any, state: Any, scorer: Scorer, width: int) -> Search:
    """Keep the `width` best legal extensions of each sentence, by summed log-probability.

    It steps `Actions` over a `State`, or `Moves` over `Cursors`.
    """
    return deque(searching(actions, state, scorer, width), 1)[0][0]


def searching(actions: Any, state: Any, scorer: Scorer, width: int) -> Iterator[tuple[Search, Any]]:
    """The search so far and its hypotheses, after each step and before asking which have ended."""
    found = Search([], *np.zeros((2, len(state)), dtype=np.int64))
    best, totals = np.full(len(state), -np.inf), np.zeros(len(state))
    rows = parents = np.arange(len(state))  # of each state: in the last level, in the last call
    while len(state):
        check_progress(actions, state)
        scores = scorer(state, parents, actions.legal(actions.places(state)))
        top = np.argsort(-scores, axis=1, kind="stable")[:, :width]
        parents, column = np.nonzero(np.take_along_axis(scores, top, 1) > -np.inf)
        taken = top[parents, column]
        totals = totals[parents] + scores[parents, taken]
        kept = best_of_each(state.sentence[parents], totals, width)
        parents, taken, totals = parents[kept], taken[kept], totals[kept]
        state = state.fork(parents)
        actions.apply(state, taken)
        found.levels.append(Level(state.sentence, rows[parents], taken, totals))
        yield found, state
        done = actions.system.finished(state)
        ended = np.flatnonzero(done & (totals > best[state.sentence]))
        ended = ended[best_of_each(state.sentence[ended], totals[ended], 1)]
        sentences = state.sentence[ended]
        best[sentences], found.ends[sentences] = totals[ended], ended
        found.lengths[sentences] = state.step
        # Totals only fall, so a hypothesis that is behind a finished one is lost.
        rows = np.flatnonzero(~done & (totals > best[state.sentence]))
        state, parents, totals = state.view(rows), parents[rows], totals[rows]
