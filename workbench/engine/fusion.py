"""Put a stage's statements in order, and fuse its elementwise ones into few kernels."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from workbench.engine.statements import Expr, Kernel, Stage, Statement, Write, load


def _prerequisites(statements: list[Statement]) -> dict[Statement, set[Statement]]:
    written = {s: {a.view.buffer for a in s.writes() if not a.delayed} for s in statements}
    read = {s: {a.view.buffer for a in s.reads() if not a.delayed} for s in statements}
    return {s: {other for other in statements if written[other] & read[s]} for s in statements}


def _reusing(expr: Expr, stored: dict[Expr, Expr]) -> Expr:
    if expr not in stored:
        stored[expr] = replace(expr, args=tuple(_reusing(arg, stored) for arg in expr.args))
    return stored[expr]


def fuse(stage: Stage) -> Stage:
    """List scheduling: take the statement with the longest chain of work behind it, and with it
    every other write that is ready on the same rows."""
    needs = _prerequisites(stage.statements)

    @cache
    def urgency(statement: Statement) -> int:
        return 1 + max((urgency(other) for other in needs if statement in needs[other]), default=0)

    fused, waiting = Stage(stage.loop), list(stage.statements)
    stored: dict[tuple[object, int], dict[Expr, Expr]] = {}
    while waiting:
        ready = [statement for statement in waiting if needs[statement].isdisjoint(waiting)]
        first = max(ready, key=lambda s: (urgency(s), not isinstance(s, Write)))
        if not isinstance(first, Write):
            fused.statements.append(first)
            waiting.remove(first)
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
        waiting = [statement for statement in waiting if statement not in writes]
    return fused
