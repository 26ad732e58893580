"""`workbench train`: train without a notebook, and leave the model and a report."""

import json
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import torch
import torch.distributed as dist

from workbench import display
from workbench.blocks.errors import DataError
from workbench.cli import task
from workbench.cli.run_folder import RunFolder
from workbench.cli.train_arguments import DEFAULTS
from workbench.training import Options, ProgressBar, Run, TrainingWarning

TRAINING_ARGUMENTS = ("epochs", "batch_size", "optimizer", "lr", "dropout", "patience")
EXIT_CODES = {"finished": 0, "failed": 1, "stopped": 130}


def train(given: dict[str, Any]) -> int:
    # Every process looks at the folder before joining the others, so before any writes to it.
    folder = RunFolder(given)
    arguments = DEFAULTS | folder.arguments()
    options = {name: arguments[name] for name in TRAINING_ARGUMENTS if name in arguments}
    options |= dict(arguments.get("option", []))
    options |= {"checkpoint": folder.checkpoint, "resume": folder.resuming}
    Options.named(options)  # A mistake shows before the data is read.

    notes: list[str] = []
    data = task.splits(arguments, notes)
    with _processes(arguments.get("device")) as device:
        model = task.model_for(data["train"], arguments, device, notes)
        if "test" in data and task.task_of(arguments) != "parse":
            try:
                model.encode(data["test"])
            except DataError as error:
                raise ValueError(f"The --test data could not be scored: {error}") from None
        options["distributed"] = dist.is_available() and dist.is_initialized()
        run = Run(model, data["train"], data.get("dev"), **options)
        if run.rank == 0:
            folder.record(arguments)
            print(*notes, sep="\n", flush=True)
            if not given.get("quiet"):
                run.callbacks.append(ProgressBar())
        _fit(run)
        if run.rank == 0:
            if given.get("quiet"):
                print(run, file=sys.stderr)
            _leave_results(run, data, folder)
    return EXIT_CODES[run.status]


@contextmanager
def _processes(device: str | None) -> Iterator[str | None]:
    """Join the other processes if torchrun started any, and yield this one's device."""
    if device is not None and device.partition(":")[0] not in ("cpu", "cuda"):
        raise ValueError(f"--device is cpu or cuda, not {device!r}.")
    if device not in (None, "cpu") and not torch.cuda.is_available():
        raise ValueError(f"--device {device}: torch finds no GPU here.")
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield device
        return
    on_gpu = device != "cpu" and torch.cuda.is_available()
    if on_gpu:
        torch.cuda.set_device(device := f"cuda:{os.environ['LOCAL_RANK']}")
    dist.init_process_group("nccl" if on_gpu else "gloo")
    try:
        yield device
    finally:
        dist.destroy_process_group()


def _fit(run: Run) -> None:
    """Train, stopping tidily when a scheduler asks the process to end."""
    earlier = signal.signal(signal.SIGTERM, lambda *_: run.stop())
    try:
        with warnings.catch_warnings(action="ignore", category=TrainingWarning):  # It is printed.
            run.fit()
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _leave_results(run: Run, data: dict[str, Any], folder: RunFolder) -> None:
    model: Any = run.model
    model.save(folder.path / "model.wb")
    folder.write("history.csv", run.history.to_csv(index=False, lineterminator="\n"))
    held_out = [name for name in ("dev", "test") if name in data and run.status == "finished"]
    scores = {name: model.evaluate(data[name]) for name in held_out}
    numbers = {
        name: {key: float(value) for key, value in row.items() if isinstance(value, Real)}
        for name, row in scores.items()
    }
    folder.write("scores.json", json.dumps(numbers, indent=2) + "\n")
    display.save_html(run, folder.path / "report.html", scores=scores)
    for name, row in numbers.items():
        print(f"{name} {model.metric}: {row[model.metric]:.4f}")
    print(f"Model:  {folder.path / 'model.wb'}\nReport: {folder.path / 'report.html'}")
    if run.status == "stopped":
        print(f'To go on: workbench train --resume --out "{folder.path}"')
