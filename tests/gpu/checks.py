"""What must hold on any device. Each check takes the device and the kernels, and asserts."""

import math
import warnings
from contextlib import contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch.testing import assert_close

import workbench as wb
from tests.engine.numbers import FUNCTIONS, assert_within_ulps, float32_range
from tests.gpu.cases import CASES, built, trees
from tests.gpu.watching import Watch, stepper
from workbench.engine.gradients import Rows
from workbench.engine.updates import Update
from workbench.training import rules


def is_card(device):
    return torch.device(device).type == "cuda"


def assert_near(found, expected, share=1e-4, floor=1e-5):
    """To float32 rounding, as a share of the tensor's largest value."""
    expected = expected.detach().cpu().double()
    largest = expected.nan_to_num(0).abs().max().item() if expected.numel() else 0
    found = found.detach().cpu().double()
    assert_close(found, expected, rtol=0, atol=floor + share * largest, equal_nan=True)


def plainly(model, examples):
    results = [model.block().eval(example) for example in examples]
    return torch.stack([row for r in results for row in (r if isinstance(r, list) else [r])])


def with_gradients(model, rows):
    weights = torch.arange(1, rows.numel() + 1).sin().reshape(rows.shape).to(rows)
    total, parameters = (rows * weights).sum(), [*model.parameters()]
    return [rows, *torch.autograd.grad(total, parameters, materialize_grads=True)]


def compare(design, batches, device, kernels):
    model = wb.Model(design, batches[0], device=device, kernels=kernels).eval()
    plain = wb.Model(design, batches[0], device="cpu").double().eval()
    for examples in batches:
        found = with_gradients(model, model(examples))
        expected = with_gradients(plain, plainly(plain, examples))
        for pair in zip(found, expected, strict=True):
            assert_near(*pair)


def values_and_gradients_match_the_plain_evaluator(device, kernels, names=CASES):
    for name in names:
        design, data = CASES[name]
        # The buffers grow, and are then reused. On a card, many programs add to each row at once.
        examples = data(300 if is_card(device) else 5)
        with naming(name):
            compare(design, [examples[:2], examples, examples[3:4]], device, kernels)


def random_designs_match_the_plain_evaluator(device, kernels):
    from tests.engine.random_data import random_record
    from tests.engine.random_designs import random_design

    for seed in range(25):
        random, design = Random(seed), random_design(seed, sequences=False)
        with naming(f"random design {seed}"):
            batches = [[random_record(random) for _ in range(size)] for size in (3, 2)]
            compare(design >> wb.Linear(2), batches, device, kernels)


def functions_are_accurate_over_all_of_float32(device, kernels):
    numbers = float32_range(2**20 if is_card(device) else 2**11)
    for name, function in FUNCTIONS.items():
        design = wb.Get("x") >> wb.Vector(len(numbers)) >> wb.Function(function)
        model = wb.Model(design, data := [{"x": numbers.numpy()}], device=device, kernels=kernels)
        with naming(name):
            assert_within_ulps(model(data)[0].cpu(), function(numbers.double()), 4)


def a_maximum_keeps_nan_and_the_order_of_negatives(device, kernels):
    values = [-math.inf, -3.0, -1e-30, -0.0, 0.0, 2.0, math.inf, math.nan, -math.nan]
    data = [{"items": [[a], [b], [-4.0]]} for a in values for b in values]
    design = wb.Get("items") >> wb.Map(wb.Vector(1)) >> wb.Max()
    found = wb.Model(design, data, device=device, kernels=kernels)(data).cpu()
    expected = torch.tensor([example["items"] for example in data]).amax(1)
    assert_close(found, expected, rtol=0, atol=0, equal_nan=True)


def updates_match_the_rule_in_float64(device, kernels):
    random, rule = torch.Generator().manual_seed(0), rules.with_lag(rules.adam)
    scalars = {"new1": 0.1, "new2": 0.001, "eps": 1e-8, "gain": 3}
    for shape, index in [((1300,), None), ((), None), ((30, 70), [0, 29, *range(3, 14)])]:
        given = [torch.rand(shape, generator=random) for _ in range(5)]
        rows = ... if index is None else torch.tensor(index)
        weight, gradient, *states = (tensor.to(device, copy=True) for tensor in given)
        if index is not None:
            gradient = Rows(rows.to(device), given[1][rows].to(device))
        lr = torch.tensor(0.25).to(device)
        Update(rule, 3, kernels)(weight, gradient, states, lr=lr, **scalars)
        results = rule(*(tensor[rows].double() for tensor in given), lr=0.25, **scalars)
        for found, expected, result in zip(
            [weight, *states], [given[0], *given[2:]], results, strict=True
        ):
            expected[rows] = result.float()
            assert_near(found, expected, 1e-6, floor=1e-7)


def dropout_follows_the_seed(device, kernels):
    def loss(kernels, seed):
        model, data = built("dropout", device, kernels)
        return model.gradients(next(model.encode(data).batches([range(12)], seed)))[0].item()

    assert math.isclose(loss(kernels, 1), loss("torch", 1), rel_tol=1e-5)
    assert not math.isclose(loss(kernels, 1), loss(kernels, 2), rel_tol=1e-5)


def train(model, data, **options):
    return wb.train(model, data, **{"epochs": 2, "batch_size": 6, "progress": False, **options})


def training_follows_the_cpu(device, kernels):
    for name, options in [
        ("binary", {"optimizer": "adagrad", "eps": 1e-4, "clip": 0.5, "l2": 1e-3}),
        ("pairs", {"optimizer": "adam", "eps": 1e-4}),
        ("sequence", {"optimizer": "sgd", "max_change": 0.01, "class_weights": {0: 2}}),
    ]:
        (model, data), (twin, _) = built(name, device, kernels), built(name, "cpu")
        with naming(name):
            runs = [train(each, data, dev=data[:4], **options) for each in (model, twin)]
            assert runs[0].status == "finished", runs[0]
            for column in ("loss", "dev_loss"):
                np.testing.assert_allclose(*(run.history[column] for run in runs), rtol=1e-4)
            for pair in zip(model.parameters(), twin.parameters(), strict=True):
                assert_near(*pair, 1e-3)


def a_step_never_waits_for_the_device(device, kernels):
    for name, (design, _) in CASES.items():
        if device == "cpu" and "DTRNN" in repr(design):
            continue  # there it groups the rows by symbol, as reading them costs nothing
        _, step = stepper(*built(name, device, kernels))
        step()  # moves the data's labels, once
        with naming(name), Watch() as watch, waiting_forbidden():
            step()
            assert not watch.waits, watch.waits


def a_saved_model_loads_on_the_cpu(device, kernels):
    model, data = built("sequence", device, kernels)
    with TemporaryDirectory() as folder:
        path, checkpoint = Path(folder, "model.wb"), Path(folder, "checkpoint.wb")
        train(model, data, epochs=1, checkpoint=checkpoint)
        model.save(path)
        loaded, back = wb.load(path, device="cpu"), wb.load(path, device=device)
        resumed = train(built("sequence", "cpu")[0], data, checkpoint=checkpoint, resume=True)
    assert (resumed.status, len(resumed.history)) == ("finished", 2)
    assert loaded.device.type == "cpu" and back.device == model.device
    for mine, theirs in zip(model.parameters(), loaded.parameters(), strict=True):
        assert theirs.is_cpu and torch.equal(mine.cpu(), theirs)
    for other in (loaded, back):
        confidences = (each.predict(data)["confidence"] for each in (model, other))
        np.testing.assert_allclose(*confidences, rtol=1e-4)


def inspection_matches_the_cpu(device, kernels):
    (model, data), (twin, _) = built("maximum", device, kernels), built("maximum", "cpu")
    found, expected = (each.inspect(data[0]).views[0].values for each in (model, twin))
    assert found.keys() == expected.keys()
    for path, values in expected.items():
        np.testing.assert_allclose(found[path], values, atol=1e-5)


def failing_once(device, kernels, fault):
    """Train with a block that does `fault` to its rows in the second batch."""
    faults = []

    def block(rows):
        len(rows)  # stops fx, so that this runs at every batch
        return faults.pop()(rows) if faults else rows.clone()

    design = wb.Embed("word", 6) >> wb.LSTM(5) >> wb.Function(block) >> wb.Classify()
    model = wb.Model(design, trees(), device=device, kernels=kernels)
    before = model.predict(trees())["confidence"]
    faults += [fault, torch.clone]
    with warnings.catch_warnings(action="ignore"):
        run = train(model, trees())
    after = model.predict(trees())["confidence"]
    assert run.status == "failed" and after.notna().all() and not np.allclose(after, before)
    return run


def running_out_of_memory_keeps_the_model(device, kernels):
    run = failing_once(device, kernels, lambda rows: rows.new_empty(2**50))
    assert run.findings[0].kind == "out_of_memory" and "batch_size=3" in run.findings[0].advice
    assert run.fit().status == "finished"


def nan_never_reaches_the_weights(device, kernels):
    run = failing_once(device, kernels, lambda rows: rows * math.nan)
    assert run.findings[0].kind == "non_finite" and run.log.steps == 1
    assert run.fit().status == "finished"


@contextmanager
def naming(case):
    try:
        yield
    except Exception as error:
        error.add_note(f"in {case}")
        raise


@contextmanager
def waiting_forbidden():
    """On a card, torch itself refuses what would wait."""
    switch = torch.cuda.set_sync_debug_mode if torch.cuda.is_available() else lambda mode: None
    switch("error")
    try:
        yield
    finally:
        switch("default")


# The quick ones first.
CHECKS = [
    functions_are_accurate_over_all_of_float32,
    a_maximum_keeps_nan_and_the_order_of_negatives,
    updates_match_the_rule_in_float64,
    values_and_gradients_match_the_plain_evaluator,
    dropout_follows_the_seed,
    training_follows_the_cpu,
    a_step_never_waits_for_the_device,
    a_saved_model_loads_on_the_cpu,
    inspection_matches_the_cpu,
    running_out_of_memory_keeps_the_model,
    nan_never_reaches_the_weights,
    random_designs_match_the_plain_evaluator,
]
