"""Give each row of a loop the earliest wave in which all that it reads is ready."""

from __future__ import annotations

from typing import Any

import numpy as np

from workbench.blocks.domains import Domain
from workbench.blocks.encoding import Columns
from workbench.engine.statements import Access, Space, Stage

Edges = tuple[np.ndarray, np.ndarray, int]  # rows before, rows after, and the waves between


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The runs start, start + 1, ... of each count, one after another."""
    ends = np.cumsum(counts)
    return np.repeat(starts - ends + counts, counts) + np.arange(ends[-1] if len(ends) else 0)


def longest_paths(count: int, edges: list[Edges]) -> np.ndarray:
    """Kahn's algorithm, a whole frontier at a time."""
    levels = np.zeros(count, dtype=np.int64)
    if not edges:
        return levels
    before, after = (np.concatenate([edge[side] for edge in edges]) for side in (0, 1))
    delays = np.concatenate([np.full(len(edge[0]), edge[2]) for edge in edges])
    order = np.argsort(before, kind="stable")
    before, after, delays = before[order], after[order], delays[order]
    fans = np.bincount(before, minlength=count)
    firsts, waiting = np.cumsum(fans) - fans, np.bincount(after, minlength=count)
    frontier, last_edge = np.flatnonzero(waiting == 0), np.zeros(count, dtype=np.int64)
    while len(frontier):
        leaving = ranges(firsts[frontier], fans[frontier])
        reached = after[leaving]
        np.maximum.at(levels, reached, levels[before[leaving]] + delays[leaving])
        np.subtract.at(waiting, reached, 1)
        last_edge[reached] = leaving
        frontier = reached[(waiting[reached] == 0) & (last_edge[reached] == leaving)]
    assert not waiting.any(), "the steps of a recursion wait for each other"
    return levels


def waves_of(
    stage: Stage, columns: Columns, backwards: bool, known: dict[Any, np.ndarray]
) -> dict[Space, np.ndarray]:
    """`backwards` counts from the rows that nothing reads, which in a tree gives the depth.

    `known` lets programs that have the same loop share the search.
    """
    assert stage.loop is not None
    clocks = stage.loop.clocks
    reads = [(s.space, access, False) for s in stage.statements for access in s.reads()]
    writes = [(s.space, access, True) for s in stage.statements for access in s.writes()]
    inside = {access.view.buffer for _, access, _ in writes}
    spaces = [space for space, *_ in writes] + [buffer.space for buffer in inside if buffer.space]

    # Rows that must share a wave share a vertex: with a clock, all those of one step.
    firsts: dict[Space | Domain, int] = {}
    vertices: dict[Space, np.ndarray] = {}
    count = 0
    for space in dict.fromkeys(spaces):
        domain, links = space.domain, []
        while clocks and domain not in clocks:
            links.append(domain.up)
            domain = domain.up.target
        if (owner := domain if clocks else space) not in firsts:
            firsts[owner], count = count, count + columns.size(domain)
        vertices[space] = firsts[owner] + columns.follow(space.domain, links)

    def edge(space: Space, access: Access, outward: bool) -> Edges:
        assert access.view.buffer.space is not None
        rows = columns.follow(space.domain, access.index.links if access.index else ())
        here, there = (
            vertices[space][rows >= 0],
            vertices[access.view.buffer.space][rows[rows >= 0]],
        )
        delay = int(access.delayed)
        return (here, there, delay) if outward != backwards else (there, here, delay)

    crossings = {
        (space, access.index, access.delayed, outward): (space, access, outward)
        for space, access, outward in reads + writes
        if access.view.buffer in inside and (access.delayed or (access.index and not clocks))
    }
    ways = frozenset((space.domain, index and index.links) for space, index, *_ in crossings)
    key = (tuple(firsts), ways, backwards)
    if key not in known:
        known[key] = longest_paths(count, [edge(*crossing) for crossing in crossings.values()])
    levels = known[key]
    return {space: levels[rows].astype(np.int32) for space, rows in vertices.items()}
