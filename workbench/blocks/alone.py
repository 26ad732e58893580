"""Try one block on one input, through the plain evaluator."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import torch

from workbench.blocks.base import Block
from workbench.blocks.building import build
from workbench.blocks.domains import Data, each, items_of
from workbench.blocks.encoding import Columns
from workbench.blocks.errors import DataError
from workbench.blocks.plain import Evaluating, evaluate, to_python
from workbench.blocks.sites import Site, place
from workbench.blocks.sweeps import RNN, BottomUp, TopDown, Visit
from workbench.blocks.terms import constant
from workbench.blocks.tracing import trace
from workbench.blocks.tree_domains import form_of
from workbench.blocks.values import Fields, Items, Seq, Value
from workbench.blocks.weights import Weights


def _holds_tensors(given: Any, depth: int = 8) -> bool:
    if isinstance(given, tuple | list | dict) and depth:
        parts = given.values() if isinstance(given, dict) else given
        return any(_holds_tensors(part, depth - 1) for part in parts)
    return isinstance(given, torch.Tensor)


def _keys(given: tuple[Any, ...] | dict[Any, Any]) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, dict) else tuple(range(len(given)))


def _traced(given: Any, data: Data) -> Value:
    """Tensors, and tuples, dicts and lists of them, stand for those types; the rest is data."""
    if not _holds_tensors(given):
        data.form = form_of(given)
        return data
    if isinstance(given, torch.Tensor):
        return constant(0, data.domain, tuple(given.shape))
    if isinstance(given, list):
        items = items_of(data, path="")
        return Seq(items.domain, _traced(given[0], items))
    parts = tuple(_traced(given[key], each(itemgetter(key), data)) for key in _keys(given))
    return Fields(parts, _keys(given) if isinstance(given, dict) else None)


def _evaluated(given: Any, weights: Weights) -> Value:
    if not _holds_tensors(given):
        return given
    if isinstance(given, torch.Tensor):
        return given.to(weights.device, weights.dtype)
    if isinstance(given, list):
        return Items([_evaluated(item, weights) for item in given])
    parts = tuple(_evaluated(given[key], weights) for key in _keys(given))
    return Fields(parts, _keys(given) if isinstance(given, dict) else None)


def evaluate_alone(block: Block, given: Any, seed: int) -> Any:
    site = place(block)
    graph = trace(site, None, prepare=lambda data: _traced(given, data))
    weights = build(graph, Columns(graph, [given]), seed)
    with torch.no_grad():
        return Placed(site, weights, graph.types).eval(given)


@dataclass(frozen=True)
class Placed:
    """A block of a model, with the model's weights."""

    site: Site
    weights: Weights
    types: Mapping[Site, Value]

    def eval(self, given: Any = None, *, neighbours: Any = (), **steps: Any) -> Any:
        """Run the block on one input.

        Inside a cell, pass the steps that it uses by name, and `neighbours`: a dict of steps for
        each child, or for the parent or previous item.
        """
        value = _evaluated(given, self.weights)
        scope: dict[Any, Any] = {
            name: _evaluated(step, self.weights) for name, step in steps.items()
        }
        done = {
            place: {name: _evaluated(step, self.weights) for name, step in neighbour.items()}
            for place, neighbour in enumerate(neighbours)
        }
        scope |= dict.fromkeys([BottomUp, TopDown, RNN], Visit(done, 0, None, list(done)))
        at = Evaluating(self.site, self.weights, self.types, given, {"x": value, **scope})
        try:
            return to_python(evaluate(at, value))
        except (RuntimeError, AttributeError, TypeError, LookupError) as error:
            raise DataError(f"it cannot take this input ({error}).", self.site.path) from error

    def __repr__(self) -> str:
        return f"{self.site.path}: {self.site.block!r}"
