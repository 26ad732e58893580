"""Try one block on one input, through the plain evaluator."""

from __future__ import annotations

from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import Any

import torch

from workbench.blocks.base import Block
from workbench.blocks.building import build
from workbench.blocks.domains import Data, each, flatten, items_of
from workbench.blocks.encoding import Columns
from workbench.blocks.errors import BlockTypeError, DataError
from workbench.blocks.plain import Evaluating, NodeValues, evaluate, to_python
from workbench.blocks.sites import Site, place
from workbench.blocks.sweeps import RNN, BottomUp, TopDown, Visit
from workbench.blocks.terms import constant
from workbench.blocks.torch_modes import lasting_tensors
from workbench.blocks.tracing import Graph, trace
from workbench.blocks.tree_domains import form_of, nodes_of
from workbench.blocks.values import Fields, Items, Seq, Value, describe
from workbench.blocks.weights import Weights


def _holds_tensors(given: Any) -> bool:
    waiting, seen = [given], set()
    while waiting:
        part = waiting.pop()
        if isinstance(part, torch.Tensor):
            return True
        if isinstance(part, tuple | list | dict) and id(part) not in seen:
            seen.add(id(part))
            waiting += part.values() if isinstance(part, dict) else part
    return False


def _keys(given: tuple[Any, ...] | dict[Any, Any]) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, dict) else tuple(range(len(given)))


def _traced(given: Any, data: Data, trees: dict[Any, Data]) -> Value:
    """Tensors, and tuples, dicts and lists of them, stand for those types; the rest is data."""
    if isinstance(given, NodeValues):
        tree = trees.setdefault((id(given.tree), data.domain), each(attrgetter("tree"), data))
        nodes = nodes_of(tree, path="")
        return Seq(nodes, _traced(given[0], flatten(data, nodes), trees))
    if not _holds_tensors(given):
        data.form = form_of(given)
        return data
    if isinstance(given, torch.Tensor):
        return constant(0, data.domain, tuple(given.shape))
    if isinstance(given, list):
        items = items_of(data, path="")
        return Seq(items.domain, _traced(given[0], items, trees))
    parts = tuple(_traced(given[key], each(itemgetter(key), data), trees) for key in _keys(given))
    return Fields(parts, _keys(given) if isinstance(given, dict) else None)


def _evaluated(given: Any, like: Value, weights: Weights) -> Value:
    """The input in the evaluator's containers. `like` is its traced type, if that is known."""
    is_sequence = isinstance(like, Seq) and isinstance(given, list)
    if isinstance(like, Data) or not (is_sequence or _holds_tensors(given)):
        return given
    if isinstance(given, torch.Tensor):
        return given.to(weights.device, weights.dtype)
    if isinstance(given, list):
        items = [_evaluated(item, getattr(like, "item", None), weights) for item in given]
        return Items(items, getattr(given, "tree", None))
    parts = tuple(_evaluated(given[key], None, weights) for key in _keys(given))
    return Fields(parts, _keys(given) if isinstance(given, dict) else None)


@lasting_tensors()
def evaluate_alone(block: Block, given: Any, seed: int) -> Any:
    site = place(block)
    try:
        graph = trace(site, None, prepare=lambda data: _traced(given, data, {}))
    except BlockTypeError as error:
        # Tensors can be Python data too, as in Vector(3).eval(torch.ones(3)).
        try:
            graph = trace(site, form_of(given))
        except BlockTypeError:
            error.add_note("To `eval`, a tensor is a torch tensor, and a sequence a list of them.")
            raise error from None
    weights = build(graph, Columns(graph, [given]), seed)
    with torch.no_grad():
        return Placed(site, weights, graph).eval(given)


@dataclass(frozen=True)
class Placed:
    """A block of a model, with the model's weights."""

    site: Site
    weights: Weights
    graph: Graph

    @property
    def parameters(self) -> dict[str, torch.nn.Parameter]:
        """The live weights, as "weight" and "bias"; an inner block's are "Linear.weight"."""
        found: dict[str, torch.nn.Parameter] = {}
        for site in self.site.walk():
            module = self.weights.at(site.path)
            inside = site.path.removeprefix(f"{self.site.path}/")
            prefix = "" if site.path == self.site.path else inside
            found |= dict(module.named_parameters(prefix)) if module is not None else {}
        return found

    def eval(self, given: Any = None, *, neighbours: Any = (), **steps: Any) -> Any:
        """Run the block on one input.

        Inside a cell, pass the steps that it uses by name, and `neighbours`: a dict of steps for
        each child, or for the parent or previous item.
        """

        def converted(values: dict[str, Any]) -> dict[Any, Value]:
            return {name: _evaluated(value, None, self.weights) for name, value in values.items()}

        takes = self.graph.inputs[self.site]
        value = _evaluated(given, takes, self.weights)
        done = dict(enumerate(map(converted, neighbours)))
        visits = dict.fromkeys([BottomUp, TopDown, RNN], Visit(done, 0, None, list(done)))
        scope = converted(steps) | visits
        subject = given.tree if isinstance(given, NodeValues) else given
        at = Evaluating(self.site, self.weights, self.graph.types, subject, {"x": value, **scope})
        try:
            return to_python(evaluate(at, value))
        except (RuntimeError, AttributeError, TypeError, LookupError) as error:
            cause = f"it takes {describe(takes)}, and fails on this input ({error})."
            raise DataError(cause, self.site.path) from error

    def __repr__(self) -> str:
        return f"{self.site.path}: {self.site.block!r}"
