"""Trying a block alone, and showing a design as Python and as an outline."""

import dataclasses
import json
import math
import operator

import pytest
import torch
from torch.testing import assert_close

import workbench as wb
from tests.blocks.examples import BATS, CLASSIFIER, DICTS, STATES, TREES, dict_encoder
from tests.engine import random_data, random_designs
from workbench.blocks.serialising import NeedsCode, from_json, to_json

NAMES = {
    name: getattr(wb, name) for name in wb.__all__ if name[0].isupper() and name != "Workbench"
}
NAMES |= {"torch": torch, "operator": operator}
DESIGNS = [
    CLASSIFIER,
    dict_encoder(),
    wb.Embed("word", 3, lower=False, min_count=2) >> wb.Dropout(0.5, "node").named("it's"),
    wb.Bidirectional(wb.NaryTreeLSTM(3, arity=3, dropout=0.1), wb.TopDownLSTM(2)).shared("both"),
    wb.Get(slice(1, None)) >> wb.Constant([1, -math.inf]) >> wb.OneHot(range(2, 4), strict=False),
    1 - (wb.Tanh() >> wb.Abs()) * -wb.Sigmoid() / (wb.Linear(2) + 2.5) >> wb.Rate("r", weight=2),
    wb.Record({("a", 1): wb.Optional(wb.Scalar(), wb.Zeros(()))}) >> wb.Classify(classes="ab"),
    *(cell(3).open() for cell in (wb.AttentiveTreeLSTM, wb.RNTN, wb.DTRNN, wb.BiLSTM)),
]


@pytest.mark.parametrize("design", DESIGNS)
def test_a_design_comes_back_from_its_repr_and_from_json(design):
    assert eval(repr(design), NAMES) == design
    assert from_json(json.loads(json.dumps(to_json(design, None))), None) == design


def test_a_random_design_comes_back_with_the_same_paths():
    names = NAMES | vars(random_data) | vars(random_designs)
    for design in map(random_designs.random_design, range(25)):
        again = eval(repr(design), names)
        assert repr(again) == repr(design)
        try:
            assert from_json(to_json(design, None), None) == again
        except NeedsCode:
            assert any(word in repr(design) for word in ("Function", "parity"))


def test_torch_functions_and_modules_are_shown_under_their_own_names():
    design = wb.Map(torch.tanh) >> torch.nn.functional.gelu >> torch.nn.Softmax(1)
    assert repr(design) == (
        "Map(Function(torch.tanh)) >> Function(torch.nn.functional.gelu) "
        ">> Function(torch.nn.Softmax(dim=1))"
    )


def test_a_block_cannot_be_changed():
    with pytest.raises(dataclasses.FrozenInstanceError):
        wb.Linear(3).width = 4


def test_one_blocks_result_is_the_next_ones_input():
    model, value = wb.Model(CLASSIFIER, TREES, device="cpu").eval(), BATS
    for path in ("Embed", "ChildSumTreeLSTM", "Root", "Classify"):
        value = model.block(path).eval(value)
    assert_close(value, model([BATS])[0])


def test_a_block_alone_has_the_weights_that_a_model_starts_with():
    parts = wb.AllOf(wb.Embed("word", 6), wb.Embed("tag", 2)).eval(BATS)
    assert [len(row) for row in wb.Concat().eval(parts)] == [8] * 4
    states = wb.ChildSumTreeLSTM(4).eval(wb.Embed("word", 6).eval(BATS))
    assert_close(torch.stack(states), wb.Model(STATES, [BATS], device="cpu").eval()([BATS]))


def test_a_gate_is_tried_on_a_nodes_input_and_its_children():
    model = wb.Model(CLASSIFIER, TREES, device="cpu")
    values = {path: torch.tensor(found.values) for path, found in model.record([BATS]).items()}
    x, h, forget = (values[f"ChildSumTreeLSTM/{step}"] for step in ("x", "h", "forget"))
    gates = model.block("ChildSumTreeLSTM/forget").eval(x[1], neighbours=[{"h": h[0]}, {"h": h[3]}])
    assert_close(torch.stack(gates), forget[:2])
    assert_close(model.block("Embed").eval("fly"), x[1])


def test_a_case_of_a_recursion_is_tried_alone():
    model = wb.Model(wb.Get("x") >> dict_encoder(), DICTS).eval()
    assert_close(model.block("encode/False").eval(DICTS[0]["x"]), model(DICTS)[0])


def test_a_wrong_path_or_input_is_explained():
    model = wb.Model(CLASSIFIER, TREES)
    with pytest.raises(KeyError, match="ChildSumTreeLSTM/forget"):
        model.block("forget")
    with pytest.raises(wb.DataError, match=r"'Classify': it takes Vector\(4\)"):
        model.block("Classify").eval(torch.ones(5))


def test_the_outline_shows_types_parameters_and_a_cells_named_steps():
    model = wb.Model(CLASSIFIER, TREES)
    assert str(model.outline()).splitlines() == [
        "block                gives            parameters",
        "Embed('word', 6)     Tree[Vector(6)]          48",
        "ChildSumTreeLSTM(4)  Tree[Vector(4)]         176",
        "  x                  Vector(6)",
        "  total              Vector(4)",
        "  input              Vector(4)                44",
        "  output             Vector(4)                44",
        "  candidate          Vector(4)                44",
        "  forget             Seq[Vector(4)]           44",
        "  c                  Vector(4)",
        "  h                  Vector(4)",
        "Root()               Vector(4)",
        "Classify()           Scores                   10",
    ]
    assert sum(parameter.numel() for parameter in model.parameters()) == 48 + 176 + 10
    assert "    Children('h')" in model.outline().text(full=True)


def test_an_outline_without_data_leaves_the_vocabularies_open():
    rows = [row for row in CLASSIFIER.outline().rows if row.depth == 0]
    assert [row.parameters for row in rows] == [None, 176, 0, None]
