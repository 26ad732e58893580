"""What can be checked without running a notebook."""

import re

import nbformat
import pytest

from tests.lessons.answers import ANSWERS, RIGHT
from tests.lessons.in_kernel import claims_in
from tests.lessons.lesson import NOTEBOOKS, Lesson
from workbench.lessons.checking import EXERCISES

LESSONS = Lesson.all_in(NOTEBOOKS)
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)


def prose(lesson):
    return "\n".join(cell.source for cell in lesson.cells() if cell.cell_type == "markdown")


def test_every_exercise_has_a_heading_a_check_a_solution_and_wrong_answers():
    assert len(LESSONS) == 10
    for lesson in LESSONS[1:]:
        headings = re.findall(r"^### Exercise (\S+)", prose(lesson), re.MULTILINE)
        assert len(headings) >= 2
        assert headings == list(lesson.checks()) == list(lesson.solutions())
    assert [name for lesson in LESSONS for name in lesson.checks()] == sorted(EXERCISES)
    assert all(sum(said != RIGHT for _, said in ANSWERS[name]) >= 2 for name in EXERCISES)


@each_lesson
def test_each_claim_quotes_the_lesson(lesson):
    text = prose(lesson)
    if lesson.checks():
        text += (NOTEBOOKS / "solutions" / f"{lesson.name}.md").read_text(encoding="utf-8")
    text = " ".join(text.split())
    assert not [c.__doc__ for c in claims_in(lesson.claims_file).values() if c.__doc__ not in text]


@each_lesson
def test_it_is_saved_clean_and_says_where_its_data_comes_from(lesson):
    notebook = nbformat.read(lesson.path, as_version=4)
    nbformat.validate(notebook)
    assert "widgets" not in notebook.metadata
    assert not [c for c in notebook.cells if c.get("outputs") or c.get("execution_count")]
    assert "synthetic" in prose(lesson) and "model-labelled" in prose(lesson)


@each_lesson
def test_its_links_lead_to_other_notebooks(lesson):
    assert all((NOTEBOOKS / link).is_file() for link in re.findall(r"\]\((.+?)\)", prose(lesson)))
