"""The files that a run can be downloaded as."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from workbench.model.analysis.spreadsheets import table_bytes

from .controls import Message
from .downloads import Downloads


def run_downloads(
    chosen: Callable[[], tuple[str, Any]], report: Callable[[], str], message: Message
) -> Downloads:
    """`chosen` gives the name of the run on show, and the run."""

    def make(suffix: str, content: Callable[[Any], bytes]) -> tuple[str, bytes]:
        name, run = chosen()
        return name.replace(" ", "-") + suffix, content(run)

    makers = {
        "Report (HTML)": partial(make, ".html", lambda _: report().encode()),
        "History (CSV)": partial(make, ".csv", lambda run: table_bytes(run.history, ".csv")),
        "Model": partial(make, ".wb", _saved_model),
    }
    return Downloads(makers, message)


def _saved_model(run: Any) -> bytes:
    if run.status == "running":
        raise ValueError("The weights are still changing. Pause or stop the run first.")
    with tempfile.TemporaryDirectory() as folder:
        run.model.save(path := Path(folder) / "model.wb")
        return path.read_bytes()
