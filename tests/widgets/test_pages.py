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


def test_a_treebank_is_paged_through_offline(opened):
    trees = wb.Treebank([*awkward_trees(), *wb.dataset("reviews", size=200).train])
    page = opened(trees)
    assert page.locator(".wb-sentence").text_content() == " ".join(AWKWARD)
    assert "This page holds 200 of the 230." in page.locator("body").inner_text()
    page.get_by_label("Example").select_option(index=198)
    page.get_by_role("button", name="Next").click()
    assert page.locator("[data-node] > title").all_text_contents() == list(trees[199].words)
    assert page.get_by_role("button", name="Next").is_disabled()
    assert page.locator("img").count() == 0


def test_each_tab_saves_what_it_shows(opened, run):
    trees = awkward_trees()
    bench = wb.Workbench((trees, trees[:9]))
    bench.runs = [run, wb.train(wb.Model(tree_lstm(4), trees), trees, epochs=1, progress=False)]
    bench.data_panel.browser.pager.next.click()
    assert opened(bench).locator(".wb-sentence").text_content() == bench.data.train[1].text
    assert opened(bench.data).locator("h2").all_text_contents() == ["train", "dev", "test"]
    bench.open_tab("Train")
    names = opened(bench).locator(".wb-chart").first.locator(".legendtext")
    names.first.wait_for()
    assert names.all_text_contents() == ["run 1", "run 2"]
    for tab, part in [
        ("Compose", ".wb-diagram"),
        ("Inspect", ".wb-listing"),
        ("Trace", ".wb-lane"),
    ]:
        bench.open_tab(tab)
        opened(bench).locator(part).first.wait_for()
    bench.close()


# The texts of a tree that cover each other or leave their box, and the smallest word's height.
CROWDING = """(tree) => {
  const box = (part) => part.getBoundingClientRect();
  const texts = [...tree.querySelectorAll("text")].filter((text) => text.textContent);
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.4 * Math.min(a.height, b.height);
  const boxes = texts.map(box);
  const covering = texts.filter((_, k) => boxes.slice(0, k).some((other) => meet(boxes[k], other)));
  const words = [...tree.querySelectorAll(".wb-ink > :first-child")];
  const frame = (word) => box(word.parentNode.previousSibling);
  const spilling = words.filter((word) => box(word).width > frame(word).width);
  const size = 13.5 * box(tree).width / tree.getAttribute("width");
  return [[...covering, ...spilling].map((text) => text.textContent), size];
}"""


@pytest.mark.parametrize(
    "words",
    [
        ["the", "Massachusetts", ",", "WWW", "of", "uncharacteristically", "1,000,000"],
        ["học sinh", "Thành phố Hồ Chí Minh", "đã", "nghiên cứu", "ủy ban nhân dân", "."],
        ["בְּרֵאשִׁית", "הכלב", "ו", "ממשלה", "שֶׁמֶשׁ", "2024"],
    ],
    ids=["English", "Vietnamese", "Hebrew"],
)
def test_a_sentence_of_150_words_is_readable(opened, run, words):
    random = np.random.default_rng(0)
    heads = [0, *(int(random.integers(max(1, at - 7), at + 1)) for at in range(1, 150))]
    relations = random.choice(["cc", "nsubj:pass", "compound:vmod"], 150).tolist()
    tree = wb.Tree(random.choice(words, 150).tolist(), heads, relations=relations)
    page = opened(run.model.inspect(tree))
    page.set_viewport_size({"width": 800, "height": 900})
    for style in ("Top-down", "Arcs"):
        page.get_by_role("button", name=style).click()
        assert page.locator(".wb-ink > :first-child").all_text_contents() == list(tree.words)
        crowded, size = page.locator("svg.wb-tree").evaluate(CROWDING)
        assert not crowded and size > 10.5
