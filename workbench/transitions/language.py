"""DRAGNN's feature language: `input.word`, `stack(1).child(-1).label`, `stack { word tag }`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from typing import NoReturn

from workbench.transitions.spelling import SPELLINGS

STARTS = ("input", "stack")
MOVES = ("head", "child", "sibling", "offset", "token")
OF_A_WORD = (*SPELLINGS, "tag", "label", "focus")
OF_A_STATE = ("last-action", "constant", "bias")

_PARAMETERS = {"prefix": "length", "suffix": "length", "constant": "value"}
_WITH_A_NUMBER = (*STARTS, *MOVES[:-1], *_PARAMETERS, "char", "last-action")
_LARGEST_NUMBER, _DEEPEST = 100, 20
_TOKEN = re.compile(r'#.*|[A-Za-z_][\w/-]*|[-+]?[0-9]+|"[^"\n]*"|\S')

Call = tuple[str, int]  # a name and its number


class FeatureError(ValueError):
    """Features that cannot be read. `place` counts the characters before the fault."""

    def __init__(self, problem: str, text: str, place: int) -> None:
        start = text.rfind("\n", 0, place) + 1
        line = text[start:].partition("\n")[0].replace("\t", " ")
        super().__init__(f"{problem}\n\n  {line}\n  {' ' * (place - start)}^")
        self.place = place


@dataclass(frozen=True)
class Spec:
    """One feature: the way to a word, and what is read there."""

    locators: tuple[Call, ...]
    value: Call
    name: str = field(default="", compare=False)
    place: int = field(default=0, compare=False)  # of the value, in the text


def _written(call: Call) -> str:
    return f"{call[0]}({call[1]})" if call[1] else call[0]


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        found = [(m[0], m.start()) for m in _TOKEN.finditer(text) if m[0][0] != "#"]
        self.tokens = [("", len(text.rstrip())), *reversed(found)]

    @property
    def next(self) -> str:
        return self.tokens[-1][0]

    def fail(self, problem: str, place: int | None = None) -> NoReturn:
        raise FeatureError(problem, self.text, self.tokens[-1][1] if place is None else place)

    def skip(self, symbol: str) -> bool:
        return self.next == symbol and bool(self.tokens.pop())

    def take(self, pattern: str, what: str) -> str:
        if not re.fullmatch(pattern, self.next):
            self.fail(f"Expected {what}, but found {repr(self.next) if self.next else 'the end'}.")
        return self.tokens.pop()[0]

    def name(self, first: bool) -> str:
        allowed = (*STARTS, *OF_A_STATE) if first else (*MOVES, *OF_A_WORD)
        name = self.next
        if name == "gold-head":
            self.fail("gold-head would read the answer, and a parser is given only the words.")
        if name in allowed or not name[:1].isalpha():
            return self.take(r"[A-Za-z].*", "a name, such as " + ("input" if first else "word"))
        if name in (*MOVES, *OF_A_WORD):
            self.fail(f"{name} needs a word to start from, as in input.{name} or stack.{name}.")
        if name in (*STARTS, *OF_A_STATE):
            self.fail(f"{name} can only come first in a feature.")
        near = get_close_matches(name.lower(), allowed, 1)
        hint = f"Did you mean {near[0]}?" if near else f"Here you can write {', '.join(allowed)}."
        self.fail(f"There is no feature called {name!r}. {hint}")

    def number(self, name: str) -> int:
        place = self.tokens[-1][1]
        if not self.skip("("):
            if name in ("child", "sibling"):
                self.fail(f"Say which {name}: {name}(-1) is on the left, {name}(1) on the right.")
            return int(name in ("prefix", "suffix", "head"))
        if name not in _WITH_A_NUMBER:
            self.fail(f"{name} takes no arguments.", place)
        if self.skip(_PARAMETERS.get(name, "\0")):
            self.take("=", '"="')
        place, other = self.tokens[-1][1], _PARAMETERS.get(name)
        what = f"a whole number or {other}=" if other else "a whole number"
        number = int(self.take(r'[-+]?[0-9]{1,9}|"[0-9]{1,9}"', what).strip('"'))
        signed = name in ("input", "child", "sibling", "offset", "char")
        low = -_LARGEST_NUMBER if signed else int(other == "length")
        if not low <= number <= _LARGEST_NUMBER:
            self.fail(f"{name} takes a number from {low} to {_LARGEST_NUMBER}.", place)
        self.take(r"\)", '")"')
        return number

    def features(self, before: tuple[Call, ...]) -> Iterator[Spec]:
        place = self.tokens[-1][1]
        if len(before) > _DEEPEST:
            self.fail(f"A feature can have at most {_DEEPEST} parts.")
        name = self.name(first=not before)
        call = (name, self.number(name))
        alias = self.skip(":") and self.take(r'[\w"].*', "a name for the feature").strip('"')
        if name in (*OF_A_WORD, *OF_A_STATE):
            if self.next in (".", "{"):
                self.fail(f"{name} is a value, so nothing can follow it.")
            locators = tuple(each for each in before if each[0] != "token")
            yield Spec(locators, call, alias or ".".join(map(_written, (*locators, call))), place)
        elif self.skip("{"):
            yield from self.features((*before, call))
            while not self.skip("}"):
                if not self.next:
                    self.fail('This list of features is not closed with "}".')
                yield from self.features((*before, call))
        else:
            self.take(r"\.", f"what to read at {name}, as in {name}.word")
            yield from self.features((*before, call))


def read_features(text: str) -> tuple[Spec, ...]:
    """The features in a text, which separates them with spaces."""
    if not isinstance(text, str):
        raise TypeError(f'Features are one text, like "input.word stack.word", not {text!r}.')
    return _features(text)


@lru_cache(maxsize=256)
def _features(text: str) -> tuple[Spec, ...]:
    reader = _Reader(text)
    found = [*reader.features(())]
    while reader.next:
        found += reader.features(())
    return tuple(found)
