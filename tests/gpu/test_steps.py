"""Where a training step keeps its tensors, what it launches, and when the host waits for it."""

import math
from types import SimpleNamespace

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

import workbench as wb
from tests.gpu.absent_card import triton_everywhere
from tests.gpu.cases import CASES, built, trees
from tests.gpu.other_device import generators_on_the_cpu, other_device
from tests.gpu.watching import Watch, fused_kernels_counted, stepper
from workbench.engine import backends
from workbench.engine.torch_kernels import TorchKernels
from workbench.engine.triton_kernels import TritonKernels
from workbench.training import loop


def fake_step(model, data, **options):
    """Fake tensors refuse mixed devices, and have no values for the host to read."""
    with FakeTensorMode(allow_non_fake_inputs=True), generators_on_the_cpu():
        training, step = stepper(model, data, batch_size=2, **options)
        step()  # moves the data's labels, once
        with Watch() as watch:
            step()
    assert [loss.device.type for loss in training.log.unread] == ["meta", "meta"]
    return watch


@pytest.mark.parametrize("name", CASES)
def test_a_step_stays_on_the_device_and_never_waits(name):
    assert fake_step(*built(name, "meta")).waits == []


@pytest.mark.parametrize(
    "options",
    [
        {"optimizer": "adagrad", "clip": 1, "l2": 0.1},
        {"optimizer": "sgd", "max_change": 1, "average": 0},
        {"optimizer": "adamw", "block_lr": {"Embed": 0.1}},
        {"optimizer": torch.optim.SGD, "lr": 0.1},
    ],
)
def test_so_does_each_optimizer(options):
    model = wb.Model(wb.Embed("word", 4) >> wb.Root() >> wb.Classify(), trees(), device="meta")
    model.class_weights = {0: 2}
    assert fake_step(model, trees(), **options).waits == []


def test_autograd_leaves_its_gradients_on_the_device():
    model, data = built("pairs", "meta")
    with FakeTensorMode(allow_non_fake_inputs=True):
        gradients = torch.autograd.grad(model.eval().loss(data[:2]), [*model.parameters()])
    assert {gradient.device.type for gradient in gradients} == {"meta"}


def test_a_tensor_left_on_the_cpu_is_caught():
    model, data = built("sequence", "meta")
    model.weights.at("Embed").weight = built("sequence", "cpu")[0].weights.at("Embed").weight
    with pytest.raises(RuntimeError, match="device"):
        fake_step(model, data)


def test_the_watch_sees_each_way_of_waiting():
    with other_device() as device, Watch() as watch:
        rows = torch.ones(3).to(device, non_blocking=True)
        assert watch.waits == []
        rows.sum().item(), rows.cpu(), rows[rows > 0], rows.unique(), torch.ones(3).to(device)
    assert len(watch.waits) == 5


def test_the_host_reads_only_for_the_plot_and_between_epochs(monkeypatch):
    def waits(seconds_between_points):
        monkeypatch.setattr(loop, "PROGRESS_SECONDS", seconds_between_points)
        design, data = wb.Embed("word", 4) >> wb.Root() >> wb.Classify(), trees(24)
        with other_device() as device:
            model = wb.Model(design, data, device=device)
            with Watch() as watch:
                wb.train(model, data, epochs=1, batch_size=1, progress=False)
        return len(watch.waits)

    assert waits(math.inf) <= 10 and waits(0) >= 24


def launches(cell, depth, count):
    """Of one fused step on combs: at each level a leaf, and the rest of the comb."""
    heads = [0, *(head for level in range(depth) for head in [2 * level + 1] * 2)]
    data = wb.Treebank(wb.Tree(["a"] * len(heads), heads, label=k % 2) for k in range(count))
    design = wb.Embed("word", 4) >> cell(4) >> wb.Root() >> wb.Classify()
    model = wb.Model(design, data, device="cpu", kernels="fused")
    with triton_everywhere(), fused_kernels_counted(watch := Watch()):
        _, step = stepper(model, data, batch_size=count)
        step()
        watch.launches.clear()
        with watch:
            step()
    return watch.launches.total()


@pytest.mark.parametrize(
    ("cell", "most"), [(wb.ChildSumTreeLSTM, 10), (wb.NaryTreeLSTM, 6), (wb.ChildSumTreeGRU, 12)]
)
def test_a_wave_takes_few_launches_forward_and_back_whatever_the_batch(cell, most):
    shallow = launches(cell, depth=3, count=2)
    per_wave = (launches(cell, depth=13, count=2) - shallow) / 10
    assert 0 < per_wave <= most
    assert shallow - 4 * per_wave <= 60
    assert launches(cell, depth=3, count=40) == shallow


def test_triton_is_chosen_on_cuda_only_when_asked_for_and_usable(monkeypatch):
    def chosen(kernels, dtype=torch.float32):
        like = SimpleNamespace(dtype=dtype, device=torch.device("cuda"), is_cuda=True, is_cpu=False)
        return backends.choose(like, kernels)

    monkeypatch.setattr(backends, "obstacle", lambda: None)
    assert chosen("fused") is TritonKernels
    assert chosen("auto") is chosen("torch") is chosen("fused", torch.float64) is TorchKernels
    monkeypatch.setattr(backends, "obstacle", lambda: "Triton needs a C compiler")
    with pytest.warns(UserWarning, match="C compiler"):
        assert chosen("fused") is TorchKernels
