"""What a model accepts as a set of examples."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

from workbench.blocks.domains import Form
from workbench.blocks.errors import DataError
from workbench.blocks.heads import Head
from workbench.blocks.inputs import Get, Transform
from workbench.blocks.sequences import Span
from workbench.blocks.sites import Site
from workbench.blocks.structure import OneOf
from workbench.blocks.tracing import Graph
from workbench.blocks.vocabulary import Vocabulary
from workbench.trees import Pair, Pairs, Tree, Treebank


def listed(data: Iterable[Any], like: Form = None) -> list[Any]:
    if isinstance(data, Tree | Pair | Mapping | str) or not isinstance(data, Iterable):
        raise DataError(
            f"Expected a Treebank or a list of examples, but got one {type(data).__name__}. "
            "Put a single example in a list; of a dataset, take .train, .dev or .test."
        )
    examples = data.to_dict("records") if hasattr(data, "iterrows") else list(data)  # type: ignore[attr-defined]
    if not examples:
        spent = " A generator can be read only once: make a list of it first."
        raise DataError("There are no examples in this data." + spent * isinstance(data, Iterator))
    if like == "tree" and isinstance(examples[0], str):
        raise DataError("This model takes trees, not text. Read them with wb.read or wb.read_text.")
    if like == "trees" and isinstance(examples[0], Tree):
        raise DataError(
            "This model takes two trees at a time, and was given one. "
            "Pass it pairs, which wb.Pair(first, second) makes."
        )
    return examples


def is_empty(data: Any) -> bool:
    return isinstance(data, Sized) and not isinstance(data, Mapping | str) and len(data) == 0


def warn_of_empty_columns(graph: Graph, vocabularies: Mapping[str, Vocabulary]) -> None:
    paths = (need.path for need in graph.vocabularies if need.values.domain.tree)
    for path in dict.fromkeys(path for path in paths if not vocabularies[path]):
        warnings.warn(
            f"'{path}' finds no values in the training data: its column is empty, or nothing in "
            "it reaches min_count. So it cannot tell the nodes apart.",
            stacklevel=3,
        )


def cannot_change(data: Any, design: Site) -> bool:
    """Whether encoding this data again must give the same: `.meta` and functions can change."""

    def reads_only_trees(block: Any) -> bool:
        if isinstance(block, Head):
            return block.label == "label"
        reads_meta = isinstance(block, Get) and isinstance(block.key, str)
        return not (reads_meta or isinstance(block, Transform | OneOf | Span))

    fixed = isinstance(data, Treebank | Pairs)
    return fixed and all(reads_only_trees(site.block) for site in design.walk())
