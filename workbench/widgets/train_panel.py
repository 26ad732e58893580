"""The Train tab: start, pause, step, stop and resume runs, and watch them."""

import threading
from typing import Any

import ipywidgets

from workbench.blocks.base import Block
from workbench.model import Model
from workbench.training import Callback, Run
from workbench.trees.labels import doubt_about

from . import run_markup
from .controls import Html, Message, button, on_change, row, set_visible
from .figures import reading_figures
from .live import ChartsView, Paced, Redraw, RunView
from .markup import Markup, join, shorten, tag
from .pages import page
from .pinned import PinnedTree
from .recipe import Task, recipe
from .run_downloads import run_downloads
from .session import Session, SessionPanel
from .train_options import OptionsForm
from .trainer import Trainer

_UNFINISHED = ("ready", "paused", "stopped")
_SIDE_SHARE = 0.01  # of training time, for the readings and again for the pinned tree
_IN_FOREGROUND = "Training in the foreground. To stop, interrupt the kernel."


class TrainPanel(SessionPanel):
    """Train models while the notebook stays usable. While not `awake`, it draws nothing.

    Given data alone, it trains a design that suits the data. With `foreground`, a click trains
    in the kernel's own thread, for hosts that do not show what other threads draw.
    """

    def __init__(
        self,
        data: Any = None,
        design: Block | None = None,
        *,
        model: Model | None = None,
        foreground: bool = False,
        session: Session | None = None,
        awake: bool = True,
    ) -> None:
        self.session = session or Session(data=data, design=design, model=model)
        self._awake = awake
        self.message, self.options_form = Message(), OptionsForm()
        self._design, self._empty, self._table = Html(), Html(), Html()
        self.start_button = button("Start", self.start, primary=True)
        self.pause_button = button("Pause", self.pause)
        self.step_button = button("Step", self.step, tooltip="Train on one batch")
        self.stop_button = button("Stop", self.stop)
        self.resume_button = button("Resume", self.resume)
        self.foreground = ipywidgets.Checkbox(foreground, description="Foreground", indent=False)
        self.overlay = ipywidgets.Checkbox(True, description="Overlay the runs", indent=False)
        self.run_menu = ipywidgets.Dropdown(description="Run").add_class("wb-narrow")
        self.view, self.readings, self.pinned = RunView(), ChartsView(), PinnedTree(self.session)
        self.readings.add_class("wb-readings")
        self.downloads = run_downloads(
            lambda: (self.run_menu.value, self.run), self.as_page, self.message
        )
        self._trainer = Trainer(self.session)
        self._recipe: Block | None = None
        self._lock = threading.RLock()  # the training thread draws too
        buttons = (self.start_button, self.pause_button, self.step_button, self.stop_button)
        controls = row(*buttons, self.resume_button, self.foreground, self.overlay, self.run_menu)
        results = (self.view, self.readings, self._table, self.downloads, self.pinned)
        parts = (self._design, self.options_form, controls, self.message, self._empty, *results)
        super().__init__(*parts, kind="wb-train")
        if session is None:  # no Compose panel will choose a design
            self.follow(self._suit_design, "data", "model")
        self.follow(self._list_runs, "runs", "revision")
        self.follow(self._draw, "data")
        self.follow(self._name_design, "design", "data")
        on_change(self._draw, self.overlay, self.run_menu)
        on_change(self._share_options, *self.options_form.controls)
        self._share_options()

    @property
    def run(self) -> Run | None:
        """The run on show, which Step and Resume go on with."""
        return self._trainer.training or self.session.named_runs().get(self.run_menu.value)

    def start(self) -> None:
        """Train a new model, or the one given from Python."""
        self._train(None)

    def step(self) -> None:
        """Train on one batch: the next of the run on show, or else the first of a new run."""
        run = self.run
        self._train(run if run and run.status in _UNFINISHED else None, one_step=True)

    def resume(self) -> None:
        """Go on from where the run left off, or for more epochs if it has finished."""
        if run := self.run:
            epochs = self.options_form.epochs.value if run.status == "finished" else None
            self._train(run, epochs=epochs)

    def pause(self) -> None:
        if self._trainer.asked is None:
            self._trainer.ask(Run.pause)

    def stop(self) -> None:
        self._trainer.ask(Run.stop)
        if not self._trainer.busy:
            self._settle()

    def wait(self, timeout: float | None = None) -> None:
        """Block until training ends."""
        self._trainer.wait(timeout)

    def as_page(self) -> str:
        """The report of the run on show, with the others' curves if they are overlaid."""
        if self.run is None:
            raise ValueError("Nothing has been trained, so there is nothing to save.")
        runs = self.session.named_runs()
        if len(runs) < 2 or not self.overlay.value:
            return page(self.run)
        return page(self.run, title=f"Training report: {self.run_menu.value}", runs=runs)

    def wake(self, awake: bool) -> None:
        with self._lock:
            self._awake = awake
            self._draw()

    def close(self) -> None:
        if self.comm is not None:
            self._awake = False
            self._trainer.ask(Run.stop)
            self.wait()
        super().close()

    def _settle(self) -> None:
        """Carry out a Stop that found the run paused, and tell the panels of the new weights."""
        if self._trainer.asked is Run.stop and (run := self.run) and run.status == "paused":
            run.stop()
        self.session.revision += 1

    def _train(self, run: Run | None, one_step: bool = False, epochs: int | None = None) -> None:
        trainer, foreground = self._trainer, self.foreground.value
        if trainer.busy:  # a second click can arrive before the button greys out
            return
        new_run = trainer.plan(self.options_form.chosen)
        sides = (Paced(draw, _SIDE_SHARE) for draw in (self._draw_readings, self._draw_pinned))
        views: list[Callback] = [Redraw(self._draw_curves), *sides]

        def work() -> None:
            try:
                with self.message.catching("Encoding the data…" if run is None else None):
                    chosen = run or new_run()
                    self.message.show(None)
                    if foreground:
                        self.message.say(_IN_FOREGROUND)
                    trainer.advance(chosen, one_step, epochs, views)
                    self.message.show(None)
            except KeyboardInterrupt:  # before the first batch
                self.message.say("Interrupted.")
            finally:
                trainer.busy = False
                self._settle()

        trainer.busy, trainer.asked = True, None
        self._update_buttons()
        trainer.launch(work, foreground)

    def _share_options(self) -> None:
        self.session.options = self.options_form.chosen

    def _suit_design(self) -> None:
        session = self.session
        if session.model_is_given:
            session.design = session.model.design
        elif session.data is not None and session.design in (None, self._recipe):
            examples = session.data.train
            task = Task() if isinstance(examples, list) else Task.of(examples)
            session.design = self._recipe = recipe(task.cells[0], task)

    def _name_design(self) -> None:
        design = self.session.design
        words = "" if design is None else shorten(repr(design), 240)
        if not words and "Compose" in self.session.tabs:
            words = "Compose a design first."
        boxes = [tag("div", words, class_="wb-code")] if words else []
        self._design.show(join([*boxes, *self._doubts(design)]))
        with self._lock:
            self._update_buttons()

    def _doubts(self, design: Any) -> list[Markup]:
        labels = getattr(getattr(self.session.data, "train", None), "labels", ())
        if not (repr(design).endswith("Classify()") and (doubt := doubt_about(labels))):
            return []
        advice = "This design takes them for classes. For scores, end it in Regress instead."
        return [tag("div", f"{doubt} {advice}", class_="wb-finding")]

    def _list_runs(self) -> None:
        with self._lock:
            names = tuple(self.session.named_runs())
            if names != self.run_menu.options:
                awake, self._awake = self._awake, False
                self.run_menu.options = names
                self.run_menu.value = names[-1] if names else None
                self._awake = awake
            self._draw()

    def _draw(self) -> None:
        with self._lock:
            run, several = self.run, len(self.session.runs) > 1
            self._update_buttons()
            for part in (self.view, self.readings, self.downloads):
                set_visible(part, run is not None)
            for part in (self.overlay, self.run_menu):
                set_visible(part, several)
            first = "Press"
            if self.session.data is None:
                first = f"{self.session.asks_for_data()}, then press"
            hint = tag("div", f"{first} Start, and the curves appear here.", class_="wb-empty")
            self._empty.show(None if run else hint)
            listed = self.session.named_runs(), self.session.data_names()
            self._table.show(run_markup.runs_table(*listed) if several else None)
            if run:
                self._draw_curves(run, None)
                self._draw_readings(run)
            self._draw_pinned(run)

    def _overlaid(self) -> dict[str, list[Run]] | None:
        named = self.session.named_runs()
        return {name: [run] for name, run in named.items()} if self.overlay.value else None

    def _draw_curves(self, run: Run, seconds_left: float | None) -> None:
        with self._lock:
            if self._awake:
                self.readings.reserve(3)
                self.view.show(run, self._overlaid(), seconds_left)

    def _draw_readings(self, run: Run) -> None:
        with self._lock:
            if self._awake:
                self.readings.draw(reading_figures(run, self._overlaid()))

    def _draw_pinned(self, run: Run | None) -> None:
        if self._awake:
            self.pinned.show(run)

    def _update_buttons(self) -> None:
        session, busy = self.session, self._trainer.busy
        status = run.status if (run := self.run) else None
        can_start = session.data is not None and session.design is not None
        can_hear = busy and not self.foreground.value
        self.start_button.disabled = busy or not can_start
        self.pause_button.disabled = not can_hear
        self.step_button.disabled = busy or not (can_start or status in _UNFINISHED)
        self.stop_button.disabled = not (can_hear if busy else status == "paused")
        self.resume_button.disabled = busy or status not in (*_UNFINISHED, "finished")
        self.resume_button.description = "Train more" if status == "finished" else "Resume"
        self.foreground.disabled = self.run_menu.disabled = busy
