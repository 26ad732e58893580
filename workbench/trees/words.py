"""Split typed text into words with nltk, keeping every character as it was typed."""

from collections.abc import Iterator
from functools import cache
from typing import Any

# nltk's trained sentence splitter is a download, so it gets the commonest abbreviations instead.
_ABBREVIATIONS = "mr mrs ms dr prof st jr sr vs etc e.g i.e inc ltd co corp u.s u.k a.m p.m ph.d"
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


@cache
def _tokenisers() -> tuple[Any, Any]:
    from nltk.tokenize import NLTKWordTokenizer, punkt

    known = punkt.PunktParameters()
    known.abbrev_types = set(_ABBREVIATIONS.split())
    return punkt.PunktSentenceTokenizer(known), NLTKWordTokenizer()


def tokenise(text: str) -> list[str]:
    """Return the words of some text, as English treebanks split them.

    >>> tokenise('"It isn’t bad," he said. Really.')
    ['"', 'It', 'is', 'n’t', 'bad', ',', '"', 'he', 'said', '.', 'Really', '.']
    """
    text = " ".join(text.split())
    return list(_as_typed(text.translate(_STRAIGHT_QUOTES), text.replace(" ", "")))


def _as_typed(text: str, characters: str) -> Iterator[str]:
    """nltk respells quotes, so use it only to measure the words."""
    sentences, words = _tokenisers()
    straight, place = text.replace(" ", ""), 0
    for sentence in sentences.tokenize(text):
        for word in words.tokenize(sentence):
            size = 1 if word in ("``", "''") and straight.startswith('"', place) else len(word)
            yield characters[place : place + size]
            place += size
