"""The CPU's elementwise functions against torch in float64, at both vector lengths."""

import ctypes
import math

import pytest
import torch
from torch.testing import assert_close

from tests.engine.numbers import assert_within_ulps, float32_range
from workbench.engine import cpu_kernels
from workbench.engine.recipes import Operand, Recipe, Store
from workbench.engine.statements import Expr
from workbench.engine.torch_kernels import FUNCTIONS

pytestmark = pytest.mark.usefixtures("lanes")
BINARY = ["add", "sub", "mul", "div", "equal", "unless"]
ULPS = {"exp": 2, "log": 2, "tanh": 4, "sigmoid": 4}


def computed(value, *inputs, mode="set", start=None):
    result = torch.zeros_like(inputs[0]) if start is None else start.clone()
    tensors, width = [*inputs, result], len(result)
    operands = (Operand(0, width, None),) * len(tensors)
    kernel = cpu_kernels.compiled(Recipe(operands, ((width, (Store(len(inputs), mode, value),)),)))
    kernel((ctypes.c_int64 * len(tensors))(*(t.data_ptr() for t in tensors)), None, 1, 2)
    return result


def applied(name, *inputs):
    loads = tuple(Expr("load", detail=number) for number in range(len(inputs)))
    return computed(Expr(name, loads), *inputs)


def all_pairs():
    return torch.cartesian_prod(*[float32_range(100)] * 2).T.contiguous()


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name not in BINARY])
def test_a_function_is_accurate_over_the_whole_range(name):
    numbers = float32_range(400_000)
    exact = FUNCTIONS[name](numbers.double())
    assert_within_ulps(applied(name, numbers), exact, ULPS.get(name, 0.5))


@pytest.mark.parametrize("name", BINARY)
def test_an_operator_is_exactly_torchs(name):
    a, b = all_pairs()
    assert_close(applied(name, a, b), FUNCTIONS[name](a, b), rtol=0, atol=0, equal_nan=True)


def test_a_maximum_keeps_nan_from_either_side():
    a, b = all_pairs()
    found = computed(Expr("load", detail=0), a, mode="max", start=b)
    assert_close(found, torch.maximum(a, b), rtol=0, atol=0, equal_nan=True)


def test_gates_saturate_exactly_and_tiny_inputs_pass_through():
    far = torch.tensor([-math.inf, -3e38, -200, 200, 3e38, math.inf])
    assert applied("tanh", far).tolist() == [-1, -1, -1, 1, 1, 1]
    assert applied("sigmoid", far).tolist() == [0, 0, 0, 1, 1, 1]
    tiny = torch.tensor([0, 1e-45, -1e-40, 1e-38, -1e-20, 1e-9])
    assert torch.equal(applied("tanh", tiny), tiny)


def test_exp_underflows_gradually():
    numbers = torch.linspace(-105, -86, 1001)
    assert_close(applied("exp", numbers), numbers.double().exp().float(), rtol=2e-7, atol=2e-45)
