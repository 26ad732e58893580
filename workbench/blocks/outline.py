"""A design as a list of its blocks, with their types and parameter counts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from workbench import display
from workbench.blocks.base import Block, Composite, Named
from workbench.blocks.errors import BlockTypeError
from workbench.blocks.functions import Function
from workbench.blocks.layers import Arithmetic
from workbench.blocks.sites import Site, place
from workbench.blocks.structure import Pipe
from workbench.blocks.tracing import Graph, trace
from workbench.blocks.values import describe
from workbench.blocks.weights import Weights


class OutlineRow(NamedTuple):
    path: str
    depth: int
    title: str
    gives: str  # empty if the type is not known
    parameters: int | None  # inside this block; None if that depends on the data
    is_detail: bool = False  # an unnamed part of a prebuilt block


@dataclass(frozen=True)
class Outline:
    """Shows as a diagram in a notebook, and prints as an indented table."""

    rows: list[OutlineRow]

    def text(self, full: bool = False) -> str:
        """The table. Of a prebuilt block it has only the named steps, unless `full`."""
        lines, above = [("block", "gives", "parameters")], list[int]()
        for row in self.rows:
            above = [depth for depth in above if depth < row.depth]
            if full or not row.is_detail:
                count = {None: "?", 0: ""}.get(row.parameters, f"{row.parameters or 0:,}")
                lines.append(("  " * len(above) + row.title, row.gives, count))
                above.append(row.depth)
        left, middle = (max(len(line[k]) for line in lines) for k in (0, 1))
        return "\n".join(f"{a:{left}}  {b:{middle}}  {c:>10}".rstrip() for a, b, c in lines)

    def __repr__(self) -> str:
        return self.text()

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return display.mimebundle(self)


def _title(block: Block) -> str:
    if isinstance(block, Named):
        return block.name
    if isinstance(block, Arithmetic):
        return f"{block.title}: {block!r}" if len(repr(block)) < 50 else block.title
    args, keywords = block.arguments()
    if any(isinstance(arg, Block | Mapping) for arg in (*args, *keywords.values())):
        return block.title
    if len(text := repr(block)) < 50:
        return text
    return block.title if isinstance(block, Function) else f"{text[:45]}...)"


def _has_a_line(site: Site) -> bool:
    wrapper = site.parent if site.parent and site.parent.path == site.path else None
    if isinstance(site.block, Pipe):
        return site.parent is not None and wrapper is None
    # A prebuilt cell and the block that it opens into are one line.
    return not (wrapper and site.block.encloses and not isinstance(wrapper.block, Named))


def _is_detail(site: Site) -> bool:
    above = site.parent
    while above and (isinstance(above.block, Named) or not isinstance(above.block, Composite)):
        above = above.parent
    return above is not None and not isinstance(site.block, Named)


def _rows(
    site: Site, depth: int, graph: Graph | None, sizes: Mapping[str, Any]
) -> Iterator[OutlineRow]:
    shown = _has_a_line(site)
    if shown:
        inside = [sizes[path] for path in {part.path for part in site.walk()} if path in sizes]
        gives = describe(graph.types[site]) if graph and site in graph.types else ""
        count = None if None in inside else sum(inside)
        yield OutlineRow(site.path, depth, _title(site.block), gives, count, _is_detail(site))
    for part in site.parts:
        yield from _rows(part, depth + shown, graph, sizes)


def _count(module: torch.nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())


def outline(site: Site, graph: Graph, weights: Weights) -> Outline:
    sizes = {path: _count(weights.at(path)) for path in graph.makers}
    return Outline(list(_rows(site, 0, graph, sizes)))


def outline_without_data(design: Block) -> Outline:
    """Types are shown for the first kind of data that fits: trees, pairs or Python objects."""
    site = place(design)
    for form in ("tree", "trees", None):
        try:
            graph = trace(site, form)
        except BlockTypeError:
            continue
        open_ended = {need.path for need in graph.vocabularies}
        sizes = {
            path: None if path in open_ended else _count(make(torch.Generator(), None))
            for path, (_, make) in graph.makers.items()
        }
        return Outline(list(_rows(site, 0, graph, sizes)))
    return Outline(list(_rows(site, 0, None, {})))
