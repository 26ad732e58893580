"""The manual's examples run as written, each page from top to bottom."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def run_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(page):
        names = {}
        text = (ROOT / page).read_text(encoding="utf-8")
        for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            exec(example, names)
        return names

    return run


def test_readme(run_page):
    names = run_page("README.md")
    assert names["model"].evaluate(names["data"].test)["accuracy"] > 0.95


@pytest.mark.parametrize("page", ["blocks", "data", "saving", "workbench"])
def test_pages_that_only_need_to_run(run_page, page):
    assert "wb" in run_page(f"docs/{page}.md")


def test_training(run_page):
    names = run_page("docs/training.md")
    means = names["comparison"].table["mean"]
    assert means["Tree-LSTM"] > means["bag of words"]
    # The last model is the one trained by the user's own DataLoader loop.
    model, data = names["model"], names["data"]
    assert model.evaluate(data.dev)["accuracy"] > model.majority_score(data.train, data.dev) + 0.1


def test_spinn_and_transducer(run_page):
    names = run_page("docs/spinn-and-transducer.md")
    assert names["listener"].evaluate(names["examples"][:50])["accuracy"] > 0.9


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), f"{page.name} links to {link}"
