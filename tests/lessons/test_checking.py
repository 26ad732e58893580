import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from tests.lessons import __main__ as command
from workbench.lessons import check
from workbench.lessons.checking import EXERCISES


@pytest.mark.parametrize("exercise", EXERCISES)
@pytest.mark.parametrize("nonsense", [None, 7, "text", [], [[]], {}, object(), print])
def test_nonsense_is_wrong_and_raises_nothing(exercise, nonsense):
    given = [None] * (EXERCISES[exercise][0].__code__.co_argcount - 1)
    verdict = check(exercise, nonsense, *given)
    assert (bool(verdict), verdict.status) == (False, "wrong")
    assert verdict.hint in repr(verdict)


def test_a_right_answer_is_true_and_needs_no_hint():
    verdict = check("8.2", "0,0@0.2,0.3,0")
    assert verdict and "Hint" not in repr(verdict) + verdict._repr_html_()


def test_a_students_text_stays_text():
    def hostile(heads):
        raise ValueError("<img src=x onerror=alert(1)> $x$")

    html = check("4.1", hostile)._repr_html_()
    assert "&lt;img src=x onerror=alert(1)&gt; $x$" in html and "<img" not in html
    assert "mathjax_ignore" in html


def test_an_answer_may_use_up_its_arguments():
    def waves(heads):
        left, count = dict(enumerate(heads, 1)), 0
        heads.clear()
        while left:
            left, count = {k: h for k, h in left.items() if k in left.values()}, count + 1
        return count

    assert check("4.1", waves)


def test_an_interrupt_gets_out_of_an_answer():
    def endless(heads):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check("4.1", endless)


def test_an_unknown_exercise_is_an_error():
    with pytest.raises(ValueError, match=r"no exercise '1\.9'. They are 1\.1"):
        check("1.9", 3)


def test_the_command_uses_the_installed_package_and_fails_on_a_false_claim(
    tmp_path, monkeypatch, capsys
):
    (tmp_path / "workbench.py").touch()
    cell = new_code_cell("import workbench as wb\nseed=0\nmodel = bag = data = bench = None")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "00-start.ipynb")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["lessons", str(tmp_path)])
    assert command.main() == 1
    printed = capsys.readouterr()
    assert f"0 of 1 passed, with {tmp_path / 'workbench.py'}" in printed.out
    assert "The workbench opens on this model." in printed.err
