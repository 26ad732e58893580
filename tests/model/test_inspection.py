import numpy as np
import pytest

import workbench as wb
from tests.blocks.examples import BATS, CLASSIFIER, DICTS, OWL, PAIRS, STATES, TREES, dict_encoder


def max_gate_cell(width):
    def layer(*inputs):
        return wb.AllOf(*inputs) >> wb.Concat() >> wb.Linear(width)

    return wb.BottomUp(
        relevance=layer(wb.Use("x") >> wb.Broadcast(), wb.Children("h")) >> wb.Sigmoid(),
        strongest=wb.Use("relevance") * wb.Children("h") >> wb.Max(),
        carry=layer(wb.Use("x"), wb.Use("strongest")) >> wb.Sigmoid(),
        fresh=layer(wb.Use("x"), wb.Use("strongest")) >> wb.Tanh(),
        h=wb.Use("carry") * wb.Use("strongest") + (1 - wb.Use("carry")) * wb.Use("fresh"),
    ).named("cell")


def test_a_users_cell_trains_and_shows_its_named_values(tmp_path):
    model = wb.Model(wb.Embed("word", 4) >> max_gate_cell(5) >> wb.Root() >> wb.Classify(), TREES)
    wb.train(model, TREES, epochs=25, lr=0.05, progress=False, diagnose=False)
    assert model.evaluate(TREES)["accuracy"] == 1
    inspection = model.inspect(BATS)
    (view,) = inspection.views
    steps = ["relevance", "strongest", "carry", "fresh", "h"]
    assert list(view.values) == [f"cell/{step}" for step in steps]
    assert (view.state, view.on_arcs) == ("cell/h", {"cell/relevance"})
    # A child's gate sits on the child, so the root has none.
    assert np.isnan(view.values["cell/relevance"]).all(1).tolist() == [False, True, False, False]
    gated = view.values["cell/relevance"] * view.values["cell/h"]
    assert view.values["cell/strongest"][1] == pytest.approx(gated[[0, 3]].max(0))
    inspection.save_html(tmp_path / "view.html")
    assert "relevance" in (tmp_path / "view.html").read_text(encoding="utf-8")


def test_the_head_is_applied_to_every_node():
    model = wb.Model(CLASSIFIER, TREES)
    inspection, predicted = model.inspect(OWL), model.predict([OWL, wb.Tree(["the"], [0])])
    chances = predicted[["p(busy)", "p(calm)"]].to_numpy()
    assert inspection.views[0].probabilities[[2, 0]] == pytest.approx(chances)
    assert inspection.example_probabilities == pytest.approx(chances[0])
    assert (inspection.prediction, inspection.gold) == (predicted["label"][0], "calm")
    assert inspection.to_frame()["word"].tolist() == OWL.words


def test_unknown_words_are_marked_and_no_label_is_needed():
    inspection = wb.Model(CLASSIFIER, TREES).inspect(wb.Tree(["the", "emu"], [2, 0]))
    assert (inspection.views[0].unknown.tolist(), inspection.gold) == ([False, True], None)


def test_a_pair_has_a_view_of_each_tree():
    model = wb.Model(wb.Map(STATES >> wb.Root()) >> wb.Similarity(), PAIRS)
    inspection = model.inspect(PAIRS[0])
    assert [view.tree.words for view in inspection.views] == [OWL.words, BATS.words]
    assert inspection.prediction == pytest.approx(model.predict(PAIRS)["value"][0])
    assert inspection.gold == 3.6
    assert [view.tree.words for view in model.inspect(PAIRS[1]).views] == [BATS.words] * 2


def test_a_recursion_over_dicts_is_shown_as_a_tree():
    model = wb.Model(wb.Get("x") >> dict_encoder() >> wb.Classify(), DICTS)
    (view,) = model.inspect(DICTS[0]).views
    assert (view.tree.words, view.tree.heads) == (["of", "a", "to", "b", "c"], [0, 1, 1, 3, 3])
    expected = model.block("encode").eval(DICTS[0]["x"]["me"])
    assert view.values[view.state][2] == pytest.approx(expected.tolist(), abs=1e-6)


@pytest.mark.parametrize(
    "encoder",
    [
        wb.Binarise() >> wb.Embed("word", 3) >> wb.RNTN(2) >> wb.Root(),
        wb.Embed("word", 3) >> wb.Bidirectional(wb.AttentiveTreeLSTM(2)) >> wb.Span(),
        wb.Characters(2) >> wb.DTRNN(2) >> wb.Root(),
        wb.Embed("word", 3) >> wb.BiLSTM(2),
    ],
)
def test_every_kind_of_encoder_shows_a_state_at_each_node(encoder):
    (view,) = wb.Model(encoder >> wb.Classify(), TREES).inspect(BATS).views
    assert view.tree.words == BATS.words
    assert np.isfinite(view.values[view.state]).all()
