"""A real JupyterLab kept to this machine, and ways to click in it. The benchmark uses it too."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import nbformat

import workbench

PATIENCE = 90_000  # ms; a first training run compiles its kernels
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "apputils-extension/themes": {"adaptive-theme": True},
}


@contextmanager
def watched_page(browser, expected=None):
    """A page that fails if it logs an error, opens a dialog or asks for another host.

    An error with the words `expected` in it is let pass.
    """
    opened = browser.new_page(viewport={"width": 1400, "height": 1300})
    opened.set_default_timeout(PATIENCE)
    faults = []

    def refuse(route):
        faults.append(f"request for {route.request.url}")
        route.abort()

    def on_dialog(dialog):
        if dialog.type != "beforeunload":
            faults.append(f"dialog: {dialog.message}")
        dialog.accept()

    opened.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"), refuse)
    opened.on("console", lambda line: line.type == "error" and faults.append(line.text))
    opened.on("pageerror", lambda error: faults.append(error.stack or error.message))
    opened.on("dialog", on_dialog)
    yield opened
    found = [fault for fault in faults if not (expected and expected in fault)]
    opened.close()
    assert not found, found


@contextmanager
def jupyterlab(home):
    """Start JupyterLab on a free loopback port, and give its folder, address and token."""
    folder, token = home / "notebooks", secrets.token_hex(16)
    folder.mkdir()
    for name, values in SETTINGS.items():
        file = home / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    private = ("JUPYTER_CONFIG", "JUPYTER_DATA", "JUPYTER_RUNTIME", "JUPYTERLAB_WORKSPACES")
    environment = {
        **os.environ,
        **{f"{name}_DIR": str(home / name) for name in private},
        "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
        "IPYTHONDIR": str(home / "ipython"),
        "JUPYTER_TOKEN": token,
        "PYTHONPATH": str(Path(workbench.__file__).parents[1]),
    }
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", "--port=0", "--LabApp.extension_manager=readonly"]
    with (home / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        # The page that opens a browser is written once the file with the address is complete.
        while not list((home / "JUPYTER_RUNTIME").glob("jpserver-*-open.html")):
            assert process.poll() is None and time.monotonic() < deadline, (
                home / "log"
            ).read_text()
            time.sleep(0.1)
        (about,) = (home / "JUPYTER_RUNTIME").glob("jpserver-*.json")
        yield folder, json.loads(about.read_text())["url"], token
    finally:
        process.terminate()
        process.wait(30)


class Notebook:
    """A notebook open in JupyterLab, driven by mouse and keyboard."""

    def __init__(self, page):
        self.page = page

    def cell(self, index):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index)

    def start(self, index):
        """Run a cell without waiting for it, and return its output area."""
        self.cell(index).locator(".cm-content").click()
        self.page.keyboard.press("Control+Enter")
        return self.cell(index).locator(".jp-OutputArea")

    def run(self, index):
        from playwright.sync_api import expect

        prompt = self.cell(index).locator(".jp-InputPrompt")
        before = prompt.inner_text()
        output = self.start(index)
        expect(prompt).not_to_have_text(before)
        expect(prompt).not_to_contain_text("*")
        return output


def open_notebook(server, page, *sources):
    """Open a new notebook of the given code cells."""
    folder, address, token = server
    name = secrets.token_hex(4)
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / f"{name}.ipynb")
    page.goto(f"{address}lab/workspaces/{name}/tree/{name}.ipynb?token={token}")
    # The toolbar says "idle" before there is a kernel, and a cell run then is dropped.
    page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
    return Notebook(page)


def press(area, name):
    area.get_by_role("button", name=name, exact=True).filter(visible=True).click()


def field(area, name):
    return area.get_by_label(name, exact=True).filter(visible=True)


def enter(area, name, value):
    field(area, name).fill(str(value))
    field(area, name).press("Tab")


def shown(area, selector):
    return area.locator(selector).filter(visible=True)


def last_epoch_drawn(area):
    return area.locator(".js-plotly-plot").first.evaluate("plot => plot.data[0].x.at(-1) ?? 0")


def wait_for_curve_past(area, epoch):
    plot = area.locator(".js-plotly-plot").first.element_handle()
    reached = "([plot, x]) => plot.data[0].x.at(-1) > x && plot.layout.xaxis.range[1] > x"
    area.page.wait_for_function(reached, arg=[plot, epoch])


def open_tab(area, name):
    area.get_by_role("tab", name=name, exact=True).click()


def download(area, name, folder):
    with area.page.expect_download() as begun:
        press(area, name)
    begun.value.save_as(path := folder / begun.value.suggested_filename)
    return path


def from_spreadsheet_to_predictions(bench, spreadsheet, epochs=None):
    """Upload, parse and train. Return the downloaded figure and table of predictions."""
    press(bench, "Upload")
    with bench.page.expect_file_chooser() as chooser:
        bench.locator(".wb-drop").click()
    chooser.value.set_files(spreadsheet)
    shown(bench, ".wb-tiles").filter(has_text="unparsed").wait_for()
    press(bench, "Parse")
    shown(bench, ".wb-tiles").filter(has_text="dependency").wait_for()
    open_tab(bench, "Train")
    if epochs:
        enter(bench, "Epochs", epochs)
    press(bench, "Start")
    shown(bench, ".wb-badge.wb-finished").wait_for()
    open_tab(bench, "Inspect")
    field(bench.locator(".wb-inspect"), "Split").select_option("all")
    shown(bench, ".wb-inspect .wb-count").filter(has_text="2,000").wait_for()
    names = ("Figure (SVG)", "Predictions (Excel)")
    return [download(bench, name, spreadsheet.parent) for name in names]
