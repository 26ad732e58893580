from xml.etree import ElementTree

import ipywidgets
import numpy as np
import pytest

import workbench as wb
from tests.widgets.examples import tree_lstm
from workbench import display
from workbench.widgets import run_markup
from workbench.widgets.charts import Chart
from workbench.widgets.figures import MOST_POINTS, reading_figures, training_figures
from workbench.widgets.scene import Scene

WIDGET = "application/vnd.jupyter.widget-view+json"


@pytest.fixture(scope="module")
def data():
    return wb.dataset("reviews", size=200)


@pytest.fixture(scope="module")
def run(data):
    return wb.train(
        wb.Model(tree_lstm(), data.train), data.train, data.dev[:50], epochs=2, progress=False
    )


def colouring(scene, name):
    (found,) = [each for each in scene.colourings if each.name == name]
    return found


def test_everything_has_a_snapshot_for_readers_without_a_kernel(data, run):
    vectors = wb.Vectors(["a", "b", "c"], np.eye(3, dtype="float32"))
    comparison = wb.compare([tree_lstm()], data.train, data.dev[:20], epochs=1, progress=False)
    pair = wb.Pair(data.train[0], data.train[1])
    inspection = run.model.inspect(data.dev[0])
    for shown in (data.train[0], pair, data.train, inspection, run, comparison, vectors):
        bundle = shown._repr_mimebundle_()
        assert bundle["text/plain"] == repr(shown)
        assert WIDGET in bundle or "text/html" in bundle
        assert "".join(ElementTree.fromstring(bundle["image/svg+xml"]).itertext())


def test_an_empty_treebank_displays():
    assert WIDGET in wb.Treebank([])._repr_mimebundle_()


def test_a_design_shows_types_and_parameter_counts(run):
    shown = display.mimebundle(run.model.outline())["text/html"]
    count = sum(parameter.numel() for parameter in run.model.parameters())
    assert f"{count:,} parameters" in shown
    assert "ChildSumTreeLSTM" in shown
    assert "Vector(8)" in shown


def test_each_node_is_captioned_with_its_own_prediction_and_gate(data, run):
    inspection = run.model.inspect(data.dev[0])
    scene, (view,) = Scene(inspection), inspection.views
    (paints,) = colouring(scene, "prediction").paints
    assert [paint.caption for paint in paints] == [
        inspection.classes[best] for best in view.probabilities.argmax(1)
    ]
    (paints,) = colouring(scene, "ChildSumTreeLSTM/forget").paints
    means = view.values["ChildSumTreeLSTM/forget"].mean(1)
    assert [p.caption for p in paints] == ["" if np.isnan(m) else f"{m:.2f}" for m in means]


def test_the_page_gets_every_value_unchanged(data, run):
    inspection = run.model.inspect(data.dev[0])
    sent = Scene(inspection).to_json()["trees"][0]["values"]
    assert {value["path"] for value in sent} == set(inspection.views[0].values)
    for value in sent:
        rows = np.frombuffer(value["data"], "<f4").reshape(-1, value["width"])
        np.testing.assert_array_equal(rows, inspection.views[0].values[value["path"]])


def test_a_users_own_cell_shows_its_named_values(data):
    cell = wb.BottomUp(
        x=wb.Identity(),
        mixture=wb.AllOf(wb.Use("x"), wb.Children("h") >> wb.Sum()) >> wb.Concat() >> wb.Linear(6),
        h=wb.Use("mixture") >> wb.Tanh(),
    )
    model = wb.Model(wb.Embed("word", 6) >> cell >> wb.Root() >> wb.Classify(), data.train)
    names = [each.name for each in Scene(model.inspect(data.dev[0])).colourings]
    assert any(name.endswith("mixture") for name in names)


def test_a_bag_of_words_shows_the_whole_examples_probabilities(data):
    model = wb.Model(wb.Embed("word", 4) >> wb.BagOfWords() >> wb.Classify(), data.train)
    scene = Scene(model.inspect(data.dev[0])).to_json()
    expected = model.predict(data.dev[:1])[[f"p({name})" for name in model.classes]].iloc[0]
    np.testing.assert_allclose(scene["trees"][0]["overall"], expected, atol=1e-4)
    assert scene["colourings"][0]["name"] == "nothing"


def test_the_curves_are_the_runs_own_numbers(run):
    loss, score = training_figures({"run": [run]})
    np.testing.assert_allclose(loss["data"][0]["y"], [y for _, y in run.curve], rtol=1e-4)
    np.testing.assert_allclose(loss["data"][1]["y"], run.history["dev_loss"], rtol=1e-4)
    np.testing.assert_allclose(score["data"][0]["y"], run.history["dev_accuracy"], rtol=1e-4)


def test_a_long_curve_is_averaged_down(data):
    run = wb.Run(wb.Model(tree_lstm(), data.train), data.train)
    run.curve.extend((step, 2.0 * step) for step in range(10_001))
    (line,) = training_figures({"run": [run]})[0]["data"]
    assert MOST_POINTS / 2 < len(line["x"]) <= MOST_POINTS
    np.testing.assert_allclose(line["y"], 2 * np.array(line["x"]), rtol=1e-3)


def test_charts_share_one_copy_of_plotly_even_after_it_is_closed():
    first = Chart()
    assert Chart().library == first.library
    ipywidgets.widget_serialization["from_json"](f"IPY_MODEL_{first.library}", None).close()
    assert Chart().library != first.library


def test_what_has_no_page_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(TypeError, match="dict cannot be saved as HTML"):
        display.save_html({}, tmp_path / "page.html")
    assert not list(tmp_path.iterdir())


def test_a_diverged_run_leaves_the_others_readable_and_says_why_it_failed():
    trees = wb.dataset("reviews", size=200).train

    def trained(**options):
        model = wb.Model(tree_lstm(), trees, kernels="torch")
        return wb.train(model, trees, trees[:20], epochs=2, progress=False, **options)

    steady, wild = trained(), trained(optimizer="sgd", lr=1e4)
    highest = max(loss for _, loss in steady.curve)
    loss, score = (f["layout"] for f in training_figures({"steady": [steady], "wild": [wild]}))
    assert highest < loss["yaxis"]["range"][1] < 2 * highest and "cut off" in loss["title"]["text"]
    assert score["yaxis"]["autorangeoptions"]["clipmax"] < 1.05
    assert "yaxis" not in training_figures({"a": [steady], "b": [steady]})[0]["layout"]

    steady.log.epochs[steady.best_epoch - 1]["dev_accuracy"] = 1.0
    assert "1.000 at epoch" in run_markup.status(steady)
    for weight in wild.model.parameters():
        weight.data.fill_(np.nan)
    with pytest.warns(UserWarning, match="not finite"):
        failed = wb.train(wild.model, trees, progress=False)
    assert "Training stopped at batch" in run_markup.status(failed)
    assert "Training stopped at batch" not in run_markup.findings_or_none(failed)


def test_a_comparison_gives_a_repeated_finding_once():
    trees = wb.dataset("reviews", size=40).train
    design = wb.Embed("word", 4) >> wb.LSTM(4) >> wb.Classify()
    comparison = wb.compare({"chain": design}, trees, trees, epochs=1, progress=False)
    shown = str(run_markup.comparison_findings(comparison))
    assert shown.count("also in the training data") == 1 and "chain, in 3 runs" in shown
    titles = [
        each["layout"]["title"]["text"] for each in reading_figures(comparison.runs["chain"][0])
    ]
    assert "Learning rate" in titles and "Dropout" not in titles


def test_only_a_model_without_node_labels_calls_its_nodes_hints():
    trees = wb.dataset("reviews", size=10).train
    states = wb.Embed("word", 4) >> wb.ChildSumTreeLSTM(4)
    assert (
        "hints" in wb.Model(states >> wb.Root() >> wb.Classify(), trees).inspect(trees[0]).notes[0]
    )
    assert not wb.Model(states >> wb.Classify(), trees).inspect(trees[0]).notes
