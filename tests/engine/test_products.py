"""The generated products and the large path, against torch.mm in float64."""

import math
from types import SimpleNamespace

import pytest
import torch
from torch.testing import assert_close

import workbench as wb
from workbench.engine import products
from workbench.engine.cpu_kernels import CpuKernels


def backend():
    return CpuKernels(SimpleNamespace(program=SimpleNamespace(indices={})))


@pytest.fixture
def by_a_library(monkeypatch):
    monkeypatch.setattr(products, "_generated_is_faster", lambda weight: False)


@pytest.mark.usefixtures("lanes")
@pytest.mark.parametrize(
    ("depth", "width", "transposed", "adding"),
    [(1, 1, True, False), (5, 1, True, True), (1, 7, True, False), (3, 17, False, True),
     (33, 64, True, False), (20, 150, False, False), (7, 129, True, True)],
)  # fmt: skip
def test_a_generated_product_changes_just_its_rows_and_columns(depth, width, transposed, adding):
    random = torch.Generator().manual_seed(0)
    right = torch.randn((width, depth) if transposed else (depth, width), generator=random)
    right = right.T if transposed else right
    wide_given, wide_result = torch.empty(500, depth + 3), torch.empty(500, width + 3)
    given, result = wide_given[:, 2:-1], wide_result[:, 1:-2]
    multiply = backend().product(given, right, result, adding)
    for low, high in [(1, 1), (1, 2), (2, 7), (1, 7), (3, 10), (5, 24), (2, 483)]:
        wide_given.fill_(math.nan)
        given[low:high].normal_(generator=random)
        wide_result.normal_(generator=random)
        expected = wide_result.double()
        part = expected[low:high, 1:-2]
        part.copy_(part * adding + torch.mm(given[low:high].double(), right.double()))
        if not adding:
            result[low:high] = math.nan
        multiply(low, high)
        assert_close(wide_result.double(), expected, rtol=0, atol=2e-5)


@pytest.mark.usefixtures("lanes")
@pytest.mark.parametrize(("outputs", "inputs"), [(1, 1), (5, 150), (13, 7), (70, 129)])
def test_a_generated_weight_gradient_sums_over_just_its_rows(outputs, inputs):
    random = torch.Generator().manual_seed(0)
    both, gradient = torch.empty(300, outputs + inputs + 1), torch.empty(outputs, inputs)
    seeds, given = both[:, :outputs], both[:, outputs + 1 :]
    step = backend().weight_gradient(seeds, given, gradient)
    for low, high in [(1, 1), (1, 2), (3, 131), (1, 130), (7, 299)]:
        both.fill_(math.nan)
        gradient.fill_(math.nan)
        both[low:high].normal_(generator=random)
        step(low, high)
        expected = seeds[low:high].double().T @ given[low:high].double()
        assert_close(gradient.double(), expected, rtol=0, atol=1e-4)


def test_padding_never_passes_the_spare_rows():
    for rows in [*range(1, 2100), 2**20 - 1, 2**20]:
        assert rows <= products._padded(rows) <= rows + products.spare_rows(rows)


WIDTH = 192
ROUTINES = [False, *[True] * torch.backends.mkldnn.is_available()]


def step_and_reference(model, data):
    """Two linear layers: the engine's results and gradients, and the same by hand."""
    first, second = model.parameters()
    rows = torch.stack([example["x"] for example in data]).double()
    expected = torch.mm(torch.mm(rows, first.double().T).tanh(), second.double().T)
    return [
        [result, *torch.autograd.grad(result.sin().sum(), [first, second])]
        for result in (model(data), expected)
    ]


@pytest.mark.usefixtures("by_a_library")
@pytest.mark.parametrize("onednn", ROUTINES, ids={False: "torch.mm", True: "oneDNN"}.get)
def test_large_products_ignore_the_nan_that_an_earlier_batch_left(onednn, monkeypatch):
    calls, large = [], products._large
    monkeypatch.setattr(products.onednn, "is_faster", lambda: onednn)
    monkeypatch.setattr(products, "_large", lambda *given: calls.append(1) or large(*given))
    fewest = math.ceil(products._LARGE / WIDTH**2)
    rows = torch.randn(fewest + 60, WIDTH, generator=torch.Generator().manual_seed(0))
    data, spoilt = ([{"x": row} for row in each] for each in (rows, rows * math.nan))
    layer = wb.Linear(WIDTH, bias=False)
    model = wb.Model(wb.Get("x") >> wb.Vector(WIDTH) >> layer >> wb.Tanh() >> layer, data, 0, "cpu")
    for count in (fewest + 38, fewest + 1, fewest, fewest - 1, 3):
        assert all(found.isnan().all() for found in step_and_reference(model, spoilt)[0])
        calls.clear()
        for found, expected in zip(*step_and_reference(model, data[:count]), strict=True):
            assert_close(found, expected, rtol=1e-4, atol=2e-4, check_dtype=False)
        assert len(calls) >= 5 if count >= fewest else len(calls) < 5
        # The weights are packed afresh for each batch.
        with torch.no_grad():
            next(model.parameters()).mul_(-1)


@pytest.mark.usefixtures("by_a_library")
def test_large_waves_leave_the_later_waves_rows_alone(monkeypatch):
    """A padded wave reads into the next one, whose rows are not ready."""
    monkeypatch.setattr(products, "_LARGE", 3 * 16 * 16)
    monkeypatch.setattr(products, "_REPAYS_REPACKING", 0)
    data = wb.dataset("reviews", size=100).train[:21]
    design = wb.Embed("word", 16) >> wb.ChildSumTreeLSTM(16) >> wb.Root() >> wb.Classify()
    model, exact = (wb.Model(design, data, device="cpu").eval() for _ in range(2))
    for some in (data, data[:13]):
        losses = model.loss(some), exact.double().loss(some)
        pairs = zip(losses, (model, exact), strict=True)
        found, expected = (torch.autograd.grad(loss, [*each.parameters()]) for loss, each in pairs)
        assert_close(found, expected, rtol=1e-4, atol=1e-6, check_dtype=False)
