"""Give heads to a dataset's raw sentences."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from workbench.transitions.parser import Parser
from workbench.transitions.sentences import as_sentences
from workbench.trees import Pair, Pairs, Tree, Treebank
from workbench.trees.catalogue import Dataset

from .splits import SPLITS, OwnData, own_data, sample_trees

_AT_ONCE = 500  # sentences between two reports


def lacks_heads(data: Dataset) -> bool:
    parts = (part for part in _parts(data).values() if isinstance(part, Treebank | Pairs))
    return any(tree.parents is None for part in parts for tree in sample_trees(part))


def parsed(
    data: Dataset, parser: Any = None, report: Callable[[int, int], None] | None = None
) -> Dataset:
    """Return the same splits with every sentence parsed, by default by `Parser.english()`.

    A tree that has heads keeps them. `report` is told how many sentences are done, and of how many.
    """
    chosen = Parser.english() if parser is None else parser
    if not hasattr(chosen, "parse"):
        raise ValueError(f"parser must be a wb.Parser or a wb.Pipeline, not {chosen!r:.60}.")
    parts = _parts(data)
    # A sentence that is too long is refused now, by its place in its split.
    trees = [tree for part in parts.values() for tree in as_sentences(_trees(part))]
    raw = [place for place, tree in enumerate(trees) if tree.parents is None]
    for start in range(0, len(raw), _AT_ONCE):
        if report:
            report(start, len(raw))
        places = raw[start : start + _AT_ONCE]
        for place, tree in zip(places, chosen.parse([trees[k] for k in places]), strict=True):
            if tree.parents is None:
                raise ValueError("This parser gives no heads: none of its components makes arcs.")
            trees[place] = tree
    each = iter(trees)
    new: dict[str, Any] = {
        split: Pairs(Pair(next(each), next(each), pair.label, pair.meta) for pair in part)
        if isinstance(part, Pairs)
        else Treebank(next(each) for _ in range(len(part)))
        for split, part in parts.items()
    }
    if isinstance(data, OwnData):  # the splits are drawn by label, so they come out the same
        drawn = own_data(data.name, new)
        new = {split: getattr(drawn, split) for split in SPLITS} | {"given": new}
    by = "the bundled English parser" if parser is None else "your parser"
    result = replace(data, **new, note=f"{data.note} Parsed by {by}.".strip())
    argument = "" if parser is None else ", bench.parser"
    return result.made_by(data.code and f"parsed({data.code}{argument})")


def _parts(data: Dataset) -> dict[str, Any]:
    return data.given if isinstance(data, OwnData) else {s: getattr(data, s) for s in SPLITS}


def _trees(examples: Any) -> list[Tree]:
    pairs = isinstance(examples, Pairs)
    return [tree for example in examples for tree in (example if pairs else [example])]
