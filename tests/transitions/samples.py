"""Random trees, small pipelines, and a system of a user's own."""

import numpy as np
import torch

import workbench as wb
from workbench.transitions.actions import Actions, collect_labels
from workbench.transitions.derivations import by_oracle, unroll
from workbench.transitions.state import State

WORDS = ["owl", "Owls", "hoot", "the", "at", "night", "3.14", "well-fed", "“", "."]


def random_heads(random, size, projective):
    heads = [0] * size
    if not projective:
        order = random.permutation(size).tolist()
        for place, word in enumerate(order[1:], 1):
            heads[word] = order[random.integers(place)] + 1
        return heads
    spans = [(0, size, 0)]
    while spans:
        start, stop, head = spans.pop()
        if start < stop:
            # Below the root, a span may hold several dependents of its head.
            cut = stop if head == 0 else int(random.integers(start + 1, stop + 1))
            word = int(random.integers(start, cut))
            heads[word] = head
            spans += [(start, word, word + 1), (word + 1, cut, word + 1), (cut, stop, head)]
    return heads


def random_trees(count, seed=0, projective=True, longest=9):
    random, trees = np.random.default_rng(seed), []
    for number in range(count):
        size = int(random.integers(1, longest + 1))
        heads = random_heads(random, size, projective)
        relations = [
            str(random.choice(["nsubj", "obj", "obl:tmod"])) if h else "root" for h in heads
        ]
        words, tags = (random.choice(values, size).tolist() for values in (WORDS, ["N", "V", "D"]))
        meta = {"sent_id": f"s{number}"}
        trees.append(
            wb.Tree(words, heads, relations=relations, tags=tags, label=size % 2, meta=meta)
        )
    return wb.Treebank(trees)


def rebuilt(system, trees):
    """The columns that a system's oracle gives all the words, in one batch."""
    actions = Actions(system, **collect_labels(system, trees))
    start = State(np.array([len(tree) for tree in trees]), actions.gold(trees))
    unroll(actions, start, (), {}, by_oracle)
    return actions.annotation(*start.answers())


def hidden(width):
    return (wb.Linear(width) >> wb.Tanh()).named("hidden")


def tutorial(system="arc-standard"):
    """A recurrent tagger, and a parser linked to it and to its own stack."""
    tagger = [wb.Fixed("input.word", 5), wb.Linked("tagger", "hidden")]
    parser = [
        wb.Linked("tagger", "logits", "input.focus stack.focus", width=3),
        wb.Linked("parser", "hidden", "stack.focus stack(1).focus", width=4),
    ]
    return [
        wb.Component("tagger", "tagger", tagger, hidden(6)),
        wb.Component("parser", system, parser, hidden(7)),
    ]


def everything(system):
    """Every kind of feature and translator, and a tagger that reads the finished parse."""
    back = [wb.Fixed("input.word input(1).word", 4), wb.Fixed("input.suffix(length=2)", 3)]
    tagger = [wb.Linked("back", features="input.focus", translator="reverse-token")]
    parser = [
        wb.Linked("back", "h", "stack.focus input.focus"),
        wb.Linked("tagger", "logits", "stack(1).focus", translator="identity"),
        wb.Linked("parser", "h", "stack.child(1).focus", translator="reduce-step", width=2),
        wb.Linked("parser", "output", "constant(1)"),
        wb.Fixed("stack { tag child(-1).tag } input.tag", 2),
        wb.Fixed("stack.child(1).sibling(-1).label stack(1).child(-1).label", 2),
        wb.Fixed("stack.child(-1).head.word", 2),
        wb.Fixed("last-action last-action(1)", 2),
    ]
    again = [
        wb.Linked("parser", features="input.focus", translator="parent"),
        wb.Fixed("input.label input.head.label", 3),
    ]
    cell = wb.LSTM(5, every_word=True)
    return [
        wb.Component("back", wb.ShiftOnly(right_to_left=True), back, cell),
        wb.Component("tagger", "tagger", tagger),
        wb.Component("parser", system, parser, cell >> torch.nn.Softsign()),
        wb.Component("again", "tagger", again, hidden(3)),
    ]


def lively(components, trees, **options):
    """A pipeline in float64 whose large random weights make varied choices."""
    pipeline = wb.Pipeline(components, trees, device="cpu", **options).double()
    generator = torch.Generator().manual_seed(1)
    with torch.no_grad():
        for weight in pipeline.parameters():
            weight.normal_(0, 0.8, generator=generator)
    return pipeline


class ArcEager(wb.System):
    moves = ("SHIFT", "REDUCE", "LEFT_ARC", "RIGHT_ARC")
    labelled = ("LEFT_ARC", "RIGHT_ARC")

    def finished(self, state):
        return ~state.has_input

    def forbids(self, state):
        attached = state.head(state.stack()) >= -1
        yield "REDUCE", ~attached, "the top of the stack has no head yet"
        yield "LEFT_ARC", attached | (state.depth < 2), "the top of the stack can take no head"

    def arcs(self, state):
        top, front = state.stack(), state.input()
        return {"LEFT_ARC": (front, top), "RIGHT_ARC": (top, front)}

    def act(self, state, chosen):
        state.pop(chosen["REDUCE"] | chosen["LEFT_ARC"])
        state.shift(chosen["SHIFT"] | chosen["RIGHT_ARC"])

    def oracle(self, state):
        top, front = state.stack(), state.input()
        left, right = state.gold_head(top) == front, state.gold_head(front) == top
        done = (state.head(top) >= -1) & (state.owed(top) == 0)
        return {
            "LEFT_ARC": left,
            "RIGHT_ARC": right,
            "REDUCE": done,
            "SHIFT": ~(left | right | done),
        }
