"""Each head's loss, figures and predictions, worked out again from the model's raw scores."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import pearsonr
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

import workbench as wb
from tests.blocks.examples import BATS, DICTS, OWL, PAIRS, STATES, TREES, dict_encoder

ROOT = STATES >> wb.Root()


def built(design, data):
    return wb.Model(design, data, device="cpu", kernels="torch").eval()


def assert_loss(model, data, expected):
    """All three ways to the loss agree with it."""
    batch = next(model.encode(data).batches([range(len(data))]))
    assert_close(model.loss(data), expected)
    assert_close(model.gradients(batch)[0], expected)
    assert model.evaluate(data)["loss"] == pytest.approx(expected.item(), rel=1e-5)


def test_classification_figures_and_predictions():
    gold, guessed = "aaabbc", "abbbbb"
    data = [{"guess": x, "label": y} for x, y in zip(guessed, gold, strict=True)]
    head = wb.Classify(classes="abcd", linear=False)
    model = built(wb.Get("guess") >> wb.OneHot("abcd") >> head, data)
    figures, table = model.evaluate(data), model.predict([{"guess": x} for x in guessed])
    assert figures["accuracy"] == 0.5
    # A class that is neither gold nor predicted does not count.
    assert figures["macro_f1"] == pytest.approx((2 / 4 + 4 / 7 + 0) / 3)
    assert figures["confusion"].loc["a"].to_dict() == {"a": 1, "b": 2, "c": 0, "d": 0}
    assert list(table) == ["label", "confidence", "p(a)", "p(b)", "p(c)", "p(d)"]
    assert "".join(table["label"]) == guessed
    assert table["confidence"].tolist() == pytest.approx([np.e / (np.e + 3)] * 6)


def test_a_label_on_every_node_skips_the_missing_ones():
    model = built(STATES >> wb.Classify(), TREES)
    assert model.classes == ["busy", "calm"]
    scores, gold = model(TREES), torch.tensor([1, -100, 1, 1, 0, -100, 1])
    assert_loss(model, TREES, cross_entropy(scores, gold, reduction="sum") / 2)
    right, figures = (scores.argmax(1) == gold).double(), model.evaluate(TREES)
    assert figures["node_accuracy"] == pytest.approx(right.sum().item() / 5)
    assert figures["accuracy"] == right[[2, 4]].mean().item()
    chances = scores.softmax(1)[:, 0].tolist()
    assert model.predict(TREES)["p(busy)"].tolist() == pytest.approx([chances[2], chances[4]])
    nodes = model.predict(TREES, nodes=True)
    assert nodes["node"].tolist() == [0, 1, 2, 0, 1, 2, 3]
    assert nodes["p(busy)"].tolist() == pytest.approx(chances)


def test_a_tree_without_node_labels_lends_its_label_to_its_root():
    plain = [wb.Tree(tree.words, tree.heads, label=tree.label) for tree in TREES]
    assert_loss(
        built(STATES >> wb.Classify(), TREES),
        plain,
        built(ROOT >> wb.Classify(), TREES).loss(plain),
    )


@pytest.mark.parametrize(
    "cell", [wb.ChildSumTreeGRU(2), wb.LSTM(2, every_word=True), wb.BiLSTM(2, every_word=True)]
)
def test_a_tagger_is_scored_on_every_word(cell):
    model = built(wb.Embed("word", 3) >> cell >> wb.Classify("tag"), TREES)
    figures, right = model.evaluate(TREES), model.predict(TREES)["label"] == OWL.tags + BATS.tags
    assert figures["confusion"].sum(axis=1).to_dict() == {"ADP": 1, "DET": 1, "NOUN": 3, "VERB": 2}
    assert figures[model.metric] == figures["accuracy"] == right.mean()


def test_the_items_of_a_list_take_a_list_of_labels():
    data = [{"words": ["a", "b"], "tags": ["x", None]}, {"words": ["b"], "tags": ["y"]}]
    model = built(wb.Get("words") >> wb.Map(wb.Embed(width=2)) >> wb.Classify("tags"), data)
    expected = cross_entropy(model(data)[[0, 2]], torch.tensor([0, 1]))
    assert_loss(model, data, expected)
    assert model.predict(data[1:])[["example", "node"]].to_numpy().tolist() == [[0, 0]]
    with pytest.raises(wb.DataError, match="2 labels in 'tags' for 1 items"):
        model.evaluate([{"words": ["a"], "tags": ["x", "y"]}])


def test_a_head_inside_a_recursion_labels_every_step():
    def step(encode):
        below = wb.Get("below") >> wb.Map(encode) >> wb.Sum() >> wb.Linear(2)
        return wb.Wire(h=below + wb.Embed("w", 2), head=wb.Use("h") >> wb.Classify(), _=wb.Use("h"))

    data = [{"w": "a", "label": 0, "below": [{"w": "b", "label": 1, "below": []}]}]
    model = built(wb.Recursive(step), data)
    assert_loss(model, data, cross_entropy(model(data), torch.tensor([0, 1]), reduction="sum"))
    assert (len(model.predict(data)), len(model.predict(data, nodes=True))) == (1, 2)


def test_regression():
    data = wb.Treebank([OWL, BATS, wb.Tree(["owl"], [0], meta={"score": 2})])
    model = built(ROOT >> wb.Regress("score"), data)
    values, gold = model(data)[:, 0], torch.tensor([1.5, 4, 2])
    assert_loss(model, data, (values - gold).square().mean())
    figures = model.evaluate(data)
    assert figures["mse"] == pytest.approx(figures["loss"])
    assert figures["pearson"] == pytest.approx(pearsonr(values.tolist(), gold.tolist())[0])
    assert model.predict(data)["value"].tolist() == pytest.approx(values.tolist())


def test_a_span_is_the_mean_over_the_chosen_nodes():
    states = built(STATES, TREES)(TREES)
    chosen = built(STATES >> wb.Span(), TREES)(TREES)
    assert_close(chosen, torch.stack([states[:2].mean(0), states[3 + 3]]))


def test_the_similarity_head_follows_its_equations():
    model = built(wb.Map(ROOT) >> wb.Similarity(hidden=3), PAIRS)
    a, b = (torch.stack([model.block("Map").eval(pair)[k] for pair in PAIRS]) for k in (0, 1))
    first, second = (model.weights.at(f"Similarity/{name}") for name in ("Linear", "Rate"))
    m = torch.sigmoid(torch.cat([a * b, (a - b).abs()], 1) @ first.weight.T + first.bias)
    p = (m @ second.weight.T + second.bias).softmax(1)
    target = torch.tensor([[0, 0, 0.4, 0.6, 0], [0, 0, 0, 0, 1], [1, 0, 0, 0, 0]])
    assert_loss(model, PAIRS, torch.xlogy(target, target / p).sum() / 3)
    assert model.predict(PAIRS)["value"].tolist() == pytest.approx(
        (p @ torch.arange(1.0, 6)).tolist()
    )


def test_several_heads_add_up_by_their_weights():
    def alone(head):
        return built(wb.Map(ROOT) >> head, PAIRS)

    model = alone(wb.AllOf(wb.Similarity(), wb.Entailment(weight=0.25)))
    similarity, entailment = alone(wb.Similarity()), alone(wb.Entailment())
    assert_loss(model, PAIRS, similarity.loss(PAIRS) + 0.25 * entailment.loss(PAIRS))
    figures, table = model.evaluate(PAIRS), model.predict(PAIRS)
    assert figures[model.metric] == figures["Similarity/Rate/pearson"]
    assert figures["Entailment/Classify/accuracy"] == entailment.evaluate(PAIRS)["accuracy"]
    assert table["value"].tolist() == pytest.approx(similarity.predict(PAIRS)["value"].tolist())
    # The order of a pair counts for entailment.
    assert table["Entailment/Classify/p(yes)"][0] != table["Entailment/Classify/p(yes)"][2]


def test_an_example_may_lack_the_label_of_one_head():
    data = [OWL, BATS.replace(meta={})]
    model = built(ROOT >> wb.AllOf(wb.Classify(), wb.Regress("score")), data)
    scores, values = model(data)
    assert_loss(
        model, data, cross_entropy(scores, torch.tensor([1, 0])) + (values[0, 0] - 1.5) ** 2 / 2
    )


def test_a_loss_of_ones_own():
    penalty = wb.Function(lambda rows: rows.square().sum(1)) >> wb.Loss(weight=0.5)
    model = built(STATES >> penalty, TREES)
    assert_loss(model, TREES, 0.5 * built(STATES, TREES)(TREES).square().sum() / 2)


def test_class_weights_change_the_training_loss():
    model = built(ROOT >> wb.Classify(), TREES)
    each = cross_entropy(model(TREES), torch.tensor([1, 0]), reduction="none")
    model.class_weights = {"busy": 3.0}
    assert_close(model.loss(TREES), (each[0] + 3 * each[1]) / 2)


def test_a_data_frame_is_a_list_of_its_rows():
    model = built(wb.Get("x") >> dict_encoder() >> wb.Classify(), pd.DataFrame(DICTS))
    pd.testing.assert_frame_equal(model.predict(pd.DataFrame(DICTS)), model.predict(DICTS))


def test_a_changed_meta_is_seen():
    data = wb.Treebank([wb.Tree(["owl"], [0], meta={"score": 0})])
    model = built(ROOT >> wb.Regress("score"), data)
    data[0].meta["score"] = 100
    assert model.evaluate(data)["mse"] > 9000


@pytest.mark.parametrize(("start", "step"), [(2000, 1), (0, 10_000)])
def test_regression_learns_labels_far_from_zero(start, step):
    data = [{"w": n % 8, "label": start + step * (n % 8)} for n in range(64)]
    model = wb.Model(wb.Embed("w", 16) >> wb.Tanh() >> wb.Regress(), data, kernels="torch")
    wb.train(model, data, epochs=25, batch_size=16, progress=False, diagnose=False)
    assert model.evaluate(data)["mse"] < (step / 2) ** 2
