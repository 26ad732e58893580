"""The Compose tab: edit a design, try its blocks, and show the Python for it all."""

from dataclasses import fields
from typing import Any

import ipywidgets
from IPython import get_ipython

from workbench.blocks import editing
from workbench.blocks.base import Block, as_block
from workbench.model import Model
from workbench.model.trying import try_block
from workbench.training import Run
from workbench.transitions.components import Components

from .compose_code import CodeView
from .compose_editor import Editor
from .compose_python import script
from .compose_trial import TrialView
from .controls import Message, on_change, row, set_visible
from .downloads import Downloads
from .pages import page
from .session import Session, SessionPanel

_NEXT_RUN = "the next run"
_NEW_WEIGHTS = "Start goes on from your model's weights; this starts from new ones."
_FROM_PYTHON = (
    "CHECK THE DATA AND THE MODEL. This run was made in Python, so only its design and options are "
    "known. This trains a new model on the data that was loaded when the run was added."
)


class ComposePanel(SessionPanel):
    """Build a design by clicking. It is `design`, and a design assigned to that shows here.

    `data` gives the sizes that depend on it, and the trees to try blocks on. While not `awake`,
    the panel keeps the design in step with the data, and checks and draws nothing.
    """

    def __init__(
        self,
        data: Any = None,
        design: Block | None = None,
        *,
        session: Session | None = None,
        awake: bool = True,
    ) -> None:
        self.session = session = session or Session(data=data, design=design)
        self._awake = False
        self._recipe: Block | None = None  # what was chosen for the user, to suit the data
        self.editor, self.trial = Editor(self._edited), TrialView(self._show_trial)
        self.try_button = ipywidgets.ToggleButton(description="Try the selected block")
        self.python_button = ipywidgets.ToggleButton(description="Show as Python")
        self.code_for = ipywidgets.Dropdown(options=[_NEXT_RUN], description="Code for")
        self.code, self.message = CodeView(), Message()
        files = {"Page (HTML)": lambda: ("design.html", self.as_page().encode())}
        self.downloads = Downloads(files, self.message)
        buttons = row(self.try_button, self.python_button, self.code_for, self.downloads)
        super().__init__(
            self.editor, buttons, self.message, self.trial, self.code, kind="wb-compose"
        )
        on_change(self._show_trial, self.try_button)
        on_change(self._show_python, self.python_button, self.code_for)
        self._shell = get_ipython()
        if self._shell:
            self._shell.events.register("post_run_cell", self._after_cell)
        self.follow(self._follow_design, "design")
        self.follow(self._follow_model, "model")
        self.follow(self._follow_data, "data")
        self.follow(self._follow_example, "example")
        self.follow(self._follow_runs, "runs", "revision")
        self.follow(self._show_python, "options")
        self.editor.draft.past.clear()
        self.wake(awake)

    def offer(self, block: Any, title: str | None = None) -> None:
        """Put a torch function, a module or a chain of blocks in the palette."""
        self.editor.palette.offer(as_block(block), title)
        self.editor.draw_palette()

    def python(self, run: Run | None = None) -> str:
        """The code for one of the runs, or by default for the one that Start would begin."""
        session = self.session
        if run is None:
            if session.design is None or isinstance(session.design, Components):
                return "# Nothing has been composed.\n"
            goes_on = session.model_is_given and session.model.design == session.design
            remarks = [_NEW_WEIGHTS] * goes_on
            return script(session.data, session.design, session.options, self._seed, remarks)
        model: Any = run.model
        if type(model) is not Model:
            return f"# This run's {type(model).__name__} was made in Python.\n"
        options = {option.name: getattr(run.options, option.name) for option in fields(run.options)}
        origin = session.origin(run)
        remarks = [_NEW_WEIGHTS] * origin.had_weights if origin.is_clicked else [_FROM_PYTHON]
        if run.status != "finished":
            remarks.append(
                f"The run is at epoch {run.log.epochs_done:.2f}; this trains to the end."
            )
        origin.see(run)
        options["epochs"], *more = origin.stretches
        code = script(origin.data, model.design, options, model.seed, remarks)
        return code + "".join(f"run.fit(epochs={epochs})\n" for epochs in more)

    def as_page(self) -> str:
        """The diagram, with its types and sizes."""
        found = self.editor.found
        if found is None:
            raise ValueError("Nothing has been composed, so there is nothing to save.")
        shown: Any = found.design
        if found.error is None and found.vocabularies is not None:
            shown = Model.assemble(found.design, found.form, found.vocabularies, 0, "cpu")
        return page(shown.outline())

    @property
    def _seed(self) -> int:
        return self.session.options.get("seed") or 0

    def close(self) -> None:
        if self.comm is not None and self._shell:
            self._shell.events.unregister("post_run_cell", self._after_cell)
        super().close()

    def _after_cell(self, _: object) -> None:
        self.editor.draw_palette()  # the cell may have defined a block

    def _edited(self) -> None:
        self.session.design = self.editor.draft.design
        self._show_python()
        self._show_trial()

    def _follow_design(self) -> None:
        if self.session.design is not self.editor.draft.design:
            self.editor.take(self.session.design)
            self.refresh()

    def _follow_example(self) -> None:
        if self.session.example is not None:
            self.trial.turn_to(self.session.example)

    def _follow_model(self) -> None:
        if self.session.model_is_given:
            self.session.design = self.session.model.design

    def _follow_data(self) -> None:
        session, editor = self.session, self.editor
        with editor.lock:
            untouched = session.design is None or session.design == self._recipe
            awake, self._awake = self._awake, False
            editor.use(() if session.data is None else session.data.train)
            self.trial.browse(editor.examples)
            if untouched:
                session.design = self._recipe = editor.recipe()
            self.wake(awake)

    def _follow_runs(self) -> None:
        chosen, names = self.code_for.value, [_NEXT_RUN, *self.session.named_runs()]
        self.code_for.options = names
        self.code_for.value = chosen if chosen in names else _NEXT_RUN
        self._show_python()

    def refresh(self) -> None:
        if self._awake:
            self.editor.draw()
        self._show_python()
        self._show_trial()

    def _show_python(self) -> None:
        wanted = self.python_button.value
        set_visible(self.code, wanted)
        set_visible(self.code_for, wanted and bool(self.session.runs))
        with self.message.catching():
            if wanted and self._awake:
                self.code.text = self.python(self.session.named_runs().get(self.code_for.value))

    def _show_trial(self) -> None:
        set_visible(self.trial, self.try_button.value)
        if not (self.try_button.value and self._awake):
            return
        session, editor, example = self.session, self.editor, self.trial.example
        found, at = editor.found, editor.draft.selected
        if session.data is None:
            return self.trial.say(f"{session.asks_for_data()}, to have a tree to try a block on.")
        if example is None:
            return self.trial.say("No example matches.")
        if found is None or at is None:
            return self.trial.say("Select a block to see what it gives for this example.")
        if editing.is_slot(at):
            at = (*at, len(editing.stages(editing.get(found.design, at))) - 1)
        site = found.sites.get(at)
        self.trial.show(
            site.path if site else "",
            found.gives(at),
            lambda: try_block(found, at, example, editor.examples, session.model, self._seed),
        )
