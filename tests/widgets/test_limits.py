"""What is too large to draw is refused in words, and the widget goes on working."""

import subprocess
import sys

import pytest

import workbench as wb
from workbench.widgets import scene

PAST_EVERY_LIMIT = """
import resource, sys
import workbench as wb
from workbench import display

small = wb.dataset("reviews", size=20).train
design = wb.Embed("word", 512) >> wb.ChildSumTreeLSTM(512) >> wb.Root() >> wb.Classify()
model = wb.Model(design, small, kernels="torch")
huge = wb.Tree(["a"] * 200_000, range(200_000), label=small[0].label)
bench = wb.Workbench((small, [small[0], huge]), model)
bench.open_tab("Trace")

assert bench.inspect_panel.table is None  # scoring it unasked would take minutes

# The huge tree's states alone would take 400 MB.
with open("/proc/self/statm") as sizes:
    cap = int(sizes.read().split()[0]) * resource.getpagesize() + 350 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

def refusal(action, *arguments):
    try:
        action(*arguments)
    except ValueError as error:
        return error

bench.trace_panel.pager.next.click()
print("trace:", bench.trace_panel.message.value)
browser = bench.data_panel.browser
bench.data_panel.split.value = "dev"
browser.pager.next.click()
print("tree:", browser.view.scene["notes"])
panel = bench.inspect_panel
panel.tool_menu.value = "What if"
bench.open_tab("Inspect")
panel.pager.next.click()
print("inspect:", panel._empty.value)
for suffix in (".svg", ".tex"):
    print(suffix, refusal(huge.save_figure, sys.argv[1] + suffix))
print("map:", refusal(wb.analysis.state_map, model, [huge], True))
panel.pager.previous.click()
assert panel.view.scene["sentences"] == [small[0].text] and not panel.message.value
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the memory cap")
def test_a_huge_tree_is_refused_by_every_view_under_a_memory_cap(tmp_path):
    command = [sys.executable, "-c", PAST_EVERY_LIMIT, str(tmp_path / "figure")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    refusals = done.stdout.splitlines()
    assert len(refusals) == 6 and all("2,000" in line for line in refusals), refusals
    assert not list(tmp_path.iterdir())


def test_too_many_numbers_leave_the_tree_and_its_colours(monkeypatch):
    trees = wb.dataset("reviews", size=10).train
    design = wb.Embed("word", 8) >> wb.ChildSumTreeLSTM(8) >> wb.Root() >> wb.Classify()
    inspection = wb.Model(design, trees).inspect(trees[0])
    whole = scene.Scene(inspection).to_json()
    for limit, most in [("MOST_NUMBERS", 100), ("MOST_UNITS", 7)]:
        with monkeypatch.context() as patch:
            patch.setattr(scene, limit, most)
            sent = scene.Scene(inspection).to_json()
        assert whole["trees"][0]["values"] and not sent["trees"][0]["values"]
        assert sent["colourings"] == whole["colourings"]
        assert "heatmap are not shown" in sent["notes"][-1] and f" {most} " in sent["notes"][-1]
