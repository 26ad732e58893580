"""Drive a session's runs, one at a time, in a thread or in the foreground."""

import threading
import warnings
from collections.abc import Callable
from typing import Any

from workbench.model import Model
from workbench.training import Callback, Options, Run, TrainingWarning

from .live import Redraw
from .origin import Origin
from .session import Session
from .splits import NO_LABELS, lacks_labels

# The findings say the same in the widget; from a thread, a warning lands in some other cell.
warnings.filterwarnings("ignore", category=TrainingWarning, module=__name__)


class Trainer(Callback):
    """`training` is the run under way. It is `busy` before there is one, while data is encoded."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.busy = False
        self.training: Run | None = None
        self.asked: Callable[[Run], None] | None = None  # Run.pause or Run.stop
        self._thread: threading.Thread | None = None

    def plan(self, options: dict[str, Any]) -> Callable[[], Run]:
        """Return what makes a run of the session as it is now, whatever is edited meanwhile."""
        session = self.session
        data, design = session.data, session.design
        goes_on = session.model_is_given and session.model.design == design
        given = session.model if goes_on else None

        def make() -> Run:
            if data is None or design is None:
                needed = session.asks_for_data() if data is None else "Compose a design"
                raise ValueError(f"{needed} first.")
            if lacks_labels(data, design):
                raise ValueError(NO_LABELS)
            Options.named(options)  # refuse a bad option before the slow part
            model = Model(design, data.train, seed=options["seed"]) if given is None else given
            run = Run(model, data.train, data.dev if len(data.dev) else None, **options)
            session.add_run(run, Origin(data, is_clicked=True, had_weights=goes_on))
            return run

        return make

    def launch(self, work: Callable[[], None], foreground: bool) -> None:
        if foreground:
            return work()
        self._thread = threading.Thread(target=work, name="workbench-training", daemon=True)
        self._thread.start()

    def advance(self, run: Run, one_step: bool, epochs: int | None, views: list[Callback]) -> None:
        """Train for one step or else to the end, with `views` among the callbacks meanwhile."""
        # A live plot from wb.train would open in whichever cell happened to be running.
        theirs = run.callbacks
        run.callbacks = [*(each for each in theirs if not isinstance(each, Redraw)), self, *views]
        self.training = run
        try:
            self.session.model = run.model
            if one_step:
                run.step()
            else:
                run.fit(epochs)
        finally:
            run.callbacks, self.training = theirs, None

    def ask(self, request: Callable[[Run], None]) -> None:
        self.asked = request
        if (run := self.training) and run.status == "running":
            request(run)

    def on_start(self, run: Run) -> None:
        if self.asked:  # pressed before the run could hear it
            self.asked(run)
        self.session.revision += 1

    def wait(self, timeout: float | None = None) -> None:
        if self._thread:
            self._thread.join(timeout)
