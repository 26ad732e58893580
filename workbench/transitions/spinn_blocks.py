"""SPINN's cell (Bowman and others 2016), and the blocks for writing others like it.

The stack is thin: a step keeps the one item that it pushed, and later steps link back to it.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import field
from typing import Any

import numpy as np
import torch

from workbench.blocks import terms
from workbench.blocks.base import Block, check_width
from workbench.blocks.cells import Cell
from workbench.blocks.domains import Data, Domain, Relation, bulk, each, once, subset, take
from workbench.blocks.heads import Loss
from workbench.blocks.layers import Linear, Tanh
from workbench.blocks.merging import merge
from workbench.blocks.plain import Evaluating
from workbench.blocks.sequences import Zip, as_items
from workbench.blocks.structure import AllOf, Identity, Use, Wire
from workbench.blocks.sweeps import Neighbour, Sweep, previous_link
from workbench.blocks.terms import Term, pointwise
from workbench.blocks.tracing import Tracing
from workbench.blocks.values import Items, Seq, Value, agree, bring, map_leaves, move
from workbench.transitions.recurrent import C, H, lstm_step
from workbench.transitions.spinn_moves import REDUCE, SHIFT, derive

_NO_CHOICE = -1e4  # a margin that costs nothing


class Steps:
    """The rows of the steps through some trees, and their links."""

    def __init__(self, nodes: Domain, path: str) -> None:
        assert nodes.tree is not None
        self.trees = nodes.tree
        self.domain = steps = Domain(nodes.lengths, never_empty=True)
        derivations = each(derive, nodes.tree, path=path)
        starts = take(steps.starts, steps.up)  # of the nodes too, as there is a step for each

        def column(name: str) -> Data:
            return Data(
                steps,
                lambda found: np.concatenate([getattr(d, name) for d in found]),
                (derivations,),
            )

        def link(name: str, target: Domain) -> Relation:
            rows = bulk(lambda k, start: np.where(k < 0, -1, k + start), column(name), starts)
            return Relation(rows, target)

        self.move, self.front = column("move"), link("front", nodes)
        self.stack = previous_link(steps), link("second", steps)
        steps.stands_for = link("node", nodes)
        self.of_node = Relation(Data(nodes, np.argsort, (steps.stands_for.index,)), steps)


@once
def steps_through(nodes: Domain, *, path: str) -> Steps:
    return Steps(nodes, path)


def _steps(at: Tracing) -> Steps:
    if ShiftReduce not in at.scope:
        at.fail(f"'{at.path}' is not inside a ShiftReduce.", [], "Make it part of a step of one.")
    nodes: Any = at.scope[ShiftReduce][1].stands_for
    return steps_through(nodes.target, path=at.path)


class ShiftReduce(Sweep, init=False):
    """A cell that runs at each move that builds a binary tree, and so once for each node.

    Its input is the value of the word at the front of the buffer, or zeros. `Stack` reads earlier
    steps. It takes Tree[x] to Tree[its last step].
    """

    def rows(self, given: Value, at: Tracing) -> Seq:
        steps = steps_through(at.tree(given).domain, path=at.path)
        return Seq(steps.domain, move(given.item, steps.front))

    def trace(self, given: Value, at: Tracing) -> Value:
        result = super().trace(given, at)
        steps = steps_through(given.domain, path=at.path)
        return Seq(given.domain, move(result.item, steps.of_node))

    def visits(self, items: Items) -> Iterable[tuple[int, list[int]]]:
        steps = derive(items.tree)  # type: ignore[arg-type]
        for step, second in enumerate(steps.second):
            yield steps.node[step], [steps.node[k] for k in (step - 1, second) if k >= 0]

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        words = as_items(given)
        steps = derive(words.tree)  # type: ignore[arg-type]
        none = map_leaves(torch.zeros_like, words.values[0])
        fronts = sorted(zip(steps.node, steps.front, strict=True))
        values = [none if front < 0 else words.values[front] for _, front in fronts]
        return (yield from super().evaluate(Items(values, words.tree), at))


class Stack(Neighbour):
    """In a ShiftReduce: a step's value for the item on top of the stack, or with `below=1` for the
    one under it; zeros if there is none. The top item was pushed by the previous move."""

    cell = ShiftReduce
    below: int = 0

    def __post_init__(self) -> None:
        if self.below not in (0, 1):
            raise ValueError(f"Stack reads 0 or 1 below the top, not {self.below!r}.")

    def trace(self, given: Value, at: Tracing) -> Value:
        link, (state, rows) = _steps(at).stack[self.below], self.state(at)
        return bring(move(state, link), rows, at.domain)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        found = self.neighbours(at)[self.below :]
        return found[0] if found else at.zeros()


class ByMove(Block):
    """In a ShiftReduce: run one block at a SHIFT, and the other at a REDUCE."""

    shift: Block
    reduce: Block

    def trace(self, given: Value, at: Tracing) -> Value:
        steps = _steps(at)
        moves, results, links = bring(steps.move, steps.domain, at.domain), [], []
        for part in (SHIFT, REDUCE):
            rows, link = subset(bulk(lambda taken, part=part: taken == part, moves))
            results.append(at.on(rows).call(part, move(given, rows.up)))
            links.append(link)
        if not agree(*results):
            problem = f"the two moves of '{at.path}' give two different types."
            at.fail(problem, list(map(at.gives, results)), "Both go on the stack: make them agree.")
        return merge(results, links)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        visit = at.scope[ShiftReduce]
        return (yield at.call(SHIFT if visit.place < len(visit.tree) else REDUCE, given))


class ChooseMove(Loss):
    """In a ShiftReduce: pass on the logits of SHIFT and REDUCE, and add their cross-entropy to the
    loss wherever both moves are legal. Its score is the wrong move's lead over the right one."""

    def trace_row(self, given: Value, at: Tracing) -> Value:
        super().trace_row(given, at)
        return given

    def features(self, given: Value, at: Tracing) -> Term:
        logits, steps = at.vector(given), _steps(at)
        if logits.shape not in (None, (2,)):
            at.refuse(given, "two logits", "Put Linear(2) before it.")
        links = (steps.front.index, steps.stack[1].index)
        is_open = bulk(lambda front, second: (front >= 0) & (second >= 0), *links)
        sign = bulk(
            lambda is_open, move: is_open * np.where(move == SHIFT, 1, -1), is_open, steps.move
        )
        barred = bulk(lambda is_open: ~is_open * _NO_CHOICE, is_open)
        lead = pointwise("sub", *(terms.columns(logits, k, (1,)) for k in (REDUCE, SHIFT)))
        signed = pointwise("mul", lead, terms.numbers(sign, (1,)))
        return pointwise("add", signed, terms.numbers(barred, (1,)))

    def loss(self, scores: torch.Tensor, targets: torch.Tensor, weights: Any) -> torch.Tensor:
        return torch.nn.functional.softplus(scores).sum()


class StackTreeLSTM(Cell):
    """A binary Tree-LSTM that is run by shifting and reducing. A word is (h, c) = W x + b.

    An LSTM of width `tracker` reads the front of the buffer and the top two items of the stack, and
    joins in each composition. With a `move_weight`, it also learns to choose the moves.
    """

    tracker: int | None = field(default=64, kw_only=True)
    move_weight: float = field(default=0.0, kw_only=True)

    def __post_init__(self) -> None:
        if self.tracker is not None:
            check_width(self, self.tracker, "tracker")
        elif self.move_weight:
            raise ValueError("It is the tracker that predicts transitions, so give it a width.")
        super().__post_init__()

    def tracking(self) -> dict[str, Block]:
        if self.tracker is None:
            return {}
        reads = [H, Stack("item") >> H, Stack("item", below=1) >> H]
        steps = {"tracker": lstm_step(self.tracker, reads, Stack("tracker"))}
        if self.move_weight:
            steps["logits"] = (
                Use("tracker") >> H >> Linear(2) >> ChooseMove(weight=self.move_weight)
            )
        return steps

    def composition(self) -> Block:
        right, left = Stack("item"), Stack("item", below=1)
        reads = AllOf(right >> H, left >> H, *[Use("tracker") >> H] * bool(self.tracker))
        given = Use("x")
        kept = Use("forget_left") * (left >> C) + Use("forget_right") * (right >> C)
        return reads >> Wire(
            input=self.gate(given),
            forget_left=self.gate(given, bias=1.0),
            forget_right=self.gate(given, bias=1.0),
            output=self.gate(given),
            candidate=self.candidate(given),
            c=Use("input") * Use("candidate") + kept,
            state=AllOf(Use("output") * (Use("c") >> Tanh()), Use("c")),
        ).named("reduce")

    def open(self) -> Block:
        word = AllOf(Linear(self.width).named("word_h"), Linear(self.width).named("word_c"))
        cell = ShiftReduce(
            **self.tracking(),
            item=ByMove(Identity(), self.composition()),
            h=Use("item") >> H,
        )
        return self.drop() >> word >> Zip() >> cell.named("step")
