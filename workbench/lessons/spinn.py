"""Lesson 9: SPINN and the transducer."""

from typing import Any

from .checking import Wrong, call, exercise, expect_list, shown

_PHRASES = [
    ("not", "fresh"),
    "fresh",
    (("the", "soup"), ("was", ("not", "fresh"))),
    ((("very", "good"), "soup"), "indeed"),
]
# Symbols, the frame of each, the number of frames, and the frames in a block.
_ALIGNED = [
    (["do", "re"], [1, 3], 4, 2),
    (["do", "re", "mi"], [0, 2, 6], 9, 3),
    (["mi"], [3], 12, 3),
    (["re", "do"], [0, 4], 5, 2),
]


def _words(phrase: Any) -> list[str]:
    return [phrase] if isinstance(phrase, str) else [w for part in phrase for w in _words(part)]


@exercise(
    "9.1",
    "Recurse. A word takes one move. A pair can be joined only once both of its halves stand "
    "finished on the stack.",
)
def moves_for_a_binary_tree(answer: Any) -> str:
    for phrase in _PHRASES:
        moves = expect_list(call(answer, repr(phrase), phrase), str, "a list of moves")
        said = f"For {phrase!r}, your moves"
        stack: list[Any] = []
        buffer = _words(phrase)
        for step, move in enumerate(moves):
            if move not in ("SHIFT", "REDUCE"):
                raise Wrong(f"{shown(move)} is not a move. They are SHIFT and REDUCE.")
            if move == "SHIFT" and not buffer:
                raise Wrong(f"{said} shift at step {step}, when no word is left.")
            if move == "REDUCE" and len(stack) < 2:
                raise Wrong(f"{said} reduce at step {step}, before there are two items to join.")
            stack.append(buffer.pop(0) if move == "SHIFT" else (stack.pop(-2), stack.pop()))
        if buffer or len(stack) != 1:
            raise Wrong(f"{said} stop early, with the stack {stack} and the buffer {buffer}.")
        if stack[0] != phrase:
            raise Wrong(f"{said} build another tree, {stack[0]!r}.")
    return "Any binary tree of n words is 2n − 1 moves, so trees of any shape batch as sequences."


@exercise(
    "9.2",
    "Loop over the blocks, not over the symbols. A frame's block is its number divided by the "
    "size of a block, rounded down.",
)
def steps_of_a_transducer(answer: Any) -> str:
    for symbols, alignment, frames, block in _ALIGNED:
        case = f"{symbols} at frames {alignment} of {frames}, in blocks of {block}"
        result = call(answer, case, symbols, alignment, frames, block)
        steps = expect_list(result, str, "a list of symbols")
        said = f"For {case}, you gave {shown(steps)}."
        if [step for step in steps if step != "<e>"] != symbols:
            raise Wrong(f"{said} Without its <e>s, that should be the output.")
        if steps.count("<e>") != len(range(0, frames, block)):
            raise Wrong(f"{said} Every block ends with one <e>, even a silent or a short one.")
        blocks = [steps[:place].count("<e>") for place, step in enumerate(steps) if step != "<e>"]
        for symbol, frame, given in zip(symbols, alignment, blocks, strict=True):
            if given != frame // block:
                raise Wrong(
                    f"{said} {symbol!r} comes in block {given}, but frame {frame} does not."
                )
    return "With an alignment, the transducer's training is plain next-symbol prediction."
