"""The checks for a card, on a stand-in that is as strict about devices."""

import pytest
import torch

import workbench as wb
from tests.gpu import checks
from tests.gpu.cases import built
from tests.gpu.other_device import Elsewhere, other_device


@pytest.fixture
def device():
    with other_device() as device:
        yield device


def test_the_stand_in_refuses_what_a_card_would(device):
    there = torch.tensor([1.0, 2.0], device=device)
    assert (there * torch.tensor(2.0)).tolist() == [2, 4]
    for mistake in (
        there.numpy,
        lambda: there + torch.ones(2),
        lambda: torch.ones(3)[there.long()],
    ):
        with pytest.raises((RuntimeError, TypeError)):
            mistake()


@pytest.mark.parametrize(
    "check",
    [
        checks.training_follows_the_cpu,
        checks.a_saved_model_loads_on_the_cpu,
        checks.inspection_matches_the_cpu,
        checks.running_out_of_memory_keeps_the_model,
        checks.nan_never_reaches_the_weights,
    ],
)
def test_on_another_device(check, device):
    check(device, "auto")


def test_typed_products_without_grouping_match_the_plain_evaluator(device):
    names = ["relations", "many symbols"]
    checks.values_and_gradients_match_the_plain_evaluator(device, "auto", names)


def test_a_model_that_has_run_can_move_and_run_again(device):
    model, data = built("sequence", "cpu")
    before = model.evaluate(data)["loss"]
    assert model.to(device).evaluate(data)["loss"] == pytest.approx(before)


def test_training_and_resuming_put_no_doubles_on_the_device(device, tmp_path, monkeypatch):
    """Apple's GPUs have none."""
    kinds, make = set(), Elsewhere.__new__
    monkeypatch.setattr(
        Elsewhere, "__new__", lambda cls, inner: kinds.add(inner.dtype) or make(cls, inner)
    )
    options = {"checkpoint": tmp_path / "run.wb", "resume": True, "progress": False}
    for epochs in (1, 2):
        run = wb.train(*built("sequence", device), epochs=epochs, **options)
    assert len(run.history) == 2
    assert torch.float32 in kinds and torch.float64 not in kinds
