"""The Inspect tab: a model's work on one example after another."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import ipywidgets
import numpy as np

from workbench.training.examples import labels_of

from .controls import Html, Message, Panel, button, on_change, row, set_visible
from .figures import score_name
from .markup import tag, tiles
from .pager import Pager
from .session import Session
from .splits import splits_of
from .tree_view import TreeView

_ALL, _MISTAKES = "all examples", "mistakes"


class InspectPanel(Panel):
    """Page through the session's data under its model. While not `awake`, it computes nothing."""

    def __init__(self, session: Session, awake: bool = True) -> None:
        self.session, self._awake = session, awake
        self.message, self.view, self._scores, self._empty = Message(), TreeView(), Html(), Html()
        self.model = ipywidgets.Dropdown(description="Model")
        self.split = ipywidgets.Dropdown(description="Split").add_class("wb-narrow")
        self.only = ipywidgets.Dropdown(options=[_ALL, _MISTAKES], description="Show")
        self.score_button = button("Score this split", self._score)
        self.pager = Pager(self._inspect)
        self._controls = row(self.model, self.split, self.only, self.score_button)
        self._models: dict[str, Any] = {}
        self._given: Any = None
        self._lock = threading.RLock()  # the training thread refreshes this panel too
        self._refreshing = False
        parts = (self._controls, self._scores, self.pager, self.message, self._empty, self.view)
        super().__init__(*parts, kind="wb-inspect")
        on_change(self._choose_model, self.model)
        on_change(self.refresh, self.split, self.only)
        session.observe(lambda _: self.refresh(), ["data", "model", "runs", "revision"])
        self.refresh()

    def wake(self, awake: bool) -> None:
        self._awake = awake
        self.refresh()

    def refresh(self) -> None:
        """Catch up with the session, and with the model's weights as they are now."""
        with self._lock:
            if self._awake and not self._refreshing:
                self._refreshing = True
                try:
                    self._refresh()
                finally:
                    self._refreshing = False

    def _refresh(self) -> None:
        session = self.session
        ready = session.model is not None and session.data is not None
        set_visible(self._controls, ready)
        set_visible(self.pager, ready)
        self._scores.show(None)
        if not ready:
            self.message.show(None)
            needed = "Train a model" if session.model is None else "Load some data"
            self._show_nothing(f"{needed} first. Then see here what happens at every node.")
            return
        self._models = {name: run.model for name, run in session.named_runs().items()}
        if session.model_is_given:
            self._given = session.model
        if self._given is not None:
            self._models = {"from Python": self._given, **self._models}
        self.model.options = list(self._models)
        self.model.value = [n for n, model in self._models.items() if model is session.model][-1]
        names, chosen = list(splits_of(session.data)), self.split.value
        self.split.options = names
        # A model from Python may never have seen this data, so all of it is fair to look at.
        liked = [chosen, "all" if session.model_is_given else None, "dev", names[0]]
        self.split.value = next(name for name in liked if name in names)

        with self._explaining():
            mistakes = self._mistakes() if self.only.value == _MISTAKES else None
            self.pager.browse(self._examples, mistakes)

    @property
    def _examples(self) -> Any:
        return splits_of(self.session.data)[self.split.value]

    def _mistakes(self) -> list[int]:
        """Return the wrong predictions, surest first, or for scores the largest errors first."""
        predicted = self.session.model.predict(self._examples)
        if "node" in predicted:
            raise ValueError("This model labels only nodes, so no whole example is right or wrong.")
        gold = labels_of(self._examples)
        if "label" in predicted:
            wrong = [
                label not in (None, guess)
                for label, guess in zip(gold, predicted["label"], strict=True)
            ]
            badness = predicted["confidence"].to_numpy() * wrong
        else:
            badness = np.abs(predicted["value"].to_numpy() - np.array(gold, dtype=float))
        return [int(index) for index in np.argsort(-badness, kind="stable") if badness[index] > 0]

    def _choose_model(self) -> None:
        if not self._refreshing:
            self.session.model = self._models[self.model.value]

    def _inspect(self, index: int | None) -> None:
        with self._lock, self._explaining():
            if index is None:
                return self._show_nothing("No example matches.")
            self.session.example = example = self._examples[index]
            self.view.show(self.session.model.inspect(example))
            self._empty.show(None)
            set_visible(self.view, True)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Show an error in place of the last tree, which could be taken for the answer."""
        with self.message.catching():
            try:
                yield
            except Exception:
                self._show_nothing(None)
                raise

    def _show_nothing(self, words: str | None) -> None:
        set_visible(self.view, False)
        self._empty.show(tag("div", words, class_="wb-empty") if words else None)

    def _score(self) -> None:
        with self.message.catching("Scoring…"):
            scores = self.session.model.evaluate(self._examples)
            numbers = ((key, value) for key, value in scores.items() if isinstance(value, Real))
            named = ((f"{self.split.value} {score_name(key)}", value) for key, value in numbers)
            self._scores.show(tiles(named))
