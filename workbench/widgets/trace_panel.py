"""The Trace tab: a parser's steps, or an oracle's, on a typed sentence or the session's data."""

import inspect
import threading
from functools import cached_property
from typing import Any

import ipywidgets

from workbench.model.analysis.spreadsheets import table_bytes
from workbench.transitions.parser import Parser
from workbench.transitions.pipeline import MAX_BEAM, Pipeline
from workbench.transitions.sentences import as_sentence
from workbench.transitions.spinn import SPINN
from workbench.transitions.systems import SYSTEMS, System
from workbench.transitions.trace import Trace
from workbench.transitions.walk import has_gold
from workbench.trees import Pair, Pairs, Tree

from .controls import Html, Message, button, on_change, row, set_visible
from .downloads import Downloads
from .markup import tag
from .pager import Pager
from .pages import page
from .session import Session, SessionPanel
from .splits import splits_of
from .trace_view import TraceView

_ENGLISH = "English parser (bundled)"
_ORACLES = {f"{name} oracle": system for name, system in SYSTEMS.items() if system.columns}
_SIDES = [("first", 0), ("second", 1)]


class TracePanel(SessionPanel):
    """Trace with a model of the session's, the bundled parser, or a transition system's oracle.

    `view` is the player, and `trace` what it shows. While not `awake`, it computes nothing.
    """

    def __init__(self, session: Session | None = None, awake: bool = True) -> None:
        self.session, self._awake = session or Session(), awake
        self.message, self.view, self._empty = Message(), TraceView(), Html()
        self.tracer = ipywidgets.Dropdown(description="Parser or system").add_class("wb-medium")
        self.beam = ipywidgets.BoundedIntText(1, min=1, max=MAX_BEAM, description="Beam")
        self.sentence = ipywidgets.Text(
            description="Sentence", placeholder="type one and press Enter", continuous_update=False
        ).add_class("wb-wide")
        self.split = ipywidgets.Dropdown(description="Split").add_class("wb-narrow")
        self.side = ipywidgets.Dropdown(options=_SIDES, description="Of the pair")
        self.pager = Pager(lambda _: self._turn(), self.split, self.side.add_class("wb-narrow"))
        self.back = button("Back to the data", self._return_to_data)
        files = {"Page (HTML)": self._page, "Steps (CSV)": self._table}
        self.downloads = Downloads(files, self.message)
        self._tracers: dict[str, Any] = {}
        self._given: Any = None  # a model from Python stays on offer after a run replaces it
        self._newest: Any = None
        self._seen: Any = None  # the session's example, as of the last refresh
        self._handed: Any = None  # that example, while it is shown in place of the pager's
        self._data: Any = None  # that it came from
        self._follows = "model"
        self._traced: tuple[Any, ...] = ()
        self._lock = threading.RLock()  # the training thread refreshes this panel too
        self._refreshing = False
        controls = row(self.tracer, self.beam, self.sentence, self.back)
        parts = (controls, self.pager, self.message, self._empty, self.view, self.downloads)
        super().__init__(*parts, kind="wb-trace-panel")
        on_change(self.refresh, self.tracer, self.beam, self.sentence, self.split, self.side)
        self.view.observe(self._remember_guide, "trace")
        self.follow(self._catch_up, "data", "model", "runs", "revision", "parser", "example")

    @property
    def trace(self) -> Trace | None:
        return self.view.trace

    def refresh(self) -> None:
        """Catch up with the session, and with the model's weights as they are now."""
        with self._lock:
            if not self._awake or self._refreshing:
                return
            self._refreshing = True
            try:
                self._offer_tracers()
                self._offer_examples()
            finally:
                self._refreshing = False
            self._turn()

    def _catch_up(self) -> None:
        if self.data is not self._data:
            self._data, self._handed = self.data, None
        self.refresh()

    def _offer_tracers(self) -> None:
        session, chosen = self.session, self.tracer.value
        if session.model_is_given:
            self._given = session.model
        runs = {name: run.model for name, run in session.named_runs().items()}
        offered = {"from Python": self._given, **runs, "your parser": session.parser}
        models = {name: model for name, model in offered.items() if _can_trace(model)}
        self._tracers = {**models, _ENGLISH: None, **_ORACLES}
        if session.model is not self._newest:
            self._newest = session.model
            chosen = next((n for n, model in models.items() if model is session.model), chosen)
        if chosen not in self._tracers:
            chosen = _ENGLISH if session.data is None else "arc-standard oracle"
        self.tracer.options = list(self._tracers)
        self.tracer.value = chosen
        set_visible(self.beam, chosen == _ENGLISH or _takes(self._tracers[chosen], "beam"))

    def _offer_examples(self) -> None:
        data, typed, chosen = self.session.data, self.sentence.value.strip(), self.split.value
        if data is not None:
            splits = splits_of(data)
            self.split.options = list(splits)
            self.split.value = next(n for n in [chosen, "all", "dev", *splits] if n in splits)
            set_visible(self.side, isinstance(splits[self.split.value], Pairs))
            self.pager.browse(splits[self.split.value])
        if (example := self.session.example) is not self._seen:
            self._seen = example
            is_paged = isinstance(example, Tree | Pair) and example == self._paged()
            self._handed = None if is_paged else example
        elsewhere = bool(typed) or self._handed is not None
        set_visible(self.pager, data is not None and not elsewhere)
        set_visible(self.back, data is not None and elsewhere)

    def _paged(self) -> Any:
        if self.session.data is None or self.pager.index is None:
            return None
        return splits_of(self.session.data)[self.split.value][self.pager.index]

    def _return_to_data(self) -> None:
        self._handed, self.sentence.value = None, ""
        self.refresh()

    def _turn(self) -> None:
        """Trace what the controls ask for, unless it is on show, with the reader's place in it."""
        with self._lock:
            if self._refreshing:
                return
            data, typed = self.session.data, self.sentence.value.strip()
            example = typed or (self._paged() if self._handed is None else self._handed)
            tracer = self._tracers[self.tracer.value]
            source = typed or (id(data), self.split.value, self.pager.index, id(self._handed))
            revision = self.session.revision if _can_trace(tracer) else None
            wanted = (
                source,
                self.side.value,
                self.tracer.value,
                id(tracer),
                self.beam.value,
                revision,
            )
            if wanted == self._traced:
                return
            same_steps = wanted[:-2] == self._traced[:-2] and self.trace is not None
            self._traced = wanted
            if example is None:
                self.message.show(None)
                hint = "Type a sentence, or load some data, to see it parsed one step at a time."
                return self._show_nothing(hint if data is None else "No example matches.")
            with self.message.catching():
                try:
                    trace = self._trace(tracer, example)
                    self.view.show(trace, self.view.position if same_steps else None)
                except Exception:
                    self._show_nothing(None)  # the last trace could be taken for the answer
                    raise
                self._empty.show(None)
                set_visible(self.view, True)
                set_visible(self.downloads, True)

    def _trace(self, tracer: Any, example: Any) -> Trace:
        tracer = self._english if tracer is None else tracer
        borrowed, options = [], {}
        if isinstance(example, Pair) and _takes(tracer, "side"):
            options["side"] = self.side.value
        elif isinstance(example, Pair):
            example = example[self.side.value]
        if _lacks_gold(tracer, example):
            name, parser = self._parser()
            example = parser.parse(as_sentence(example))
            borrowed.append(f"With no gold tree here, the oracle aims at the parse by {name}.")
        if _takes(tracer, "beam") and self.beam.value > 1:
            options["beam"] = self.beam.value
        trace: Trace = tracer.trace(example, **options)
        if trace.follows != self._follows and self._follows in trace.can_follow:
            trace = trace.following(self._follows)
        return _noting(trace, borrowed)

    def _parser(self) -> tuple[str, Pipeline]:
        for model in (self.session.parser, self.session.model):
            wirings = model.wirings.values() if isinstance(model, Pipeline) else ()
            if any(wiring.actions.system.parses for wiring in wirings):
                return "your parser", model
        return "the bundled English parser", self._english

    @cached_property
    def _english(self) -> Parser:
        return Parser.english()

    def as_page(self) -> str:
        if self.trace is None:
            raise ValueError("No trace is on show, so there is nothing to save.")
        return page(self.trace)

    def _page(self) -> tuple[str, bytes]:
        return "trace.html", self.as_page().encode()

    def _table(self) -> tuple[str, bytes]:
        steps = self.view.to_frame()
        steps[["stack", "buffer"]] = steps[["stack", "buffer"]].map(" ".join)
        return "trace.csv", table_bytes(steps.loc[:, :"buffer"], ".csv")

    def _remember_guide(self, change: Any) -> None:
        """Whoever chose the oracle for one sentence wants it for the next."""
        if change.new and len(change.new.can_follow) > 1:
            self._follows = change.new.follows

    def _show_nothing(self, words: str | None) -> None:
        self.view.show(None)
        set_visible(self.view, False)
        set_visible(self.downloads, False)
        self._empty.show(tag("div", words, class_="wb-empty") if words else None)


def _can_trace(model: Any) -> bool:
    return hasattr(model, "trace") and not isinstance(model, System)


def _takes(tracer: Any, option: str) -> bool:
    return _can_trace(tracer) and option in inspect.signature(tracer.trace).parameters


def _lacks_gold(tracer: Any, example: Any) -> bool:
    """Whether the tracer can only follow a gold answer, and this sentence comes without one."""
    if isinstance(tracer, System):
        return not has_gold(tracer, as_sentence(example))
    is_given = isinstance(tracer, SPINN) and tracer.transitions == "given"
    return is_given and not isinstance(example, Pair) and as_sentence(example).parents is None


def _noting(trace: Trace, notes: list[str]) -> Trace:
    """Add notes that stay when the trace is run again."""
    trace.notes = [*notes, *trace.notes]
    if notes and (rerun := trace.rerun):
        trace.rerun = lambda follows, forced: _noting(rerun(follows, forced), notes)
    return trace
