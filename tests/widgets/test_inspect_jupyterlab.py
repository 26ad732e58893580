"""From a wrong prediction to an edited, exported tree, by real clicks in a real JupyterLab."""

import re
from xml.etree import ElementTree

import openpyxl
import pytest

import workbench as wb
from tests.widgets.examples import AWKWARD, awkward_trees, tree_lstm
from tests.widgets.lab import enter, field, press, shown


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    return expect


def click_point(area, selector):
    """Plotly lays a pane over its points, and finds the nearest to the pointer."""
    point = shown(area, selector).first
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    area.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    area.locator(".hovertext").first.wait_for(state="attached")
    area.page.mouse.down()
    area.page.mouse.up()


def test_find_a_mistake_edit_it_and_export(notebook, page, expect, tmp_path):
    def download(name):
        with page.expect_download() as started:
            press(bench, name)
        started.value.save_as(path := tmp_path / started.value.suggested_filename)
        return path

    page.set_viewport_size({"width": 1400, "height": 1800})
    lab = notebook(
        "import workbench as wb\n"
        "from tests.widgets.examples import awkward_trees, tree_lstm\n"
        "model = wb.Model(tree_lstm(), awkward_trees(), kernels='torch')\n"
        "bench = wb.Workbench(data=(awkward_trees(), awkward_trees()), model=model)\n"
        "bench",
        "print(f\"{bench.selected['ChildSumTreeLSTM/h'][3]:.2f}\")",
    )
    bench, trees = lab.run(0), awkward_trees()
    model = wb.Model(tree_lstm(), trees, kernels="torch")

    cell = shown(bench, "td[data-pick]:not(.wb-diagonal)").first
    count = int(cell.inner_text())
    cell.click()
    expect(field(bench, "Show")).to_contain_text("→")
    # The list of sentences is replaced a moment after the menu.
    heading = re.compile(rf"^1 to \d+ of {count}$")
    expect(shown(bench, ".wb-heading").filter(has_text=heading)).to_have_count(1)
    row = shown(bench, ".wb-listing tr[data-pick]").nth(1)
    tree = trees[int(row.get_attribute("data-pick"))]
    row.click()
    expect(row).to_have_attribute("aria-current", "true")
    expect(shown(bench, ".wb-badge")).to_have_text("wrong")
    expect(shown(bench, ".wb-sentence")).to_have_text(tree.text)
    expect(shown(bench, ".wb-word")).to_have_text(wb.analysis.flips(model, tree)["word"][0])

    press(bench, "What if")
    shown(bench, "[data-node='3']").click()
    expect(field(bench, "Word")).to_have_value(tree.words[3])
    enter(bench, "Word", "zebra")
    edited = shown(bench, ".wb-pane").nth(1)
    expect(edited.locator("rect[stroke-dasharray]")).to_have_count(1)
    expect(shown(bench, ".wb-selected").locator("title")).to_have_text([tree.words[3], "zebra"])
    edited.locator("[data-node='1']").click()
    expect(field(bench, "Word")).to_have_value(tree.words[1])
    press(bench, "Cut subtree")
    changes = wb.analysis.what_if(model, wb.analysis.Edit(tree).set_word(3, "zebra").cut(1))
    captions = [f"{change:+z.2f}" for change in changes["change"][1:5]]
    expect(edited.locator(".wb-caption")).to_have_text(captions)

    enter(bench, "Figure width", "wide")
    press(bench, "TikZ")
    expect(bench.get_by_role("alert")).to_contain_text("A width is a number")
    enter(bench, "Figure width", "9cm")
    picture = ElementTree.parse(download("Figure (SVG)")).getroot()
    assert picture.get("width") == "9cm"
    assert {"zebra", "gone", *captions} <= set(picture.itertext())
    assert "{zebra};" in download("TikZ").read_text(encoding="utf-8")
    sheet = openpyxl.load_workbook(download("Predictions (Excel)")).active
    assert [(c.value, c.data_type) for c in sheet["C"][1:]] == [(x, "s") for x in trees.labels]
    assert "=1+1" in trees.labels

    press(bench, "Contributions")
    expect(shown(bench, ".wb-legend")).to_contain_text("adds to the log-odds")
    field(bench, "Method").select_option("occlusion")
    shares = [f"{share:+z.2f}" for share in wb.analysis.occlusion(model, tree)["subtree"]]
    expect(shown(bench, ".wb-caption")).to_have_text(shares)
    shown(bench, "tr[data-pick='0 4']").press("Enter")
    expect(shown(bench, ".wb-word")).to_have_text(tree.words[4])

    # The middle of the heatmap's cell for node 2 and unit 3 sets the tree, the tool and Python.
    press(bench, "Similar")
    press(bench, "Heatmap")
    box = shown(bench, ".wb-cells").bounding_box()
    cell = {"x": box["width"] * 3.5 / 8, "y": box["height"] * 2.5 / 5}
    shown(bench, ".wb-cells canvas").click(position=cell)
    expect(shown(bench, ".wb-tools")).to_contain_text("Most excite unit 3")
    expect(shown(bench, ".wb-word")).to_have_text(tree.words[2])
    expect(lab.run(1)).to_contain_text(shown(bench, ".wb-selected .wb-caption").text_content())

    press(bench, "Accuracy")
    click_point(bench, ".scatterlayer .point")
    expect(field(bench, "Show")).to_contain_text("depth 3")
    press(bench, "Map")
    expect(shown(bench, ".legendtext")).to_have_count(5)
    click_point(bench, ".scatterlayer .trace:first-child .point")
    expect(shown(bench, ".wb-facts").first).to_contain_text(f"true label{min(AWKWARD)}")
    expect(bench.locator("img, mjx-container")).to_have_count(0)

    page.goto(download("Page (HTML)").as_uri())
    expect(page.locator(".legendtext")).to_have_count(5)
    expect(page.locator(".wb-legend")).to_contain_text("unit 3 of ChildSumTreeLSTM/h")
    expect(page.locator(".wb-heatmap")).to_contain_text(re.compile("5 nodes × 8 units"))


def test_waves_units_and_widths_need_no_kernel(page, expect, tmp_path):
    inspection = wb.Model(tree_lstm(), awkward_trees()).inspect(awkward_trees()[0])
    inspection.save_html(tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    nodes = page.locator("[data-node].wb-later title")
    page.get_by_label("Wave").fill("1")
    expect(nodes).to_have_text([AWKWARD[0], AWKWARD[2]])
    page.get_by_label("Wave").fill("2")
    expect(nodes).to_have_text([AWKWARD[0]])
    press(page, "Play")
    expect(page.locator(".wb-waves")).to_have_text("Playwave 3 of 3")
    expect(page.locator(".wb-later, .wb-now")).to_have_count(0)

    # The page colours by a unit itself, and must agree with the figure that Python saves.
    page.get_by_label("Unit").fill("5")
    inspection.save_figure(tmp_path / "tree.svg", unit=5)
    saved = [g for g in ElementTree.parse(tmp_path / "tree.svg").iter() if g.get("data-node")]
    expect(page.locator(".wb-caption")).to_have_text([node[2][1].text for node in saved])
    fills = [box.get_attribute("fill") for box in page.locator("[data-node] rect").all()]
    assert fills == [node[1].get("fill") for node in saved]

    line = page.locator("[data-edge='1'] .wb-line")
    assert float(line.get_attribute("stroke-width")) > 2
    press(page, "forget")
    expect(line).to_have_attribute("stroke-width", "1.2")
