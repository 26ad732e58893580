"""A model as an ordinary torch module, on ordinary and on extreme trees."""

import copy
import pickle

import pytest
import torch

import workbench as wb
from tests.blocks.examples import CLASSIFIER, DICTS, TREES, branch, dict_encoder, leaf

SIZE = 10_000


def assert_the_loss_falls(model, data):
    optimizer, losses = torch.optim.Adam(model.parameters(), lr=0.001), []
    batch = next(model.encode(data).batches([range(len(data))]))
    for _ in range(2):
        optimizer.zero_grad()
        losses.append(model.loss(batch))
        losses[-1].backward()
        optimizer.step()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
    assert losses[1] < losses[0]


@pytest.mark.parametrize("heads", [range(SIZE), [0] + [1] * SIZE], ids=["deep", "wide"])
def test_ten_thousand_levels_or_children_train(heads):
    data = [wb.Tree(["owl"] * len(heads), heads, label="calm"), *TREES]
    assert_the_loss_falls(wb.Model(CLASSIFIER, data), data)


def test_nested_dicts_far_deeper_than_pythons_stack_train():
    node = leaf("a")
    for _ in range(2000):
        node = branch(node, leaf("b"))
    data = [{"x": node, "label": 0}, *DICTS]
    model = wb.Model(wb.Get("x") >> dict_encoder() >> wb.Classify(), data).eval()
    with torch.no_grad():
        torch.testing.assert_close(model.block().eval(data[0]), model(data[:1])[0])
    assert_the_loss_falls(model, data)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_predicts_the_same_and_shares_no_weights(clone):
    model = wb.Model(CLASSIFIER, TREES, seed=3).double().eval()
    model.weights.at("Embed").weight.requires_grad_(False).mul_(2)
    twin, expected = clone(model), model.predict(TREES)
    for parameter in model.parameters():
        parameter.data.zero_()
    assert twin.predict(TREES).equals(expected)
    assert (twin.training, twin.trainable()) == (False, model.trainable())


def test_a_model_in_half_precision_predicts_nearly_the_same():
    model = wb.Model(CLASSIFIER, TREES)
    expected = model.predict(TREES)["confidence"].tolist()
    assert model.bfloat16().predict(TREES)["confidence"].tolist() == pytest.approx(expected, 0.01)


def test_the_seed_sets_the_weights():
    first, again, other = (wb.Model(CLASSIFIER, TREES, seed).predict(TREES) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_two_passes_can_wait_for_their_backward_sweeps():
    model = wb.Model(CLASSIFIER, TREES).eval()
    parameters = list(model.parameters())
    apart = torch.autograd.grad((model.loss(TREES[:1]) + model.loss(TREES[1:])) / 2, parameters)
    torch.testing.assert_close(apart, torch.autograd.grad(model.loss(TREES), parameters))


def test_a_block_gives_its_live_weights_by_name():
    cell = wb.ChildSumTreeLSTM(3) >> wb.Linear(2).shared("last")
    model = wb.Model(wb.Embed("word", 4) >> cell >> wb.Classify(), TREES)
    weights = dict(model.named_parameters())
    assert list(model.block("Classify").parameters) == ["weight", "bias"]
    forget = model.block("ChildSumTreeLSTM/forget").parameters
    assert forget["Linear.bias"] is weights["weights.ChildSumTreeLSTM/forget/Linear.bias"]
    assert {f"weights.{name}" for name in model.block().parameters} == set(weights)
    row = model.vocabularies["Embed"].code(TREES[0].words[0])
    embed = model.block("Embed")
    assert torch.equal(embed.parameters["weight"][row], embed.eval(TREES[0])[0])
