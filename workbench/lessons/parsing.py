"""Lesson 6: shift-reduce parsing."""

from typing import Any

from workbench.transitions.systems import ArcStandard
from workbench.transitions.trace import Trace
from workbench.transitions.walk import Walk
from workbench.trees import Tree

from .checking import Wrong, call, exercise, expect, expect_list, shown

_MICE = Tree(["Owls", "eat", "small", "mice"], [2, 0, 4, 2])
_TREES = [
    Tree(["Owls", "hoot"], [2, 0]),
    Tree(["Feed", "owls"], [0, 1]),
    _MICE,
    Tree(["Try", "to", "catch", "mice", "asleep", "today"], [0, 3, 1, 3, 4, 1]),
]


def _take(walk: Walk, move: str, where: str) -> None:
    """Make a move, unless it is illegal or loses an arc of the gold tree."""
    name = move.strip().upper().partition("(")[0]
    if name not in ArcStandard.moves:
        raise Wrong(f"{shown(move)} is not a move. They are {', '.join(ArcStandard.moves)}.")
    if walk.finished:
        raise Wrong(f"{where}, the tree is already finished.")
    state = f"{where} ({walk}), {name}"
    if name not in walk.legal:
        raise Wrong(f"{state} cannot be taken. {walk.explain(name)}")
    words, heads = walk.sentence.words, walk.sentence.heads or []
    before = {arc.dependent for arc in walk.arcs}
    arcs = walk.do(name).arcs
    attached = {arc.dependent for arc in arcs}
    for head, word, _ in (arc for arc in arcs if arc.dependent not in before):
        if heads[word] != head + 1:
            above = repr(words[head]) if head >= 0 else "ROOT"
            raise Wrong(f"{state} hangs {words[word]!r} from {above}, which is not its head.")
        if any(h == word + 1 and child not in attached for child, h in enumerate(heads)):
            raise Wrong(f"{state} takes {words[word]!r} off the stack before it has its children.")


@exercise(
    "6.1",
    "Try your moves one by one on wb.ArcStandard().start('Owls eat small mice'), printing the "
    "walk. Each word is shifted once and attached once.",
)
def moves_for_a_tree(answer: Any) -> str:
    moves = expect_list(answer, str, "a list of moves, each in quotes")
    walk = ArcStandard().start(_MICE)
    for step, move in enumerate(moves):
        _take(walk, move, f"At step {step}")
    if not walk.finished:
        raise Wrong(f"No move is wrong so far, but the parse is not finished ({walk}).")
    return f"{len(_MICE)} words took {len(moves)} moves, so parsing takes linear time."


@exercise(
    "6.2",
    "Look at the top two of the stack. If one is the other's head, an arc may be due. But a word "
    "that gets its head leaves the stack: is anything in the buffer still waiting for it?",
)
def an_oracle(answer: Any) -> str:
    for tree in _TREES:
        walk = ArcStandard().start(tree)
        heads = dict(enumerate(tree.heads or [], 1))
        while not walk.finished:
            stack, buffer = ([node + 1 for node in part] for part in walk.state.contents())
            move = call(answer, f"stack {stack} and buffer {buffer}", stack, buffer, dict(heads))
            _take(walk, expect(move, str, "a move, in quotes"), f"In {tree.text!r}")
    return "Your oracle turns trees into moves, which is all a parser needs to learn from."


@exercise(
    "6.3",
    "Find the step at which 'owl' gets its head and leaves the stack, and keep it there. The "
    "parser may try again at a later step: forces can be chained.",
)
def the_other_reading(answer: Any, original: Trace) -> str:
    trace = expect(answer, Trace, "a trace")
    if trace.words != original.words:
        raise Wrong("That is a trace of another sentence.")
    if not trace.forced:
        raise Wrong("Nothing is forced in it. force returns a new trace, and leaves the old one.")
    head_of = dict(
        zip(trace.words, (trace.caption(h - 1) for h in trace.result.heads), strict=True)
    )
    for word, head in (("telescope", "owl"), ("owl", "saw")):
        if head_of[word] != head:
            raise Wrong(f"In your trace, {word!r} hangs from {head_of[word]!r}, not {head!r}.")
    return "Now the owl has the telescope. An ambiguity in the sentence is a choice between moves."
