"""The record of one run of a transition system: all that a view of it needs, as plain data.

Pipelines, SPINN and the transducer all give one. A *node* is a word's index from 0, ROOT (-1), or,
counting on from the words, one of `Trace.phrases`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from workbench import display

if TYPE_CHECKING:
    import pandas as pd

MAX_TRACED_WORDS = 300  # every step keeps its whole stack and buffer

Forced = Mapping[tuple[str, int], str]  # by track name and step, the action to take there


class Arc(NamedTuple):
    head: int
    dependent: int
    label: str = ""


class Choice(NamedTuple):
    """One action that a step could be asked to take."""

    action: str
    probability: float | None  # among the legal actions, so 0 if illegal; None without a network
    legal: bool
    correct: bool | None  # whether the oracle allows it; None if the oracle has no opinion
    reason: str  # why it is illegal, right or wrong, in a sentence or two
    score: float | None = None  # the logit, which ranks illegal actions too


class Feature(NamedTuple):
    """The value of a fixed feature, and the node that it was read from, if any."""

    name: str
    value: str
    node: int | None = None


class Link(NamedTuple):
    """A linked feature: it read `layer` at `step` of `track`, or zeros if the step is -1."""

    name: str
    track: str
    step: int
    layer: str


class Rival(NamedTuple):
    """A hypothesis in the beam after a step."""

    actions: tuple[str, ...]
    log_probability: float
    wins: bool  # whether the final answer goes on from it


@dataclass
class Step:
    """The state before an action, what was weighed, and what the action did."""

    action: str
    stack: tuple[int, ...] = ()  # nodes, from the bottom
    buffer: tuple[int, ...] = ()  # nodes, from the front
    choices: list[Choice] = field(default_factory=list)  # every action, the highest score first
    oracle: str | None = None  # the action that the oracle would take
    forced: bool = False
    arcs: list[Arc] = field(default_factory=list)  # made by this step
    tags: dict[int, str] = field(default_factory=dict)  # given by this step, by node
    features: list[Feature] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    rivals: list[Rival] = field(default_factory=list)  # the best first; empty without a beam
    emits: str | None = None  # a transducer's output symbol
    attention: dict[int, float] = field(default_factory=dict)  # by word of the block being read

    def choice(self, action: str) -> Choice:
        for choice in self.choices:
            if choice.action == action:
                return choice
        raise KeyError(f"There is no action {action!r} at this step.")

    @property
    def predicted(self) -> str | None:
        """The legal action that the network scores highest."""
        return next((c.action for c in self.choices if c.legal and c.probability is not None), None)

    @property
    def disagrees(self) -> bool:
        """Whether the oracle objects to the action taken, or to the network's favourite."""
        watched = (self.action, self.predicted)
        return any(c.correct is False for c in self.choices if c.action in watched)


@dataclass
class Track:
    """The steps of one component."""

    name: str
    system: str
    steps: list[Step]
    stack: tuple[int, ...] = ()  # after the last step
    buffer: tuple[int, ...] = ()
    activations: dict[str, np.ndarray] = field(default_factory=dict)  # by layer: [steps, width]

    def arcs(self, step: int | None = None) -> list[Arc]:
        """The arcs made before a step, or by the end."""
        return [arc for earlier in self.steps[:step] for arc in earlier.arcs]

    @property
    def first_disagreement(self) -> int | None:
        return next((k for k, step in enumerate(self.steps) if step.disagrees), None)


@dataclass(repr=False)
class Trace(display.Viewable):
    """Each step of each component on one input. It displays itself as a player."""

    words: list[str]  # or a transducer's input frames, as text
    tracks: list[Track]
    follows: str  # "model" or "oracle"
    result: Any = None  # the parsed Tree, the predicted class, or the output symbols
    phrases: list[str] = field(default_factory=list)  # a caption for each node beyond the words
    gold_arcs: list[Arc] = field(default_factory=list)
    forced: Forced = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # Runs the same input again, from (follows, forced).
    rerun: Callable[[str, Forced], Trace] | None = field(default=None, compare=False)
    can_follow: tuple[str, ...] = ()  # the values of `follows` that `rerun` accepts
    title: str = ""  # the input in a line; by default, its words

    def __post_init__(self) -> None:
        self.title = self.title or " ".join(self.words)

    def __getitem__(self, name: str) -> Track:
        for track in self.tracks:
            if track.name == name:
                return track
        raise KeyError(f"There is no component {name!r}, only {[t.name for t in self.tracks]}.")

    def caption(self, node: int) -> str:
        return "ROOT" if node < 0 else [*self.words, *self.phrases][node]

    @property
    def first_disagreement(self) -> tuple[str, int] | None:
        """The track and step where the oracle first objects."""
        found = ((track.name, track.first_disagreement) for track in self.tracks)
        return next(((name, step) for name, step in found if step is not None), None)

    def force(self, step: int, action: str, component: str | None = None) -> Trace:
        """Take another action at a step, by default of the last component, and go on from there.

        Actions that were forced earlier stay; those that came later are dropped.
        """
        track = self.tracks[-1] if component is None else self[component]
        if not 0 <= step < len(track.steps):
            raise IndexError(f"{track.name} has steps 0 to {len(track.steps) - 1}, not {step}.")
        names = [each.name for each in self.tracks]
        now = (names.index(track.name), step)
        kept = {key: a for key, a in self.forced.items() if (names.index(key[0]), key[1]) < now}
        return self._again(self.follows, kept | {(track.name, step): action})

    def following(self, follows: str) -> Trace:
        """The same input, following the "model" or the "oracle", with nothing forced."""
        if follows not in self.can_follow:
            raise ValueError(f"This trace can follow {list(self.can_follow)}, not {follows!r}.")
        return self._again(follows, {})

    def _again(self, follows: str, forced: Forced) -> Trace:
        if self.rerun is None:
            raise ValueError("This trace has no model or system behind it to run again.")
        return self.rerun(follows, forced)

    def to_frame(self) -> pd.DataFrame:
        """A row for each step of each component."""
        import pandas as pd

        captions = [*self.words, *self.phrases, "ROOT"]
        rows = [
            {
                "component": track.name,
                "step": number,
                "action": step.action,
                "probability": step.choice(step.action).probability if step.choices else None,
                "predicted": step.predicted,
                "oracle": step.oracle,
                "disagrees": step.disagrees,
                "forced": step.forced,
                "stack": [captions[node] for node in step.stack],
                "buffer": [captions[node] for node in step.buffer],
                "arcs": step.arcs,
                "features": {feature.name: feature.value for feature in step.features},
                "links": step.links,
                "activations": {layer: rows[number] for layer, rows in track.activations.items()},
            }
            | {key: value for key in ("rivals", "emits", "attention") if (value := vars(step)[key])}
            for track in self.tracks
            for number, step in enumerate(track.steps)
        ]
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        lines = [f"Trace of {self.title!r}, following the {self.follows}"]
        lines += [f"  {t.name}: {' '.join(step.action for step in t.steps)}" for t in self.tracks]
        return "\n".join([*lines, *self.notes])
