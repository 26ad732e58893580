"""The parts of a run that are words and tables, for the live plot and the report alike."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from workbench.model.scoring import NOT_FINITE
from workbench.training import Options, Run

from .figures import metric_of, score_name
from .markup import Markup, join, number, shorten, table, tag

if TYPE_CHECKING:
    import pandas as pd

_FATAL = ("non_finite", "out_of_memory")


def status(run: Any, seconds_left: float | None = None) -> Markup:
    """Say where a run stands, above a progress bar."""
    history, facts = run.history, []
    if run.status == "paused" and (losses := run.log.losses):
        facts += [("epoch", f"{round(run.log.epochs_done, 2):g}"), ("step", f"{len(losses):,}")]
        facts.append(("loss of that batch", number(losses[-1])))
    elif run.curve:
        epoch, loss = run.curve[-1]
        if run.status != "running" and len(history) and epoch <= history["epoch"].iloc[-1]:
            loss = history["loss"].iloc[-1]
        facts += [("epoch", f"{round(epoch, 1):g}"), ("loss", number(float(loss)))]
    if (metric := metric_of(run)) and (best := run.best_epoch) <= len(history):
        facts.append((f"best dev {score_name(metric)}", f"{_best_score(run)} at epoch {best}"))
    if seconds_left is not None:
        facts.append(("time left", duration(seconds_left)))
    elif len(history) and "seconds" in history:
        facts.append(("trained for", duration(history["seconds"].sum())))
    badge = tag("span", run.status, class_=f"wb-badge wb-{run.status}")
    items = (tag("span", tag("span", name), value, class_="wb-fact") for name, value in facts)
    percent = 100 if run.status == "finished" else round(100 * run.progress)
    bar = tag("span", tag("i", style=f"width:{percent}%"), class_="wb-bar")
    causes = (tag("div", str(found), class_="wb-error") for found in _causes(run))
    return join([tag("div", badge, *items, class_="wb-status"), bar, *causes])


def _causes(run: Any) -> list[Any]:
    """The findings that ended the run. They come before the others."""
    return [found for found in getattr(run, "findings", []) if found.kind in _FATAL]


def _best_score(run: Any) -> str:
    row = run.log.epochs[run.best_epoch - 1]
    score = row[f"dev_{metric_of(run)}"]
    if not math.isfinite(score + row.get("dev_loss", 0)):
        return f"{number(score)} (the outputs are {NOT_FINITE})"
    return f"{score:.3f}" if abs(score) < 100 else number(score)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def chosen_options(run: Run) -> dict[str, Any]:
    """Return the main options, and any other that is not at its default."""
    main, defaults = ("epochs", "batch_size", "optimizer", "lr"), Options()
    values = {option.name: getattr(run.options, option.name) for option in fields(Options)}
    return {
        name: value
        for name, value in values.items()
        if name in main or value != getattr(defaults, name)
    }


def runs_table(runs: Mapping[str, Run], data: Sequence[str] = ()) -> Markup:
    """List the runs, each with its design, its best score and the options and data of its own."""
    data = data if len(set(data)) > 1 else ()
    options = [chosen_options(run) for run in runs.values()]
    rows = []
    for k, ((name, run), own) in enumerate(zip(runs.items(), options, strict=True)):
        apart = [f"{n}={v!r}" for n, v in own.items() if any(o.get(n) != v for o in options)]
        design, best = repr(getattr(run.model, "design", run.model)), ""
        if (metric := metric_of(run)) and (run.best_epoch or 0) <= len(run.log.epochs):
            best = f"{score_name(metric)} {_best_score(run)}"
        cells = [name, run.status, *data[k : k + 1], best, shorten(", ".join(apart), 80)]
        code = tag("td", shorten(design, 400), class_="wb-muted")
        rows.append(tag("tr", *(tag("td", cell) for cell in cells), code))
    names = ["", "status", *["data"] * bool(data), "best dev", "options", "design"]
    head = tag("tr", *(tag("th", name) for name in names))
    return tag("div", tag("table", head, *rows), class_="wb-table wb-runs")


def findings(run: Any) -> list[Markup]:
    return [tag("div", str(finding), class_="wb-finding") for finding in run.findings]


def findings_or_none(run: Any) -> Markup:
    """List the findings that `status` does not show."""
    found = findings(run)[len(_causes(run)) :]
    ended = {
        "finished": "Nothing wrong was found.",
        "failed": "The run ended with an error.",
    }
    words = ended.get(run.status, "Nothing wrong so far.")
    return join(found) if found else tag("div", words, class_="wb-muted")


def comparison_findings(comparison: Any) -> Markup:
    """List each kind of finding once for each design, in the words of the first run to have it."""
    boxes = []
    for name, runs in comparison.runs.items():
        alike: dict[tuple[str, str | None], list[Any]] = {}
        for finding in (finding for run in runs for finding in run.findings):
            alike.setdefault((finding.kind, finding.block), []).append(finding)
        for first, *others in alike.values():
            how_often = f", in {1 + len(others)} runs" if others else ""
            boxes.append(tag("div", f"{name}{how_often}: {first}", class_="wb-finding"))
    return join(boxes)


def frame_table(frame: "pd.DataFrame", index: bool = True) -> Markup:
    """Write a DataFrame as a table, with its index as the first column if asked."""
    header = [frame.index.name or ""] * index + [score_name(name) for name in frame.columns]
    return table(header, frame.itertuples(index=index, name=None))
