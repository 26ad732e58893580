"""What each block computes, worked out by hand, both alone and batched."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close

import workbench as wb
from tests.blocks.examples import BATS, OWL, TREES

NUMBERS = wb.Map(wb.Scalar())
FIRST, SECOND = wb.Get(0), wb.Get(1)
NESTED_SUM = wb.Recursive(
    lambda total: wb.OneOf(
        lambda item: isinstance(item, list), {True: wb.Map(total) >> wb.Sum(), False: wb.Scalar()}
    )
)
# Each level of a nested list flips the sign, through two blocks that call each other.
ALTERNATING = wb.Recursive(
    lambda plus: (
        (wb.Get("n") >> wb.Scalar())
        + (
            wb.Get("below")
            >> wb.Map(
                wb.Recursive(
                    lambda minus: (
                        (wb.Get("below") >> wb.Map(plus) >> wb.Sum()) - (wb.Get("n") >> wb.Scalar())
                    )
                )
            )
            >> wb.Sum()
        )
    )
)
# The depth is handed down, and the depths of all lists are added up.
DEPTHS = wb.AllOf(wb.Identity(), wb.Constant(0)) >> wb.Recursive(
    lambda visit: (
        SECOND
        + (wb.AllOf(FIRST, SECOND + 1 >> wb.Broadcast()) >> wb.Zip() >> wb.Map(visit) >> wb.Sum())
    )
)
LETTERS = wb.Column("word") >> wb.Map(wb.Length())


def node(n, *below):
    return {"n": n, "below": below}


CASES = {
    "scalar": (wb.Scalar(), 2, 2),
    "matrix": (wb.Vector((2, 2)) >> wb.Concat(), np.eye(2), [1, 0, 0, 1]),
    "tensor as data": (wb.Vector(2), torch.ones(2), [1, 1]),
    "transform": (wb.Transform(len) >> wb.Scalar(), "owl", 3),
    "attribute": (wb.Get("age") >> wb.Scalar(), SimpleNamespace(age=4), 4),
    "meta": (wb.Get("score") >> wb.Scalar(), OWL, 1.5),
    "a tree's words": (wb.Get("words") >> wb.Length(), OWL, 3),
    "split": (wb.Split("|") >> wb.Length(), "a|b", 2),
    "one-hot range": (wb.OneHot(range(3, 6)), 4, [0, 1, 0]),
    "one-hot list": (wb.OneHot(["a", "b"]), "b", [0, 1]),
    "lenient one-hot": (wb.OneHot(["a", "b"], strict=False), "c", [0, 0]),
    "optional": (wb.Optional(wb.Vector(2)), [1, 2], [1, 2]),
    "optional zeros": (wb.Optional(wb.Vector(2)), None, [0, 0]),
    "optional of a table's gap": (wb.Optional(wb.Scalar()), float("nan"), 0),
    "optional default": (wb.Optional(wb.Scalar(), wb.Constant(7)), None, 7),
    "optional sequence": (wb.Optional(NUMBERS) >> wb.Length(), None, 0),
    "record in written order": (
        wb.Record({"b": wb.Scalar(), "a": wb.Vector(2)}) >> wb.Concat(),
        {"a": [1, 2], "b": 3},
        [3, 1, 2],
    ),
    "record of a tuple": (
        wb.Record({0: wb.Scalar(), 1: wb.Scalar()}) >> FIRST / SECOND,
        (1, 4),
        0.25,
    ),
    "nested concat": (
        wb.Scalar()
        >> wb.AllOf(wb.Identity(), wb.AllOf(-wb.Identity(), wb.Zeros(1)))
        >> wb.Concat(),
        2,
        [2, -2, 0],
    ),
    "one-of": (wb.OneOf(len, {1: wb.Constant(5), 2: NUMBERS >> wb.Sum()}), [1, 2], 3),
    "discard": (wb.AllOf() >> wb.Zeros((1, 2)), "anything", [[0, 0]]),
    "wire": (
        wb.Scalar() >> wb.Wire(a=wb.Use("x") + 1, b=wb.Use("a") * 2, c=wb.Use("a") * wb.Use("b")),
        2,
        18,
    ),
    "recursion": (NESTED_SUM, [1, [2, [], [3, 4]]], 10),
    "mutual recursion": (ALTERNATING, node(1, node(10, node(100)), node(20)), 71),
    "handing down": (DEPTHS, [[[]], []], 4),
    "fold": (NUMBERS >> wb.Fold(FIRST * 10 + SECOND), [1, 2, 3], 123),
    "fold from a start": (NUMBERS >> wb.Fold(torch.mul, wb.Constant(2)), [3, 4], 24),
    "fold of nothing": (NUMBERS >> wb.Fold(torch.mul, wb.Constant(2)), [], 2),
    "fold with a function": (NUMBERS >> wb.Fold(torch.maximum), [1, 3, 2], 3),
    "rnn": (NUMBERS >> wb.RNN(s=wb.Use("x") + wb.Previous("s")), [1, 2, 3], [1, 3, 6]),
    "rnn from a start": (NUMBERS >> wb.RNN(s=2 * wb.Previous("s", wb.Identity())), [3, 0], [6, 12]),
    "expect": (NUMBERS >> wb.RNN(s=1 + wb.Previous("s") >> wb.Expect(())), [0, 0], [1, 2]),
    "reduce in rounds": (NUMBERS >> wb.Reduce(torch.sub), [16, 8, 4, 2, 1], (8 - 2) - 1),
    "reduce of nothing": (NUMBERS >> wb.Reduce(torch.sub, wb.Constant(9)), [], 9),
    "pools": (
        NUMBERS >> wb.AllOf(wb.Sum(), wb.Mean(), wb.Min(), wb.Max(), wb.Length()) >> wb.Concat(),
        [-1, -5],
        [-6, -3, -5, -1, 2],
    ),
    "pools of nothing": (
        NUMBERS >> wb.AllOf(wb.Sum(), wb.Mean(), wb.Min(), wb.Max()) >> wb.Concat(),
        [],
        [0, 0, 0, 0],
    ),
    "softmax": (NUMBERS >> wb.Softmax(), [1000, 1000], [0.5, 0.5]),
    "zip to the shorter": (
        wb.AllOf(FIRST >> NUMBERS, SECOND >> NUMBERS) >> wb.Zip() >> wb.Map(FIRST * SECOND),
        ([1, 2, 3], [4, 5]),
        [4, 10],
    ),
    "broadcast": (NUMBERS >> wb.Identity() - (wb.Mean() >> wb.Broadcast()), [1, 3], [-1, 1]),
    "n-grams": (NUMBERS >> wb.NGrams(2) >> wb.Concat(), [1, 2, 3], [[1, 2], [2, 3]]),
    "nth": (wb.AllOf(FIRST >> NUMBERS, SECOND) >> wb.Nth(), ([5, 6, 7], 1), 6),
    "slice": (NUMBERS >> wb.Get(slice(None, None, -2)), [1, 2, 3], [3, 1]),
    "last": (NUMBERS >> wb.Get(-1), [1, 2, 3], 3),
    "pad": (NUMBERS >> wb.Pad(3) >> wb.Concat(), [1, 2], [1, 2, 0]),
    "fractal": (wb.Scalar() >> wb.Fractal(2 * wb.Identity(), 2), 1, (2 + 3 * 3) / 2),
    "up a tree": (
        LETTERS >> wb.BottomUp(n=wb.Use("x") + (wb.Children("n") >> wb.Sum())),
        BATS,
        [4, 14, 2, 7],
    ),
    "children in sentence order": (
        LETTERS >> wb.BottomUp(n=wb.Children("x") >> wb.Fold(FIRST * 10 + SECOND)),
        BATS,
        [0, 45, 0, 2],
    ),
    "down a tree": (LETTERS >> wb.TopDown(n=wb.Use("x") + wb.Parent("n")), BATS, [7, 3, 10, 8]),
    "a node's column": (LETTERS >> wb.TopDown(n=wb.Node("tag") >> wb.Length()), OWL, [3, 4, 4]),
    "span": (LETTERS >> wb.Span(), BATS, 5),
}


@pytest.mark.parametrize(("block", "given", "expected"), CASES.values(), ids=CASES)
def test_a_block_alone_and_batched(block, given, expected):
    expected, alone = torch.tensor(expected, dtype=torch.float32), block.eval(given)
    is_sequence = isinstance(alone, list)
    assert_close(torch.stack(alone) if is_sequence else alone, expected)
    model = wb.Model(block, [given], device="cpu", kernels="torch").eval()
    assert_close(model([given, given]), (torch.cat if is_sequence else torch.stack)([expected] * 2))


def test_linear_has_no_activation():
    one, minus_one = (wb.Linear(5).eval(torch.tensor([sign])) for sign in (1.0, -1.0))
    assert_close(one, -minus_one)
    assert one.all()


def test_weights_are_shared_only_when_asked():
    def results(layer):
        model = wb.Model(wb.Vector(2) >> wb.AllOf(layer, layer), [[1, 2]])
        return len(list(model.parameters())), torch.equal(*model([[1, 2]]))

    assert results(wb.Linear(3)) == (4, False)
    assert results(wb.Linear(3).shared("both")) == (2, True)


def test_a_shared_embedding_has_one_vocabulary():
    words = wb.Embed(width=2).shared("words")
    model = wb.Model(wb.Record({"a": words, "b": words}), [{"a": "x", "b": "y"}])
    assert model.vocabularies["words"].values == ["x", "y"]


def test_a_named_value_keeps_its_example_and_node():
    found = wb.Model(LETTERS.named("letters"), TREES).record(TREES)["letters"]
    assert found.values.tolist() == [3, 3, 5, 4, 3, 2, 5]
    assert found.examples.tolist() == [0, 0, 0, 1, 1, 1, 1]
    assert found.nodes.tolist() == [0, 1, 2, 0, 1, 2, 3]


def test_waves_are_as_many_as_the_deepest_tree_has_levels():
    model = wb.Model(LETTERS >> wb.TopDown(n=wb.Use("x") + wb.Parent("n")), TREES)
    assert (model.waves(TREES), model.waves([wb.Tree(["a", "b"], [0, 1])])) == (3, 2)


def test_a_stock_lstm_cell_runs_along_a_sequence():
    cell, words = nn.LSTMCell(2, 3), torch.randn(4, 2, generator=torch.Generator().manual_seed(0))
    before = wb.AllOf(wb.Previous("h"), wb.Previous("c"))
    steps = wb.RNN(
        state=wb.AllOf(wb.Use("x"), before) >> cell,
        c=wb.Use("state") >> SECOND,
        h=wb.Use("state") >> FIRST,
    )
    state = None
    for word in words:
        state = cell(word, state)
    model = wb.Model(wb.Map(wb.Vector(2)) >> steps >> wb.Get(-1), [words.tolist()], device="cpu")
    assert_close(model([words.tolist()])[0], state[0])


@pytest.mark.parametrize(
    "module",
    [
        nn.Sequential(nn.Linear(2, 3), nn.ReLU(inplace=True)),
        nn.Sequential(nn.utils.parametrizations.weight_norm(nn.Linear(2, 3)), nn.LayerNorm(3)),
        nn.Sequential(nn.Linear(2, 3), nn.Dropout(0.5), nn.BatchNorm1d(3)),
    ],
)
def test_a_module_is_copied_into_the_model_and_gets_its_gradients(module):
    rows = [[1.0, 2.0], [-1.0, 0.5]]
    model = wb.Model(wb.Vector(2) >> module, rows, device="cpu").eval()
    assert module.training
    model(rows).sin().sum().backward()
    assert all(parameter.grad is None for parameter in module.parameters())
    module.eval()(torch.tensor(rows)).sin().sum().backward()
    assert_close(*([p.grad for p in owner.parameters()] for owner in (model, module)))


def test_building_a_model_leaves_torchs_random_numbers_alone():
    design, before = wb.Vector(2) >> nn.Linear(2, 2) >> wb.Linear(2), torch.get_rng_state()
    wb.Model(design, [[1, 2]])
    assert torch.equal(before, torch.get_rng_state())


def test_the_order_of_steps_is_part_of_a_design():
    steps = {"a": wb.Tanh(), "b": wb.ReLU()}
    assert wb.Wire(**steps) == wb.Wire(**steps)
    assert wb.Wire(**steps) != wb.Wire(**dict(reversed(steps.items())))


def test_checking_a_module_never_reseeds_the_generator_of_a_running_thread():
    seeds = set()

    class Watcher(torch.nn.Module):
        def forward(self, rows):
            seeds.add(torch.initial_seed())
            return rows

    torch.manual_seed(41)
    wb.Function(Watcher()).eval(torch.ones(2))
    assert seeds == {41}
