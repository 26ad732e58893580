"""An optimizer's rule as a fused kernel, against the same rule on float64 tensors."""

import math

import pytest
import torch
from torch.testing import assert_close

from workbench.engine.gradients import Rows
from workbench.engine.updates import Update
from workbench.training import rules

ADAM = {"lr": 0.1, "new1": 0.1, "new2": 0.001, "eps": 1e-8}
RULES = {
    "sgd": (rules.sgd, 1, {"lr": 0.1, "momentum": 0.9}),
    "adagrad": (rules.adagrad, 1, {"lr": 1, "eps": 1e-8}),
    "adam": (rules.adam, 2, ADAM),
    "adam with a lag": (rules.with_lag(rules.adam), 3, ADAM | {"gain": 2.5}),
}


def fused(rule, states):
    update = Update(rule, states)
    update._plainly = None  # it must not be needed
    return update


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize(
    ("shape", "index"),
    [
        ((), None),
        ((0, 3), None),
        ((5, 7), None),
        ((9, 19), [8, 0, 3]),
        ((4, 1), [2]),
        ((4, 19), []),
    ],
)
def test_a_fused_update_matches_the_plain_one(name, shape, index):
    (rule, count, scalars), random = RULES[name], torch.Generator().manual_seed(0)
    mine = [torch.rand(shape, generator=random) for _ in range(1 + count)]
    exact = [tensor.double() for tensor in mine]
    quick, plain = fused(rule, count), Update(rule, count)
    for _ in range(3):
        values = torch.randn(shape if index is None else (len(index), shape[1]), generator=random)
        for update, (weight, *states) in [(quick, mine), (plain, exact)]:
            gradient = values.to(weight.dtype)
            if index is not None:
                gradient = Rows(torch.tensor(index, dtype=torch.int64), gradient)
            update(weight, gradient, states, **scalars)
        assert_close(mine, exact, rtol=1e-5, atol=1e-6, check_dtype=False)


def test_nan_stays_in_its_own_element():
    weight, gradient = torch.ones(20), torch.ones(20)
    gradient[17] = math.nan
    fused(rules.adagrad, 1)(weight, gradient, [torch.zeros(20)], lr=0.5, eps=0)
    assert_close(weight, gradient / 2, equal_nan=True)


def test_strided_tensors_are_updated_in_place_too():
    table, gradient = torch.zeros(3, 4), torch.arange(6.0).reshape(3, 2)
    Update(rules.sgd, 1)(table[:, ::2], gradient, [torch.zeros(3, 2)], lr=1, momentum=0)
    assert torch.equal(table[:, ::2], -gradient) and not table[:, 1::2].any()


def test_autograd_notices_that_a_weight_has_changed():
    weight = torch.ones(3, requires_grad=True)
    loss = (weight * weight).sum()
    fused(rules.sgd, 1)(weight, torch.ones(3), [torch.zeros(3)], lr=1, momentum=0)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize(
    ("gradient", "state"),
    [
        (torch.ones(4, 2), torch.zeros(3, 2)),
        (torch.ones(3, 2), torch.zeros(2, 2)),
        (Rows(torch.tensor([0]), torch.ones(1, 3)), torch.zeros(3, 2)),
        (Rows(torch.tensor([0]), torch.ones(2, 2)), torch.zeros(3, 2)),
    ],
)
def test_tensors_of_other_shapes_never_reach_the_kernel(gradient, state):
    with pytest.raises(ValueError, match="shape"):
        Update(rules.sgd, 1)(torch.zeros(3, 2), gradient, [state], lr=1, momentum=0)
