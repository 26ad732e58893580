"""Run an exercise's check on an answer, and say how it went without raising."""

import copy
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np

Judge = Callable[..., str]  # returns what a right answer shows, or raises Wrong
_Kind = TypeVar("_Kind")

EXERCISES: dict[str, tuple[Judge, str]] = {}
_LOOKS = {
    "right": ("is right.", "good"),
    "wrong": ("is not right yet.", "warn"),
    "unanswered": ("is waiting for your answer.", "accent"),
}
_brief = reprlib.Repr()
_brief.maxlist = _brief.maxtuple = _brief.maxdict = 20
_brief.maxstring = _brief.maxother = 120
shown = _brief.repr


class Wrong(Exception):
    """What is amiss with an answer, said so as not to give the right one away."""


class Unanswered(Exception):
    """The answer is still the notebook's `...`."""


@dataclass(frozen=True, repr=False)
class Verdict:
    """The outcome of `check`. It is true if the answer is right, and displays itself."""

    exercise: str
    status: Literal["right", "wrong", "unanswered"]
    message: str
    hint: str = ""

    def __bool__(self) -> bool:
        return self.status == "right"

    @property
    def headline(self) -> str:
        return f"Exercise {self.exercise} {_LOOKS[self.status][0]}"

    def __repr__(self) -> str:
        return f"{self.headline} {self.message}" + (f"\nHint: {self.hint}" if self.hint else "")

    def _repr_html_(self) -> str:
        from workbench.widgets.markup import tag
        from workbench.widgets.pages import styled

        hint = tag("details", tag("summary", "Hint", style="cursor: pointer"), self.hint)
        parts = tag("b", self.headline), " ", self.message, hint if self.hint else None
        tone = f"--wb-tone: var(--wb-{_LOOKS[self.status][1]})"
        return str(styled(tag("div", *parts, class_="wb-note wb-verdict", style=tone)))


def check(exercise: str, answer: Any, *given: Any) -> Verdict:
    """Check the answer to an exercise, such as "1.2". `given` is what it needs from the notebook.

    A wrong answer, even one that raises, gives a verdict, so that Run All goes on.
    """
    if exercise not in EXERCISES:
        raise ValueError(f"There is no exercise {exercise!r}. They are {', '.join(EXERCISES)}.")
    judge, hint = EXERCISES[exercise]
    try:
        return Verdict(exercise, "right", judge(_answered(answer), *given))
    except Unanswered:
        return Verdict(exercise, "unanswered", "Replace the ... and run the cell again.", hint)
    except Wrong as wrong:
        return Verdict(exercise, "wrong", str(wrong), hint)
    except Exception as error:  # an answer can be any object, and fail in any way
        return Verdict(exercise, "wrong", f"Trying it raised {_described(error)}", hint)


def exercise(number: str, hint: str) -> Callable[[Judge], Judge]:
    """Register a function as the check of an exercise."""

    def register(judge: Judge) -> Judge:
        EXERCISES[number] = judge, hint
        return judge

    return register


def _answered(answer: Any) -> Any:
    parts = answer if isinstance(answer, list | tuple) else [answer]
    if any(part is ... for part in parts):
        raise Unanswered
    return answer


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error)[:1000]}"


def expect(answer: Any, kind: type[_Kind], wanted: str) -> _Kind:
    if not isinstance(answer, kind):
        raise Wrong(f"This should be {wanted}, but it is {shown(answer)}.")
    return answer


def expect_list(answer: Any, kind: Any, wanted: str) -> list[Any]:
    """A tuple, a range or an array does as well as a list."""
    listed = isinstance(answer, Sequence | np.ndarray) and not isinstance(answer, str)
    if not (listed and all(isinstance(item, kind) for item in answer)):
        raise Wrong(f"This should be {wanted}, but it is {shown(answer)}.")
    return list(answer)


def call(function: Any, case: str, *arguments: Any) -> Any:
    """Call a student's function, which may change the lists it is given. `case` names the input."""
    if not callable(function):
        raise Wrong(f"This should be a function, but it is {shown(function)}.")
    try:
        result = function(*(copy.copy(a) if isinstance(a, list) else a for a in arguments))
    except Exception as error:
        raise Wrong(f"For {case}, your function raised {_described(error)}") from error
    if result is None:
        raise Wrong(f"For {case}, your function returned nothing. Does every path reach a return?")
    return _answered(result)
