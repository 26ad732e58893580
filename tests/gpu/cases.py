"""Designs that between them use every kind of load, store and loss, and data for them."""

from functools import cache
from random import Random

import torch
from torch import nn

import workbench as wb

WORDS = [f"w{k}" for k in range(12)]


def dependency_tree(random, label):
    size = random.randint(1, 7)
    heads = [0, *(random.randint(1, k) for k in range(1, size))]
    relations = random.choices(["nsubj", "obj"], k=size)
    return wb.Tree(random.choices(WORDS, k=size), heads, relations=relations, label=label)


def binary_tree(random):
    size = random.randint(1, 5)
    parents, row = [-1] * size, list(range(size))
    while len(row) > 1:
        left = random.randrange(len(row) - 1)
        parents[row[left]] = parents[row[left + 1]] = len(parents)
        row[left : left + 2] = [len(parents)]
        parents.append(-1)
    labels = random.choices(range(3), k=len(parents))
    words = random.choices(WORDS, k=size)
    return wb.Tree.from_nodes(words, parents, node_labels=labels, label=labels[-1])


@cache
def trees(count=12):
    random = Random(0)
    return wb.Treebank(dependency_tree(random, k % 3) for k in range(count))


@cache
def binary_trees(count=12):
    random = Random(0)
    return wb.Treebank(binary_tree(random) for _ in range(count))


@cache
def pairs(count=12):
    both = trees(2 * count)
    return wb.Pairs(wb.Pair(both[k], both[count + k], 1 + k % 7 / 2) for k in range(count))


def squashed(rows):
    return torch.log(1 + torch.exp(-rows.abs())) + rows.relu() / torch.sqrt(1 + rows * rows)


def rooted(body, width=6):
    return wb.Embed("word", width) >> body >> wb.Root()


def max_cell():
    return wb.ChildSumTreeLSTM(5).open().replace(total=wb.Children("h") >> wb.Max())


def with_module():
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        module = wb.Function(nn.Sequential(nn.Linear(6, 6), nn.Softplus()))
    total = wb.Children("h") >> wb.Sum()
    return wb.BottomUp(h=wb.Use("x") + total >> module >> wb.Function(squashed))


def siamese():
    encoder = rooted(wb.ChildSumTreeLSTM(5)).shared("encoder")
    return wb.AllOf(wb.Get(0) >> encoder, wb.Get(1) >> encoder) >> wb.Concat() >> wb.Rate()


# By name: a design, and what makes its data. A width of 70 takes two tiles, one of them ragged.
CASES = {
    "child-sum": (rooted(wb.ChildSumTreeLSTM(70)) >> wb.Classify(), trees),
    "binary": (wb.Embed("word", 6) >> wb.NaryTreeLSTM(5) >> wb.Classify(), binary_trees),
    "attention": (rooted(wb.AttentiveTreeLSTM(5)) >> wb.Regress(), trees),
    "maximum": (rooted(max_cell()) >> wb.Classify(), trees),
    "module": (rooted(with_module()) >> wb.Classify(), trees),
    "pairs": (siamese(), pairs),
    "sequence": (wb.Embed("word", 6) >> wb.LSTM(5) >> wb.Classify(), trees),
    "dropout": (rooted(wb.ChildSumTreeGRU(5, dropout=0.3)) >> wb.Classify(), trees),
    "relations": (rooted(wb.DTRNN(4)) >> wb.Classify(), trees),
    "many symbols": (rooted(wb.DTRNN(4, column="word")) >> wb.Classify(), trees),
}


def built(name, device, kernels="torch"):
    design, data = CASES[name]
    return wb.Model(design, data(), device=device, kernels=kernels), data()
