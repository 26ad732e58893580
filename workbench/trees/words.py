"""Split typed text into words as the English Web Treebank does, with nothing to download.

A pattern finds the tokens on which that treebank and nltk's rules differ: addresses, emoticons,
abbreviations, hyphens and runs of marks. nltk then takes the words apart ("ca n't", "gon na").
"""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from typing import Any

# Straighten quotes, and drop zero-width spaces, stray byte order marks and soft hyphens.
_AS_IN_TREEBANKS = str.maketrans("‘’“”", "''\"\"", "\u200b\ufeff\u00ad")
# Normalising takes quadratic time on a run of accents, so it is given short stretches.
_STRETCH = re.compile(r"\S{1,200}")

_ABBREVIATIONS = (
    "mr|mrs|ms|dr|prof|st|jr|sr|vs|etc|inc|ltd|co|corp|ft|lt|col|gen|gov|rev|capt|sgt|mt|ph\\.d|"
    "jan|feb|apr|aug|sep|sept|oct|nov|dec|mon|tue|tues|thu|thur|thurs|fri|attn|ext|approx|dept"
)
_PREFIXES = (
    "e|non|pre|anti|mid|re|post|co|over|pro|multi|ex|sub|semi|cross|neo|counter|inter|intra|"
    "micro|un|bi|tri|mis|ultra"
)
_UNITS = "am|pm|k|mm|cm|km|kg|ft|lbs?|oz|mph|gb|mb|mins?|hrs?|yrs?"
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_MARKS = r"""!-/:-@\[-^`{-~¡¿«»„‚‹›…–—£€¥§•。、，！？：；（）「」،؛؟।"""
# Not \w, which leaves out the vowel signs of Hindi and Hebrew.
_LETTER = rf"[^\s{_MARKS}{_EMOJI}]"
_END = rf"(?!{_LETTER})"

# Each alternative either reads a bounded way ahead or keeps what it has read, so time is linear.
_TOKEN = re.compile(
    rf"""
    \s*+ (?: ([a-z]++) (?<!nt) (?=\s)                                     # most words, for speed
    | ( (?={_LETTER}) (?:
        (?:https?://|ftp://|mailto:|www\.)
        (?:[.,;:!?']{{0,9}}+ (?:[^\s<>"()\[\].,;:!?']|\(\w*+\)))++
      | [\w.%+-]{{1,64}}+ @ \w++ (?:[.-]\w++)*+                           # e-mail
      | (?:[a-z]\.){{2,9}} {_END} (?!$)                                   # U.S.
      | (?:{_ABBREVIATIONS}|(?-i:[A-HJ-Z])) \. (?=[,;:)]|\s)              # not the last full stop
      | no\. (?=\s[0-9]) | [bw]/[co]? {_END}
      | (?:[0-9]{{1,4}}/[0-9]{{1,2}}/[0-9]{{2,4}} | (?:[0-9]{{3}}-){{1,2}}[0-9]{{4}}
         | [0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}) {_END}                       # dates, phones
      | [0-9]{{1,9}} (?:[.,:][0-9]{{1,3}})? (?=(?:{_UNITS}){_END})
      | (?:do|does|did|is|was|are|were|has|have|had|could|would|should|ca|wo|ai) (?=nt{_END})
      )
    | (?<![0-9]) [:;=] -? (?:[()]++|[DP/]) {_END} | \^_*+\^ | <3 {_END}   # emoticons
    | [{_EMOJI}] (?:[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d[{_EMOJI}])*+
    | (?<!\S) (?:[@\#](?=[a-z])|\.(?=[0-9])|'(?=[0-9]{{2}}s?{_END})) {_LETTER}++
    | '(?:s|m|d|ll|re|ve) {_END}                                          # after a space or a mark
    | [.!?]++ | -++ | \*++ | =++ | \+++ | <++ | >++ | '' | ``
    )
    | ( (?:(?:{_PREFIXES})-(?=[a-z]))? {_LETTER}++
        (?: (?:['&] | (?<=[0-9])[,:](?=[0-9]) | \.(?!(?-i:[A-Z][a-z]|I\s))) {_LETTER}++ )*+ )
    | (\S) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Any other word is left whole by nltk, which takes over a second to import.
_MAY_HAVE_PARTS = re.compile(r"\W|(?:nnot|mme|nna|tta)$", re.IGNORECASE)


def normalised(text: str) -> str:
    """Return text with straight quotes, composed accents and single spaces, as its words are."""
    if not text.isascii():
        text = text.translate(_AS_IN_TREEBANKS)
        text = _STRETCH.sub(lambda match: unicodedata.normalize("NFC", match[0]), text)
    return " ".join(text.split())


def tokenise(text: str) -> list[str]:
    """Return the words of some text, as English treebanks split them.

    Quotes are made straight, so that a word processor's "n’t" is the word that a model knows.

    >>> tokenise('“It isn’t bad,” he said. Really :)')
    ['"', 'It', 'is', "n't", 'bad', ',', '"', 'he', 'said', '.', 'Really', ':)']
    """
    words: list[str] = []
    for plain, whole, word, mark in _TOKEN.findall(normalised(text)):
        words += (whole or mark,) if whole or mark else _parts(plain or word)
    return words


@cache
def _nltk_tokeniser() -> Any:
    from nltk.tokenize import NLTKWordTokenizer

    return NLTKWordTokenizer()


@lru_cache(maxsize=2**16)
def _parts(word: str) -> tuple[str, ...]:
    if len(word) > 100 or not _MAY_HAVE_PARTS.search(word):
        return (word,)
    sizes = map(len, _nltk_tokeniser().tokenize(word.replace("&", "n")))  # it would split "R&D"
    return tuple(word[start:stop] for start, stop in pairwise(accumulate(sizes, initial=0)))
