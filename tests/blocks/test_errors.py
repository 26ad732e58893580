"""A design that does not fit, and data that does not fit a design."""

import pytest
import torch
from torch import nn

import workbench as wb
from tests.blocks.examples import (
    BATS,
    CLASSIFIER,
    DICTS,
    OWL,
    PAIRS,
    STATES,
    TREES,
    branch,
    dict_encoder,
    leaf,
)

ROOT = STATES >> wb.Root()
SCORE = wb.Get("score") >> wb.Scalar()
COLUMN_AND_SCALAR = wb.AllOf(ROOT >> wb.Linear(1), SCORE)
SHARED = wb.Linear(3).shared("layer")
LOOSE_WEIGHT = torch.ones(4, requires_grad=True)

# The design, the path at fault, and what the message must say: both sides, and a fix.
MISFITS = [
    (wb.ChildSumTreeLSTM(4), "ChildSumTreeLSTM", ["gives Tree", "a tree of vectors", "Embed"]),
    (ROOT >> wb.DTRNN(4), "DTRNN", ["Root   gives Vector(4)", "before Root"]),
    (wb.AllOf(STATES, STATES) >> wb.Linear(2), "Linear", ["(Vector(4), Vector(4))", "Concat()"]),
    (CLASSIFIER >> wb.Linear(2), "Linear", ["gives Scores", "A head ends its branch"]),
    (ROOT >> wb.Sum(), "Sum", ["gives Vector(4)", "needs a sequence", "Map"]),
    (ROOT >> wb.Expect(5), "Expect", ["gives Vector(4)", "needs Vector(5)"]),
    (ROOT >> wb.Linear(2) + wb.Linear(3), "Add", ["Vector(2)", "Vector(3)", "Linear"]),
    (wb.AllOf(STATES, ROOT) >> wb.Concat(), "Concat", ["Tree[Vector(4)]", "Broadcast()"]),
    (wb.AllOf(STATES, STATES >> wb.Words()) >> wb.Concat(), "Concat", ["in length", "Zip()"]),
    (ROOT >> wb.Broadcast() >> wb.Sum(), "Sum", ["Broadcast[Vector(4)]"]),
    (ROOT >> SHARED >> SHARED, "layer", ["(4,)", "(3,)", "do not share"]),
    (ROOT >> SHARED >> wb.Tanh().shared("layer"), "layer", ["Linear(3)", "Tanh()", "another name"]),
    (ROOT >> wb.Wire(a=wb.Use("b"), b=wb.Tanh()), "Wire/a", ["no earlier step", "'x'"]),
    (ROOT >> wb.Children("h"), "Children", ["not inside a BottomUp"]),
    (STATES >> wb.TopDown(h=wb.Parent("g")), "TopDown/h", ["no such step", "['x', 'h']"]),
    (STATES >> wb.RNN(h=wb.Previous("h")), "RNN", ["cannot be inferred", "Linear(100)"]),
    (ROOT >> wb.Classify(linear=False), "Classify", ["4 logits for 2 classes", "Linear(2)"]),
    (ROOT >> wb.Loss(), "Loss", ["needs one number"]),
    (COLUMN_AND_SCALAR >> wb.Get(0) - wb.Get(1), "Sub", ["Vector(1)", "Scalar", "broadcast"]),
    (COLUMN_AND_SCALAR >> torch.sub, "sub", ["[B, 1] against [B]", "squeeze"]),
    (COLUMN_AND_SCALAR >> nn.MSELoss(reduction="none"), "MSELoss", ["[B, 1] against [B]"]),
    (ROOT >> nn.Linear(5, 2), "Linear", ["gives Vector(4)", "5x2"]),
    (ROOT >> nn.Softmax(0), "Softmax", ["other rows of the batch"]),
    (ROOT >> torch.squeeze, "squeeze", ["one row for each row"]),
    (ROOT >> (lambda rows: rows * LOOSE_WEIGHT), "Function", ["never be trained", "Module"]),
    (wb.Get("score") >> abs, "abs", ["gives Python data", "Transform"]),
]


@pytest.mark.parametrize(("design", "path", "words"), MISFITS)
def test_a_type_error_names_the_block_both_sides_and_a_fix(design, path, words):
    with pytest.raises(wb.BlockTypeError) as caught:
        wb.Model(design, TREES)
    assert caught.value.path == path
    for expected in (f"'{path}'", *words):
        assert expected in str(caught.value)


def test_the_cases_of_a_recursion_must_agree():
    design = wb.Recursive(
        lambda encode: wb.OneOf(
            "kind",
            {
                "leaf": wb.Get("w") >> wb.Embed(width=300),
                "branch": wb.Get("child") >> encode >> wb.Linear(128),
            },
        )
    )
    with pytest.raises(wb.BlockTypeError) as caught:
        wb.Model(design, DICTS)
    assert str(caught.value).splitlines() == [
        "the cases of 'encode/OneOf' give two different types.",
        "",
        "  encode/leaf/Embed     gives Vector(300)",
        "  encode/branch/Linear  gives Vector(128)",
        "",
        "Either result can go to the next block, so they must agree.",
        "To use width 128, add `>> Linear(128)` to the case that gives Vector(300).",
    ]


def test_a_pair_is_not_silently_taken_for_two_examples():
    with pytest.raises(wb.BlockTypeError, match="Map"):
        wb.Model(CLASSIFIER, PAIRS)
    with pytest.raises(wb.BlockTypeError, match=r"Pad\(2\)"):
        wb.Model(wb.Map(ROOT) >> wb.Concat() >> wb.Classify("entailment"), PAIRS)
    with pytest.raises(wb.DataError, match="Compare"):
        wb.Model(wb.Map(ROOT) >> wb.Classify("entailment"), PAIRS)


ENCODE = wb.Get("x") >> dict_encoder() >> wb.Classify()
BINARY = wb.Embed("word", 2) >> wb.NaryTreeLSTM(2) >> wb.Root() >> wb.Classify()
WIDE = wb.Tree(list("abcd"), [2, 0, 2, 2], label="calm")
INDICES = wb.Get("x") >> wb.Map(wb.Embed(width=2, size=3)) >> wb.Sum() >> wb.Classify()
VECTOR = wb.Get("x") >> wb.Vector(2) >> wb.Classify()


def labelled(x):
    return {"x": x, "label": 0}


# The design, an example that fits and one that does not, the block, the node and the cause.
BAD_DATA = [
    (INDICES, labelled([0]), labelled([2, 3]), "Embed", 1, "index 3 is out of range"),
    (INDICES, labelled([0]), labelled([-1]), "Embed", 0, "index -1 is out of range"),
    (INDICES, labelled([0]), labelled(7), "Map", None, "needs a list"),
    (VECTOR, labelled([0, 1]), labelled([1]), "Vector", None, "needs shape (2,), but got (1,)"),
    (VECTOR, labelled([0, 1]), labelled(["a", "b"]), "Vector", None, "needs numbers"),
    (VECTOR, labelled([0, 1]), {"x": [0, 1]}, "Classify", None, "has no 'label'"),
    (ENCODE, DICTS[0], labelled(branch(leaf("a"), {"is_leaf": True})), "encode/True", 2, "key 'w'"),
    (ENCODE, DICTS[0], labelled(branch({"is_leaf": 7}, leaf("a"))), "encode/OneOf", 1, "key 7"),
    (CLASSIFIER, OWL, BATS, "Classify", None, "'busy' is not one of the model's classes"),
    (STATES >> wb.Classify(), OWL, BATS, "Classify", 1, "'busy' is not one of"),
    (CLASSIFIER, OWL, wb.Tree(["a"]), "ChildSumTreeLSTM/total/Children", None, "no heads yet"),
    (BINARY, OWL, WIDE, "NaryTreeLSTM/children/Pad", 1, "Binarise()"),
    (STATES >> wb.Span() >> wb.Classify(), BATS, OWL.replace(meta={"span": 3}), "Span", None, "3"),
    (ROOT >> wb.Regress(), OWL.replace(label=1), BATS, "Regress", None, "not a finite number"),
    (ROOT >> wb.Rate(), OWL.replace(label=1), OWL.replace(label=6), "Rate", None, "1 to 5"),
    (wb.Transform(int) >> wb.Scalar() >> wb.Loss(), "1", "x", "Transform", None, "ValueError"),
]


@pytest.mark.parametrize(("design", "good", "bad", "path", "node", "cause"), BAD_DATA)
def test_a_data_error_names_the_example_the_node_and_the_block(
    design, good, bad, path, node, cause
):
    with pytest.raises(wb.DataError) as caught:
        wb.Model(design, [good]).evaluate([good, good, bad, good])
    error = caught.value
    assert (error.example, error.node, error.path) == (2, node, path)
    assert str(error).startswith("example 2, " if node is None else f"example 2, node {node}")
    assert f"block '{path}'" in str(error)
    assert cause in str(error)


def test_data_that_refers_to_itself_is_refused():
    loop = branch(leaf("a"), branch(leaf("b"), None))
    loop["me"]["me"] = loop
    model = wb.Model(ENCODE, DICTS)
    for attempt in (ENCODE.eval, model.block().eval, lambda example: model.predict([example])):
        with pytest.raises(wb.DataError, match="refers to itself"):
            attempt(labelled(loop))


def test_data_may_hold_one_part_twice():
    twice = branch(leaf("a"), leaf("b"))
    model, copied = wb.Model(ENCODE, DICTS).eval(), branch(dict(twice), dict(twice))
    expected = model([labelled(copied)])
    torch.testing.assert_close(model([labelled(branch(twice, twice))]), expected)
    torch.testing.assert_close(model.block().eval(labelled(branch(twice, twice))), expected[0])


def test_a_recursion_that_never_ends_is_given_up(monkeypatch):
    monkeypatch.setattr("workbench.blocks.encoding.MAX_STEPS", 1000)
    growing = wb.Transform(lambda n: [n + 1, n + 2])
    design = wb.Recursive(lambda again: growing >> wb.Map(again) >> wb.Sum() >> wb.Linear(2))
    with pytest.raises(wb.DataError, match=r"example 0.*has not ended"):
        wb.Model(design, [0] * 100)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: wb.Linear(0), "at least 1"),
        (lambda: wb.ChildSumTreeLSTM(2.5), "whole width"),
        (lambda: wb.NaryTreeLSTM(2, arity=0), "arity"),
        (lambda: wb.Dropout(1.5), "from 0 to 1"),
        (lambda: wb.ChildSumTreeGRU(2, dropout_per="row"), '"element", "node" or "tree"'),
        (lambda: wb.Embed(300), "needs a width"),
        (lambda: wb.Embed("word", vectors="glove.txt"), "read_vectors"),
        (lambda: wb.Rate(low=5, high=1), "low to high"),
        (lambda: wb.Classify(weight=-1), "weight"),
        (lambda: wb.Tanh() >> wb.Linear, r"write Linear\(...\)"),
        (lambda: wb.Map({"a": wb.Scalar()}), "Record"),
        (lambda: wb.Recursive(wb.Tanh()), "lambda"),
        (lambda: wb.Model(CLASSIFIER, OWL), "Put a single example in a list"),
        (lambda: wb.Model(CLASSIFIER, []), "no examples"),
        (lambda: wb.Model(wb.Embed("wrd", 2), TREES), "no column 'wrd'; this tree has word"),
        (lambda: wb.Model(CLASSIFIER, [wb.Tree(["a"], [0])]), "nothing in the training data"),
        (lambda: wb.Model(CLASSIFIER, [OWL.replace(label=k / 7) for k in range(50)]), "Regress"),
    ],
)
def test_a_bad_argument_is_refused_at_once(make, words):
    with pytest.raises((TypeError, ValueError), match=words):
        make()


def test_an_empty_column_gets_a_warning():
    with pytest.warns(UserWarning, match="'Embed' finds no values"):
        wb.Model(wb.Embed("lemma", 2), TREES)
