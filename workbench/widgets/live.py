"""Curves of runs: finished, or redrawn as they train."""

import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from IPython import get_ipython
from IPython.display import DisplayHandle

from workbench.training import Callback

from . import run_markup
from .chart_snapshot import chart_snapshot
from .charts import Chart
from .controls import Html, Panel, close_all, row
from .figures import Figure, training_figures
from .markup import Markup, join, tag

CURVES_SHARE = 0.02  # of training time
_PAGE_SECONDS = 0.016  # added to each drawing's cost, since the browser may share the cores
_LONGEST_WAIT = 5.0


class ChartsView(Panel):
    """Charts side by side, with words above them and beside them."""

    def __init__(self) -> None:
        self.above, self.beside = Html(), Html(kind="wb-findings")
        self.charts: list[Chart] = []
        self._made: list[Chart] = []
        self._plots = row(self.beside, kind="wb-plots")
        super().__init__(self.above, self._plots, kind="wb-charts")

    def reserve(self, count: int) -> None:
        """Make charts before they are needed.

        One that arrives while the page is busy with plotly can miss anywidget's time limit, and
        then has to ask for its state again.
        """
        self._made += [Chart() for _ in range(count - len(self._made))]

    def draw(self, figures: Sequence[Figure]) -> None:
        self.reserve(len(figures))
        self.charts = self._made[: len(figures)]
        for chart, figure in zip(self.charts, figures, strict=True):
            chart.figure = figure
        self._plots.children = (*self.charts, self.beside)

    def close(self) -> None:
        if self.comm is not None:
            for spare in self._made[len(self.charts) :]:
                close_all(spare)
        super().close()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        bundle: dict[str, Any] = super()._repr_mimebundle_(**options)
        if self.charts:
            bundle["image/svg+xml"] = str(chart_snapshot([chart.figure for chart in self.charts]))
        return bundle


class RunView(ChartsView):
    """One run's progress, curves and findings, over the curves of any earlier runs."""

    def show(
        self,
        run: Any,
        runs: Mapping[str, Sequence[Any]] | None = None,
        seconds_left: float | None = None,
    ) -> None:
        self.reserve(2)  # the dev score comes after the first epoch
        self.above.show(run_markup.status(run, seconds_left))
        self.draw(training_figures(runs or {"run": [run]}))
        self.beside.show(_findings(run))


def _findings(run: Any) -> Markup | None:
    if not hasattr(run, "findings"):  # word vectors have no diagnosis
        return None
    return join([tag("div", "Findings", class_="wb-heading"), run_markup.findings_or_none(run)])


class Paced(Callback):
    """Call `draw(run)` as a run progresses, so seldom that it takes only `share` of the time."""

    def __init__(self, draw: Callable[[Any], None], share: float) -> None:
        self._draw, self._share = draw, share
        self._due = 0.0

    def on_progress(self, run: Any) -> None:
        if time.monotonic() >= self._due:
            before = time.monotonic()
            self._draw(run)
            now = time.monotonic()
            self._due = now + min((now - before + _PAGE_SECONDS) / self._share, _LONGEST_WAIT)


class Redraw(Paced):
    """Call `show(run, seconds_left)` from a run's start to its end."""

    def __init__(self, show: Callable[[Any, float | None], None]) -> None:
        super().__init__(lambda run: show(run, self._seconds_left(run)), CURVES_SHARE)
        self._show = show
        self._began: tuple[float, float] | None = None

    def _seconds_left(self, run: Any) -> float | None:
        # Time from the first batch's end: what comes before it happens only once.
        now = time.monotonic()
        self._began = then, done = self._began or (now, run.progress)
        gained = run.progress - done
        return (now - then) * (1 - run.progress) / gained if gained > 0 else None

    def on_start(self, run: Any) -> None:
        self._began, self._due = None, 0.0
        self._show(run, None)

    def on_end(self, run: Any) -> None:
        self._show(run, None)


_cell_of_plot: "weakref.WeakKeyDictionary[Any, int]" = weakref.WeakKeyDictionary()


class LivePlot(Redraw):
    """A callback that shows a run's curves in the cell that starts or resumes it."""

    def __init__(self) -> None:
        super().__init__(lambda run, left: self.view.show(run, None, left))
        self._output = DisplayHandle()

    def on_start(self, run: Any) -> None:
        self.view, self._output = RunView(), DisplayHandle()
        super().on_start(run)
        self._output.display(self.view)
        _cell_of_plot[run] = _current_cell()

    def on_end(self, run: Any) -> None:
        super().on_end(run)
        self._output.update(self.view)  # so that the saved notebook's snapshot has the whole run


def is_plotted_here(run: Any) -> bool:
    """Say whether the running cell already shows this run's live plot."""
    return _cell_of_plot.get(run) == _current_cell()


def _current_cell() -> int:
    shell = get_ipython()
    return shell.execution_count if shell else 0
