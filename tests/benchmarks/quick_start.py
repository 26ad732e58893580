"""Run the quick start in a kernel, live plots included, and report its times and scores."""

import nbclient
import nbformat

from workbench.bundled import bundled

REPORT = """
import time
from workbench.widgets.live import RunView

for name, trained in {"Tree-LSTM": run, "Bag of words": bag_run}.items():
    accuracy = trained.model.evaluate(data.test)["accuracy"]
    print(f"{name}: test accuracy {accuracy:.3f}, {trained.history['seconds'].sum():.1f} s")


def milliseconds(action):
    began = time.perf_counter()
    for turn in range(50):
        action(turn)
    return (time.perf_counter() - began) * 1000 / 50


view, pager = RunView(), bench.inspect_panel.pager
redraw = milliseconds(lambda turn: view.show([run, bag_run][turn % 2]))
print(f"Redrawing the live plot, in the kernel: {redraw:.1f} ms")
print(f"Another tree, in the kernel: {milliseconds(lambda _: pager.next.click()):.1f} ms")
"""

if __name__ == "__main__":
    notebook = nbformat.read(bundled("notebooks") / "00-quick-start.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(REPORT))
    nbclient.execute(notebook, timeout=600, store_widget_state=False)
    print("".join(output.get("text", "") for output in notebook.cells[-1].outputs), end="")
