"""Check a design that is being edited: its types and sizes, or what does not fit and why."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from workbench.blocks.base import Block, Named
from workbench.blocks.building import finish
from workbench.blocks.domains import Data, Domain, Form
from workbench.blocks.editing import INSIDE, Address, is_prebuilt, slots, stages, walk
from workbench.blocks.embeddings import Pretrained
from workbench.blocks.encoding import Columns
from workbench.blocks.errors import BlockTypeError, DataError
from workbench.blocks.sites import Site, place
from workbench.blocks.tracing import Graph, Tracing
from workbench.blocks.tree_domains import form_of
from workbench.blocks.values import describe
from workbench.blocks.vocabulary import Vocabulary, fit_vocabularies

MOST_EXAMPLES = 20_000  # of more, evenly spaced ones are read, so that an edit stays quick
MOST_EXAMPLES_FOR_AN_ENCODER = 16
MOST_PARAMETERS = 1_000_000_000


@dataclass(eq=False)
class Fit:
    """All that could be found out. After a misfit, the blocks before it still have their types."""

    design: Block
    form: Form
    graph: Graph
    site: Site | None = None
    sites: dict[Address, Site] = field(default_factory=dict)
    examples: Sequence[Any] = ()  # those that were read
    is_sample: bool = False
    vocabularies: dict[str, Vocabulary] | None = None
    sizes: dict[str, int | None] = field(default_factory=dict)
    error: Exception | None = None

    @property
    def misfit(self) -> Address | None:
        """The block at fault. A fault among the parts of a prebuilt block is that block's."""
        if self.error is None:
            return None
        path = getattr(self.error, "path", None)
        placed = [(at, self.sites[at]) for at, _ in walk(self.design) if at in self.sites]
        named = [at for at, site in placed if any(part.path == path for part in site.walk())]
        inputs, types = self.graph.inputs, self.graph.types
        unfinished = [at for at, site in placed if site in inputs and site not in types]
        return (named or unfinished or [(0,)])[-1]

    def takes(self, at: Address) -> str:
        return self._described(self.graph.inputs, at)

    def gives(self, at: Address) -> str:
        """The type of a block's result; empty if the check did not get that far."""
        return self._described(self.graph.types, at)

    def _described(self, values: dict[Site, Any], at: Address) -> str:
        site = self.sites.get(at)
        return describe(values[site]) if site is not None and site in values else ""

    def parameters(self, *addresses: Address) -> int | None:
        """The number in these blocks, shared ones once. None if it is not known."""
        sites = [self.sites.get(at) for at in addresses]
        if any(site not in self.graph.types for site in sites):
            return None
        paths = {part.path for site in sites if site for part in site.walk()}
        counts = [self.sizes[path] for path in paths if path in self.sizes]
        return None if None in counts else sum(count or 0 for count in counts)

    @property
    def total(self) -> int | None:
        return self.parameters(*((index,) for index in range(len(stages(self.design)))))


class _KeepingTrials(Tracing):
    """Keeps the types of a recursion's trial passes, which is where a fault in a cell is met."""

    def trial(self) -> Tracing:
        trial = super().trial()
        trial.graph.types, trial.graph.inputs = self.graph.types, self.graph.inputs
        return trial


def fit(design: Block, examples: Sequence[Any] = (), form: Form = "tree") -> Fit:
    """Check a design against examples, or without any against a form of data. No weights are
    made, and no fault of the design is raised."""
    form = form_of(examples[0]) if len(examples) else form
    domain = Domain()
    domain.arguments.append(example := Data(domain, form=form))
    found = Fit(design, form, graph := Graph(domain, origins={example: "the data"}))
    try:
        found.site = site = place(design)
        found.sites = dict(_sites({(): design}, [site]))
        graph.result = _KeepingTrials(site, graph, domain, (example, domain)).run(example)
        if len(examples):
            _read(found, examples)
    except Exception as error:  # a user's own block may raise anything
        found.error = error
    try:
        _count(found)
    except Exception as error:
        found.error = found.error or error
    return found


def _sites(chains: dict[Address, Block], below: list[Site]) -> Iterator[tuple[Address, Site]]:
    """Match the blocks of some chains, in order, to the sites that hold those very objects."""
    wanted = [((*at, k), b) for at, chain in chains.items() for k, b in enumerate(stages(chain))]
    waiting = below[::-1]
    while wanted and waiting:
        site = waiting.pop()
        if site.block is not wanted[0][1]:
            waiting += site.parts[::-1]
            continue
        at, block = wanted.pop(0)
        yield at, site
        is_opened = is_prebuilt(block) or isinstance(block, Named)  # anew at each opening
        inner = {INSIDE: site.parts[0].block} if is_opened else slots(block)
        yield from _sites({(*at, key): chain for key, chain in inner.items()}, site.parts)


def _read(found: Fit, examples: Sequence[Any]) -> None:
    is_slow = any(isinstance(site.block, Pretrained) for site in found.graph.types)
    step = -(-len(examples) // (MOST_EXAMPLES_FOR_AN_ENCODER if is_slow else MOST_EXAMPLES))
    found.examples, found.is_sample = list(examples[::step]), step > 1
    try:
        columns = Columns(found.graph, found.examples)
    except DataError as error:
        if step > 1 and error.example is not None:
            Columns(found.graph, examples[: error.example * step + 1])  # to name the right example
        raise
    vocabularies = fit_vocabularies(found.graph.vocabularies, columns.__getitem__)
    finish(found.graph, vocabularies)
    found.vocabularies = vocabularies


class _Unfilled(TorchFunctionMode):
    """Skips random filling, for which the meta device spends a second on imports."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        fills = getattr(func, "__name__", "") in ("normal_", "uniform_")
        return args[0] if fills and args else func(*args, **(kwargs or {}))


def _count(found: Fit) -> None:
    vocabularies = found.vocabularies or {}
    open_ended = {need.path for need in found.graph.vocabularies} - vocabularies.keys()
    found.sizes = dict.fromkeys(found.graph.makers)
    for path in found.graph.makers.keys() - open_ended:
        with torch.device("meta"), _Unfilled():
            module = found.graph.makers[path][1](torch.Generator(), vocabularies.get(path))
        found.sizes[path] = sum(parameter.numel() for parameter in module.parameters())
    known = {path: size for path, size in found.sizes.items() if size}
    if (total := sum(known.values())) > MOST_PARAMETERS:
        largest = max(known, key=known.__getitem__)
        raise BlockTypeError(
            f"this design has {total:,} parameters, and the limit here is {MOST_PARAMETERS:,}."
            f"\n\nMake '{largest}', or the block before it, narrower.",
            largest,
        )
