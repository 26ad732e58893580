"""The kernel's time for each action in the Inspect tab, on GUM's dev set with 128 units.

    python tests/benchmarks/inspecting.py

It includes serialising what is sent to the page, but not the page's own work.
"""

import json
import time

import numpy as np

import workbench as wb
from workbench.widgets.inspect_panel import InspectPanel

EXAMPLES = 30


def report(name, panel, action, prepare=lambda _: None):
    times = []
    for number in np.linspace(2, len(panel.pager.matches), EXAMPLES, dtype=int).tolist():
        prepare(number)
        start = time.perf_counter()
        action(number)
        json.dumps(panel.view.scene, default=len)  # bytes are sent as they are
        times.append(1000 * (time.perf_counter() - start))
        assert not panel.message.value, panel.message.value
    median, high = np.percentile(times, [50, 95])
    print(f"{name:28} median {median:4.0f} ms   95th percentile {high:4.0f} ms")


def main():
    data = wb.dataset("gum")
    design = wb.Embed("word", 128) >> wb.ChildSumTreeLSTM(128) >> wb.Root() >> wb.Classify()
    panel = InspectPanel(data, wb.Model(design, data.train))

    def turn(number):
        panel.pager.number.value = number

    def change_word(number):
        panel.tool.word.value = f"word{number}"

    for tool in ("Errors", "Contributions", "Similar"):
        panel.tool_menu.value = tool
        report(f"another tree, {tool}", panel, turn)
    panel.tool_menu.value = "What if"
    report("what if", panel, change_word, turn)

    longest = max(wb.dataset("ewt").train, key=len).replace(label=data.dev[0].label)
    panel.session.data = ([longest], [longest.replace() for _ in range(EXAMPLES + 1)])
    report(f"another tree, {len(longest)} words", panel, turn)
    report(f"what if, {len(longest)} words", panel, change_word, turn)


if __name__ == "__main__":
    main()
