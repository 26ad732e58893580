"""Turn a walk through a sentence into the steps of a trace."""

from __future__ import annotations

from collections.abc import Collection

from workbench.blocks.errors import DataError
from workbench.transitions.actions import buildable_parents
from workbench.transitions.systems import System
from workbench.transitions.trace import MAX_TRACED_WORDS, Arc, Forced, Step, Trace, Track
from workbench.transitions.walk import Walk
from workbench.trees import Tree


def check_follow(follow: str) -> None:
    if follow not in ("model", "oracle"):
        raise ValueError(f'A trace follows the "model" or the "oracle", not {follow!r}.')


def check_traceable(sentence: Tree, forced: Forced, tracks: Collection[str]) -> None:
    if len(sentence) > MAX_TRACED_WORDS:
        raise DataError(f"A trace takes up to {MAX_TRACED_WORDS} words, not {len(sentence):,}.")
    for key in forced:
        if not (isinstance(key, tuple) and len(key) == 2 and key[0] in tracks):
            raise ValueError(f"Force by (component, step), one of {list(tracks)}, not by {key!r}.")


def take_step(walk: Walk, action: str | None, forced: bool = False) -> Step:
    """Take an action, or with None the oracle's, and describe it."""
    number = None if action is None else walk.number(action)  # which may add a label
    stack, buffer = walk.state.contents()
    choices, oracle, arcs = walk.choices, walk.oracle, walk.actions.system.arcs(walk.state)
    actions = walk.actions
    walk.follow() if number is None else walk.do(actions.names[number])
    step = Step(walk.history[-1], tuple(stack), tuple(buffer), choices, oracle, forced)
    taken = walk.state.recent[0, 0]
    if (move := actions.system.moves[actions.move[taken]]) in arcs:
        (heads, words), label = arcs[move], actions.label_names[actions.label[taken]]
        if heads is None:
            step.tags[int(words[0])] = label
        else:
            step.arcs.append(Arc(int(heads[0]), int(words[0]), label))
    return step


def track_of(name: str, walk: Walk, steps: list[Step]) -> Track:
    stack, buffer = walk.state.contents()
    return Track(name, walk.actions.system.name, steps, tuple(stack), tuple(buffer))


def gold_arcs(tree: Tree) -> list[Arc]:
    pairs = enumerate(zip(tree.heads or [], tree.relations, strict=False))
    return [Arc(head - 1, word, str(relation or "")) for word, (head, relation) in pairs]


def notes_on(system: System, tree: Tree, track: Track) -> list[str]:
    """What a reader of the oracle's advice should know."""
    if not system.parses or tree.heads is None:
        return []
    notes, pairs = [], zip(tree.words, tree.heads, buildable_parents(system, tree), strict=True)
    if moved := [f"“{word}”" for word, head, parent in pairs if head - 1 != parent]:
        notes.append(
            f"{system.name} cannot build crossing arcs or several roots, so its oracle gives "
            f"{', '.join(moved)} another head than the gold tree does."
            if system.projective
            else f"A parse has one root, so the oracle attaches {', '.join(moved)} to the first."
        )
    if not system.dynamic and any(s.choice(s.action).correct is False for s in track.steps):
        notes.append(f"The oracle of {system.name} is static: after a mistake it is only a guide.")
    return notes


def trace_oracle(system: System, tree: Tree, forced: Forced) -> Trace:
    walk, steps = system.start(tree), list[Step]()
    check_traceable(walk.sentence, forced, [system.name])
    while not walk.finished:
        action = forced.get((system.name, len(steps)))
        steps.append(take_step(walk, action, forced=action is not None))
    track = track_of(system.name, walk, steps)
    return Trace(
        walk.sentence.words,
        [track],
        "oracle",
        walk.tree(),
        gold_arcs=gold_arcs(walk.sentence) if system.parses else [],
        forced=dict(forced),
        notes=notes_on(system, walk.sentence, track),
        rerun=lambda _, again: trace_oracle(system, tree, again),
        can_follow=("oracle",),
    )
