"""From a traced design and its data to weights."""

from __future__ import annotations

from workbench.blocks.encoding import Columns
from workbench.blocks.tracing import Graph
from workbench.blocks.vocabulary import Vocabulary, fit_vocabularies
from workbench.blocks.weights import Weights


def finish(graph: Graph, vocabularies: dict[str, Vocabulary]) -> None:
    """Give the heads their scores, whose widths depend on the classes."""
    for output in graph.outputs:
        output.finish(vocabularies.get(output.path))


def build(graph: Graph, columns: Columns, seed: int, scored: Columns | None = None) -> Weights:
    """`scored` is other data, which adds only its classes."""
    labels = [output.labels for output in graph.outputs if output.labels]
    unseen = {} if scored is None else {data: scored[data] for data in labels}
    vocabularies = fit_vocabularies(graph.vocabularies, columns.__getitem__, unseen)
    finish(graph, vocabularies)
    weights = Weights(graph.makers, vocabularies, seed)
    # By path, since the uses of a shared head have one layer.
    for path, output in {output.path: output for output in graph.outputs}.items():
        if output.labels:
            output.head.suit(weights.at(path), columns[output.labels])
    return weights
