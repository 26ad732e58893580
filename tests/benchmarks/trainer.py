"""Print what the trainer adds to a model's own work: diagnosis, and each step's update.

    python tests/benchmarks/trainer.py

The times are taken inside one run, so they do not depend on two runs seeing the same load.
"""

import time
from collections import Counter

import numpy as np
import torch

import workbench as wb
from workbench.engine.gradients import Rows

DIAGNOSIS = ("watch", "read", "check_data", "check", "end_epoch")


class Stopwatch:
    """Add up the time spent in some methods, counting a call inside another only once."""

    def __init__(self):
        self.seconds, self._running = Counter(), False

    def watch(self, owner, method, heading):
        function = getattr(owner, method)

        def timed(*arguments, **keywords):
            if self._running:
                return function(*arguments, **keywords)
            self._running, began = True, time.perf_counter()
            try:
                return function(*arguments, **keywords)
            finally:
                self._running = False
                self.seconds[heading] += time.perf_counter() - began

        setattr(owner, method, timed)


def design_of(embedding, hidden):
    return wb.Embed("word", embedding) >> wb.ChildSumTreeLSTM(hidden) >> wb.Root() >> wb.Classify()


def shares(data, embedding, hidden, **options):
    model = wb.Model(design_of(embedding, hidden), data.train, device="cpu")
    wb.Run(model, data.dev[:64], data.dev[:64], **options | {"epochs": 1}).fit()  # builds kernels
    model = wb.Model(model.design, data.train, device="cpu")
    run, stopwatch = wb.Run(model, data.train, data.dev, **options), Stopwatch()
    for method in DIAGNOSIS:
        stopwatch.watch(run._diagnosis, method, "diagnosis")
    stopwatch.watch(run._loop.optimizer, "step", "update")
    total, steps = run.fit().history["seconds"].sum(), run.log.steps
    print(
        f"{embedding}/{hidden} {options}: {1e3 * total / steps:.2f} ms a step, of which the update "
        f"is {1e3 * stopwatch.seconds['update'] / steps:.2f} ms; "
        f"diagnosis {stopwatch.seconds['diagnosis'] / total:.1%}"
    )


def update_time(words, **options):
    """Time the update of 300 random rows of an embedding with this many words."""
    examples = [{"word": 0, "label": 0}, {"word": 1, "label": 1}]
    model = wb.Model(wb.Embed("word", 100, size=words) >> wb.Classify(), examples, device="cpu")
    optimizer = wb.Run(model, examples, epochs=1, **options).fit()._loop.optimizer
    name = next(name for name in optimizer.weights if model.block_of(name) == "Embed")
    random, times = np.random.default_rng(0), []
    for step in range(2, 500):
        index = torch.tensor(random.choice(words, 300, replace=False))
        evaluation = torch.tensor(1.0), {name: Rows(index, torch.randn(300, 100))}
        began = time.perf_counter()
        optimizer.step(evaluation, step, 1.0, None)
        times.append(time.perf_counter() - began)
    print(f"{words:>7,} words {options}: {1e3 * np.median(times):.2f} ms an update")


if __name__ == "__main__":
    trec = wb.dataset("trec")
    shares(trec, 64, 64, epochs=1, optimizer="adagrad")
    shares(trec, 64, 64)
    shares(trec, 300, 150, epochs=3, batch_size=25, optimizer="adagrad")
    for words in (10_000, 400_000):
        update_time(words, optimizer="adam")
        update_time(words, optimizer="adamw", average=0.999, max_change=2)
