"""The manual's examples run as written, its links lead somewhere, and its lists are whole."""

import re
from contextlib import chdir
from dataclasses import fields

import pandas as pd
import pytest

import workbench as wb
from tests.manual import ROOT, commands_of, examples_of, folder_of, run_page
from workbench.cli import main
from workbench.training.options import Options

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
NAMES = [page.relative_to(ROOT).as_posix() for page in PAGES]

pytestmark = pytest.mark.filterwarnings("ignore:skipped 1 of 2 sentences")


def prose_of(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.sub(r"^```.*?^```", "", text, flags=re.DOTALL | re.MULTILINE)


def first_column(page):
    """The names in code type in the first column of the page's tables."""
    cells = re.findall(r"^\|(.*?)\|", prose_of(page), re.MULTILINE)
    return set(re.findall("`(.*?)`", "".join(cells)))


def links_of(page):
    """The file and the anchor of each link or picture within the repository."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    """Each heading as GitHub spells it in an address."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def run_commands(page):
    """Run the page's shell examples among the files that its Python has written."""
    run_page(page)
    with chdir(folder_of(page)):
        for arguments in commands_of(page):
            assert main(arguments) == 0, arguments
    return folder_of(page)


@pytest.mark.parametrize("page", [page for page in NAMES if examples_of(page)])
def test_every_page_runs(page):
    assert run_page(page).keys() - {"__name__", "__builtins__"}


def test_readme():
    names = run_page("README.md")
    assert names["model"].evaluate(names["data"].test)["accuracy"] > 0.95


def test_blocks():
    panel = run_page("docs/blocks.md")["panel"]
    assert any("GELU" in title for title in panel.editor.palette.groups["Your blocks"])
    assert "Max" in (folder_of("docs/blocks.md") / "design.html").read_text(encoding="utf-8")


def test_training():
    names = run_page("docs/training.md")
    means = names["comparison"].table["mean"]
    assert means["Tree-LSTM"] > means["bag of words"]
    # The last model is the one trained by the user's own DataLoader loop.
    model, data = names["model"], names["data"]
    assert model.evaluate(data.dev)["accuracy"] > model.majority_score(data.train, data.dev) + 0.1


def test_the_commands_on_training_leave_the_files_that_are_listed():
    run = run_commands("docs/training.md") / "my-run"
    assert {path.name for path in run.iterdir()} <= first_column("docs/training.md")
    assert pd.read_csv(run / "history.csv")["epoch"].tolist() == [1, 2]


def test_inspecting():
    names = run_page("docs/inspecting.md")
    saved = {path.name for path in folder_of("docs/inspecting.md").iterdir()}
    assert {"tree.svg", "tree.tex", "tree.html", "trees.html", "tab.html"} <= saved
    assert names["trainer"].run.status == "paused"


def test_transitions():
    names = run_page("docs/transitions.md")
    assert names["mine"].labels == [5, 2]
    assert names["run"].history["loss"].is_monotonic_decreasing
    assert names["forced"]["parser"].steps[1].forced
    assert (folder_of("docs/transitions.md") / "trace.html").exists()
    assert names["pipeline"].evaluate(names["test"])["las"] > 0.5
    assert names["spinn"].evaluate(names["test"])["brackets"] > 0.6
    assert names["listener"].evaluate(names["examples"][:50])["accuracy"] > 0.9


def test_the_commands_on_transitions_parse_as_the_python_does():
    folder = run_commands("docs/transitions.md")
    assert (
        wb.load(folder / "my-parser" / "model.wb").evaluate(wb.read(folder / "train.conllu"))["las"]
        > 0.5
    )
    written = wb.read(folder / "mine.conllu")
    parsed = run_page("docs/transitions.md")["mine"]
    assert [(t.heads, t.label) for t in written] == [(t.heads, t.label) for t in parsed]


def test_teaching():
    assert run_page("docs/teaching.md")["verdict"].status == "wrong"
    timetable = re.findall(r"^\|.*?\| `(\d\d-.*?)`", prose_of("docs/teaching.md"), re.MULTILINE)
    assert timetable == sorted(path.stem for path in ROOT.glob("notebooks/*.ipynb"))


def test_every_training_option_is_listed():
    assert {option.name for option in fields(Options)} <= first_column("docs/training.md")


def test_every_package_and_module_is_listed():
    packages = {path.parent.name for path in ROOT.glob("workbench/*/__init__.py")}
    modules = {path.name for path in ROOT.glob("workbench/*.py")}
    assert packages | modules <= first_column("docs/architecture.md")


@pytest.mark.parametrize("page", PAGES, ids=NAMES)
def test_links_lead_somewhere(page):
    for target, anchor in links_of(page):
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_every_page_is_in_the_readme_and_every_picture_in_a_page():
    assert set(ROOT.glob("docs/*.md")) <= {target for target, _ in links_of(ROOT / "README.md")}
    linked = {target for page in PAGES for target, _ in links_of(page)}
    assert set(ROOT.glob("docs/images/*")) <= linked
