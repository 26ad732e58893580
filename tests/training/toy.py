"""A model in plain torch that meets the trainer's protocol, so the trainer is tested on its own."""

import contextlib

import numpy as np
import torch
from torch.nn import functional

from workbench.engine.gradients import Rows


def examples(count=48, words=12, seed=0):
    pairs = np.random.default_rng(seed).integers(words, size=(count, 2)).tolist()
    return [{"words": pair, "label": pair[0] % 3} for pair in pairs]


class Encoded:
    def __init__(self, data):
        self.words = torch.tensor([example["words"] for example in data])
        self.labels = torch.tensor([example["label"] for example in data])

    def __len__(self):
        return len(self.labels)

    def batches(self, groups, seed):
        return ((self.words[group], self.labels[group]) for group in groups)


class Toy(torch.nn.Module):
    seed, class_weights = 0, None
    metric, higher_is_better = "accuracy", True
    device = torch.device("cpu")

    def __init__(self, words=12):
        super().__init__()
        self.table = torch.nn.Embedding(words, 4)
        self.hidden = torch.nn.Linear(8, 5)
        self.output = torch.nn.Linear(5, 3)
        random = torch.Generator().manual_seed(0)
        for weight in self.double().parameters():
            weight.detach().normal_(0, 0.5, generator=random)
        self.dropout = {"cell/input": 0.0, "cell/forget": 0.1}
        self.seen = []  # each batch's words, and the dropout it was given

    def loss(self, batch):
        logits = self.output(self.hidden(self.table(batch[0]).flatten(1)).tanh())
        return functional.cross_entropy(logits, batch[1])

    def encode(self, data):
        return Encoded(data)

    def gradients(self, batch):
        self.seen.append((batch[0], dict(self.dropout)))
        weights = {name: each for name, each in self.named_parameters() if each.requires_grad}
        loss = self.loss(batch)
        found = dict(zip(weights, torch.autograd.grad(loss, list(weights.values())), strict=True))
        if "table.weight" in found:
            index = batch[0].unique()
            found["table.weight"] = Rows(index, found["table.weight"][index])
        return loss.detach(), found

    def evaluate(self, data):
        loss = self.loss((data.words, data.labels)).item()
        return {"loss": loss, "accuracy": -loss}

    def block_of(self, name):
        return name.split(".")[0]

    def training_session(self):
        return contextlib.nullcontext()

    def first_non_finite(self, batch):
        return None


def batches(data, size, epochs=1):
    groups = np.split(np.arange(len(data)), range(size, len(data), size))
    return list(Encoded(data).batches(groups * epochs, None))


def weights(model):
    return {name: weight.detach().clone() for name, weight in model.named_parameters()}
