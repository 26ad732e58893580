"""What all recursive blocks share: states, and the inference of their widths."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from workbench.blocks.terms import Clock, Term
from workbench.blocks.tracing import Tracing
from workbench.blocks.values import Unknown, Value, agree, describe, is_known, leaves, map_leaves


class States:
    """Values of one step that later steps read. They are read before they are defined."""

    def __init__(self, at: Tracing, guesses: dict[str, Value], clock: Hashable) -> None:
        self.at, self.guesses, self.clock = at, guesses, clock
        self.read: dict[str, Value] = {}

    def __getitem__(self, name: str) -> Value:
        if name not in self.read:
            self.read[name] = map_leaves(self._placeholder, self.guesses.get(name, Unknown()))
        return self.read[name]

    def _placeholder(self, like: Value) -> Term | Unknown:
        if isinstance(like, Unknown):
            return like
        if not isinstance(like, Term):
            self.at.fail(
                f"'{self.at.path}' passes {describe(like)} from one step to the next.",
                [self.at.gives(like), (self.at.path, "needs a tensor or a tuple of tensors")],
                "Pool a sequence with Sum, Mean or Max, and embed Python data.",
            )
        return Term("state", self.at.domain, like.shape, detail=Clock(self.clock, self.at.path))

    def define(self, results: dict[str, Value]) -> None:
        for name, state in self.read.items():
            if not agree(state, results[name]):
                self.at.fail(
                    f"the recursive block '{self.at.path}' gives two different types.",
                    [("one step", f"gives {describe(state)}"), self.at.gives(results[name])],
                    "Each result is the input of a later step, so they must agree. "
                    "End the step in a Linear of the width that it starts from.",
                )
            for placeholder, result in zip(leaves(state), leaves(results[name]), strict=False):
                if isinstance(placeholder, Term):
                    placeholder.args = (result,)


def recur(
    at: Tracing,
    body: Callable[[Tracing, States], dict[str, Value]],
    clock: Hashable,
    guesses: dict[str, Value] | None = None,
) -> dict[str, Value]:
    """Trace a body that reads its own results. Without `guesses`, trials find their types first."""
    if guesses is None:
        guesses = _infer(at, body, clock)
    states = States(at, guesses, clock)
    results = body(at, states)
    states.define(results)
    return results


def _infer(at: Tracing, body: Callable[..., dict[str, Value]], clock: Hashable) -> dict[str, Any]:
    guesses: dict[str, Value] = {}
    seen: list[list[str]] = []
    while True:
        trial = at.trial()
        states = States(trial, guesses, clock)
        guesses = body(trial, states)
        unknown = [name for name in states.read if not is_known(guesses[name])]
        progress = [describe(guesses[name]) for name in states.read]
        if not unknown:
            return guesses
        if progress in seen or len(seen) > len(guesses):
            if at.graph.is_trial:
                return guesses  # an enclosing recursion has yet to find its own widths
            at.fail(
                f"the width of '{at.path}' cannot be inferred, because it depends only on itself.",
                [trial.gives(guesses[name]) for name in unknown],
                "End it in a block with a width of its own, such as Linear(100) or Expect(100).",
            )
        seen.append(progress)
