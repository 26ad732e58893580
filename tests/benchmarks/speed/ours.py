"""Measure the workbench, through its public names and with its defaults on."""

import os
import subprocess
import sys
import time
from statistics import median

import numpy as np
import torch

import workbench as wb
from workbench.training import Callback

from .rows import LR, sample


def edited_lstm(width):
    """The largest of the children for their sum, and no output gate."""
    steps = {"total": wb.Children("h") >> wb.Max(), "output": None, "h": wb.Use("c") >> wb.Tanh()}
    return wb.ChildSumTreeLSTM(width).open().replace(**steps)


CELLS = {
    "Tree-LSTM": wb.ChildSumTreeLSTM,
    "Tree-GRU": wb.ChildSumTreeGRU,
    "edited Tree-LSTM": edited_lstm,
}


def build(row, data, options, cell="Tree-LSTM", kernels=None):
    body = wb.NaryTreeLSTM(row.hidden) if row.binary else CELLS[cell](row.hidden) >> wb.Root()
    design = wb.Embed("word", row.embed) >> body >> wb.Classify()
    return wb.Model(design, data, device=options.device, kernels=kernels or options.kernels)


def train(row, model, data, epochs, *callbacks):
    options = {"batch_size": row.batch, "optimizer": "adagrad", "lr": LR, "callbacks": callbacks}
    run = wb.train(model, data, epochs=epochs, **options)
    if run.status == "failed":
        raise RuntimeError(str(run))
    return run


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


class Clock(Callback):
    """The wall clock at each epoch's end, so that nothing between two epochs goes uncounted."""

    def __init__(self):
        self.times = [time.perf_counter()]

    def on_epoch(self, run):
        self.times.append(time.perf_counter())


def training(row, options, cell="Tree-LSTM", kernels=None, choose=min):
    """The seconds of the best epoch, and a note."""
    data = sample(row.data, options.trees)
    model, clock = build(row, data, options, cell, kernels), Clock()
    # An epoch more, because the first compiles. The peers have a warm-up too.
    run = train(row, model, data, options.epochs + 1, clock)
    first, *rest = np.diff(clock.times).tolist()
    return choose(rest), f"first epoch {first:.2f} s, loss {run.history['loss'].iloc[-1]:.2f}"


def prediction(row, options):
    """The best seconds on data that is encoded already, and on trees not met before."""
    data = sample(row.data, options.trees)
    model = build(row, data, options)
    encoded, passes = model.encode(data), range(options.epochs + 1)
    ready = min(timed(model.predict, encoded)[0] for _ in passes)
    # A model remembers each treebank's encoding, so every pass gets a new one.
    return ready, min(timed(model.predict, wb.Treebank(data))[0] for _ in passes)


class FirstPoint(Callback):
    reached = None

    def on_progress(self, run):
        self.reached = self.reached or time.perf_counter()
        run.stop()


def first_point(row, options, cell):
    """The seconds to build the model and encode its data, and from there to the first point."""
    data, first = sample(row.data, options.trees), FirstPoint()
    building, model = timed(build, row, data, options, cell)
    start = time.perf_counter()
    train(row, model, data, 1, first)
    return building, first.reached - start


def beside_busy_process(row, options):
    """The median epoch's seconds alone and in company, and whether torch's threads are as found."""

    def threads():
        return torch.get_num_threads(), torch.get_num_interop_threads()

    before = threads()
    alone, _ = training(row, options, choose=median)
    kept = threads() == before
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100_000))"
    with subprocess.Popen([sys.executable, "-c", spin]) as busy:
        try:
            beside, _ = training(row, options, choose=median)
        finally:
            busy.kill()
    return alone, beside, kept and threads() == before


def peak_bytes():
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def copies_of_ewt(count):
    # Each copy is read anew, so that it takes the memory that more data would.
    return wb.Treebank(tree for _ in range(count) for tree in wb.dataset("ewt").train)


def chains(depth):
    words = [f"w{k % 100}" for k in range(depth)]
    return wb.Treebank(wb.Tree(words, list(range(depth)), label=k % 2) for k in range(4))


def scaling(row, options, source, size):
    """Nodes; seconds to encode, train and predict; peak bytes before the data came, and after."""
    small = chains(10)
    model = build(row, small, options)
    train(row, model, small, 1)  # compiles, outside the timings
    model.predict(small)
    before = peak_bytes()
    data = {"ewt": copies_of_ewt, "chains": chains}[source](size)
    encoding, model = timed(build, row, data, options)
    seconds = encoding, timed(train, row, model, data, 1)[0], timed(model.predict, data)[0]
    return sum(tree.node_count for tree in data), seconds, before, peak_bytes()


def machine(device):
    card = torch.cuda.get_device_name(device) if device.startswith("cuda") else device
    return f"{card}, {os.cpu_count()} cores, torch {torch.__version__}"
