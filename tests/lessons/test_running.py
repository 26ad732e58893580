"""Each notebook, shortened, in a real kernel: unanswered first, and then with many answers."""

from pathlib import Path
from types import SimpleNamespace

import pytest

import workbench
from tests.lessons.answers import ANSWERS, RIGHT, code_of
from tests.lessons.lesson import NOTEBOOKS, Lesson, complaints, outputs, reported, run, verdicts


@pytest.fixture(scope="module", params=Lesson.all_in(NOTEBOOKS), ids=lambda lesson: lesson.name)
def ran(request, tmp_path_factory):
    lesson, folder = request.param, tmp_path_factory.mktemp("lesson")
    cells, claims = lesson.cells(shortened=True), lesson.claims_cell(whole=False)
    tries = [
        (lesson.answered(exercise, code_of(answer, solution)), expected, solution)
        for exercise, solution in lesson.solutions().items()
        for answer, expected in [(solution, RIGHT), *ANSWERS[exercise]]
    ]
    everything = [*cells, claims, *(cell for cell, _, _ in tries)]
    run(everything, folder, PYTHONPATH=Path(workbench.__file__).parents[1])
    return SimpleNamespace(lesson=lesson, folder=folder, cells=cells, claims=claims, tries=tries)


def test_run_all_needs_no_answer_and_warns_of_nothing(ran):
    statuses = [status for status, _ in verdicts(ran.cells)]
    assert statuses == ["unanswered"] * len(ran.lesson.checks())
    assert not complaints(ran.cells)


def test_what_the_text_claims_is_true(ran):
    report = reported(ran.claims)
    assert report["checked"] >= 3
    assert not report["false"], "\n".join(report["false"])


def test_right_answers_pass_and_each_wrong_one_is_told_its_mistake(ran):
    misjudged = []
    for cell, expected, _ in ran.tries:
        ((status, text),) = verdicts([cell])
        if status != ("right" if expected == RIGHT else "wrong") or expected not in text:
            misjudged.append(f"{cell.source}\nshould say {expected!r}, but says: {text}")
    assert not misjudged, "\n\n".join(misjudged)


def test_no_verdict_shows_a_line_of_the_solution(ran):
    for cell, _, solution in ran.tries:
        ((status, text),) = verdicts([cell])
        lines = [line.split(" = ")[-1].strip(' ,"') for line in solution.splitlines()]
        assert status == "right" or not [line for line in lines if len(line) > 14 and line in text]


def test_files_go_only_into_a_new_folder(ran):
    assert all(path.is_dir() and path.match("lesson-7-*") for path in ran.folder.iterdir())


def test_every_training_leaves_a_picture_for_readers_without_widgets(ran):
    for cell in ran.cells:
        if cell.cell_type == "code" and "= wb.train(" in cell.source and "dev" in cell.source:
            pictures = [
                output.get("data", {}).get("image/svg+xml", "") for output in outputs([cell])
            ]
            assert "progress=False" in cell.source or any("Dev " in each for each in pictures)
