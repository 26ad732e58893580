"""What one block of a design gives for one example, even while later blocks do not fit."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from workbench.blocks.base import Block
from workbench.blocks.editing import Address, stages
from workbench.blocks.fitting import Fit, fit
from workbench.blocks.sites import Site
from workbench.blocks.structure import Pipe
from workbench.blocks.tracing import Graph
from workbench.blocks.values import Repeat, Scores, Value, terms_in
from workbench.model.inspection import Inspection
from workbench.model.model import Model


@dataclass(eq=False)
class Trial:
    """A block's result: on the nodes of the example's trees, as other rows, or as Python data."""

    on_nodes: Inspection | None = None
    rows: dict[str, np.ndarray] = field(default_factory=dict)
    data: Any = None
    is_trained: bool = False


def try_block(
    found: Fit,
    at: Address,
    example: Any,
    train: Sequence[Any],
    trained: Model | None = None,
    seed: int = 0,
) -> Trial:
    """Use a copy of `trained` if it has this design, and otherwise the first weights of `seed`."""
    so_far: Block = Pipe(*stages(found.design)[: at[0] + 1])
    found = found if found.error is None else fit(so_far, train)
    if found.error is not None:
        raise ValueError("This block can be tried once it, and those before it, fit.")
    assert found.site is not None and found.vocabularies is not None
    result = _result(found.graph, found.sites[at])
    if not (isinstance(result, Scores) or any(terms_in(result))):
        if len(at) > 1:
            raise ValueError("This block gives no numbers. Try the one that it leads to.")
        return Trial(data=so_far.eval(example))
    is_trained = trained is not None and trained.design == found.design
    if trained is not None and is_trained:
        model = copy.copy(trained)
    else:
        model = Model.assemble(found.design, found.form, found.vocabularies, seed, "cpu")
    if isinstance(result, Scores):
        return Trial(model.inspect(example), is_trained=is_trained)
    site = list(model.site.walk())[list(found.site.walk()).index(found.sites[at])]
    model.graph.named[:] = tried = list(terms_in(_result(model.graph, site), site.path))
    return _of_values(model, example, [path for path, _ in tried], is_trained)


def _result(graph: Graph, site: Site) -> Value:
    result = graph.types.get(site)
    return result.value if isinstance(result, Repeat) else result


def _of_values(model: Model, example: Any, paths: list[str], is_trained: bool) -> Trial:
    whole = model.inspect(example)
    views = [
        replace(
            view,
            values={path: view.values[path] for path in paths if path in view.values},
            state=None,
            probabilities=None,
        )
        for view in whole.views
    ]
    rest = [path for path in paths if not any(path in view.values for view in views)]
    recorded = model.record([example]) if rest else None
    rows = {path: recorded[path].values for path in rest if recorded}
    bare = replace(whole, views=views, classes=[], prediction=None, example_probabilities=None)
    return Trial(bare if views else None, rows, is_trained=is_trained)
