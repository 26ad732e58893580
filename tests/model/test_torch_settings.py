"""A model under the modes, defaults and tools that a user of torch may bring."""

import copy
import pickle
import weakref
from contextlib import contextmanager, nullcontext

import pytest
import torch
from torch import nn
from torch.nn.utils import parametrizations, prune
from torch.testing import assert_close

import workbench as wb
from tests.blocks.examples import CLASSIFIER, STATES, TREES
from workbench.engine import backends

ROOTS = STATES >> wb.Root()
# Bilinear is not fused, and autocast would lower its precision.
WITH_A_MODULE = ROOTS >> wb.AllOf(wb.Identity(), wb.Identity()) >> nn.Bilinear(4, 4, 3)


def model_of(design=WITH_A_MODULE, seed=0):
    return wb.Model(design, TREES, seed, device="cpu", kernels="torch")


def parser():
    return wb.Parser(TREES, width=4, device="cpu", kernels="torch")


def gradients(rows, weights):
    return torch.autograd.grad(rows.square().sum(), list(weights))


def assert_gradients_are_plain(model):
    plain = torch.stack([model.eval().block().eval(tree) for tree in TREES])
    assert_close(*(gradients(rows, model.parameters()) for rows in (model(TREES), plain)))


@contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


MODES = {
    "inference": torch.inference_mode,
    "autocast": lambda: torch.autocast("cpu"),
    "another default device": lambda: torch.device("meta"),
}


@pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
@pytest.mark.parametrize("make", [lambda: model_of(WITH_A_MODULE >> wb.Classify()), parser])
def test_the_callers_mode_changes_neither_training_nor_scores(make, mode):
    found = []
    for context in (nullcontext, mode):
        with context():
            model = copy.deepcopy(make())
            wb.train(model, TREES, TREES, epochs=3, progress=False, diagnose=False)
            found.append((model.state_dict(), model.evaluate(TREES)["loss"]))
    assert_close(*found, rtol=0, atol=0)


def test_a_model_loaded_and_used_in_inference_mode_trains_afterwards(tmp_path):
    model_of(CLASSIFIER).double().save(tmp_path / "model.wb")
    with torch.inference_mode():
        model = wb.load(tmp_path / "model.wb")
        model.class_weights = {"calm": 2.0}
        before = float(model.loss(TREES))
    model.loss(TREES).backward()
    torch.optim.SGD(model.parameters(), 0.1).step()
    assert model.loss(TREES) < before


def test_a_module_follows_the_default_precision():
    with default_dtype(torch.float64):
        model = model_of()
        assert model(TREES).dtype == torch.float64
        assert_gradients_are_plain(model)


def test_a_result_that_is_kept_lets_go_of_its_pass_after_the_last_sweep():
    model = model_of()
    rows, weights = model(TREES), list(model.parameters())
    run = weakref.ref(rows.grad_fn.next_functions[0][0].run)
    first = torch.autograd.grad(rows.sum(), weights, retain_graph=True)
    model(TREES[:1])
    assert_close(torch.autograd.grad(rows.sum(), weights), first)
    assert run() is None
    with pytest.raises(RuntimeError, match="retain_graph"):
        rows.sum().backward()


def test_second_derivatives_are_refused_rather_than_zero():
    model = model_of()
    with pytest.raises(RuntimeError, match="no second derivatives"):
        torch.autograd.grad(model(TREES).sum(), list(model.parameters()), create_graph=True)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda both: pickle.loads(pickle.dumps(both))])
def test_a_copy_keeps_its_optimizer_and_what_was_added_to_it(clone):
    model = model_of(CLASSIFIER).eval()
    model.extra, model.note = nn.Linear(2, 2), "mine"
    twin, optimizer = clone((model, torch.optim.SGD(model.parameters(), 0.1)))
    twin.loss(TREES).backward()
    optimizer.step()
    assert twin.loss(TREES) < model.loss(TREES)
    assert twin.note == "mine" and twin.extra.weight.equal(model.extra.weight)


def test_functional_call_gives_the_gradients_of_the_weights_it_is_given():
    model, other = model_of().eval(), model_of(seed=1).eval()
    weights = dict(other.named_parameters())
    called = torch.func.functional_call(model, weights, (TREES,))
    assert_close(*(gradients(rows, weights.values()) for rows in (called, other(TREES))))


def test_weights_tied_inside_a_module_get_both_gradients():
    module = nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 4))
    module[2].weight = module[0].weight
    assert_gradients_are_plain(model_of(ROOTS >> module))


@pytest.mark.parametrize(
    "change",
    [
        lambda first, second: setattr(second, "weight", first.weight),
        lambda _, second: prune.l1_unstructured(second, "weight", 0.5),
        lambda _, second: parametrizations.weight_norm(second),
    ],
    ids=["tied", "pruned", "parametrised"],
)
def test_a_weight_that_would_get_no_gradient_predicts_but_refuses_to_train(change):
    model = model_of(ROOTS >> wb.Linear(4) >> wb.Linear(4)).eval()
    change(model.weights.at("Linear"), model.weights.at("Linear_2"))
    with torch.no_grad():
        assert_close(model(TREES)[0], model.block().eval(TREES[0]))
    with pytest.raises(ValueError, match=r"'Linear_2.weight' has been tied"):
        model(TREES)


def test_lazy_modules_follow_the_seed_and_leave_torchs_generator_alone():
    class Watched(nn.LazyLinear):
        def reset_parameters(self):
            super().reset_parameters()
            states.append(torch.get_rng_state())

    states = [torch.get_rng_state()]
    inputs = wb.AllOf(wb.Use("x"), wb.Children("h") >> wb.Sum()) >> wb.Concat()
    design = STATES >> wb.BottomUp(h=inputs >> Watched(4)) >> wb.Root() >> Watched(4) >> Watched(4)
    first, again, other = (model_of(design, seed) for seed in (0, 0, 1))
    assert all(state.equal(states[0]) for state in states)
    weights = [model.weights.at("Watched").weight for model in (first, again, other)]
    assert weights[0].equal(weights[1]) and not weights[0].equal(weights[2])
    assert not weights[0].equal(first.weights.at("Watched_2").weight)
    assert_gradients_are_plain(first)
    assert "Watched" in repr(design.outline())


def test_deterministic_mode_keeps_off_the_atomic_kernels(monkeypatch):
    on_a_card = type("Tensor", (), {"is_cuda": True, "dtype": torch.float32})
    monkeypatch.setattr(backends, "obstacle", lambda: None)
    assert backends.uses_triton(on_a_card, "fused")
    monkeypatch.setattr(torch, "are_deterministic_algorithms_enabled", lambda: True)
    assert not backends.uses_triton(on_a_card, "fused")
