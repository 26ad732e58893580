"""How a trace's answer compares with the gold one, and with the one that nothing was forced on."""

from collections.abc import Iterable
from typing import Any

from workbench.transitions.trace import Arc, Trace
from workbench.trees import Tree

from .markup import number

_CHANGED_WORDS = 8


def faults_of(trace: Trace, arcs: list[Arc]) -> dict[Arc, str]:
    """Say what is wrong with each arc that the gold tree lacks."""
    return (_phrase_faults if trace.phrases else _arc_faults)(trace, arcs)


def _arc_faults(trace: Trace, arcs: list[Arc]) -> dict[Arc, str]:
    gold, faults = {arc.dependent: arc for arc in trace.gold_arcs}, {}
    for arc in arcs:
        head, word, label = gold.get(arc.dependent, arc)
        if head != arc.head or label not in ("", arc.label):
            role = f"{label or 'a dependent'} of “{trace.caption(head)}”"
            faults[arc] = f"In the gold tree “{trace.caption(word)}” is {role}."
    return faults


def _phrase_faults(trace: Trace, arcs: list[Arc]) -> dict[Arc, str]:
    """Two trees number their phrases differently, so these are compared by their words."""
    gold, spans = set(_spans(trace.gold_arcs).values()), _spans(arcs)
    strays = (arc for arc in arcs if gold and spans[arc.head] not in gold)
    return {arc: f"“{trace.caption(arc.head)}” is not a gold phrase." for arc in strays}


def _spans(arcs: Iterable[Arc]) -> dict[int, tuple[int, int]]:
    """Each phrase's first and last word. Children are numbered before their parents."""
    spans: dict[int, tuple[int, int]] = {}
    for head, child, _ in sorted(arcs):
        ends = (*spans.get(child, (child,)), *spans.get(head, ()))
        spans[head] = min(ends), max(ends)
    return spans


def _attachments(trace: Trace) -> dict[int, Arc]:
    return {arc.dependent: arc for track in trace.tracks for arc in track.arcs()}


def outcome(trace: Trace) -> list[tuple[str, str]]:
    """The result, and how much of the gold tree was built."""
    facts = []
    if trace.result is not None and not isinstance(trace.result, Tree):
        facts.append(("result", _result(trace)))
    made = _attachments(trace)
    if trace.gold_arcs and trace.phrases:
        gold, own = (set(_spans(arcs).values()) for arcs in (trace.gold_arcs, made.values()))
        facts.append(("gold phrases built", f"{len(gold & own)} of {len(gold)}"))
    elif trace.gold_arcs and made:
        headed = [a for a in trace.gold_arcs if made.get(a.dependent, (None,))[0] == a.head]
        whole = sum(arc.label in ("", made[arc.dependent].label) for arc in headed)
        facts.append(("right head", f"{len(headed)} of {len(trace.gold_arcs)}"))
        facts.append(("right head and relation", f"{whole} of {len(trace.gold_arcs)}"))
    return facts


def _result(trace: Trace) -> str:
    if isinstance(trace.result, list | tuple):
        return " ".join(map(str, trace.result)) or "nothing"
    return number(trace.result)


def changes(before: Trace | None, after: Trace) -> list[tuple[str, str]]:
    """What forcing did to the answer."""
    if before is None or not after.forced:
        return []
    if not isinstance(after.result, Tree):
        return [("without forcing", _result(before))]
    old, new = _answers(before), _answers(after)
    words = [f"“{word}”" for word, a, b in zip(after.words, old, new, strict=True) if a != b]
    more = f" and {len(words) - _CHANGED_WORDS} more" if len(words) > _CHANGED_WORDS else ""
    return [("forcing changed", ", ".join(words[:_CHANGED_WORDS]) + more or "nothing")]


def _answers(trace: Trace) -> list[tuple[Any, ...]]:
    arcs = _attachments(trace)
    tags = [{n: t for s in track.steps for n, t in s.tags.items()} for track in trace.tracks]
    return [
        (arcs.get(word), *(each.get(word) for each in tags)) for word in range(len(trace.words))
    ]
