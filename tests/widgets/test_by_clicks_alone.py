"""Two whole jobs in a real JupyterLab, with one cell run and nothing but clicks after it."""

import subprocess
import sys
from xml.etree import ElementTree

import pandas as pd
import torch

import workbench as wb
from tests.widgets.lab import (
    download,
    enter,
    field,
    from_spreadsheet_to_predictions,
    open_tab,
    press,
    shown,
)


def words_in(figure):
    return set(ElementTree.parse(figure).getroot().itertext())


def test_from_gum_to_an_edited_mistake_and_the_python_for_it(data_dir, notebook, page, tmp_path):
    from playwright.sync_api import expect

    bench = notebook("import workbench as wb\nwb.Workbench()").run(0)
    field(bench, "Dataset").select_option("gum")
    press(bench, "Load")
    expect(bench.locator(".wb-masthead")).to_contain_text("gum")

    open_tab(bench, "Compose")
    press(bench, "Child-sum Tree-GRU")
    bench.get_by_role("treeitem", name="ChildSumTreeGRU 128", exact=True).click()
    expect(bench.locator(".wb-editor")).to_have_attribute("aria-busy", "false")
    for key in ("Enter", "Control+a", "8", "Enter"):
        page.keyboard.press(key)
    expect(bench.get_by_role("treeitem", name="ChildSumTreeGRU 8", exact=True)).to_be_visible()

    open_tab(bench, "Train")
    enter(bench, "Epochs", 1)
    enter(bench, "Batch size", 128)
    enter(bench, "Seed", 3)
    enter(bench, "Rate schedule", "1,0.5")
    press(bench, "Start")
    expect(shown(bench, ".wb-status .wb-badge")).to_have_text("finished")
    clicked = wb.load(download(bench, "Model", tmp_path))
    assert "ChildSumTreeGRU(8)" in repr(clicked.design)

    open_tab(bench, "Inspect")
    inspect = bench.locator(".wb-inspect")
    inspect.locator(".wb-confusion td[data-pick]:not(.wb-diagonal)").first.click()
    expect(field(inspect, "Show").locator(":checked")).to_contain_text("→")
    expect(inspect.locator(".wb-badge")).to_have_text("wrong")
    press(inspect, "What if")
    expect(field(inspect, "Word")).not_to_have_value("")
    before = field(inspect, "Word").input_value()
    enter(inspect, "Word", "owls")
    expect(inspect.locator(".wb-said")).to_contain_text("owls")
    assert {before, "owls"} <= words_in(download(inspect, "Figure (SVG)", tmp_path))
    assert "owls" in download(inspect, "TikZ", tmp_path).read_text(encoding="utf-8")
    saved_page = download(inspect, "Page (HTML)", tmp_path)

    open_tab(bench, "Compose")
    press(bench, "Show as Python")
    field(bench, "Code for").select_option("run 1")
    expect(bench.locator(".wb-script")).to_contain_text("seed=3")
    script = bench.locator(".wb-script > :last-child").text_content() + "\nmodel.save('afresh.wb')"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    afresh = wb.load(tmp_path / "afresh.wb")
    assert afresh.design == clicked.design
    torch.testing.assert_close(afresh.state_dict(), clicked.state_dict(), rtol=0, atol=0)

    page.goto(saved_page.as_uri())
    expect(page.locator("[data-node]").filter(has_text="owls")).to_have_count(1)


def test_from_a_spreadsheet_of_raw_sentences_to_a_figure_and_a_table(notebook, tmp_path):
    reviews = wb.dataset("reviews", size=2000).train
    rows = pd.DataFrame({"Sentence": [tree.text for tree in reviews], "Label": reviews.labels})
    rows.to_excel(spreadsheet := tmp_path / "reviews.xlsx", index=False)
    bench = notebook("import workbench as wb\nwb.Workbench()").run(0)
    figure, table = from_spreadsheet_to_predictions(bench, spreadsheet, epochs=1)
    assert set(reviews[0].words) <= words_in(figure)
    predictions = pd.read_excel(table)
    assert predictions["text"].tolist() == rows["Sentence"].tolist()
    assert predictions["gold"].tolist() == rows["Label"].tolist()
    assert predictions["correct"].mean() > rows["Label"].value_counts(normalize=True).max()
