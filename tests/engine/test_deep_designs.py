"""Designs with far more layers than Python's stack has room for."""

import operator
from functools import reduce

import pytest
import torch
from torch.testing import assert_close

import workbench as wb
from tests.blocks.examples import TREES


def repeated(layer, times):
    return reduce(operator.rshift, [layer] * times)


RESIDUAL = wb.Identity() + 0.05 * (wb.Linear(2) >> wb.Tanh())
CHILDREN = wb.AllOf(wb.Use("x"), wb.Children("h") >> wb.Sum()) >> wb.Concat() >> wb.Linear(2)
DEEP = {
    "layers before a cell": repeated(RESIDUAL, 150) >> wb.ChildSumTreeGRU(2),
    "layers in a cell": wb.BottomUp(h=CHILDREN >> repeated(RESIDUAL, 150)),
    "one formula": repeated(wb.Identity() + 0.01 * wb.Tanh(), 300),
    "cells": repeated(wb.Identity() + 0.05 * wb.BottomUp(h=CHILDREN >> wb.Tanh()), 80),
}


@pytest.mark.parametrize("middle", DEEP.values(), ids=DEEP)
def test_values_and_gradients_are_those_of_the_plain_evaluator(middle):
    design = wb.Embed("word", 2) >> middle >> wb.Root()
    model = wb.Model(design, TREES, kernels="torch").double().eval()
    batched, plain = model(TREES), torch.stack([model.block().eval(tree) for tree in TREES])
    assert_close(batched, plain)
    weights = list(model.parameters())
    assert_close(*(torch.autograd.grad(rows.square().sum(), weights) for rows in (batched, plain)))
