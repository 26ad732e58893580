"""Say in words why each action is illegal, right or wrong. It works for any system."""

from __future__ import annotations

import numpy as np

from workbench.transitions.actions import ON_ROOT, WRONG, Actions
from workbench.transitions.state import ROOT, State
from workbench.transitions.trace import Choice


def choices_at(actions: Actions, state: State, words: list[str]) -> list[Choice]:
    """Every action, by number, for the only state of a batch."""
    places = actions.places(state)
    legal, correct = actions.legal(places), None
    scene = _Scene(actions, state, words, places[0])
    if state.gold is not None:
        advice, followed = actions.advice(state, places)
        if (advice != WRONG).any():
            correct = actions.correct(advice, legal)[0].tolist()
            scene.judge(advice[0].tolist(), int(followed[0]))
    return [
        Choice(name, None, allowed, correct and correct[k], scene.reason(k, allowed))
        for k, (name, allowed) in enumerate(zip(actions.names, legal[0].tolist(), strict=True))
    ]


class _Scene:
    def __init__(self, actions: Actions, state: State, words: list[str], places: np.ndarray):
        self.actions, self.state, self.places = actions, state, places
        self.system = system = actions.system
        self.names = [*(f"“{word}”" for word in words), "nothing", "ROOT"]
        self.bans = {move: why for move, where, why in [*system.forbids(state)][::-1] if where[0]}
        self.arcs = {
            move: (None if heads is None else int(heads[0]), int(dependents[0]))
            for move, (heads, dependents) in system.arcs(state).items()
        }
        self.advice: list[int] = []
        self.verdicts: dict[str, str] = {}

    def judge(self, advice: list[int], followed: int) -> None:
        assert self.state.gold is not None
        self.advice, self.gold = advice, self.state.gold.heads[2:].tolist()
        self.heads = self.state.answers()[0].tolist()
        best = self.system.moves[self.actions.move[followed]]
        for move, said in zip(self.system.moves, advice, strict=True):
            if move not in self.bans:
                wrong = said == WRONG
                self.verdicts[move] = self._against(move, best) if wrong else self._for(move)

    def reason(self, action: int, legal: bool) -> str:
        number, label = self.actions.move[action], self.actions.label[action]
        move = self.system.moves[number]
        if move in self.bans:
            return f"Illegal: {self.bans[move]}."
        if not legal:
            arc = "from ROOT" if self.places[number] == ON_ROOT else "between two words"
            return f"Illegal: no arc {arc} has this relation in the training data."
        if not self.advice:
            lost = "The gold tree is out of reach, so the oracle has no advice."
            return "Legal. " + ("There is no gold answer." if self.state.gold is None else lost)
        if self.advice[number] == WRONG:
            return f"Wrong: {self.verdicts[move]}."
        if self.advice[number] < 0 or self.advice[number] == label:
            return f"Right: {self.verdicts[move]}."
        (head, word), wanted = self.arcs[move], self.actions.label_names[self.advice[number]]
        if head is None:
            return f"Wrong: the gold tag of {self.names[word]} is {wanted}."
        return f"Wrong label: the arc is right, but the relation of {self.names[word]} is {wanted}."

    def _unattached(self, head: int) -> list[str]:
        pairs = enumerate(zip(self.gold, self.heads, strict=True))
        return [self.names[word] for word, (gold, found) in pairs if gold == head and found < ROOT]

    def _for(self, move: str) -> str:
        names, (stack, buffer) = self.names, self.state.contents()
        if move in self.arcs:
            head, word = self.arcs[move]
            if head is None:
                known = self.advice[self.system.moves.index(move)] >= 0
                return f"that is the gold tag of {names[word]}" if known else "any tag will do"
            if self.gold[word] != head:
                return f"{names[word]} can no longer get its gold head, so this loses nothing more"
            whole = "" if self._unattached(word) else ", which waits for no more dependents"
            return f"{names[head]} is the gold head of {names[word]}{whole}"
        if move == "SWAP":
            return (
                f"{names[stack[-1]]} must come before {names[stack[-2]]} for the gold arcs "
                "not to cross"
            )
        if move == "SHIFT" and self.system.parses:
            return f"no gold arc has to be made first, so {names[buffer[0]]} is read"
        return "it is the only move" if len(self.system.moves) == 1 else "it loses no gold arc"

    def _against(self, move: str, best: str) -> str:
        names = self.names
        if move in self.arcs:
            head, word = self.arcs[move]
            if head is not None and self.gold[word] != head:
                return (
                    f"the gold head of {names[word]} is {names[self.gold[word]]}, not {names[head]}"
                )
            if waiting := self._unattached(word):
                return (
                    f"the arc is in the gold tree, but it is too early: {names[word]} would leave "
                    f"the stack before it has {' and '.join(waiting[:3])} attached"
                )
        return f"{best} comes first, because {self._for(best)}"
