"""Find the terms that depend on themselves. Only those run in waves; the rest are hoisted."""

from __future__ import annotations

from dataclasses import dataclass

from workbench.blocks.domains import Domain
from workbench.blocks.terms import Term


@dataclass(eq=False)
class Loop:
    """A strongly connected part of the graph."""

    states: list[Term]

    @property
    def clocks(self) -> set[Domain]:
        """The domains of the steps, if all the work of one step fits in one wave.

        It does not when recurrences are nested, as in a Fold over a node's children, or when a
        recursion hands tensors down. Then there is no clock, and each value waits for its inputs.
        """
        kinds = {state.detail for state in self.states}
        return (
            {state.domain for state in self.states}
            if len(kinds) == 1 and None not in kinds
            else set()
        )


def _closure(starts: list[Term], neighbours: dict[Term, list[Term]]) -> set[Term]:
    found: set[Term] = set()
    waiting = list(starts)
    while waiting:
        new = [term for term in neighbours[waiting.pop()] if term not in found]
        found.update(new)
        waiting += new
    return found


def users_of(terms: list[Term]) -> dict[Term, list[Term]]:
    users: dict[Term, list[Term]] = {term: [] for term in terms}
    for term in terms:
        for arg in term.args:
            users[arg].append(term)
    return users


def downstream(sources: list[Term], terms: list[Term]) -> set[Term]:
    return set(sources) | _closure(sources, users_of(terms))


def find_loops(terms: list[Term]) -> dict[Term, Loop]:
    arguments, users = {term: list(term.args) for term in terms}, users_of(terms)
    loops: dict[Term, Loop] = {}
    for state in terms:
        if state.op == "state" and state not in loops:
            members = _closure([state], arguments) & _closure([state], users)
            loop = Loop([term for term in terms if term in members and term.op == "state"])
            loops |= dict.fromkeys(members, loop)
    return loops
