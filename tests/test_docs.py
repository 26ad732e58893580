"""The manual's examples run as written, each page from top to bottom."""

import re

import pytest

from tests.manual import ROOT, examples_of, folder_of, run_page

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
NAMES = [page.relative_to(ROOT).as_posix() for page in PAGES]


@pytest.mark.parametrize("page", [page for page in NAMES if examples_of(page)])
def test_every_page_runs(page):
    assert run_page(page).keys() - {"__name__", "__builtins__"}


def test_readme():
    names = run_page("README.md")
    assert names["model"].evaluate(names["data"].test)["accuracy"] > 0.95


def test_training():
    names = run_page("docs/training.md")
    means = names["comparison"].table["mean"]
    assert means["Tree-LSTM"] > means["bag of words"]
    # The last model is the one trained by the user's own DataLoader loop.
    model, data = names["model"], names["data"]
    assert model.evaluate(data.dev)["accuracy"] > model.majority_score(data.train, data.dev) + 0.1


def test_transitions():
    names = run_page("docs/transitions.md")
    assert names["mine"].labels == ["good", "bad"]
    assert names["other"]["parser"].steps[1].forced
    assert names["run"].history["loss"].is_monotonic_decreasing


def test_spinn_and_transducer():
    names = run_page("docs/spinn-and-transducer.md")
    assert names["listener"].evaluate(names["examples"][:50])["accuracy"] > 0.9


def test_traces():
    assert run_page("docs/traces.md")["forced"].tracks[-1].steps[2].forced
    assert (folder_of("docs/traces.md") / "trace.html").exists()


def test_inspecting():
    run_page("docs/inspecting.md")
    saved = {path.name for path in folder_of("docs/inspecting.md").iterdir()}
    assert {"tree.svg", "tree.tex", "tree.html"} <= saved


def test_composing():
    names = run_page("docs/composing.md")
    assert "Residual" in names["panel"].editor.palette.groups["Your blocks"]
    assert "Max" in (folder_of("docs/composing.md") / "design.html").read_text(encoding="utf-8")


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), f"{page.name} links to {link}"
