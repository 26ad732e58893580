"""Data that is ready to be batched, and its batches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np
import torch

from workbench.blocks.domains import Data, Domain, Relation
from workbench.blocks.encoding import Columns, all_terms
from workbench.blocks.vocabulary import UNKNOWN, Vocabulary
from workbench.engine.masks import Masks
from workbench.engine.planning import Plan, Planner, scramble
from workbench.engine.statements import Space, Stage
from workbench.engine.waves import waves_of

if TYPE_CHECKING:
    from workbench.engine.program import Program

# Planning this many rows at once spreads its fixed cost, and still fits in the processor's cache.
_ROWS_PLANNED_AT_ONCE = 50_000


class Encoded:
    """Examples as integer and float columns. From here on, no Python runs for any one node."""

    def __init__(
        self, columns: Columns, vocabularies: dict[str, Vocabulary], masks: Masks | None = None
    ) -> None:
        self.columns, self.vocabularies = columns, vocabularies
        self.masks = masks  # if given, every pass over this data has that noise
        self.sizes = np.max([np.diff(offsets) for offsets in columns.offsets.values()], axis=0)
        self._paths = {need.values: need.path for need in columns.graph.vocabularies}
        self._codes: dict[tuple[Data, str], np.ndarray] = {}
        self._tables: dict[Any, torch.Tensor] = {}
        self._waves: dict[tuple[Stage, bool], dict[Space, np.ndarray]] = {}
        self._paths_found: dict[Any, np.ndarray] = {}
        self._places: dict[tuple[Domain, tuple[Relation, ...]], np.ndarray] = {}

    def __len__(self) -> int:
        return self.columns.count

    def codes(self, data: Data, path: str) -> np.ndarray:
        if (data, path) not in self._codes:
            self._codes[data, path] = self.vocabularies[path].encode(self.columns[data])
        return self._codes[data, path]

    def table(self, source: Any, like: torch.Tensor) -> torch.Tensor:
        """A column of numbers, or a head's targets, moved to the device once."""
        key = (source, like.dtype, like.device)
        if key not in self._tables:
            if not isinstance(source, Data):
                values = self.targets(source)
            elif source in self._paths:
                values = self.codes(source, self._paths[source])[:, None].astype(np.float64)
            else:
                values = np.asarray(self.columns[source])
            is_class = not isinstance(source, Data) and values.dtype.kind == "i"
            self._tables[key] = torch.tensor(values, device="cpu").to(
                like.device, torch.int64 if is_class else like.dtype
            )
        return self._tables[key]

    def targets(self, output: Any) -> np.ndarray:
        """For each row of a head, its class (-1 for none) or its number (NaN for none)."""
        if output.path in self.vocabularies:
            return np.maximum(self.codes(output.labels, output.path) - 1, -1)
        return np.asarray(self.columns[output.labels], dtype=np.float64)

    def constants(self, values: tuple[float, ...], like: torch.Tensor) -> torch.Tensor:
        if (key := (values, like.dtype, like.device)) not in self._tables:
            with torch.inference_mode(False):  # a later loss may save them for its gradient
                self._tables[key] = like.new_tensor(values)
        return self._tables[key]

    def waves(self, stage: Stage, backwards: bool = False) -> dict[Space, np.ndarray]:
        if (stage, backwards) not in self._waves:
            self._waves[stage, backwards] = waves_of(
                stage, self.columns, backwards, self._paths_found
            )
        return self._waves[stage, backwards]

    def places(self, source: Domain, links: tuple[Relation, ...]) -> np.ndarray:
        """For each row, the place within its example of the row that the links lead to, or -1."""
        if (source, links) not in self._places:
            columns, target = self.columns, links[-1].target if links else source
            if len(links) == 1:
                return columns.link(links[0])
            rows = columns.follow(source, links)
            firsts = columns.offsets[target][columns.examples(source)]
            self._places[source, links] = np.where(rows < 0, -1, rows - firsts).astype(np.int32)
        return self._places[source, links]

    def batches(self, groups: Sequence[Any], seed: int | None = None) -> Iterator[Batch]:
        """A batch for each group of example numbers. Dropout and unknown words follow `seed`."""
        chunk, rows = _Chunk(self, seed), 0
        for number, group in enumerate(groups, 1):
            chunk.groups.append(examples := np.asarray(group))
            try:
                rows += self.sizes[examples].sum()
            except IndexError:
                raise self._not_a_batch() from None
            if rows >= _ROWS_PLANNED_AT_ONCE or number == len(groups):
                chunk.groups = self._checked(chunk.groups)
                yield from (Batch(chunk, k, examples) for k, examples in enumerate(chunk.groups))
                chunk, rows = _Chunk(self, seed), 0

    def _checked(self, groups: list[np.ndarray]) -> list[np.ndarray]:
        """Refuse masks and negative numbers, which numpy takes but the planner would misread."""
        listed = all(each.ndim == 1 and each.size and each.dtype.kind in "iu" for each in groups)
        if not listed or np.concatenate(groups).min() < 0:
            raise self._not_a_batch()
        return [each.astype(np.int64, copy=False) for each in groups]

    def _not_a_batch(self) -> IndexError:
        return IndexError(
            f"Each batch must be a list of one or more example numbers, from 0 to {len(self) - 1}."
        )

    def in_order(self, rows: int) -> Iterator[Batch]:
        """All the examples, in batches of about this many rows."""
        numbers = (np.cumsum(self.sizes) - self.sizes) // rows
        groups = np.split(np.arange(len(self)), np.flatnonzero(np.diff(numbers)) + 1)
        return self.batches(groups, self.masks.seed if self.masks else None)

    @property
    def unknown_share(self) -> dict[str, float]:
        """For each embedding, the share of its values that it has no row for."""
        found: dict[str, list[np.ndarray]] = {}
        for term in all_terms(self.columns.graph):
            if term.op == "lookup":
                codes = self.codes(term.detail.ids.index, term.detail.path)
                found.setdefault(term.detail.path, []).append(codes[codes >= 0] == UNKNOWN)
        joined = {path: np.concatenate(parts) for path, parts in found.items()}
        return {path: float(flags.sum() / max(len(flags), 1)) for path, flags in joined.items()}

    def fingerprints(self) -> np.ndarray:
        """A number for each example, equal for two that the design cannot tell apart."""
        columns, prints = self.columns, np.zeros(len(self), dtype=np.uint64)
        for salt, term in enumerate(all_terms(columns.graph)):
            if term.op == "gather" and term.args[0].op != "lookup":
                domain, values = term.domain, columns.link(term.detail).astype(np.int64)
            elif term.op in ("lookup", "input"):
                data = term.detail if term.op == "input" else term.detail.ids.index
                domain, values = data.domain, _hashes(columns[data])
            else:
                continue
            examples = columns.examples(domain)
            places = np.arange(len(examples)) - columns.offsets[domain][examples]
            np.add.at(
                prints, examples, scramble(scramble(places, salt) ^ values.view(np.uint64), 0)
            )
        return prints


def _hashes(column: Any) -> np.ndarray:
    if isinstance(column, np.ndarray) and column.ndim == 2:
        return (
            (column @ np.sin(np.arange(1.0, column.shape[1] + 1)))
            .astype(np.float32)
            .astype(np.float64)
        )
    return np.fromiter(map(hash, column), np.int64, len(column))


@dataclass(eq=False)
class _Chunk:
    encoded: Encoded
    seed: int | None
    groups: list[np.ndarray] = field(default_factory=list)
    plans: dict[tuple[Program, torch.device], list[Plan]] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Batch:
    """Some examples of encoded data. It is planned with its neighbours when first run."""

    chunk: _Chunk
    number: int
    examples: np.ndarray

    def __len__(self) -> int:
        return len(self.examples)

    @property
    def encoded(self) -> Encoded:
        return self.chunk.encoded

    @property
    def seed(self) -> int | None:
        return self.chunk.seed

    @property
    def own_seed(self) -> int:
        """A seed that depends only on the shared one and on this batch's examples."""
        return crc32(self.examples.tobytes(), (self.seed or 0) % 2**32)

    def plan(self, program: Program, device: torch.device) -> Plan:
        chunk = self.chunk
        if (program, device) not in chunk.plans:
            planner = Planner(program, chunk.encoded, chunk.groups, chunk.seed)
            chunk.plans[program, device] = planner.plans(device)
        return chunk.plans[program, device][self.number]
