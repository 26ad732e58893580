"""Composing by real clicks, drags and keys in a real JupyterLab."""

import workbench as wb

AWKWARD = "<img src=x onerror=alert(1)>$a$"


def test_compose_by_mouse_and_keyboard(notebook, page):
    from playwright.sync_api import expect

    lab = notebook(
        "import workbench as wb\n"
        "from workbench.widgets.compose_panel import ComposePanel\n"
        "design = wb.Embed('word', 8) >> wb.ChildSumTreeLSTM(8) >> wb.Root() >> wb.Classify()\n"
        "panel = ComposePanel(wb.dataset('reviews', size=40), design)\n"
        "panel",
        "class Halve(wb.Composite):\n"
        "    def open(self): return wb.Identity() / 2\n"
        f"panel.design = wb.Embed('word', 8).named({AWKWARD!r}) >> wb.Root()",
    )
    panel = lab.run(0)
    verdict, selection = panel.locator(".wb-verdict"), panel.get_by_role("group", name="Selection")
    stages = panel.locator(".wb-flow > .wb-stage > .wb-head b")

    def button(name, area=panel):
        return area.get_by_role("button", name=name, exact=True)

    def block(name):
        return panel.get_by_role("treeitem", name=name, exact=True).first

    def keys(*names):
        for name in names:
            page.keyboard.press(name)
        expect(panel.locator(".wb-editor")).to_have_attribute("aria-busy", "false")

    # The mouse: open the cell, remove its forget gate, and swap its sum for a max.
    cell = block("ChildSumTreeLSTM 8")
    expect(cell).to_contain_text("544")
    button("Open ChildSumTreeLSTM").click()
    button("Remove forget").click()
    expect(block("ChildSumTreeLSTM")).to_contain_text("408")
    block("Sum").click()
    button("Max", selection).click()
    expect(block("Max")).to_have_attribute("aria-selected", "true")
    button("Try the selected block").click()
    expect(panel.locator(".wb-trial")).to_contain_text("ChildSumTreeLSTM/total/Max gives Vector(8)")
    button("Try the selected block").click()
    button("Close ChildSumTreeLSTM").click()
    expect(block("Max")).to_have_count(0)

    # A drag makes a misfit, which is marked and mended; another brings a block from the palette.
    block("Root").drag_to(block("ChildSumTreeLSTM"), target_position={"x": 30, "y": 3})
    expect(stages).to_have_text(["Embed", "Root", "ChildSumTreeLSTM", "Classify"])
    expect(panel.locator("[aria-invalid]")).to_contain_text("BottomUp")
    expect(panel.locator(".wb-problem")).to_contain_text("needs a tree of vectors")
    button("Move ChildSumTreeLSTM before Root").click()
    expect(verdict).to_contain_text("fits")
    panel.get_by_label("Find a block").fill("drop")
    button("Dropout").drag_to(block("Embed word, 8"), target_position={"x": 30, "y": 25})
    expect(stages).to_have_text(["Embed", "Dropout", "ChildSumTreeLSTM", "Root", "Classify"])
    panel.get_by_label("Find a block").fill("")

    # The keyboard: none of these keys may reach the notebook.
    block("Root").click()
    keys("/", *"linear", "Enter")
    keys("Enter", "0", "Enter")
    expect(panel.get_by_role("alert")).to_contain_text("at least 1")
    keys("Control+a", "5", "Enter", "Escape", "Alt+ArrowUp")
    expect(block("Linear 5")).to_contain_text("Tree[Vector(5)]")
    keys("Home", "ArrowDown", "Delete", "Control+z", "Control+x")
    keys("End", "ArrowUp", "Control+v", "d", "d")
    final = ["Embed", "ChildSumTreeLSTM", "Linear", "Root", "Dropout", "Classify"]
    expect(stages).to_have_text(final)
    expect(page.locator(".jp-Notebook .jp-Cell")).to_have_count(2)

    button("Show as Python").click()
    expect(panel).to_contain_text("Linear(5)")
    with page.expect_download() as download:
        panel.get_by_role("link", name="Download").click()
    names = {}
    exec(download.value.path().read_text().partition("model =")[0], names)
    plain = wb.Use("input") * wb.Use("candidate") + (wb.Children("c") >> wb.Sum())
    opened = wb.ChildSumTreeLSTM(8).open()
    changed = opened.replace(forget=None, total=wb.Children("h") >> wb.Max(), c=plain)
    head = wb.Linear(5) >> wb.Root() >> wb.Dropout(0.2) >> wb.Classify()
    assert names["design"] == wb.Embed("word", 8) >> changed.named("ChildSumTreeLSTM") >> head

    # From Python: a design, with a name that must stay text, and a block of the user's own.
    lab.run(1)
    expect(verdict).to_contain_text("needs a head")
    block("Root").click()
    button("Halve").click()
    expect(stages).to_have_text([AWKWARD, "Root", "Halve"])
    expect(panel.locator("img, mjx-container")).to_have_count(0)

    page.get_by_title("Save and create checkpoint").click()
    expect(page.locator(".jp-mod-dirty")).to_have_count(0)
    page.reload()
    expect(block("Halve")).to_have_attribute("aria-selected", "true")
    button("Undo").click()
    button("Undo").click()
    expect(stages).to_have_text(final)
