"""The player in a saved page, opened from disk in a real browser."""

import numpy as np
import pytest

import workbench as wb
from tests.widgets.examples import AWKWARD, awkward_trees

OWLS = wb.Tree(["Small", "owls", "hoot"], [2, 3, 0], relations=["amod", "nsubj", "root"])


@pytest.fixture
def opened(page, tmp_path):
    def save_and_open(trace):
        trace.save_html(tmp_path / "trace.html")
        page.goto((tmp_path / "trace.html").as_uri())
        page.locator(".wb-trace").focus()
        return page

    return save_and_open


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def numbers(page, selector, attribute):
    found = page.locator(selector).evaluate_all(f"all => all.map(e => e.dataset.{attribute})")
    return sorted(map(int, found))


def where(page):
    return page.locator(".wb-where").text_content()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_keys_slider_and_play_show_each_state(opened):
    trace = wb.ArcStandard().trace(OWLS)
    page, (track,) = opened(trace), trace.tracks
    for number, step in enumerate(track.steps):
        assert where(page) == f"arc-standard step {number} of 6"
        assert texts(page, ".wb-stack bdi")[::-1] == [trace.caption(node) for node in step.stack]
        assert texts(page, ".wb-buffer bdi") == [trace.caption(node) for node in step.buffer]
        made = sorted(arc.dependent for arc in track.arcs(number))
        assert numbers(page, "[data-edge][data-when=past]", "edge") == made
        assert texts(page, ".wb-choice:has-text('oracle') .wb-action") == [step.oracle]
        page.keyboard.press("ArrowRight")
    assert where(page) == "arc-standard finished"

    page.keyboard.press("Home")
    assert texts(page, ".wb-is-illegal .wb-marks") == ["illegal", "illegal"]
    assert page.get_by_role("button", name="Force").count() == 0
    page.locator("[data-edge='1'] text").click()
    assert texts(page, ".wb-choice:has-text('taken') .wb-action") == ["LEFT_ARC(nsubj)"]
    page.get_by_role("slider").fill("5")
    page.keyboard.press("Space")
    page.get_by_text("arc-standard finished").wait_for()
    assert page.get_by_role("button", name="Play").is_visible()


def test_a_step_shows_what_the_network_weighed_read_and_computed(opened):
    trees = wb.dataset("reviews", size=40).train
    trace = wb.Parser(trees, width=8).trace(trees[0], beam=3)
    page, (name, number) = opened(trace), trace.first_disagreement
    press(page, "First disagreement")
    assert where(page).startswith(f"{name} step {number} of")

    track, start = trace["parser"], 2 * len(trace.words)
    step = track.steps[3]
    page.locator(f"[data-position='{start + 3}']").click()
    press(page, f"All {len(step.choices)} actions")
    assert texts(page, ".wb-action") == [choice.action for choice in step.choices]
    shares = [text.strip("<%") for text in texts(page, ".wb-choice .wb-number")]
    for share, choice in zip(shares, step.choices, strict=True):
        assert choice.legal == bool(share)
        assert float(share or 0) == pytest.approx(100 * choice.probability, abs=0.11)
    assert texts(page, ".wb-features .wb-reading > :first-child") == [f[1] for f in step.features]
    scores = [float(text) for text in texts(page, ".wb-rival .wb-number")]
    assert scores == pytest.approx([rival.log_probability for rival in step.rivals], abs=0.006)

    hidden = page.locator(".wb-layers > button:text-is('hidden') + canvas")
    unit = int(track.activations["hidden"][3].argmax())
    across = (unit + 0.5) / track.activations["hidden"].shape[1]
    hidden.hover(position={"x": hidden.bounding_box()["width"] * across, "y": 5})
    said, value = page.locator(".wb-layers > .wb-number:has-text('unit')").inner_text().split(": ")
    assert said == f"unit {unit}"
    assert float(value) == pytest.approx(track.activations["hidden"][3, unit], rel=0.01)
    press(page, "hidden")
    assert page.locator(".wb-all-steps canvas").get_attribute("height") == str(len(track.steps))

    read = [link.step for link in step.links if link.step >= 0]
    assert numbers(page, ".wb-read", "position") == sorted(read)
    assert page.locator(".wb-curves path").count() == len(read)
    press(page, f"encoder {read[0]}")
    assert where(page).startswith(f"encoder step {read[0]} of")
    page.keyboard.press("ArrowDown")
    assert where(page).startswith(f"tagger step {read[0]} of")


def test_practice_hides_the_answer_and_says_why(opened):
    page, walk = opened(wb.ArcStandard().trace(OWLS)), wb.ArcStandard().start(OWLS)
    press(page, "Practice")
    assert page.locator("[data-edge]").filter(visible=True).count() == 0
    assert page.locator(".wb-choice").count() == 0

    def answer(move, label=""):
        page.get_by_label("Label").select_option(label)
        press(page, move)
        action = f"{move}({label})" if label else move
        assert page.get_by_role("status").text_content() == f"{action} {walk.explain(action)}"

    for move, label, right in [
        ("LEFT_ARC", "", False),
        ("SHIFT", "", True),
        ("SHIFT", "", True),
        ("SHIFT", "", False),
        ("LEFT_ARC", "nsubj", False),
        ("LEFT_ARC", "amod", True),
    ]:
        answer(move, label)
        if right:
            walk.follow()
        assert where(page) == f"arc-standard step {len(walk.history)} of 6"
    page.keyboard.press("3")
    page.keyboard.press("1")
    press(page, "Show me")
    assert where(page) == "arc-standard finished"
    assert texts(page, ".wb-tally") == ["3 of 6 right at the first try"]


def test_words_labels_and_broken_numbers_stay_text(opened):
    trees = awkward_trees()
    trace = wb.Parser(trees, width=4).trace(trees[0], beam=2)
    trace["parser"].activations["hidden"][:] = np.nan
    page = opened(trace)
    assert texts(page, ".wb-buffer bdi") == AWKWARD
    assert "no value at this step" in texts(page, ".wb-layers > .wb-number")
    press(page, "Gold tree")
    for key in ("ArrowUp", "ArrowUp", "Shift+ArrowRight", "ArrowRight", "ArrowRight", "End"):
        page.keyboard.press(key)
        assert page.locator(".wb-trace :is(img, script)").count() == 0
    press(page, "Practice")
    assert texts(page, "option") == ["any", *sorted(AWKWARD)]
    assert texts(page, ".wb-gold [data-node] > title") == AWKWARD


def test_spinn_builds_phrases_and_marks_those_not_in_the_gold_tree(opened):
    tree = wb.Tree.from_nodes(["Small", "owls", "hoot"], [3, 3, 4, 4, -1], label="true")
    spinn = wb.SPINN([tree, tree.replace(label="false")], 4, tracker=4, transitions="predicted")
    page = opened(spinn.trace(tree, follow="oracle").force(2, "SHIFT"))
    assert "gold phrases built1 of 2" in page.locator(".wb-facts").text_content()
    assert numbers(page, ".wb-astray", "edge") == [1, 2]
    page.locator(".wb-scene [data-node='3']").click()
    assert where(page) == "spinn step 3 of 5"
    page.keyboard.press("ArrowRight")
    assert texts(page, ".wb-stack bdi") == ["owls hoot", "Small"]


def test_a_transducer_shows_each_symbol_under_its_block(opened):
    example = ("a b c d e", "1 2 3", [1, 1, 4])
    trace = wb.Transducer([example], 4, block=2).trace(example, follow="oracle")
    page = opened(trace)
    for number, step in enumerate(trace.tracks[-1].steps):
        shares = [f"{share:.2f}" for share in step.attention.values()]
        assert texts(page, f"[data-step='{number}'] text") == [step.action, *shares]
    frame, share = page.locator("[data-node='4'] rect"), page.locator("[data-step='4'] rect")
    assert frame.first.get_attribute("x") == share.get_attribute("x")
    press(page, "Practice")
    page.keyboard.press("2")
    assert page.get_by_role("status").text_content().startswith("2 Wrong")
    page.keyboard.press("1")
    assert texts(page, ".wb-stack bdi") == ["1"]
