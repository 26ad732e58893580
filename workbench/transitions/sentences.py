"""What a pipeline accepts as sentences, and how it writes its answers back into them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from workbench.blocks.errors import DataError
from workbench.trees import Tree
from workbench.trees.words import tokenise

MAX_WORDS = 2000


def as_sentence(given: Any, name: str = "The sentence") -> Tree:
    """A tree as it is, text tokenised, or a list of words."""
    if isinstance(given, str):
        # Even tokenising a whole book is too slow to do before refusing it.
        words = given.split()
        words = words if len(words) > MAX_WORDS else tokenise(given)
        if not words:
            raise DataError(f"{name} is empty.")
        given = _unparsed(words, {"text": " ".join(given.split())}, name)
    elif isinstance(given, list | tuple) and given and all(isinstance(w, str) for w in given):
        given = _unparsed(given, None, name)
    if not isinstance(given, Tree):
        raise DataError(f"{name} must be text, a list of words or a Tree, not {given!r:.60}.")
    if len(given) > MAX_WORDS:
        raise DataError(
            f"{name} has {len(given):,} words, and the limit is {MAX_WORDS:,}. "
            "Split it into sentences first."
        )
    return given


def _unparsed(words: Iterable[str], meta: dict[str, str] | None, name: str) -> Tree:
    try:
        return Tree(words, meta=meta)
    except ValueError as error:
        raise DataError(f"{name}: {error}") from None


def as_sentences(data: Iterable[Any]) -> list[Tree]:
    if isinstance(data, Tree | Mapping | str) or not isinstance(data, Iterable):
        raise DataError(
            f"Expected a Treebank or a list of sentences, but got one {type(data).__name__}. "
            "Put a single sentence in a list; of a dataset, take .train, .dev or .test."
        )
    if hasattr(data, "iterrows"):
        raise DataError('Pass the column that holds the sentences, as in table["text"].')
    return [as_sentence(given, f"Sentence {number}") for number, given in enumerate(data)]


def annotated(tree: Tree, columns: Mapping[str, list[Any]]) -> Tree:
    """A copy with other columns, and with other heads if "heads" is among them."""
    others = {name: values for name, values in columns.items() if name != "heads"}
    if "heads" not in columns:
        return tree.replace(columns=others)
    # Enhanced dependencies and phrase categories describe the structure that is being replaced.
    stale = [name for name in ("deps", "category") if name in tree.column_names]
    return tree.replace(heads=columns["heads"], columns=dict.fromkeys(stale) | others)
