"""Saved pages, opened from disk in a real browser."""

import numpy as np
import pytest

import workbench as wb
from tests.widgets.examples import AWKWARD, awkward_trees, tree_lstm
from workbench import display


@pytest.fixture(scope="module")
def run():
    trees = awkward_trees()
    return wb.train(wb.Model(tree_lstm(), trees), trees, trees[:9], epochs=3, progress=False)


@pytest.fixture
def opened(page, tmp_path):
    def save_and_open(subject, **extras):
        display.save_html(subject, tmp_path / "page.html", **extras)
        page.goto((tmp_path / "page.html").as_uri())
        return page

    return save_and_open


def test_an_inspection_recolours_and_answers_clicks_and_keys(opened, run):
    inspection = run.model.inspect(awkward_trees()[0])
    page, (view,) = opened(inspection), inspection.views
    page.get_by_label("Colour by").select_option("ChildSumTreeLSTM/input")
    means = view.values["ChildSumTreeLSTM/input"].mean(1)
    assert page.locator(".wb-caption").all_text_contents() == [f"{mean:.2f}" for mean in means]
    assert "mean of 8 units" in page.locator(".wb-legend").text_content()

    page.get_by_role("button", name="Arcs").click()
    page.locator("[data-node='3']").click()
    assert page.locator(".wb-word").text_content() == AWKWARD[3]
    names, shares = (page.locator(f".wb-bars .wb-{kind}") for kind in ("name", "number"))
    assert dict(zip(names.all_text_contents(), shares.all_text_contents(), strict=True)) == {
        name: f"{round(float(share), 4):.1%}"
        for name, share in zip(inspection.classes, view.probabilities[3], strict=True)
    }
    page.locator("canvas").first.hover(position={"x": 2, "y": 5})
    unit, value = page.locator(".wb-strips .wb-number").first.text_content().split(": ")
    assert (unit, float(value)) == (
        "unit 0",
        pytest.approx(view.values[view.state][3, 0], rel=0.01),
    )

    page.keyboard.press("ArrowUp")
    assert page.locator(".wb-word").text_content() == AWKWARD[2]
    assert page.locator("img").count() == 0


def test_a_report_has_curves_scores_history_and_design(opened, run):
    scores = run.model.evaluate(awkward_trees())
    page = opened(run, scores={"test": scores}, title=AWKWARD[0])
    page.locator(".scatterlayer .trace").nth(2).wait_for(state="attached")
    assert page.locator("h1").text_content() == AWKWARD[0]
    sections = ["Scores", "Confusion on test", "Findings", "Curves", "History", "Design", "Options"]
    assert page.locator("h2").all_text_contents() == sections
    text = page.locator("body").inner_text()
    assert all(f"{value:.4g}" in text for value in [scores["loss"], *run.history["loss"]])
    assert all(str(finding) in text for finding in run.findings)
    assert repr(run.model.design) in text
    assert page.locator("img").count() == 0


def test_words_and_names_stay_text_in_charts(opened):
    angles = 0.3 + np.arange(5) * 1.1
    page = opened(wb.Vectors(AWKWARD, np.array([np.cos(angles), np.sin(angles)]).T))
    page.locator(".textpoint").first.wait_for()
    assert sorted(page.locator(".textpoint").all_text_contents()) == sorted(AWKWARD)

    trees, names = awkward_trees(), ["<b>bold</b>", AWKWARD[0]]
    designs = dict.fromkeys(names, tree_lstm())
    page = opened(wb.compare(designs, trees, trees, seeds=2, epochs=1, progress=False))
    page.locator(".legendtext").first.wait_for()
    assert page.locator(".wb-chart").first.locator(".legendtext").all_text_contents() == names
    assert page.locator("td:first-child").all_text_contents() == names
