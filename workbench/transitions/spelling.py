"""The feature values that follow from a word alone, given the word and the feature's number."""

import re
import unicodedata
from collections.abc import Callable
from itertools import groupby

_DIGIT = re.compile(r"\d")
_OPENING, _CLOSING = ("``", "`", "“", "‘", "„", "«"), ("''", "”", "’", "»")


def normalised(word: str) -> str:
    """Every digit becomes 9, so that numbers of one form share a vector."""
    return word if word.isalpha() else _DIGIT.sub("9", word)


def _amount(flags: list[bool]) -> str:
    return "all" if all(flags) else "some" if any(flags) else "none"


def _capitalization(word: str) -> str:
    if word.islower() or word.isupper():
        return "lower" if word.islower() else "upper"
    return "capitalized" if word[0].isupper() else "none" if word == word.lower() else "mixed"


def _quote(word: str) -> str:
    if word in _OPENING or word in _CLOSING:
        return "open" if word in _OPENING else "close"
    return "either" if word in ('"', "'") else "none"


def _shape(word: str) -> str:
    """Xx for "Owls", 9.9 for "3.14": each run of one kind of character, up to five runs."""
    if word.isalpha() and word.islower():
        return "x"
    kinds = ("X" if c.isupper() else "x" if c.isalpha() else c for c in normalised(word))
    return "".join(kind for kind, _ in groupby(kinds))[:5]


SPELLINGS: dict[str, Callable[[str, int], str]] = {
    "word": lambda word, _: normalised(word),
    "lcword": lambda word, _: normalised(word).lower(),
    "known-word": lambda word, _: normalised(word),
    "char": lambda word, place: word[place:][:1] if place >= -len(word) else "",
    "prefix": lambda word, length: normalised(word[:length]).lower(),
    "suffix": lambda word, length: normalised(word[-length:]).lower(),
    "shape": lambda word, _: _shape(word),
    "digit": lambda word, _: _amount([c.isdigit() for c in word]),
    "hyphen": lambda word, _: "yes" if "-" in word else "no",
    "capitalization": lambda word, _: _capitalization(word),
    "punctuation-amount": lambda word, _: _amount(
        [unicodedata.category(c)[0] == "P" for c in word]
    ),
    "quote": lambda word, _: _quote(word),
}
