"""What a tree view says in words: of an example, of its prediction and of each node."""

import numpy as np

from workbench.model.inspection import Inspection, TreeValues
from workbench.model.scoring import NOT_FINITE
from workbench.trees import Pair, Tree

from .markup import number, shorten

Facts = list[tuple[str, str]]
_MOST_META = 5


def title(name: str, inspection: Inspection) -> str:
    if not inspection.finite:
        return f"{name}: the outputs are {NOT_FINITE}"
    chances = inspection.example_probabilities
    said = (
        "" if inspection.prediction is None else f": {shorten(number(inspection.prediction), 40)}"
    )
    return name + said + ("" if chances is None else f" ({chances.max():.1%})")


def of_example(example: Tree | Pair) -> Facts:
    facts = [] if example.label is None else [("label", number(example.label))]
    meta = [item for item in example.meta.items() if item[0] != "text" and item[1] is not None]
    meta.sort(key=lambda item: item[0] not in ("sent_id", "id"))
    return facts + [(str(key), shorten(number(value), 40)) for key, value in meta[:_MOST_META]]


def of_prediction(inspection: Inspection) -> Facts:
    facts = [] if inspection.finite else [("predicted", f"nothing: the outputs are {NOT_FINITE}")]
    if inspection.prediction is not None:
        facts.append(("predicted", number(inspection.prediction)))
    if inspection.example_probabilities is not None:
        facts.append(("confidence", f"{inspection.example_probabilities.max():.1%}"))
    return facts + of_gold(inspection)


def of_gold(inspection: Inspection) -> Facts:
    return [] if inspection.gold is None else [("true label", number(inspection.gold))]


def verdict(inspection: Inspection) -> str | None:
    if not inspection.classes or inspection.gold is None or inspection.prediction is None:
        return None
    if isinstance(inspection.prediction, float):  # a score is never exactly right
        return None
    return "right" if inspection.prediction == inspection.gold else "wrong"


def of_nodes(tree: Tree, view: TreeValues | None) -> list[Facts]:
    facts: list[Facts] = [[] for _ in range(tree.node_count)]
    for name in tree.column_names:
        if name not in ("word", "deps"):
            for node, value in enumerate(tree.column(name)):
                if value not in (None, "_"):
                    text = shorten(number(value), 60)
                    facts[node].append(("true label" if name == "label" else name, text))
    if view and view.numbers is not None:
        for node in np.flatnonzero(np.isfinite(view.numbers)).tolist():
            facts[node].append(("predicted", number(float(view.numbers[node, 0]))))
    for node in np.flatnonzero(view.unknown).tolist() if view else ():
        facts[node].append(("vocabulary", "unknown to the model"))
    return facts
