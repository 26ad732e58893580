"""Each prebuilt cell, batched, against its equations written out for one node at a time."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import cat, sigmoid, tanh
from torch.testing import assert_close

import workbench as wb
from tests.blocks.examples import BATS, OWL, TREES
from tests.engine.random_data import random_tree

GIVEN, WIDTH = 3, 4
ZERO = torch.zeros(WIDTH, dtype=torch.float64)


def randomised(design, data):
    model = wb.Model(design, data, device="cpu").double().eval()
    generator = torch.Generator().manual_seed(0)
    for parameter in model.parameters():
        parameter.data = torch.randn(parameter.shape, generator=generator).double() / 2
    return model


class Equations:
    """One tree, and a model's weights by their paths."""

    def __init__(self, model, tree, cell):
        self.model, self.tree, self.cell = model, tree, cell
        self.weights = dict(model.named_parameters())

    def weight(self, path):
        return self.weights[f"weights.{self.cell}/{path}"]

    def affine(self, step, *inputs):
        return self.weight(f"{step}/Linear.weight") @ cat(inputs) + self.weight(
            f"{step}/Linear.bias"
        )

    def x(self, node):
        if node >= len(self.tree):
            return torch.zeros(GIVEN, dtype=torch.float64)
        words = self.model.vocabularies["Embed"].values
        return self.weights["weights.Embed.weight"][words.index(self.tree.words[node].lower()) + 1]

    def children(self, node):
        found = [child for child, parent in enumerate(self.tree.parents) if parent == node]
        return sorted(found, key=self.tree.positions.__getitem__)

    def lstm(self, x, s, kept):
        i, o = sigmoid(self.affine("input", x, s)), sigmoid(self.affine("output", x, s))
        c = i * tanh(self.affine("candidate", x, s)) + kept
        return o * tanh(c), c

    def chain(self, inputs):
        h, c, states = ZERO, ZERO, []
        for x in inputs:
            h, c = self.lstm(x, h, sigmoid(self.affine("forget", x, h)) * c)
            states.append(h)
        return states

    def child_sum(self, node, attend=False):
        x, below = self.x(node), [self.child_sum(k, attend) for k in self.children(node)]
        shares = [1] * len(below)
        if attend and below:
            v = self.weight("attention/Linear_2.weight")[0]
            shares = torch.stack([v @ tanh(self.affine("attention", x, h)) for h, _ in below])
            shares = shares.softmax(0)
        s = sum((share * h for share, (h, _) in zip(shares, below, strict=True)), ZERO)
        return self.lstm(x, s, sum(sigmoid(self.affine("forget", x, h)) * c for h, c in below))

    def attentive(self, node):
        return self.child_sum(node, attend=True)

    def nary(self, node):
        x, below = self.x(node), [self.nary(k) for k in self.children(node)]
        (left, c1), (right, c2) = [*below, (ZERO, ZERO), (ZERO, ZERO)][:2]
        f1, f2 = (sigmoid(self.affine(f"forget_{k}", x, left, right)) for k in (1, 2))
        return self.lstm(x, cat([left, right]), f1 * c1 + f2 * c2)

    def gru(self, node):
        x, below = self.x(node), [self.gru(k)[0] for k in self.children(node)]
        s = sum(below, ZERO)
        z = sigmoid(self.affine("update", x, s))
        reset = sum((sigmoid(self.affine("reset", x, h)) * h for h in below), ZERO)
        return ((1 - z) * tanh(self.affine("candidate", x, reset)) + z * s,)

    def recursive(self, node, tensor=False):
        below = [self.recursive(k, tensor)[0] for k in self.children(node)]
        v = cat([*below, ZERO, ZERO][:2])
        forms = torch.stack([v @ m @ v for m in self.weight("h/Bilinear.weight")]) if tensor else 0
        return (tanh(self.affine("h", self.x(node), v) + forms),)

    def rntn(self, node):
        return self.recursive(node, tensor=True)

    def dtrnn(self, node):
        relations = self.model.vocabularies["DTRNN/message/TypedLinear"].values
        total, size = self.weight("h/Linear.weight") @ self.x(node), 1
        for child in self.children(node):
            (h, n), relation = self.dtrnn(child), self.tree.column("relation")[child]
            if relation is not None:
                h = self.weight("message/TypedLinear.weight")[relations.index(relation)] @ h
            total, size = total + n * h, size + n
        return tanh(total / size), size


def assert_same_values_and_gradients(model, trees, expected):
    batched, expected = model(trees), torch.stack(expected)
    assert_close(batched, expected)
    mine, theirs = (
        torch.autograd.grad(rows.sin().sum(), list(model.parameters()), materialize_grads=True)
        for rows in (batched, expected)
    )
    assert_close(mine, theirs)


def forests(function):
    randoms = st.randoms(use_true_random=True)
    trees = randoms.map(lambda random: [random_tree(random) for _ in range(4)])
    return settings(max_examples=4)(given(trees=trees)(function))


@pytest.mark.parametrize(
    ("kind", "equations"),
    [
        (wb.ChildSumTreeLSTM, Equations.child_sum),
        (wb.AttentiveTreeLSTM, Equations.attentive),
        (wb.NaryTreeLSTM, Equations.nary),
        (wb.ChildSumTreeGRU, Equations.gru),
        (wb.RecursiveNetwork, Equations.recursive),
        (wb.RNTN, Equations.rntn),
        (wb.DTRNN, Equations.dtrnn),
    ],
)
@forests
def test_a_tree_cell_follows_its_equations(kind, equations, trees):
    if hasattr(kind, "arity"):
        trees = [wb.Binarise().eval(tree) for tree in trees]
    model = randomised(wb.Embed("word", GIVEN) >> kind(WIDTH), trees)
    expected = [
        equations(Equations(model, tree, kind.__name__), node)[0]
        for tree in trees
        for node in range(tree.node_count)
    ]
    assert_same_values_and_gradients(model, trees, expected)


@forests
def test_bidirectional_runs_an_lstm_down_each_path_of_upward_states(trees):
    design = wb.Embed("word", GIVEN) >> wb.Bidirectional(wb.ChildSumTreeGRU(WIDTH))
    model, expected = randomised(design, trees), []
    for tree in trees:
        up, down = (Equations(model, tree, f"Bidirectional/{way}") for way in ("up", "down"))
        for node in range(tree.node_count):
            path = [node]
            while tree.parents[path[0]] >= 0:
                path.insert(0, tree.parents[path[0]])
            states = [up.gru(step)[0] for step in path]
            expected.append(cat([states[-1], down.chain(states)[-1]]))
    assert_same_values_and_gradients(model, trees, expected)


@forests
def test_bilstm_reads_the_words_both_ways(trees):
    model = randomised(wb.Embed("word", GIVEN) >> wb.BiLSTM(WIDTH, every_word=True), trees)
    last = randomised(wb.Embed("word", GIVEN) >> wb.BiLSTM(WIDTH), trees)
    expected, ends = [], []
    for tree in trees:
        one, other = (Equations(model, tree, f"BiLSTM/{way}") for way in ("forward", "backward"))
        words = [one.x(word) for word in range(len(tree))]
        forward, backward = one.chain(words), other.chain(words[::-1])
        expected += map(cat, zip(forward, backward[::-1], strict=True))
        ends.append(cat([forward[-1], backward[-1]]))
    assert_close(last(trees), torch.stack(ends))
    assert_same_values_and_gradients(model, trees, expected)


def test_lstm_equals_torchs():
    model = randomised(wb.Embed("word", GIVEN) >> wb.LSTM(WIDTH), TREES)
    equations, theirs = Equations(model, BATS, "LSTM/RNN"), torch.nn.LSTM(GIVEN, WIDTH).double()
    gates = ["input", "forget", "candidate", "output"]
    weight = cat([equations.weight(f"{gate}/Linear.weight") for gate in gates])
    bias = cat([equations.weight(f"{gate}/Linear.bias") for gate in gates])
    parts = [weight[:, :GIVEN], weight[:, GIVEN:], bias, 0 * bias]
    theirs.load_state_dict(dict(zip(theirs.state_dict(), parts, strict=True)))
    assert_close(model([BATS])[0], theirs(torch.stack([equations.x(k) for k in range(4)]))[0][-1])


def test_an_lstm_gives_zeros_for_no_words():
    model = randomised(wb.Map(wb.Embed(width=2)) >> wb.BiLSTM(3), [["a"], []])
    assert model([["a"], []]).abs().sum(1).bool().tolist() == [True, False]


def test_bag_of_words_is_the_mean_over_words_and_needs_no_heads():
    trees = [wb.binarise(wb.dependency_to_binary(BATS)), wb.Tree(BATS.words)]
    model = randomised(wb.Embed("word", GIVEN) >> wb.BagOfWords(), trees)
    assert_close(model(trees), model.weights.at("Embed").weight[1:].mean(0).expand(2, -1))


def test_features_add_a_vector_for_each_feature():
    model = randomised(wb.Features(2), TREES)
    assert model.vocabularies["Features/Embed"].values == ["Number=Sing", "Person=3"]
    _, singular, third = model.weights.at("Features/Embed").weight
    assert_close(model([OWL]), torch.stack([0 * third, singular, singular + third]))


def test_characters_read_the_spelling_of_unseen_words():
    model = randomised(wb.Characters(WIDTH, embedding=2), TREES)
    tree, letters = wb.Tree(["low"], [0]), model.vocabularies["Characters/Embed"]
    rows = model.weights.at("Characters/Embed").weight[[letters.code(c) for c in "low"]]
    assert_close(model([tree])[0], Equations(model, tree, "Characters/RNN").chain(rows)[-1])


def test_root_takes_the_mean_of_several_roots():
    trees = [wb.Tree(["a", "b", "c"], [0, 1, 0])]
    model = randomised(wb.Embed("word", 2) >> wb.Root(), trees)
    assert_close(model(trees)[0], model.weights.at("Embed").weight[[1, 3]].mean(0))


def test_a_cell_opens_into_blocks_that_can_be_changed():
    opened = wb.ChildSumTreeLSTM(WIDTH).open().replace(output=None, h=wb.Use("c") >> wb.Tanh())
    recording = randomised(wb.Embed("word", GIVEN) >> opened.named("cell"), TREES).record(TREES)
    assert "cell/output" not in recording
    assert recording["cell/h"].values == pytest.approx(
        tanh(torch.tensor(recording["cell/c"].values)).numpy()
    )
