"""Split typed text into words with nltk, using nothing that has to be downloaded."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

# nltk's trained sentence splitter is a download, so it gets the commonest abbreviations instead.
_ABBREVIATIONS = "mr mrs ms dr prof st jr sr vs etc e.g i.e inc ltd co corp u.s u.k a.m p.m ph.d"
# Straighten quotes, and drop zero-width spaces, stray byte order marks and soft hyphens.
_AS_IN_TREEBANKS = str.maketrans("‘’“”", "''\"\"", "\u200b\ufeff\u00ad")


@cache
def _tokenisers() -> tuple[Any, Any]:
    from nltk.tokenize import NLTKWordTokenizer, punkt

    known = punkt.PunktParameters()
    known.abbrev_types = set(_ABBREVIATIONS.split())
    return punkt.PunktSentenceTokenizer(known), NLTKWordTokenizer()


def tokenise(text: str) -> list[str]:
    """Return the words of some text, as English treebanks split them.

    Quotes are made straight, so that a word processor's "n’t" is the word that a model knows.

    >>> tokenise('“It isn’t bad,” he said. Really.')
    ['"', 'It', 'is', "n't", 'bad', ',', '"', 'he', 'said', '.', 'Really', '.']
    """
    text = unicodedata.normalize("NFC", text.translate(_AS_IN_TREEBANKS))
    return list(_words(" ".join(text.split())))


def _words(text: str) -> Iterator[str]:
    sentences, words = _tokenisers()
    characters, place = text.replace(" ", ""), 0
    for sentence in sentences.tokenize(text):
        for word in words.tokenize(sentence):
            # nltk respells double quotes as `` and '', so take each word from the text itself.
            size = 1 if word in ("``", "''") and characters.startswith('"', place) else len(word)
            yield characters[place : place + size]
            place += size
