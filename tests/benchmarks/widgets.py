"""Time the workbench in a real JupyterLab. Needs Playwright, chromium on PATH, CR and EWT.

Click times are taken in the page, from the click until the answer has been painted. A console
error or a request to another host ends the benchmark with an error.
"""

import argparse
import json
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

import pandas as pd
from playwright.sync_api import expect, sync_playwright

import workbench as wb
from tests.widgets import lab
from tests.widgets.lab import enter, field, open_tab, press, shown

CELLS = {
    "import": """
import workbench as wb
from workbench.widgets.workbench import Workbench
parser = wb.load({parser!r}) if {parser!r} else None
""",
    "bench": "bench = Workbench(parser=parser)\nbench",
    # Each run is timed against its own callbacks, which is far steadier than against another run.
    "time the drawing": """
import time
from workbench.widgets.live import Paced

spent = {{"drawing": 0.0, "first": None, "last": None}}
on_progress = Paced.on_progress

def timed(self, run):
    began = time.perf_counter()
    on_progress(self, run)
    spent["last"] = time.perf_counter()
    spent["first"] = spent["first"] or began
    spent["drawing"] += spent["last"] - began

Paced.on_progress = timed
""",
    "drawing": """
Paced.on_progress = on_progress
print(spent["drawing"] / (spent["last"] - spent["first"]))
""",
    "steps": "print([bench.runs[-1].log.steps, time.perf_counter()])",
    "few": "few = wb.dataset('reviews', size=100).train\nbench.data = (few, few, few)",
    "many": "bench.data = (wb.Treebank(list(few) * 1000), few, few)",
    "long": """
long = max(wb.dataset("ewt").train, key=len)
copies = [long.replace(words=[str(k), *long.words[1:]], meta={{}}) for k in range(12)]
bench.data = (few, copies, few)
""",
}

# Act on a control, and give the milliseconds until `watched` reads otherwise and is painted.
TIMED = """async (control, [watched, value]) => {
  const bench = control.closest(".wb-bench");
  const read = () => [...bench.querySelectorAll(watched)].map((each) => each.textContent).join();
  const [before, began] = [read(), performance.now()];
  if (value === null) control.click();
  else Object.assign(control, { value }).dispatchEvent(new Event("change", { bubbles: true }));
  while (read() === before) {
    if (performance.now() - began > 30000) throw new Error(`${watched} did not change`);
    await new Promise(requestAnimationFrame);
  }
  await new Promise((painted) => setTimeout(painted));
  return performance.now() - began;
}"""


def button(area, name):
    return area.get_by_role("button", name=name, exact=True).filter(visible=True)


def timed(control, watched, value=None):
    expect(control).to_be_enabled()
    return control.evaluate(TIMED, [watched, value])


def report(what, result, target):
    print(f"{what:<48}{result:<40}{target}", flush=True)


def spread(times):
    return f"median {median(times):.0f} ms, slowest {max(times):.0f} ms"


def next_trees(area, kind):
    return [timed(button(area, "Next"), f"{kind} .wb-sentence") for _ in range(9)]


def inspecting(bench, sent):
    inspect = bench.locator(".wb-inspect")
    report("Another tree", spread(next_trees(inspect, ".wb-inspect")), "150 ms")
    sent.clear()
    nodes, slider = shown(inspect, "[data-node]").all()[:5], field(inspect, "Wave")
    for node in nodes:
        node.hover()
    waves = range(1, int(slider.get_attribute("max")) + 1)
    for wave in waves:
        slider.fill(str(wave))
        expect(inspect.locator(".wb-waves")).to_contain_text(f"wave {wave} of")
    what = f"Messages for {len(nodes)} hovers and {len(waves)} scrubs"
    report(what, str(len(sent)), "0")
    what_ifs(inspect, "A what-if")


def what_ifs(inspect, what):
    press(inspect, "What if")
    expect(field(inspect, "Word")).not_to_have_value("")
    words = ("owls", "good", "bad", "not", "great", "poor", "never", "fine", "very")
    times = [timed(field(inspect, "Word"), ".wb-inspect [data-node]", word) for word in words]
    report(what, spread(times), "150 ms")


def training(bench, run_cell, seconds):
    """Compare the speed with the Train tab on show and hidden, when it draws nothing."""
    status = shown(bench, ".wb-train .wb-status .wb-badge")

    def steps_per_second(tab):
        open_tab(bench, tab)
        first, began = json.loads(run_cell("steps"))
        bench.scroll_into_view_if_needed()
        bench.page.wait_for_timeout(1000 * seconds)
        last, ended = json.loads(run_cell("steps"))
        return (last - first) / (ended - began)

    open_tab(bench, "Train")
    enter(bench, "Epochs", 100_000)
    press(bench, "Start")
    expect(status).to_have_text("running")
    run_cell("time the drawing")
    bench.scroll_into_view_if_needed()
    bench.page.wait_for_timeout(2000 * seconds)
    report("Live plots: share of the training thread", f"{float(run_cell('drawing')):.1%}", "5%")
    speeds = [steps_per_second(tab) for tab in ("Train", "Data", "Data", "Train")]
    drawn, hidden = (speeds[0] + speeds[3]) / 2, (speeds[1] + speeds[2]) / 2
    result = f"{1 - drawn / hidden:.1%} ({drawn:.0f} against {hidden:.0f} steps/s)"
    report("Live plots: speed lost, the browser included", result, "5%")
    times = []
    for _ in range(5):
        expect(status).to_have_text("running")
        bench.page.wait_for_timeout(300)
        times.append(timed(button(bench, "Stop"), ".wb-train .wb-status .wb-badge"))
        if len(times) < 5:
            press(bench, "Resume")
    report("Stop", spread(times), "500 ms")


def measure(page, server, spreadsheet, options):
    sent, received = [], []

    def listen(socket):
        if "/kernels/" in socket.url:
            socket.on("framesent", lambda frame: sent.append(frame))
            socket.on("framereceived", lambda frame: received.append(len(frame)))

    page.on("websocket", listen)
    sources = [source.format(parser=options.parser).strip() for source in CELLS.values()]
    notebook = lab.open_notebook(server, page, *sources)

    def run_cell(name):
        output = notebook.run([*CELLS].index(name))
        return output.inner_text()

    began = time.perf_counter()
    run_cell("import")
    report("Importing the package and torch", f"{time.perf_counter() - began:.1f} s", "")
    began = time.perf_counter()
    bench = notebook.start(1)
    button(bench, "Load").wait_for()
    report("First paint, after that", f"{time.perf_counter() - began:.2f} s", "2 s")
    lab.from_spreadsheet_to_predictions(bench, spreadsheet, options.epochs)
    took = f"{time.perf_counter() - began:.0f} s"
    report("2,000 sentences: upload, parse, train, download", took, "300 s")
    inspecting(bench, sent)
    training(bench, run_cell, options.seconds)
    copies = sum(size > 2_000_000 for size in received)
    report(
        f"Copies of plotly.js for {bench.locator('.js-plotly-plot').count()} charts",
        str(copies),
        "1",
    )
    open_tab(bench, "Data")
    for name, count in (("few", "100"), ("many", "100,000")):
        run_cell(name)
        expect(shown(bench, ".wb-count")).to_have_text(f"of {count}")
        report(f"Browsing {count} trees", spread(next_trees(bench, ".wb-data")), "the same")
    run_cell("long")
    open_tab(bench, "Inspect")
    inspect = bench.locator(".wb-inspect")
    field(inspect, "Split").select_option("dev")
    expect(shown(inspect, ".wb-count")).to_have_text("of 12")
    report("Another tree of 159 words", spread(next_trees(inspect, ".wb-inspect")), "150 ms")
    what_ifs(inspect, "A what-if on 159 words")


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--parser", default="", help="a saved parser, in place of the bundled")
    arguments.add_argument("--epochs", type=int, help="for the spreadsheet, in place of the form's")
    arguments.add_argument("--seconds", type=float, default=12, help="for each measure of speed")
    options = arguments.parse_args()
    options.parser = options.parser and str(Path(options.parser).resolve())
    expect.set_options(timeout=lab.PATIENCE)
    reviews = wb.dataset("cr").train
    reviews = reviews[[len(reviews) * row // 2000 for row in range(2000)]]
    rows = pd.DataFrame({"Sentence": [tree.text for tree in reviews], "Label": reviews.labels})
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        rows.to_excel(spreadsheet := Path(folder) / "reviews.xlsx", index=False)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with lab.jupyterlab(Path(folder)) as server, lab.watched_page(browser) as page:
            report("", "measured", "target")
            measure(page, server, spreadsheet, options)


if __name__ == "__main__":
    main()
