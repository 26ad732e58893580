"""The plain evaluator: one example, one node at a time, in ordinary torch.

It shares no code with the engine, which is tested against it.
"""

from __future__ import annotations

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from workbench.blocks.errors import DataError, Misfit
from workbench.blocks.sites import Site
from workbench.blocks.values import Fields, Items, Repeat, Value
from workbench.blocks.weights import Weights
from workbench.trees import Tree


@dataclass(frozen=True)
class Evaluating:
    """Where a block stands while it is evaluated."""

    site: Site
    weights: Weights
    types: Mapping[Site, Value]  # from tracing; only to shape the zeros of empty inputs
    subject: Any = None
    scope: Mapping[Any, Any] = field(default_factory=dict)
    unfinished: set[Any] = field(default_factory=set)  # the recursion steps above this one

    @property
    def path(self) -> str:
        return self.site.path

    @property
    def module(self) -> Any:
        return self.weights.at(self.path)

    def call(self, part: int, given: Value) -> tuple[Evaluating, Value]:
        return replace(self, site=self.site.parts[part]), given

    def knowing(self, values: Mapping[Any, Any]) -> Evaluating:
        return replace(self, scope={**self.scope, **values})

    def tensor(self, numbers: Any) -> torch.Tensor:
        return torch.as_tensor(numbers, dtype=self.weights.dtype, device=self.weights.device)

    def zeros(self, like: Value = None) -> Value:
        """Zeros of a traced type; by default of this block's own result."""
        like = self.types[self.site] if like is None else like
        if isinstance(like, Fields):
            return like.map(self.zeros)
        return self.tensor(0.0).expand(like.shape) if hasattr(like, "shape") else Items([])


def evaluate(at: Evaluating, given: Value) -> Value:
    """Run a block. Parts are run from an explicit stack, so depth is not limited by Python's."""
    waiting: list[tuple[Evaluating, Generator[Any, Any, Any]]] = []
    request: tuple[Evaluating, Value] | None = (at, given)
    result = None
    while request or waiting:
        try:
            if request:
                (at, given), request = request, None
                result = at.site.block.evaluate(given, at)
                if isinstance(result, Generator):
                    waiting.append((at, result))
                    result = None
            else:
                at, running = waiting[-1]
                request = running.send(result)
        except StopIteration as finished:
            waiting.pop()
            result = finished.value
        except Misfit as error:
            raise DataError(str(error), at.path) from error
    return result


class NodeValues(list[Any]):
    """A value for each node. It keeps its tree, so that it can be the input of another `eval`."""

    def __init__(self, values: list[Any], tree: Tree) -> None:
        super().__init__(values)
        self.tree = tree


def to_python(value: Value) -> Any:
    """Tuples, dicts and lists in place of the evaluator's containers."""
    match value:
        case Fields(values, None):
            return tuple(map(to_python, values))
        case Fields(values, tuple(names)):
            return dict(zip(names, map(to_python, values), strict=True))
        case Items(values, tree):
            items = list(map(to_python, values))
            return items if tree is None else NodeValues(items, tree)
        case Repeat(inner):
            return to_python(inner)
    return value
