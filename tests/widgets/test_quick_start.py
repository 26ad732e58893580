"""The quick start and an exercise, as a student sees them. tests/lessons checks their results."""

import shutil

from tests.widgets.lab import shown
from workbench.bundled import bundled


def run_all(server, page, name):
    """Open a notebook of the server's folder, choose Run All Cells, and wait for the last one."""
    _, address, token = server
    page.goto(f"{address}lab/workspaces/{name[:2]}/tree/{name}?token={token}")
    page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu-item[data-command="runmenu:run-all"]').click()
    prompts = page.locator(".jp-CodeCell .jp-InputPrompt")
    prompts.last.filter(has_text=f"[{prompts.count()}]").wait_for()
    return page.locator(".jp-Notebook")


def test_run_all_draws_every_view_of_the_quick_start(server, page):
    from playwright.sync_api import expect

    shutil.copy(bundled("notebooks") / "00-quick-start.ipynb", server[0])
    notebook = run_all(server, page, "00-quick-start.ipynb")
    expect(shown(notebook, ".wb-badge.wb-finished")).to_have_count(2)
    expect(shown(notebook, ".wb-charts .js-plotly-plot")).to_have_count(4)
    expect(notebook).to_contain_text("paler is less sure")
    expect(shown(notebook, ".wb-bench .wb-inspect")).to_be_visible()
    expect(notebook.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(0)


def test_a_verdict_keeps_its_hint_folded_and_a_students_text_as_text(notebook):
    from playwright.sync_api import expect

    text = "<img src=x onerror=alert(1)> $x$ and $y$"
    verdict = notebook(f"from workbench.lessons import check\ncheck('1.1', {text!r})").run(0)
    expect(verdict).to_contain_text(text)
    assert "Find the root" not in verdict.inner_text()
    verdict.locator("summary").click()
    assert "Find the root" in verdict.inner_text()
