"""What must be known of the training data before a pipeline can be traced."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from workbench.blocks.errors import DataError
from workbench.blocks.sites import place
from workbench.transitions.actions import buildable_parents, collect_labels
from workbench.transitions.components import Components
from workbench.transitions.features import Fixed
from workbench.transitions.spelling import normalised
from workbench.transitions.systems import System, as_system
from workbench.transitions.walk import has_gold
from workbench.trees import Tree

MAX_LABELS = 10_000


def count_changed(system: System, trees: Sequence[Tree]) -> int:
    """How many trees the system cannot build as they are."""
    return sum(
        [parent + 1 for parent in buildable_parents(system, tree, number)] != tree.heads
        for number, tree in enumerate(trees)
    )


def build_lexicon(design: Components, trees: Sequence[Tree]) -> dict[str, Any]:
    """Each component's labels, and more, as plain data. Features count their own vocabularies."""
    labels, changed = {}, {}
    for component in design.components:
        name, system = component.name, as_system(component.system)
        if system.parses:
            changed[name] = count_changed(system, trees)
        elif not any(has_gold(system, tree) for tree in trees):
            wanted = " or ".join(map(repr, system.columns))
            raise DataError(f"'{name}' has nothing to learn: no word in the data has a {wanted}.")
        labels[name] = collect_labels(system, trees)
        if (count := len(labels[name]["labels"])) > MAX_LABELS:
            raise DataError(f"'{name}' would have {count:,} labels; the limit is {MAX_LABELS:,}.")
    blocks = (site.block for site in place(design).walk())
    least = [b.min_count for b in blocks if isinstance(b, Fixed) and b.title == "known-word"]
    counts = Counter(normalised(word) for tree in trees for word in tree.words) if least else {}
    known = [word for word, count in counts.items() if count >= min(least)]
    return {"labels": labels, "projectivised": changed, "known_words": known}
