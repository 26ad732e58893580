"""A Hypothesis strategy for well-typed designs over the records of random_data.py.

Each method of `Designer` gives a block of one type. The widths are chosen from the result inwards.
"""

import operator
from dataclasses import dataclass, replace
from random import Random

import torch
from hypothesis import strategies as st
from torch import nn

import workbench as wb

WIDTHS = [1, 2, 3, 5, 17, 40]


def gated(rows):
    """fx lowers this into the graph."""
    left, right = torch.cat([rows, 1 - rows], 1).chunk(2, 1)
    return torch.sigmoid(left) * right + left / 3


def squashed(rows):
    return torch.log(1 + torch.exp(-rows.abs())) + rows / torch.sqrt(1 + rows * rows)


def wavy(rows):
    """This stays opaque."""
    return torch.sin(rows).cumsum(1)


def as_matrix(rows):
    return torch.stack([rows, rows.flip(1)], 2)


def two_results(left, right):
    return torch.atan2(left, 2 + right.cos()), left - right


def parity(record):
    return record["kind"] % 2


@dataclass(frozen=True)
class Scope:
    """What a block may refer to, and how much deeper blocks may nest."""

    depth: int
    recursions: tuple = ()  # (the block, its width, the width handed down or None)
    steps: tuple = ()  # (name, width)

    @property
    def inner(self):
        return replace(self, depth=self.depth - 1)


class Designer:
    def __init__(self, random):
        self.random, self.names, self.shared = random, 0, {}

    def pick(self, *makers):
        return self.random.choice(makers)()

    def width(self):
        return self.random.choice(WIDTHS)

    def name(self):
        self.names += 1
        return f"n{self.names}"

    def share(self, key, make):
        if key not in self.shared:
            self.shared[key] = make().shared(self.name())
        return self.shared[key]

    def per(self):
        return self.random.choice(["element", "node", "tree"])

    def activation(self):
        return self.random.choice(
            [wb.Tanh(), wb.Tanh(), wb.Sigmoid(), wb.ReLU(), wb.Abs(), wb.Dropout(0.5, self.per())]
            + [wb.Function(function) for function in (gated, squashed, wavy)]
        )

    def layer(self, given, width):
        """Vector(given) to Vector(width)."""
        linear = wb.Linear(width)
        return self.pick(
            lambda: linear,
            lambda: wb.Linear(width, bias=False) >> self.activation(),
            lambda: linear >> self.activation(),
            lambda: self.activation() if given == width else linear,
            lambda: self.share((given, width), lambda: linear >> wb.Tanh()),
            lambda: (linear >> wb.Sigmoid()) * linear - 0.5,
            lambda: linear / (1 + (linear >> wb.Sigmoid())),
            lambda: wb.AllOf(linear, wb.Linear(1) >> wb.Tanh()) >> wb.Scale(),
            lambda: wb.Linear(3) >> wb.Tanh() >> wb.Bilinear(width),
            lambda: linear >> wb.Fractal(wb.Linear(width) >> wb.Tanh(), 1, 0.3),
            lambda: wb.Function(as_matrix) >> wb.Tanh() >> wb.Concat() >> linear,
            lambda: wb.Function(nn.Sequential(nn.Linear(given, width), nn.Tanh())),
            lambda: wb.Function(nn.Sequential(nn.Linear(given, width), nn.Softplus())),
            lambda: wb.AllOf(linear, linear) >> two_results >> operator.add,
        )

    def join(self, width, *parts):
        """Blocks with their widths, side by side, to Vector(width)."""
        blocks, widths = zip(*parts, strict=True)
        return wb.AllOf(*blocks) >> wb.Concat() >> self.layer(sum(widths), width)

    def some(self, make, scope):
        width = self.width()
        return make(width, scope.inner), width

    def leaf(self, width, scope):
        name, known = self.random.choice(scope.steps or [(None, 0)])
        return self.pick(
            lambda: wb.Embed("word", width),
            lambda: wb.Embed("kind", width, size=3),
            lambda: self.share(width, lambda: wb.Embed("word", width)),
            lambda: wb.Get("vector") >> wb.Vector(3) >> self.layer(3, width),
            lambda: self.join(
                width,
                (wb.Get("number") >> wb.Scalar(), 1),
                (wb.Transform(parity) >> wb.OneHot(2), 2),
                (wb.Get("words") >> wb.Length(), 1),
            ),
            lambda: wb.Constant(list(range(width)), trainable=self.random.random() < 0.7),
            lambda: wb.Zeros(width),
            *[lambda: wb.Use(name) >> self.layer(known, width)] * (4 if name else 0),
        )

    def vector(self, width, scope):
        """A record to Vector(width)."""
        if scope.depth <= 0:
            return self.leaf(width, scope)
        inner = scope.inner

        def same():
            return self.vector(width, inner)

        def wire():
            (first, known), name = self.some(self.vector, scope), self.name()
            rest = self.vector(width, replace(inner, steps=(*scope.steps, (name, known))))
            return wb.Wire(**{name: first, "out": rest})

        def record():
            fields = {"child": wb.Optional(same()), "vector": wb.Vector(3)}
            return wb.Record(fields) >> wb.Concat() >> self.layer(width + 3, width)

        def typed():
            return wb.AllOf(same(), wb.Get("word")) >> wb.TypedLinear()

        return self.pick(
            lambda: self.leaf(width, scope),
            lambda: self.join(width, self.some(self.vector, scope), self.some(self.vector, scope)),
            lambda: self.pick(lambda: same() + same(), lambda: same() * same(), typed),
            lambda: wb.OneOf("kind", {0: same(), 1: same(), 2: self.leaf(width, scope)}),
            lambda: (
                wb.Get("child")
                >> wb.Optional(same(), self.pick(lambda: wb.Zeros(width), type(None)))
            ),
            lambda: self.pick(wire, wire, record),
            *[lambda: self.pooled(width, scope)] * 3,
            *[lambda: self.of_tree(width, scope)] * 2,
            *[lambda: self.recursion(width, scope)] * 2,
            *[lambda: self.descent(width, scope)] * (6 if scope.recursions else 0),
        )

    def recursion(self, width, scope):
        handed = self.pick(self.width, type(None))

        def body(again):
            inside = Scope(scope.depth - 1, (*scope.recursions, (again, width, handed)))
            if handed:
                inside = replace(inside, steps=(("handed", handed),))
            parts = self.some(self.descent, inside), self.some(self.vector, inside)
            step = self.join(width, *parts) >> wb.Tanh()
            return wb.Wire(handed=wb.Get(1), out=wb.Get(0) >> step) if handed else step

        block = wb.Recursive(body, self.name())
        return wb.AllOf(wb.Identity(), self.leaf(handed, scope)) >> block if handed else block

    def call(self, scope):
        """A call of an enclosing recursion, and its width. It is only ever given a child."""
        again, width, handed = self.random.choice(scope.recursions)
        if handed:
            again = wb.AllOf(wb.Identity(), self.leaf(handed, scope)) >> again
        return again, width

    def descent(self, width, scope):
        again, given = self.call(scope)
        children = wb.Get("children") >> wb.Map(again)
        return self.pick(
            lambda: wb.Get("child") >> wb.Optional(again) >> self.layer(given, width),
            *[lambda: children >> self.pool(given, width)] * 2,
            lambda: children >> self.along(given, width) >> self.pool(width, width),
        )

    def pool(self, given, width):
        """Seq[Vector(given)] to Vector(width)."""
        start = self.pick(type(None), lambda: wb.Constant([0.5] * width, trainable=True))
        to_width = self.layer(given, width)

        def combine(total):
            return wb.Concat() >> self.layer(total, width) >> wb.Tanh()

        def pair_of_states():
            return wb.AllOf(combine(given + 2 * width), combine(given + 2 * width))

        def attend():
            weights = wb.Linear(1) >> wb.Softmax()
            return wb.AllOf(to_width, weights) >> wb.Scale() >> wb.Sum()

        return self.pick(
            *(lambda p=p: to_width >> p() for p in (wb.Sum, wb.Mean, wb.Max, wb.Min)),
            lambda: self.random.choice([wb.Sum(), wb.Mean(), wb.Max()]) >> to_width,
            lambda: wb.Fold(combine(given + width), start),
            lambda: wb.Fold(combine(given + width), wb.Mean() >> to_width),
            lambda: to_width >> wb.Reduce(combine(2 * width), start),
            lambda: wb.Get(slice(2)) >> wb.Pad(2) >> wb.Concat() >> self.layer(2 * given, width),
            lambda: wb.Fold(pair_of_states(), wb.AllOf(*[wb.Zeros(width)] * 2)) >> wb.Get(1),
            attend,
        )

    def pooled(self, width, scope):
        items, given = self.some(self.sequence, scope)
        return items >> self.pool(given, width)

    def cell(self, kind, given, width):
        """A cell of two states that read each other, with any way of pooling the neighbours."""
        memory = self.width()

        def earlier(name, size):
            if kind is wb.BottomUp:
                return wb.Children(name) >> self.pool(size, size)
            neighbour = wb.Parent if kind is wb.TopDown else wb.Previous
            return neighbour(name, self.pick(type(None), lambda: self.layer(given, size)))

        x = (wb.Use("x"), given)
        return kind(
            c=self.join(memory, x, (earlier("h", width), width)) >> wb.Tanh(),
            h=self.join(
                width,
                (wb.Use("c"), memory),
                self.pick(
                    lambda: (earlier("c", memory), memory), lambda: (earlier("x", given), given)
                ),
            )
            >> wb.Tanh(),
        )

    def along(self, given, width):
        """Seq[Vector(given)] to Seq[Vector(width)]."""
        part = self.random.choice([slice(1, None), slice(None, None, -1), slice(None, None, 2)])
        beside_mean = wb.AllOf(wb.Identity(), wb.Mean() >> wb.Broadcast())
        return self.pick(
            lambda: wb.Map(self.layer(given, width)),
            lambda: wb.Get(part) >> self.layer(given, width),
            lambda: wb.NGrams(2) >> wb.Concat() >> self.layer(2 * given, width),
            lambda: beside_mean >> wb.Concat() >> self.layer(2 * given, width),
            lambda: wb.Softmax() >> self.layer(given, width),
            lambda: self.cell(wb.RNN, given, width),
            lambda: wb.LSTM(width, every_word=True),
            lambda: wb.BiLSTM(2, every_word=True) >> self.layer(4, width),
        )

    def sequence(self, width, scope):
        """A record to Seq[Vector(width)]."""
        words = wb.Get("words") >> wb.Map(wb.Embed(width=width))
        if scope.depth <= 0:
            return words

        def same():
            return self.sequence(width, scope.inner)

        def changed():
            items, given = self.some(self.sequence, scope)
            return items >> self.along(given, width)

        def zipped():
            other = self.pick(same, lambda: self.vector(width, scope.inner) >> wb.Broadcast())
            return (
                wb.AllOf(same(), other) >> wb.Zip() >> wb.Concat() >> self.layer(2 * width, width)
            )

        return self.pick(
            lambda: words,
            *[lambda: wb.Get("children") >> wb.Map(self.vector(width, scope.inner))] * 2,
            lambda: self.tree(width, scope) >> self.pick(wb.Words, wb.Identity),
            lambda: wb.OneOf(parity, {0: same(), 1: same()}),
            lambda: wb.Get("child") >> wb.Optional(same()),
            changed,
            zipped,
        )

    def tree(self, width, scope):
        """A record to Tree[Vector(width)]."""
        given, binary = self.width(), self.random.random() < 0.3
        read = wb.Get("tree") >> (wb.Binarise() if binary else wb.AsTree())
        nodes = read >> self.pick(
            *[lambda: wb.Embed("word", given)] * 3,
            lambda: self.join(given, (wb.Embed("word", 2), 2), (wb.Embed("relation", 3), 3)),
            lambda: wb.Features(given),
            lambda: wb.Characters(given, embedding=2),
        )
        if self.random.random() < 0.3:
            context = self.vector(2, scope.inner) >> wb.Broadcast()
            nodes = self.join(given, (nodes, given), (context, 2))
        ordered = [wb.NaryTreeLSTM, wb.RecursiveNetwork, wb.RNTN]
        unordered = [wb.ChildSumTreeLSTM, wb.ChildSumTreeGRU, wb.AttentiveTreeLSTM, wb.DTRNN]
        cell = self.random.choice(ordered if binary else unordered)(width, dropout_per=self.per())
        return nodes >> self.pick(
            *[lambda: cell] * 3,
            lambda: wb.Bidirectional(cell) >> self.layer(2 * width, width),
            *[lambda: self.cell(wb.BottomUp, given, width)] * 2,
            lambda: self.cell(wb.TopDown, given, width),
        )

    def of_tree(self, width, scope):
        nodes = self.tree(width, scope)
        return self.pick(
            *[lambda: nodes >> wb.Root()] * 3,
            lambda: nodes >> self.pick(wb.BagOfWords, lambda: wb.LSTM(width), lambda: wb.Get(-1)),
            lambda: wb.AllOf(nodes, wb.Get("span") >> wb.Get(0)) >> wb.Nth(),
        )


def random_design(seed, sequences=True):
    """A design from a record to one vector, or to a sequence of them."""
    random = Random(seed)
    designer, scope = Designer(random), Scope(depth=random.choice([1, 2, 2, 3]))
    kinds = [designer.vector, designer.pooled, designer.of_tree, designer.recursion]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return random.choice(kinds + [designer.sequence] * sequences)(designer.width(), scope)


def designs(sequences=True):
    return st.builds(random_design, st.integers(0, 2**32), st.just(sequences))
