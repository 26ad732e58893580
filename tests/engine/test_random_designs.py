"""The engine against the plain evaluator, on random designs and random data.

WORKBENCH_EFFORT=20 tries twenty times as many designs.
"""

import math
import os

import pytest
import torch
from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st
from torch.testing import assert_close

import workbench as wb
from tests.engine.random_data import random_record
from tests.engine.random_designs import designs
from workbench.engine.gradients import Rows

EFFORT = float(os.environ.get("WORKBENCH_EFFORT", 1))
RANDOMS = st.randoms(use_true_random=True)
pytestmark = pytest.mark.filterwarnings("ignore:.*finds no values")
BACKENDS = pytest.mark.parametrize("kernels", ["torch", "fused"])


def trying(count):
    # A design follows from a seed, and a smaller seed is no simpler, so nothing is shrunk.
    return settings(max_examples=math.ceil(count * EFFORT), phases=[Phase.generate])


def records(random):
    return [random_record(random) for _ in range(random.randint(1, 4))]


def built(design, random, kernels="torch"):
    """Its vocabularies come from other records than it is tried on, so some words are unknown."""
    note(repr(design))
    model = wb.Model(design, records(random), device="cpu", kernels=kernels).eval()
    generator, frozen = torch.Generator().manual_seed(0), random.choice([0, 0, 0.5])
    with torch.no_grad():
        for parameter in model.parameters():
            # No bias stays zero, and every value is one that float32 can hold.
            scale = 0.7 / math.sqrt(parameter.shape[-1])
            parameter.copy_(torch.randn(parameter.shape, generator=generator) * scale)
            parameter.requires_grad_(random.random() >= frozen)
    return model


def learning(model):
    return {name: tensor for name, tensor in model.named_parameters() if tensor.requires_grad}


def batch_of(model, examples, order, seed=None):
    return next(model.encode(examples, labelled=False).batches([order], seed))


def plainly(model, examples):
    results = [model.block().eval(example) for example in examples]
    rows = [row for r in results for row in (r if isinstance(r, list) else [r])]
    return torch.stack(rows) if rows else None


def weighed(rows):
    """A sum that weighs every element differently."""
    return (rows * torch.arange(1, rows.numel() + 1).sin().reshape(rows.shape)).sum()


def gradients(model, rows):
    named = learning(model)
    if rows is None or not rows.requires_grad:
        return {name: torch.zeros_like(parameter) for name, parameter in named.items()}
    found = torch.autograd.grad(weighed(rows), [*named.values()], materialize_grads=True)
    return dict(zip(named, found, strict=True))


def assert_same_rows(rows, expected, **tolerance):
    if expected is None:
        assert len(rows) == 0
    else:
        assert_close(rows, expected, check_dtype=False, **tolerance)


@trying(50)
@given(designs(), RANDOMS)
def test_batching_changes_neither_values_nor_gradients(design, random):
    model = built(design, random).double()
    # The second batch runs in the buffers that the first has left behind.
    for examples in (records(random), records(random)):
        batched, alone = model(examples), plainly(model, examples)
        assert_same_rows(batched, alone, rtol=1e-9, atol=1e-10)
        assert_close(gradients(model, batched), gradients(model, alone), rtol=1e-8, atol=1e-9)


@trying(15)
@given(designs(), RANDOMS)
@torch.no_grad()
def test_a_result_depends_neither_on_its_batch_mates_nor_on_their_order(design, random):
    model, examples = built(design, random).double(), records(random) + records(random)
    alone = [model([example]) for example in examples]
    order = random.choices(range(len(examples)), k=len(examples) + 1)
    batch = batch_of(model, examples, order)
    assert_close(model(batch), torch.cat([alone[k] for k in order]), rtol=1e-10, atol=1e-11)


@trying(10)
@given(designs(), RANDOMS)
def test_gradients_under_dropout_match_a_finite_difference(design, random):
    model, examples = built(design, random).double().train(), records(random)
    model.dropout = dict.fromkeys(model.dropout, 0.3)
    batch = batch_of(model, examples, range(len(examples)), seed=1)
    found, named = gradients(model, model(batch)), learning(model)
    direction = {name: torch.arange(p.numel()).cos().reshape(p.shape) for name, p in named.items()}

    @torch.no_grad()
    def moved(step):
        for name, parameter in named.items():
            parameter += step * direction[name].double()
        return weighed(model(batch)).item()

    slope = sum((found[name] * direction[name]).sum().item() for name in named)
    assert (moved(1e-7) - moved(-2e-7)) / 2e-7 == pytest.approx(slope, rel=1e-4, abs=1e-5)


@BACKENDS
@trying(12)
@given(designs(sequences=False), RANDOMS)
def test_a_training_step_in_float32_is_right_to_rounding(kernels, design, random):
    model = built(design >> wb.Classify(classes=range(3)), random, kernels)
    model.dropout = {}
    model.weights.at("Classify").requires_grad_()
    examples = records(random)
    # Copies leave the mean as it is, and reach the routines for large waves.
    order = [*range(len(examples))] * random.choice([1, 1, 7, 60])
    loss, found = model.gradients(batch_of(model, examples, order))
    named = learning(model)
    found = {
        name: gradient.dense(named[name]) if isinstance(gradient, Rows) else gradient.clone()
        for name, gradient in found.items()
    }

    model.double()
    labels = torch.tensor([example["label"] for example in examples])
    expected = torch.nn.functional.cross_entropy(plainly(model, examples), labels)
    assert_close(loss.double(), expected.detach(), rtol=1e-4, atol=1e-5)
    wanted = torch.autograd.grad(expected, [*named.values()], materialize_grads=True)
    for name, gradient in zip(named, wanted, strict=True):
        note(name)
        tolerance = 1e-5 + 1e-4 * gradient.abs().max().item() if gradient.numel() else 0
        mine = found.get(name, torch.zeros_like(gradient))
        assert_close(mine.double(), gradient, rtol=0, atol=tolerance)


@BACKENDS
@trying(8)
@given(designs(), RANDOMS)
@torch.no_grad()
def test_nan_reaches_what_depends_on_it_and_nothing_else(kernels, design, random):
    model, examples = built(design, random, kernels), records(random) + records(random)
    clean = model(examples)
    saved = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    for name, parameter in model.named_parameters():
        if "Embed" in name and len(parameter) > 1:
            parameter[1] = math.nan
    examples.append(random_record(random) | {"number": math.nan, "vector": [0, math.nan, 1]})
    assert_same_rows(
        model(examples), plainly(model, examples), equal_nan=True, rtol=1e-3, atol=1e-4
    )
    # None of it stays behind in a reused buffer.
    model.load_state_dict(saved)
    assert_close(model(examples[:-1]), clean)


EXTREMES = [0.0, 1e-38, 1e-20, 1e-4, 0.3, 0.625, 1, 5, 9.1, 17, 44, 87, 89, 104, 1e4, 1e20, 3e38]
EXTREMES = [*EXTREMES, math.inf, *(-value for value in EXTREMES), -math.inf, math.nan]


@BACKENDS
@pytest.mark.parametrize("name", ["tanh", "sigmoid", "relu", "abs", "exp", "log", "sqrt"])
def test_each_function_and_its_derivative_on_extreme_values(kernels, name):
    function = getattr(torch, name)
    model = wb.Model(wb.Constant(EXTREMES, trainable=True) >> function, [0], kernels=kernels)
    (inputs,) = model.to("cpu").parameters()
    batched, expected = model([0])[0], function(inputs)
    assert_close(batched, expected, rtol=1e-6, atol=1e-37, equal_nan=True)
    mine, theirs = (torch.autograd.grad(rows.sum(), inputs)[0] for rows in (batched, expected))
    assert_close(mine, theirs, rtol=1e-5, atol=5e-7, equal_nan=True)
