"""The front door: train with a live plot or a progress bar, compare designs, load a model."""

import sys
from typing import Any

from workbench.training import Callback, ProgressBar, Run, Trainable


def train(
    model: Trainable, data: Any, dev: Any = None, *, progress: bool = True, **options: Any
) -> Run:
    """Train a model and return its run. The keywords are those of `workbench.training.Options`."""
    run = Run(model, data, dev, **options)
    if progress:
        run.callbacks.append(_watcher())
    return run.fit()


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _watcher() -> Callback:
    if not _in_notebook():
        return ProgressBar()
    from workbench.widgets.live import LivePlot

    return LivePlot()
