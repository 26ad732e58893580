"""Take words from whatever holds them."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..trees import Pair, Tree


def sentences(data: Iterable[Any]) -> Iterator[list[str]]:
    """Yield the words of each tree, each tree of a pair, or each list of tokens."""
    for index, example in enumerate(data):
        if isinstance(example, Tree):
            yield example.words
        elif isinstance(example, Pair):
            yield from (tree.words for tree in example)
        elif isinstance(example, str) or not isinstance(example, Iterable):
            raise TypeError(
                f"sentence {index} is of type {type(example).__name__}, but it must be a tree or "
                "a list of words, such as text.split()"
            )
        else:
            words = list(example)
            for word in words:
                if not isinstance(word, str):
                    raise TypeError(f"sentence {index} holds {word!r}, but a word must be text")
            yield words
