"""Each finding, on a model or data really broken that way."""

import math

import numpy as np
import pytest
import torch

import workbench as wb
from workbench.training import TrainingWarning

from .small import DESIGN, ENCODER, few, model_of, reviews


def findings(design=DESIGN, train=None, dev=None, model=None, **options):
    train = reviews()[0][:640] if train is None else train
    model = model or model_of(design, train)
    run = wb.Run(model, train, dev, **{"epochs": 3} | options).fit()
    assert all(finding.advice in str(run) for finding in run.findings)
    return {finding.kind: finding for finding in run.findings}


def shuffled(data):
    return data.with_labels(list(np.random.default_rng(0).permutation(data.labels)))


def test_a_relu_on_the_logits_with_adam_at_a_half():
    classes = len(set(reviews()[0].labels))
    design = ENCODER >> wb.Linear(classes) >> wb.ReLU() >> wb.Classify(linear=False)
    found = findings(design, optimizer="adam", lr=0.5)
    assert found["relu_on_logits"].block == "ReLU"
    assert {"dead_relu", "flat_loss"} <= found.keys()


def test_dead_relus():
    hidden = wb.Linear(16, initial_bias=-5) >> wb.ReLU()
    found = findings(ENCODER >> hidden >> wb.Classify())
    assert found["dead_relu"].block == "ReLU" and "16 of the 16" in str(found["dead_relu"])
    assert "relu_on_logits" not in found


def test_saturated_gates():
    model = model_of(data=reviews()[0])
    for name, weight in model.named_parameters():
        if "forget" in name:
            weight.detach().mul_(3000)
    found = findings(model=model, epochs=1)
    assert "forget" in found["saturated"].block


def test_a_rate_too_low_leaves_the_loss_flat():
    assert "flat_loss" in findings(lr=1e-8)


def test_a_rate_too_high_diverges():
    assert "lr=3 or less" in str(findings(optimizer="sgd", lr=30)["diverging"])


def test_a_block_cut_off_from_the_loss():
    side = wb.Embed("relation", 4) >> wb.Root() >> (lambda rows: rows.detach())
    design = wb.AllOf(ENCODER, side.named("side")) >> wb.Concat() >> wb.Classify()
    assert findings(design)["no_gradient"].block == "side/Embed"
    assert "no_gradient" not in findings(design, freeze="side")


def test_gradients_vanish_down_a_long_chain():
    rows = np.random.default_rng(0).choice(["a", "b"], size=(32, 80)).tolist()
    chains = wb.Treebank(wb.Tree(words, list(range(80)), label=words[-1]) for words in rows)
    cell = wb.BottomUp(
        h=wb.AllOf(wb.Identity(), wb.Children("h") >> wb.Sum())
        >> wb.Concat()
        >> wb.Linear(8)
        >> wb.Sigmoid()
    )
    design = wb.Embed("word", 8) >> cell >> wb.Root() >> wb.Classify()
    assert findings(design, chains, epochs=1)["vanishing_gradient"].block == "BottomUp"


def test_labels_that_mean_nothing_are_no_better_than_the_majority_class():
    train, dev = reviews()
    assert "majority_class" in findings(train=shuffled(train[:640]), dev=shuffled(dev))


def test_overfitting():
    found = findings(train=few()[0], dev=reviews()[1], epochs=30, lr=0.02)
    assert "patience" in str(found["overfitting"])


def test_a_model_built_from_other_data_knows_few_words():
    foreign = wb.Treebank(t.replace(words=[w[::-1] + "x" for w in t.words]) for t in few()[0])
    assert "training" in str(findings(train=foreign, model=model_of())["unknown_words"])
    assert findings(dev=foreign, epochs=1)["unknown_words"].block == "Embed"


@pytest.mark.parametrize(("copied", "reported"), [(10, False), (11, True)])
def test_more_than_a_tenth_of_dev_in_train(copied, reported):
    train = few()[0]
    longest = sorted(reviews()[1], key=len)[copied - 100 :]
    found = findings(train=train, dev=train[:copied] + wb.Treebank(longest), epochs=1)
    assert ("leakage" in found) == reported


def test_sentences_that_share_only_their_tags_do_not_leak():
    train = few()[0]
    dev = wb.Treebank(tree.replace(words=[word + "s" for word in tree.words]) for tree in train)
    design = wb.Embed("tag", 16) >> wb.ChildSumTreeLSTM(16) >> wb.Root() >> wb.Classify()
    assert "leakage" not in findings(design, train, dev, epochs=1)
    assert "leakage" in findings(design, train, train[:30], epochs=1)


def test_a_pair_leaks_only_as_a_whole():
    trees, encoder = few()[0], ENCODER.shared("encoder")
    design = wb.AllOf(wb.Get(0) >> encoder, wb.Get(1) >> encoder) >> wb.Concat() >> wb.Classify()
    train, dev = (
        wb.Pairs(wb.Pair(trees[n], trees[n + gap], label=n % 2) for n in range(40))
        for gap in (1, 2)
    )
    assert "leakage" not in findings(design, train, dev, epochs=1)
    assert "leakage" in findings(design, train, train[:20] + dev, epochs=1)


@pytest.mark.parametrize("on_device", [False, True])
def test_a_nan_is_traced_to_its_block_tree_and_node(on_device):
    train = few()[0][:80] + wb.Treebank(
        [wb.Tree(["a", "poison", "pill"], [3, 3, 0], label=few()[0][0].label)]
    )
    vectors = wb.Vectors(["poison"], np.full((1, 16), -1, np.float32))
    design = wb.Embed("word", vectors=vectors) >> (lambda rows: (rows + 1).log())
    model = model_of(design >> wb.ChildSumTreeLSTM(16) >> wb.Root() >> wb.Classify(), train)
    run = wb.Run(model, train, shuffle=False, batch_size=16)
    run._loop.optimizer.on_device = on_device
    with pytest.warns(TrainingWarning, match="batch 6 of epoch 1"):
        run.fit()
    assert run.status == "failed" and run.findings[0].kind == "non_finite"
    assert "example 80, node 1" in str(run.findings[0]) and run.findings[0].block == "Function"
    assert all(torch.isfinite(weight).all() for weight in model.parameters())
    assert all(math.isfinite(loss) for _, loss in run.curve)


def test_a_healthy_run_raises_none():
    train, dev = reviews()
    assert findings(train=train, dev=dev, epochs=4, lr=0.01) == {}


def test_a_model_that_has_learnt_its_task_is_not_called_flat():
    train = [{"x": [n % 2 - 0.5], "label": n % 2} for n in range(64)]
    model = model_of(wb.Get("x") >> wb.Vector(1) >> wb.Classify(), train)
    assert findings(train=train, model=model, epochs=50, lr=0.5) == {}
    assert findings(train=train, model=model, epochs=50, lr=1e-5) == {}


def test_a_healthy_run_on_real_data_raises_none(data_dir):
    data = wb.dataset("trec")
    design = wb.Embed("word", 32) >> wb.ChildSumTreeLSTM(32) >> wb.Root() >> wb.Classify()
    assert findings(design, data.train, data.dev, epochs=6) == {}


def test_a_probe_finds_the_same_with_fused_kernels(monkeypatch):
    data = wb.dataset("reviews", size=20).train
    model = wb.Model(wb.Embed("word", 8) >> wb.ChildSumTreeLSTM(8) >> wb.Classify(), data)
    (batch,) = model.encode(data).batches([np.arange(20)], None)
    plain = model.probe(batch)
    monkeypatch.setattr("workbench.model.probing._ROWS_WORTH_COMPILING", 0)
    fused = model.probe(batch)
    values = [[each.values for each in probe.activations] for probe in (plain, fused)]
    torch.testing.assert_close(*values)
    torch.testing.assert_close(plain.depth_gradients, fused.depth_gradients, rtol=1e-4, atol=1e-7)
