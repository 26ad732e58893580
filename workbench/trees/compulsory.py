"""What CoNLL-U asks of every sentence, for trees that did not come from such a file."""

from typing import Any

from .tree import Tree
from .words import normalised

_AS_TYPED = "text_orig"


def compulsory_parts(tree: Tree, number: int | None) -> tuple[dict[str, Any], list[bool]]:
    """Return `meta` with `sent_id` and `text` first, and which words have no space after them.

    `number` stands in for a missing id. The text must spell out the words, so where only its
    quotes or accents differ from theirs, it is written both ways.
    """
    meta, words = dict(tree.meta), tree.words
    name = meta.pop("sent_id" if "sent_id" in meta else "id", None)
    text, joined = tree.text, None
    meta.pop("text", None)
    for spelling in (text, normalised(text)):
        if (joined := _joined(words, spelling)) is not None:
            if spelling != text:
                text, meta[_AS_TYPED] = spelling, text
            break
    first = {"sent_id": number if name is None else name, "text": text.strip()}
    return first | meta, joined or [False] * len(words)


def _joined(words: list[str], text: str) -> list[bool] | None:
    """Say of each word whether the next one touches it. None if the text has other words."""
    joined, place = [], 0
    for word in words:
        if not text.startswith(word, place):
            return None
        place += len(word)
        has_space = text.startswith(" ", place)
        joined.append(not has_space and place < len(text))
        place += has_space
    return joined if place == len(text) else None
