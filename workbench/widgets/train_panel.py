"""The Train tab: choose the options, then start, stop and resume in a thread."""

import threading
import warnings
from collections.abc import Callable
from typing import Any

import ipywidgets

from workbench.model import Model
from workbench.training import Callback, Options, Run, TrainingWarning
from workbench.training.options import DEFAULT_LR

from .controls import Html, Message, Panel, button, heading, on_change, row, set_visible
from .live import Redraw, RunView
from .markup import shorten, tag
from .session import Session
from .splits import NO_LABELS, lacks_labels

# The findings say the same in the widget; from a thread, a warning lands in some other cell.
warnings.filterwarnings("ignore", category=TrainingWarning, module=__name__)


class OptionsForm(ipywidgets.Box):
    """The commonest training options. They are checked when a run starts."""

    def __init__(self) -> None:
        defaults = Options()
        self.epochs = ipywidgets.IntText(defaults.epochs, description="Epochs")
        self.batch_size = ipywidgets.IntText(defaults.batch_size, description="Batch size")
        self.optimizer = ipywidgets.Dropdown(
            options=list(DEFAULT_LR), value=defaults.optimizer, description="Optimizer"
        ).add_class("wb-narrow")
        self.lr = ipywidgets.FloatText(defaults.lr, description="Learning rate", step=None)
        self.l2 = ipywidgets.FloatText(defaults.l2, description="L2", step=None)
        self.seed = ipywidgets.IntText(0, description="Seed")
        self.balanced = ipywidgets.Checkbox(description="Balance the classes", indent=False)
        self._fields = ("epochs", "batch_size", "optimizer", "lr", "l2", "seed")
        fields = row(*(getattr(self, name) for name in self._fields))
        super().__init__([heading("Training"), fields, self.balanced])
        self.controls = [*fields.children, self.balanced]
        self.add_class("wb-section")
        on_change(
            lambda: setattr(self.lr, "value", DEFAULT_LR[self.optimizer.value]), self.optimizer
        )

    @property
    def chosen(self) -> dict[str, Any]:
        options = {name: getattr(self, name).value for name in self._fields}
        return options | ({"class_weights": "balanced"} if self.balanced.value else {})


class _Stopper(Callback):
    """Carries a Stop that was pressed before the run could hear it."""

    def __init__(self, pressed: threading.Event) -> None:
        self._pressed = pressed

    def on_start(self, run: Run) -> None:
        if self._pressed.is_set():
            run.stop()


class TrainPanel(Panel):
    """Train models on the session's data while the notebook stays usable."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.message = Message()
        self.options_form, self._design = OptionsForm(), Html()
        self.start_button = button("Start", self.start, primary=True)
        self.stop_button = button("Stop", self.stop)
        self.resume_button = button("Resume", self.resume)
        self.overlay = ipywidgets.Checkbox(description="Show earlier runs", indent=False)
        self.view = RunView()
        self._empty = Html()
        self._redraw = Redraw(self.view)
        self._thread: threading.Thread | None = None
        self._training: Run | None = None
        self._stop_pressed = threading.Event()
        self._busy = False
        super().__init__(
            self._design,
            self.options_form,
            row(self.start_button, self.stop_button, self.resume_button, self.overlay),
            self.message,
            self._empty,
            self.view,
            kind="wb-train",
        )
        on_change(self._show_runs, self.overlay)
        session.observe(lambda _: self._show_runs(), ["runs", "revision"])
        session.observe(lambda _: self._update_buttons(), ["data", "design"])
        session.observe(lambda _: self._name_design(), "design")
        on_change(self._share_options, *self.options_form.controls)
        self._name_design()
        self._share_options()
        self._show_runs()

    def start(self) -> None:
        """Train a new model, or the one given from Python, in a thread."""
        session, options = self.session, self.options_form.chosen
        data, design = session.data, session.design
        given = session.model if session.model_is_given and session.model.design == design else None

        def work() -> None:
            if lacks_labels(data, design):
                raise ValueError(NO_LABELS)
            self.message.say("Encoding the data…")
            Options.named(options)  # refuse a bad option before the slow part
            model = Model(design, data.train, seed=options["seed"]) if given is None else given
            run = Run(model, data.train, data.dev if len(data.dev) else None, **options)
            self.message.show(None)
            session.add_run(run)
            self._fit(run, None)

        self._in_thread(work)

    def resume(self) -> None:
        """Go on from where the latest run stopped, or for more epochs if it has finished."""
        run = self.session.runs[-1]
        epochs = self.options_form.epochs.value if run.status == "finished" else None
        self._in_thread(lambda: self._fit(run, epochs))

    def stop(self) -> None:
        self._stop_pressed.set()
        if run := self._training:
            run.stop()

    def wait(self, timeout: float | None = None) -> None:
        """Block until training ends."""
        if self._thread:
            self._thread.join(timeout)

    def close(self) -> None:
        self.stop()
        self.wait()
        super().close()

    def _in_thread(self, work: Callable[[], None]) -> None:
        if self._busy:  # a second click can arrive before the button greys out
            return

        def guarded() -> None:
            with self.message.catching():
                work()
            self._busy = False
            self._update_buttons()

        self._busy = True
        self._stop_pressed.clear()
        self._update_buttons()
        self._thread = threading.Thread(target=guarded, name="workbench-training", daemon=True)
        self._thread.start()

    def _fit(self, run: Run, epochs: int | None) -> None:
        # A live plot from wb.train would open in whichever cell happened to be running.
        theirs = run.callbacks
        kept = [callback for callback in theirs if not isinstance(callback, Redraw)]
        run.callbacks = [*kept, _Stopper(self._stop_pressed), self._redraw]
        self._training = run
        try:
            run.fit(epochs)
        finally:
            run.callbacks, self._training = theirs, None
            self.session.revision += 1

    def _share_options(self) -> None:
        self.session.options = self.options_form.chosen

    def _name_design(self) -> None:
        design = self.session.design
        words = "Compose a design first." if design is None else shorten(repr(design), 240)
        self._design.show(tag("div", words, class_="wb-code"))

    def _show_runs(self) -> None:
        runs = self.session.runs
        set_visible(self.view, bool(runs))
        set_visible(self.overlay, len(runs) > 1)
        named = {name: [run] for name, run in self.session.named_runs().items()}
        self._redraw.runs = named if self.overlay.value else None
        if runs:
            self.view.show(runs[-1], self._redraw.runs)
        self._update_buttons()

    def _update_buttons(self) -> None:
        session = self.session
        status = session.runs[-1].status if session.runs else None
        self.start_button.disabled = self._busy or session.data is None or session.design is None
        first = "Load some data, then press Start" if session.data is None else "Press Start"
        invitation = tag("div", f"{first}, and the curves appear here.", class_="wb-empty")
        self._empty.show(None if session.runs else invitation)
        self.stop_button.disabled = not self._busy
        self.resume_button.disabled = self._busy or status not in ("ready", "stopped", "finished")
        self.resume_button.description = "Train more" if status == "finished" else "Resume"
