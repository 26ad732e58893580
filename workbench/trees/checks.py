"""Check the parts of a tree that is made in Python."""

import operator
from collections.abc import Iterable
from itertools import islice
from typing import Any

from . import limits, shape
from .errors import quoted
from .values import plain


def too_large_a_tree() -> ValueError:
    return ValueError(f"the tree is over the limit of {limits.MAX_NODES:,} nodes")


def _listed(values: Iterable[Any]) -> list[Any]:
    """A value per node. They may come from an iterator that never ends."""
    found = list(islice(values, limits.MAX_NODES + 1))
    if len(found) > limits.MAX_NODES:
        raise too_large_a_tree()
    return found


def checked_words(words: Iterable[str]) -> list[str]:
    if isinstance(words, str):
        raise TypeError("words must be a list of words; wb.read_text splits a sentence into words")
    words = _listed(words)
    if not words:
        raise ValueError("a tree needs at least one word")
    for number, word in enumerate(words, 1):
        if not isinstance(word, str) or not word:
            raise ValueError(f"word {number} is {word!r}, but a word must be text, and not empty")
    return [str(word) for word in words]


def _whole_numbers(name: str, values: Iterable[int]) -> list[int]:
    try:
        return [operator.index(value) for value in _listed(values)]
    except TypeError as error:
        raise ValueError(f"{name} must be whole numbers: {error}") from None


def parents_from_heads(words: list[str], heads: Iterable[int]) -> list[int]:
    parents = [head - 1 for head in _whole_numbers("heads", heads)]
    if len(parents) != len(words):
        raise ValueError(f"there are {len(words)} words but {len(parents)} heads")
    for index, parent in enumerate(parents):
        if not -1 <= parent < len(words):
            raise ValueError(
                f"word {index + 1} ({quoted(words[index])}) has head {parent + 1}, but the "
                f"sentence has {len(words)} words. A head is 0 (root) or a word's number, from 1."
            )
    _refuse_cycle(words, parents)
    return parents


def checked_parents(words: list[str], given: Iterable[int]) -> list[int]:
    parents = _whole_numbers("parents", given)
    if len(parents) < len(words):
        raise ValueError(f"there are {len(words)} words but only {len(parents)} parents")
    for node, parent in enumerate(parents):
        if not -1 <= parent < len(parents):
            raise ValueError(f"node {node} has parent {parent}, but there are {len(parents)} nodes")
        if node >= len(words) and -1 < parent <= node:
            raise ValueError(
                f"node {node} is a phrase, so its parent ({parent}) must come after it"
            )
    _refuse_cycle(words, parents)
    return parents


def _refuse_cycle(words: list[str], parents: list[int]) -> None:
    word = shape.first_on_cycle(parents)
    if word is not None:
        raise ValueError(
            f"word {word + 1} ({quoted(words[word])}) is on a cycle: its heads never reach a root"
        )


def checked_column(name: str, given: Iterable[Any], words: int, nodes: int) -> list[Any]:
    values = [value if type(value) is str else plain(value) for value in _listed(given)]
    if isinstance(given, str) or len(values) not in (words, nodes):
        wanted = f"{words} words" + (f" and {nodes} nodes" if nodes > words else "")
        got = "one string" if isinstance(given, str) else f"{len(values)} values"
        raise ValueError(f"the tree has {wanted}, but its {name!r} column is {got}")
    return values + [None] * (nodes - len(values))
