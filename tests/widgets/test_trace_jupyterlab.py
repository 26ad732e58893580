"""Forcing, practice and the Trace panel, by real clicks and keys in a real JupyterLab."""

import re

from tests.widgets.examples import AWKWARD


def press(area, name):
    area.get_by_role("button", name=name, exact=True).click()


def test_force_practise_type_and_reload(notebook, page):
    from playwright.sync_api import expect

    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", sent.append))
    lab = notebook(
        "import workbench as wb\n"
        "from workbench.widgets.session import Session\n"
        "from workbench.widgets.trace_panel import TracePanel\n"
        "relations = ['amod', 'nsubj', 'root']\n"
        "owls = [wb.Tree([size, 'owls', 'hoot'], [2, 3, 0], relations=relations)\n"
        "        for size in ('Small', 'Big')]\n"
        "parser = wb.Parser(owls, 'arc-standard', width=4)\n"
        "panel = TracePanel(Session(data=owls, model=parser))\n"
        "panel",
        "print(panel.trace.forced, panel.trace.result.heads, panel.view.step.action)",
        "wb.ArcHybrid().trace(owls[0])",
    )
    panel = lab.run(0)
    where, status = panel.locator(".wb-where"), panel.get_by_role("status")
    expect(where).to_have_text("parser step 0 of 6")

    # Following the oracle asks the kernel; stepping and hovering do not.
    press(panel, "Oracle")
    expect(panel.get_by_role("button", name="Oracle")).to_have_attribute("aria-pressed", "true")
    expect(panel.locator(".wb-facts")).to_contain_text("right head3 of 3")
    sent.clear()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    panel.locator(".wb-step").first.hover()
    assert where.text_content() == "parser step 2 of 6"
    assert not [frame for frame in sent if "custom" in str(frame)]

    panel.get_by_role("button", name="Force RIGHT_ARC").first.click()
    expect(panel.locator(".wb-facts")).to_contain_text("forcing changed“Small”, “owls”")
    expect(panel.locator(".wb-choice", has_text="forced")).to_contain_text("RIGHT_ARC")
    expect(lab.run(1)).to_contain_text(
        re.compile(r"\('parser', 2\): 'RIGHT_ARC\(\w+\)'} \[\d, 1, \d\] RIGHT_ARC")
    )
    page.keyboard.press("Control+s")
    expect(page.locator(".jp-mod-dirty")).to_have_count(0)
    page.reload()
    expect(where).to_have_text("parser step 2 of 6")
    press(panel, "Undo force")
    expect(panel.locator(".wb-astray")).to_have_count(0)

    # Practice leaves the model's path for the oracle's, and lets a student see a mistake out.
    press(panel, "Model")
    expect(panel.get_by_role("button", name="Model")).to_have_attribute("aria-pressed", "true")
    press(panel, "Practice")
    expect(panel.get_by_role("button", name="Oracle")).to_have_attribute("aria-pressed", "true")
    for _ in range(3):
        page.keyboard.press("3")
    expect(status).to_contain_text("SHIFT Wrong: LEFT_ARC comes first")
    press(panel, "Take it anyway")
    expect(panel.locator(".wb-stack bdi")).to_have_text(["hoot", "owls", "Small", "ROOT"])
    expect(panel.locator(".wb-tally")).to_have_text("2 of 3 right at the first try")
    press(panel, "Next")
    expect(panel.locator(".wb-buffer bdi")).to_have_text(["Big", "owls", "hoot"])
    expect(panel.locator(".wb-tally")).to_have_text("")
    press(panel, "Practice")

    sentence = panel.get_by_label("Sentence", exact=True)
    sentence.fill("owls " * 301)
    sentence.press("Enter")
    expect(panel.get_by_role("alert")).to_have_text("A trace takes up to 300 words, not 301.")
    sentence.fill(AWKWARD[0])
    sentence.press("Enter")
    expect(panel.locator(".wb-input")).to_contain_text("onerror")
    expect(panel.get_by_role("button", name="Practice")).to_be_disabled()
    panel.get_by_label("Parser or system").select_option("swap oracle")
    expect(panel.locator(".wb-note")).to_contain_text("aims at the parse by your parser")
    expect(panel.locator("img")).to_have_count(0)

    with page.expect_download() as download:
        press(panel, "Page (HTML)")
    assert "aims at the parse by your parser" in download.value.path().read_text(encoding="utf-8")

    alone = lab.run(2)
    press(alone, "Step forward")
    press(alone, "Force SHIFT")
    expect(alone.locator(".wb-forced")).to_have_text("owls")
