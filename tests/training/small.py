"""Small real models and data. Tests share one design where they can, and so its kernels."""

from functools import cache

import torch

import workbench as wb

ENCODER = wb.Embed("word", 16) >> wb.ChildSumTreeLSTM(16) >> wb.Root()
DESIGN = ENCODER >> wb.Classify()


@cache
def reviews():
    data = wb.dataset("reviews", size=2000)
    return data.train, data.dev[:300]


def few():
    train, dev = reviews()
    return train[:120], dev[:60]


def model_of(design=DESIGN, data=None, seed=0):
    return wb.Model(design, few()[0] if data is None else data, seed=seed, device="cpu")


def same_weights(first, second):
    return all(map(torch.equal, first.state_dict().values(), second.state_dict().values()))


class At(wb.Callback):
    """Do something at the end of the given epoch."""

    def __init__(self, epoch, action):
        self.epoch, self.action = epoch, action

    def on_epoch(self, run):
        if len(run.history) == self.epoch:
            self.action(run)


def at_batch(model, number, action):
    """Do something while the model works on its batch of that number, counted from 1."""
    gradients, calls = model.gradients, iter(range(1, 10**6))

    def watched(batch):
        if next(calls) == number:
            action()
        return gradients(batch)

    model.gradients = watched
