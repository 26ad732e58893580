"""Put a stage's statements in order, and fuse its elementwise ones into few kernels."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from graphlib import TopologicalSorter

from workbench.engine.statements import Buffer, Expr, Kernel, Stage, Statement, Write, load


def _prerequisites(statements: list[Statement]) -> dict[Statement, set[Statement]]:
    writers: dict[Buffer, set[Statement]] = defaultdict(set)
    for statement in statements:
        for access in (access for access in statement.writes() if not access.delayed):
            writers[access.view.buffer].add(statement)
    return {
        s: set().union(*(writers[a.view.buffer] for a in s.reads() if not a.delayed))
        for s in statements
    }


def _urgencies(needs: dict[Statement, set[Statement]]) -> dict[Statement, int]:
    """The length of the longest chain of work that waits for each statement."""
    found = dict.fromkeys(needs, 1)
    for statement in reversed(list(TopologicalSorter(needs).static_order())):
        for other in needs[statement]:
            found[other] = max(found[other], found[statement] + 1)
    return found


def _reusing(expr: Expr, stored: dict[Expr, Expr]) -> Expr:
    if expr not in stored:
        stored[expr] = replace(expr, args=tuple(_reusing(arg, stored) for arg in expr.args))
    return stored[expr]


def fuse(stage: Stage) -> Stage:
    """List scheduling: take the statement with the longest chain of work behind it, and with it
    every other write that is ready on the same rows."""
    needs = _prerequisites(stage.statements)
    urgency = _urgencies(needs)
    fused, waiting = Stage(stage.loop), dict.fromkeys(stage.statements)
    stored: dict[tuple[object, int], dict[Expr, Expr]] = {}
    while waiting:
        ready = [statement for statement in waiting if waiting.keys().isdisjoint(needs[statement])]
        first = max(ready, key=lambda s: (urgency[s], not isinstance(s, Write)))
        if not isinstance(first, Write):
            fused.statements.append(first)
            del waiting[first]
            continue
        writes = [s for s in ready if isinstance(s, Write) and s.space is first.space]
        members = []
        for write in writes:
            earlier = dict(stored.get((write.space, write.width), {}))
            members.append(replace(write, value=_reusing(write.value, earlier)))
        for write in writes:
            if write.mode == "set" and write.target.index is None and write.value.args:
                stored.setdefault((write.space, write.width), {})[write.value] = load(write.target)
        fused.statements.append(Kernel(first.space, members))
        for write in writes:
            del waiting[write]
    return fused
