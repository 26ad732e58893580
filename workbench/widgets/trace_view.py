"""The widget that plays a trace."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import traitlets

from workbench.transitions.trace import Step, Trace

from .assets import TRACE_MODULE, TRACE_SHEETS, asset
from .controls import in_words
from .scripted import Scripted
from .trace_scene import first_position, scene_json, snapshot

if TYPE_CHECKING:
    import pandas as pd


class TraceView(Scripted):
    """Play a trace. Only forcing an action, or following another guide, waits for the kernel.

    `trace` is the one on show, with whatever has been forced by clicking. `position` counts steps
    through all its components. With `practice` on, the reader picks each action.
    """

    _esm = TRACE_MODULE
    _css = asset("theme.css", *TRACE_SHEETS)
    trace: Any = traitlets.Instance(Trace, allow_none=True, read_only=True)
    scene = traitlets.Unicode().tag(sync=True)
    position = traitlets.Int(min=0).tag(sync=True)
    practice = traitlets.Bool().tag(sync=True)
    error = traitlets.Unicode().tag(sync=True)

    def __init__(self, trace: Trace | None = None, **traits: Any) -> None:
        self._unforced: Trace | None = None
        self._input = 0  # counts the inputs shown; practice keeps its score while this stays
        self._turn = 0  # counts the scenes sent; a request names the one that it was made in
        super().__init__(**traits)
        self.on_msg(self._answer)
        self.show(trace, traits.get("position"))

    def show(self, trace: Trace | None, position: int | None = None) -> None:
        """Play another trace, by default from the start of its last component. None empties it."""
        if not isinstance(trace, Trace | None):
            raise TypeError(
                f"A TraceView shows a Trace, not a {type(trace).__name__}. "
                "Get one from parser.trace(sentence) or wb.ArcStandard().trace(tree)."
            )
        if trace and self.practice and trace.follows != "oracle" and "oracle" in trace.can_follow:
            trace = trace.following("oracle")
        self._unforced = None
        self._input += 1
        self._play(trace, position)

    def _play(self, trace: Trace | None, position: int | None) -> None:
        if trace and not trace.forced:
            self._unforced = trace
        stamps = {"input": self._input, "turn": self._turn + 1}
        scene = scene_json(trace, True, self._unforced, **stamps) if trace else ""
        self._turn += 1
        with self.hold_sync():
            self.scene, self.error = scene, ""
            self.position = first_position(trace) if trace and position is None else position or 0
        self.set_trait("trace", trace)

    @property
    def step(self) -> Step | None:
        """The step on show, or None at the end."""
        steps = [step for track in self._shown.tracks for step in track.steps]
        return steps[self.position] if self.position < len(steps) else None

    def go_to(self, step: int, component: str | None = None) -> None:
        """Show a step, by default of the last component."""
        self.position = self._position_of(step, component)

    def force(self, step: int, action: str, component: str | None = None) -> None:
        """Take another action at a step, and show how the trace goes on from there."""
        forced = self._shown.force(step, action, component)
        self._play(forced, self._position_of(step, component) + self.practice)

    def undo(self) -> None:
        """Take back the last forced action."""
        trace = self._shown
        if trace.forced and trace.rerun:
            last = max(trace.forced, key=lambda key: self._position_of(key[1], key[0]))
            kept = {key: action for key, action in trace.forced.items() if key != last}
            self._play(trace.rerun(trace.follows, kept), self._position_of(last[1], last[0]))

    def follow(self, guide: str) -> None:
        """Follow the "model" or the "oracle" through the same input, with nothing forced."""
        trace = self._shown.following(guide)
        self.practice = self.practice and guide == "oracle"
        self._play(trace, self.position)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each step of the trace on show."""
        return self._shown.to_frame()

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Save the trace on show as one page that needs neither a kernel nor a network."""
        self._shown.save_html(path)

    @property
    def _shown(self) -> Trace:
        if self.trace is None:
            raise ValueError("This view has no trace yet. Give it one with show(trace).")
        return self.trace

    def _position_of(self, step: int, component: str | None) -> int:
        tracks = self._shown.tracks
        track = tracks[-1] if component is None else self._shown[component]
        if not 0 <= step <= len(track.steps):
            raise IndexError(f"{track.name} has steps 0 to {len(track.steps) - 1}, not {step}.")
        earlier = tracks[: [each.name for each in tracks].index(track.name)]
        return sum(len(each.steps) for each in earlier) + step

    @traitlets.observe("practice")
    def _start_practice(self, change: Any) -> None:
        """A student is judged along the oracle's path."""
        trace = self.trace
        if change.new and trace and trace.follows != "oracle" and "oracle" in trace.can_follow:
            self._reporting(lambda: self._play(trace.following("oracle"), self.position))

    def _answer(self, _: object, request: Any, buffers: object) -> None:
        if request["turn"] != self._turn:  # a second click, made before the first was answered
            return
        asked: dict[str, Any] = {"force": self.force, "undo": self.undo, "follow": self.follow}
        self._reporting(lambda: asked[request["do"]](*request["with"]))

    def _reporting(self, action: Callable[[], None]) -> None:
        """Show an error in the player, since from a callback it would reach nobody."""
        self.error = ""
        try:
            action()
        except Exception as error:
            self.error = in_words(error)

    def __repr__(self) -> str:
        return "<TraceView>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        data, _ = super()._repr_mimebundle_(**options) or ({}, {})
        return data | ({"image/svg+xml": str(snapshot(self.trace))} if self.trace else {})

    def close(self) -> None:
        if self.comm is not None:
            self.layout.close()
        super().close()
        self._unforced = None
        self.set_trait("trace", None)
        self.scene = ""
