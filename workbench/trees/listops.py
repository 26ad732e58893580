"""ListOps (Nangia and Bowman 2018): generate its expressions, and read its published file.

An expression such as `[MAX 2 [MIN 7 4 ] ]` is held as bytes, one code for each token. Its tree
branches left: a list's operator is joined to each argument in turn, and last to the bracket.
"""

import os
import random
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.compiling import compiled

from .columns import Columns
from .errors import ReadError, quoted
from .limits import MAX_NODES
from .tree import Tree
from .treebank import Treebank

TOKENS = (*"0123456789", "[MIN", "[MAX", "[MED", "[SM", "]")
MIN, MAX, MEDIAN, SUM, CLOSE = range(10, 15)
_CODES = {token: code for code, token in enumerate(TOKENS)}

# The published generator's settings, and the sizes of the published set.
OPERATOR_SHARE = 0.25
FEWEST_ARGUMENTS, MOST_ARGUMENTS = 2, 5
MAX_DEPTH = 20
TRAIN_SIZE, TEST_SIZE = 90_000, 10_000
DEV_SIZE = 2_000  # ours: the published set has no dev split


def generate_listops(
    size: int = TRAIN_SIZE, seed: int = 0, test: Treebank | None = None
) -> tuple[Treebank, Treebank, Treebank]:
    """Return train, dev and test, with no expression in two of them. A given `test` is kept."""
    expressions = _distinct_expressions(seed)
    # Short expressions run out as more are drawn. The held-out sets match the published one in
    # length only if they come from a shuffled pool of the published size.
    pool = list(islice(expressions, TRAIN_SIZE + TEST_SIZE))
    random.Random(seed).shuffle(pool)
    if test is None:
        test = _treebank(pool[:TEST_SIZE])
    held_out = {bytes(map(_CODES.__getitem__, tree.words)) for tree in test}
    rest = (codes for part in (pool, expressions) for codes in part if codes not in held_out)
    dev = _treebank(list(islice(rest, DEV_SIZE)))
    return _treebank(list(islice(rest, size))), dev, test


def read_listops(text: str, path: str | os.PathLike[str]) -> Treebank:
    """Read lines of a value, a tab and an expression. Round brackets may be left out."""
    lines = [(number, line.split()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, fields) for number, fields in lines if fields]
    expressions = []
    for number, fields in lines:
        if fields[0] not in TOKENS[:10]:
            cause = f"the line starts with {quoted(fields[0])}, not with a digit and then a tab"
            raise ReadError(path, number, cause)
        try:
            expressions.append(_parse(fields[1:]))
        except ValueError as error:
            raise ReadError(path, number, str(error)) from None
    trees = _treebank(expressions)
    for (number, fields), tree in zip(lines, trees, strict=True):
        if fields[0] != str(tree.label):
            cause = f"the line starts with {quoted(fields[0])}, but its value is {tree.label}"
            raise ReadError(path, number, cause)
    return trees


def _parse(written: list[str]) -> bytes:
    tokens = [token for token in written if token not in ("(", ")")]
    if 2 * len(tokens) > MAX_NODES:
        raise ValueError(f"the tree has more than {MAX_NODES:,} nodes")
    codes = bytearray()
    depth = 0
    joins = []  # the tokens, with a ")" wherever a left-branching tree closes a phrase
    for token in tokens:
        code = _CODES.get(token)
        if code is None:
            raise ValueError(f"{quoted(token)} is not a digit, [MIN, [MAX, [MED, [SM or ]")
        if not depth and (codes or code == CLOSE):
            raise ValueError(f"{quoted(token)} is outside every list")
        joins.append(token)
        if code == CLOSE:
            if MIN <= codes[-1] <= SUM:
                raise ValueError(f"the list {TOKENS[codes[-1]]} ] has no arguments")
            depth -= 1
            joins.append(")")
        if MIN <= code <= SUM:
            depth += 1
        elif depth:
            joins.append(")")
        codes.append(code)
    if depth or not codes:
        raise ValueError("a list is not closed with ]" if depth else "the expression is missing")
    if len(written) > len(tokens) and (
        joins != [token for token in written if token != "("]
        or written.count("(") != written.count(")")
    ):
        raise ValueError("the round brackets do not make a left-branching binary tree")
    return bytes(codes)


def _distinct_expressions(seed: int) -> Iterator[bytes]:
    rng = np.random.default_rng(seed)
    seen: set[bytes] = set()
    while True:
        codes, ends = _draw(rng, 50_000)
        drawn = codes.tobytes()
        for start, stop in pairwise([0, *ends.tolist()]):
            expression = drawn[start:stop]
            if expression not in seen:
                seen.add(expression)
                yield expression


@compiled()
def _draw(rng: np.random.Generator, count: int) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Return the codes of `count` expressions end to end, and where each one ends."""
    codes = []
    ends = np.empty(count, np.int64)
    owed = np.zeros(MAX_DEPTH, np.int64)  # the arguments that each open list still needs
    for index in range(count):
        depth = 0
        while True:
            if depth + 1 < MAX_DEPTH and rng.random() < OPERATOR_SHARE:
                codes.append(MIN + int(rng.random() * (CLOSE - MIN)))
                depth += 1
                choices = MOST_ARGUMENTS - FEWEST_ARGUMENTS + 1
                owed[depth] = FEWEST_ARGUMENTS + int(rng.random() * choices)
                continue
            codes.append(int(rng.random() * 10))
            while depth and owed[depth] == 1:
                codes.append(CLOSE)
                depth -= 1
            if not depth:
                break
            owed[depth] -= 1
        ends[index] = len(codes)
    return np.array(codes, np.uint8), ends


def _treebank(expressions: Sequence[bytes]) -> Treebank:
    """Build the trees of well-formed expressions, in columns that they share."""
    lengths = [len(codes) for codes in expressions]
    codes = np.frombuffer(b"".join(expressions), np.uint8)
    tokens, parents, positions, values, results = _link(codes, np.array(lengths, np.int64))
    given = {
        "word": partial(_look_up, TOKENS, tokens),
        "label": partial(_look_up, range(10), values),
    }
    columns = Columns(given, parents, positions)
    bounds = pairwise(accumulate((2 * length - 1 for length in lengths), initial=0))
    return Treebank(
        Tree._view(columns, start, start + length, stop, True, {}, label=result)
        for (start, stop), length, result in zip(bounds, lengths, results.tolist(), strict=True)
    )


def _look_up(table: Sequence[Any], codes: NDArray[np.int8]) -> list[Any]:
    """Return the table's value for each code, and None for -1."""
    return np.array([*table, None], dtype=object)[codes].tolist()


@compiled()
def _link(codes: NDArray[np.uint8], lengths: NDArray[np.int64]) -> tuple[NDArray[Any], ...]:
    """Return each node's token, parent, position and value (or -1), and each tree's value."""
    total = 2 * len(codes) - len(lengths)
    tokens, values = np.full(total, -1, np.int8), np.full(total, -1, np.int8)
    parents, positions = np.full(total, -1, np.int32), np.zeros(total, np.int32)
    results = np.zeros(len(lengths), np.int8)
    read = start = 0
    for tree, length in enumerate(lengths):
        tops = np.zeros(length + 1, np.int64)  # the latest node of each open list
        tallies = np.zeros((length + 1, 10), np.int64)  # how often each digit is its argument
        depth, phrase = 0, length
        for word in range(length):
            code: Any = np.int64(codes[read + word])
            tokens[start + word], positions[start + word] = code, word
            if MIN <= code <= SUM:
                depth += 1
                tops[depth] = word
                tallies[depth] = 0
                continue
            node, value = word, code
            while depth:
                first = positions[start + tops[depth]]
                parents[start + tops[depth]] = parents[start + node] = phrase
                positions[start + phrase] = first
                tops[depth] = node = phrase
                phrase += 1
                if value != CLOSE:
                    tallies[depth, value] += 1
                    break
                # The closed list goes round once more, as an argument of the list outside it.
                value = values[start + node] = _apply(codes[read + first], tallies[depth])
                depth -= 1
            results[tree] = value
        read += length
        start += 2 * length - 1
    return tokens, parents, positions, values, results


@compiled()
def _apply(operator: int, tally: NDArray[np.int64]) -> int:
    count = total = 0
    for digit in range(10):
        count += tally[digit]
        total += digit * tally[digit]
    if operator == SUM:
        return total % 10
    if operator == MEDIAN:
        return (_ranked(tally, (count - 1) // 2) + _ranked(tally, count // 2)) // 2
    return _ranked(tally, 0 if operator == MIN else count - 1)


@compiled()
def _ranked(tally: NDArray[np.int64], rank: int) -> int:
    """Return the argument at this place, from 0, in sorted order."""
    digit = 0
    while rank >= tally[digit]:
        rank -= tally[digit]
        digit += 1
    return digit
