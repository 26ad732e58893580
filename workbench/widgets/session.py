"""What the panels of one workbench share. Each panel follows these traits and sets them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import traitlets

from workbench.blocks.base import Block
from workbench.model import Model
from workbench.training import Run

from .controls import Panel
from .origin import Origin
from .splits import as_dataset


class Session(traitlets.HasTraits):
    """The data, design, model and runs. `revision` goes up whenever a model's weights change."""

    data = traitlets.Any()
    design: Any = traitlets.Instance(Block, allow_none=True)
    model: Any = traitlets.Instance(Model, allow_none=True)
    runs = traitlets.List(traitlets.Instance(Run))
    revision = traitlets.Int()
    options = traitlets.Dict()  # of the run that Start would begin
    example = traitlets.Any()  # the one last turned to
    parser = traitlets.Any()  # for sentences without heads, in place of the bundled one
    tabs = traitlets.Tuple()  # those on show, which a message may send the reader to

    def __init__(self, **traits: Any) -> None:
        self._origins: WeakKeyDictionary[Run, Origin] = WeakKeyDictionary()
        super().__init__(**traits)

    @traitlets.observe("runs", "revision")
    def _see_runs(self, _: object) -> None:
        for run in self.runs:
            self.origin(run).see(run)

    @traitlets.validate("data")
    def _as_dataset(self, proposal: Any) -> Any:
        return None if proposal.value is None else as_dataset(proposal.value)

    @property
    def data_title(self) -> str | None:
        if self.data is None:
            return None
        return self.data.name + (" (synthetic)" if self.data.synthetic else "")

    @property
    def model_is_given(self) -> bool:
        """Whether the model came from Python, and not from one of the runs."""
        return self.model is not None and all(run.model is not self.model for run in self.runs)

    def asks_for_data(self) -> str:
        return "Load some data" if "Data" in self.tabs else "Assign some data to `.data`"

    def origin(self, run: Run) -> Origin:
        return self._origins.setdefault(run, Origin(self.data))

    def data_of(self, run: Run | None) -> Any:
        """The data that Start gave a run, or else what is loaded."""
        return origin.data if run and (origin := self.origin(run)).is_clicked else self.data

    def add_run(self, run: Run, origin: Origin | None = None) -> None:
        self._origins[run] = origin or self.origin(run)
        self.runs = [*self.runs, run]
        self.model = run.model

    def named_runs(self) -> dict[str, Run]:
        return {f"run {number}": run for number, run in enumerate(self.runs, 1)}

    def data_names(self) -> list[str]:
        """What each run was trained on. A set that was loaded or labelled anew gets a number."""
        names, sets = [], dict[str, list[int]]()
        for origin in map(self.origin, self.runs):
            name, key = (origin.data.name, id(origin.data)) if origin.is_clicked else ("", 0)
            if key not in (seen := sets.setdefault(name, [])):
                seen.append(key)
            names.append(f"{name} ({seen.index(key) + 1})" if seen.index(key) else name)
        return names


def _shared(name: str, doc: str) -> Any:
    def write(panel: "SessionPanel", value: Any) -> None:
        setattr(panel.session, name, value)

    return property(lambda panel: getattr(panel.session, name), write, doc=doc)


class SessionPanel(Panel):
    """A panel with its session's objects as attributes. Once closed, it follows them no more."""

    session: Session
    _awake = True
    _following: tuple[tuple[Any, tuple[str, ...]], ...] = ()

    data = _shared("data", "The dataset, with `.train`, `.dev` and `.test`.")
    design = _shared("design", "The design that Start trains.")
    model = _shared("model", "The model that the Inspect tab shows.")
    parser = _shared("parser", "What parses sentences; None is the bundled English parser.")

    @property
    def runs(self) -> list[Run]:
        """Every run so far, oldest first."""
        return self.session.runs

    @runs.setter
    def runs(self, runs: list[Run]) -> None:
        self.session.runs = list(runs)
        self.session.revision += 1  # `+=` changes the list in place, which traitlets cannot see
        if self.model is None and runs:
            self.model = runs[-1].model

    def follow(self, action: Callable[[], None], *names: str) -> None:
        """Do something now, and whenever one of these traits of the session changes."""

        def observer(_: object) -> None:
            action()

        self.session.observe(observer, list(names))
        self._following += ((observer, names),)
        action()

    def refresh(self) -> None:
        """Show the session as it is now."""

    def wake(self, awake: bool) -> None:
        """A panel that is out of sight may put off its work until it is woken."""
        self._awake = awake
        self.refresh()

    def close(self) -> None:
        self._awake = False
        for observer, names in self._following:
            with suppress(ValueError):  # the session has dropped its followers already
                self.session.unobserve(observer, list(names))
        self._following = ()
        super().close()
