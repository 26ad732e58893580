"""The front door: train with a live plot or a progress bar, compare designs, load a model."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from workbench.blocks.torch_modes import lasting_tensors
from workbench.training import Callback, Comparison, ProgressBar, Run, Trainable

if TYPE_CHECKING:
    from workbench.model import Model
    from workbench.vectors import Vectors


def train(
    model: Trainable, data: Any, dev: Any = None, *, progress: bool = True, **options: Any
) -> Run:
    """Train a model, and return the run with its `history` and `findings`.

    With `dev`, the model ends at its best epoch. An interrupt stops training after the current
    batch, and `run.fit()` resumes it. Progress is a live plot in a notebook, a bar elsewhere.

    The usual options are `epochs`, `batch_size`, `optimizer`, `lr`, `dropout`, `patience` and
    `checkpoint`; `workbench.training.Options` lists them all.
    """
    run = Run(model, data, dev, **options)
    if progress and run.rank == 0:
        run.callbacks.append(_watcher())
    return run.fit()


def compare(
    designs: Any,
    train: Any,
    dev: Any = None,
    test: Any = None,
    *,
    seeds: int | Iterable[int] | None = None,
    folds: int | None = None,
    device: Any = None,
    progress: bool = True,
    **options: Any,
) -> Comparison:
    """Train each design several times, and return the mean and spread of its scores.

    `designs` is a list, or a dict from a name to a design or to `(design, its own options)`.
    Each is trained from three seeds and scored on `test`, or else on `dev`. With `folds`, `train`
    is cross-validated instead, from one seed. An interrupt returns the runs that have finished.
    """
    from tqdm.auto import tqdm

    from workbench.model import Model

    if seeds is None:
        seeds = 1 if folds else 3
    comparison = Comparison(designs, train, dev, test, seeds, folds, options)
    runs = comparison.fit(partial(Model, device=device))
    with suppress(KeyboardInterrupt):
        for _ in tqdm(runs, total=comparison.planned, unit="run", disable=not progress):
            pass
    return comparison


def glove(
    data: Iterable[Any],
    dim: int = 50,
    window: int = 10,
    min_count: int = 2,
    epochs: int = 15,
    *,
    progress: bool = True,
    callbacks: Iterable[Callback] = (),
    **options: Any,
) -> "Vectors":
    """Train GloVe vectors on a treebank or on lists of tokens, showing the loss as it falls.

    The other options are `x_max`, `alpha`, `lr`, `lowercase` and `seed`.
    """
    from workbench.vectors.glove import fit_glove

    watchers = [*callbacks, _watcher()] if progress else callbacks
    return fit_glove(data, dim, window, min_count, epochs, callbacks=watchers, **options)


def load(path: str | os.PathLike[str], design: Any = None, device: Any = None) -> "Model":
    """Load a saved model. No code in the file is run, so it cannot hold your own functions:
    if the design has any, pass that design.
    """
    from workbench.model import saving
    from workbench.transitions import parser, spinn, transducer  # noqa: F401  (the saved classes)
    from workbench.transitions.components import Components

    if isinstance(design, list):  # of a pipeline's components
        design = Components(*design)
    with lasting_tensors():
        return saving.load(path, design=design, device=device)


def _watcher() -> Callback:
    ipython = sys.modules.get("IPython")
    if ipython is None or not hasattr(ipython.get_ipython(), "kernel"):
        return ProgressBar()
    from workbench.widgets.live import LivePlot

    return LivePlot()
