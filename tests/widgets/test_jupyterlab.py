"""The main job, by real clicks in a real JupyterLab."""

import re

import pytest

import workbench as wb
from tests.widgets.examples import AWKWARD, awkward_trees
from tests.widgets.lab import enter, field, last_epoch_drawn, press, shown, wait_for_curve_past


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    return expect


def test_load_train_stop_resume_and_inspect(notebook, page, expect, tmp_path):
    sent = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda f: sent.append(len(f))))
    lab = notebook(
        "import workbench as wb\nbench = wb.Workbench()\nbench",
        "print(bench.data.name, bench.runs[0].status, bench.model is bench.runs[0].model)",
        "print(f\"{bench.selected['ChildSumTreeLSTM/input'].mean():.2f}\")",
    )
    bench = lab.run(0)

    # Data: a missing file, pasted brackets, an upload larger than one piece, then the catalogue.
    press(bench, "File")
    enter(bench, "Path", "no-such-file.conllu")
    press(bench, "Load")
    expect(bench.get_by_role("alert")).to_contain_text("no-such-file.conllu")
    press(bench, "Paste")
    enter(bench, "Text", "(S (NP (NNS Owls)) (VP (VBP hoot)))")
    press(bench, "Load")
    expect(shown(bench, "[data-node] > title + rect")).to_have_count(5)
    expect(bench.get_by_role("alert")).to_have_count(0)

    upload = tmp_path / "mine.conllu"
    wb.Treebank([*awkward_trees(), *wb.dataset("reviews", size=3000).train]).write(upload)
    assert upload.stat().st_size > 2**20
    press(bench, "Upload")
    with page.expect_file_chooser() as chooser:
        bench.locator(".wb-drop").click()
    chooser.value.set_files(upload)
    expect(shown(bench, ".wb-tiles")).to_contain_text("3,030")
    expect(shown(bench, ".wb-sentence")).to_have_text(" ".join(AWKWARD))
    expect(bench.locator("img")).to_have_count(0)
    field(bench, "Label").select_option("topic")
    expect(bench).to_contain_text("30 without a label")

    press(bench, "Catalogue")
    press(bench, "Load")
    expect(bench.locator(".wb-masthead")).to_contain_text("reviews (synthetic)")
    press(bench, "Next")
    second = wb.dataset("reviews", size=2).train[1]
    expect(shown(bench, ".wb-sentence")).to_have_text(second.text)
    press(bench, "Arcs")
    expect(shown(bench, "[data-edge]")).to_have_count(len(second))  # the root has an arrow too

    # Train: the curve grows while the notebook stays usable, stands still, and grows again.
    bench.get_by_role("tab", name="Train").click()
    enter(bench, "Epochs", 0)
    press(bench, "Start")
    expect(bench.get_by_role("alert")).to_contain_text("epochs must be a whole number")
    enter(bench, "Epochs", 1000)
    press(bench, "Start")
    status = shown(bench, ".wb-status .wb-badge")
    wait_for_curve_past(bench, 1)
    expect(bench.locator(".gtitle")).to_have_text(
        ["Loss", "Dev accuracy", "Gradient norm by block", "Learning rate"]
    )
    expect(lab.run(1)).to_contain_text("reviews running True")
    expect(shown(bench, ".wb-status")).to_contain_text("time left")
    press(bench, "Pause")
    expect(status).to_have_text("paused")
    pinned = bench.locator(".wb-pinned")
    steps = int(
        re.search(r"step\s*([\d,]+)", shown(bench, ".wb-status").inner_text())[1].replace(",", "")
    )
    press(bench, "Step")
    expect(pinned).to_contain_text(f"after step {steps + 1:,}")
    expect(pinned.locator(".wb-legend")).to_contain_text("very positive")
    press(bench, "Stop")
    expect(status).to_have_text("stopped")
    stopped_at = last_epoch_drawn(bench)
    press(bench, "Resume")
    expect(status).to_have_text("running")
    wait_for_curve_past(bench, stopped_at + 0.2)
    press(bench, "Stop")
    expect(status).to_have_text("stopped")
    expect(shown(bench, ".wb-findings")).to_contain_text("Findings")
    assert sum(size > 1_000_000 for size in sent) == 1  # plotly.js, for all the charts

    # Inspect: what the page shows of a node is what Python holds.
    bench.get_by_role("tab", name="Inspect").click()
    expect(shown(bench, ".wb-legend")).to_contain_text("very positive")
    node = shown(bench, "[data-node='1']")
    fill = node.locator("rect").get_attribute("fill")
    shown(bench, ".wb-toolbar select").select_option("ChildSumTreeLSTM/input")
    expect(node.locator("rect")).not_to_have_attribute("fill", fill)
    node.click()
    word = node.locator("title").text_content()
    expect(shown(bench, ".wb-word")).to_have_text(word)
    expect(shown(bench, ".wb-bars .wb-number")).to_have_count(5)
    expect(shown(bench, ".wb-strips")).to_contain_text(re.compile("state.*input.*output.*forget"))
    expect(lab.run(2)).to_contain_text(node.locator(".wb-caption").text_content())

    page.keyboard.press("Control+s")
    expect(page.locator(".jp-mod-dirty")).to_have_count(0)
    page.reload()
    expect(shown(bench, ".wb-word")).to_have_text(word)
    expect(shown(bench, ".wb-toolbar select")).to_have_value("ChildSumTreeLSTM/input")
    bench.get_by_role("tab", name="Train").click()
    wait_for_curve_past(bench, stopped_at + 0.2)

    # In the foreground the kernel is busy, so it is an interrupt that stops the run.
    field(bench, "Foreground").check()
    press(bench, "Resume")
    wait_for_curve_past(bench, last_epoch_drawn(bench))
    expect(status).to_have_text("running")
    page.get_by_title("Interrupt the kernel").click()
    expect(status).to_have_text("stopped")

    bench.get_by_role("tab", name="Trace").click()
    expect(shown(bench, ".wb-where")).to_contain_text("step 0")


def test_plain_cells_plot_live_and_survive_an_interrupt(notebook, page, expect):
    lab = notebook(
        "import workbench as wb\n"
        "data = wb.dataset('reviews', size=500)\n"
        "design = wb.Embed('word', 8) >> wb.ChildSumTreeLSTM(8) >> wb.Root() >> wb.Classify()\n"
        "model = wb.Model(design, data.train)\n"
        "design",
        "wb.train(model, data.train, data.dev, epochs=100_000)",
        f"model.inspect(wb.Tree({AWKWARD}, [0, 1, 1, 3, 3]))",
        "wb.glove(data.train, dim=8, epochs=3)",
    )
    expect(lab.run(0).locator(".wb-diagram")).to_contain_text("ChildSumTreeLSTM")

    training = lab.start(1)
    wait_for_curve_past(training, 1)
    wait_for_curve_past(training, last_epoch_drawn(training))
    page.get_by_title("Interrupt the kernel").click()
    expect(training).to_contain_text("Run: Stopped at epoch")
    expect(training.locator(".wb-badge")).to_have_text(["stopped"])

    inspection = lab.run(2)
    inspection.locator(".wb-tree [data-node='3']").click()
    expect(inspection.locator(".wb-word")).to_have_text(AWKWARD[3])
    expect(inspection.locator(".wb-details")).to_contain_text("unknown to the model")
    expect(inspection.locator("img, mjx-container")).to_have_count(0)

    vectors = lab.run(3)
    expect(vectors.locator(".gtitle")).to_contain_text(["Loss", "projected to two dimensions"])
    expect(vectors.locator(".textpoint").filter(has_text=re.compile("^the$"))).to_have_count(1)


def test_a_tree_still_answers_clicks_once_its_kernel_is_gone(notebook, page, expect):
    output = notebook("import workbench as wb\nwb.Tree(['Owls', 'hoot'], [2, 0])").run(0)
    page.keyboard.press("Control+s")
    expect(page.locator(".jp-mod-dirty")).to_have_count(0)
    page.locator(".lm-MenuBar").get_by_text("Kernel", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Shut Down Kernel", exact=True).click()
    expect(page.get_by_text("No Kernel").first).to_be_visible()
    page.reload()
    output.locator(".wb-tree [data-node='0']").click()
    expect(output.locator(".wb-word")).to_have_text("Owls")
