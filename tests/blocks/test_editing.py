"""Edits of a design, the check after each, and the repairs on offer."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from workbench import AllOf, Children, Concat, Identity, Linear, Map, ReLU, Sum, Tanh, Use, Wire
from workbench.blocks import editing, fitting
from workbench.blocks.fitting import fit
from workbench.blocks.repairs import repairs

EMBED, HEAD = wb.Embed("word", 6), wb.Root() >> wb.Classify()
DESIGN = EMBED >> wb.ChildSumTreeLSTM(4) >> HEAD
CELL = (1, "inside", 0)
NESTED = Linear(1) >> AllOf(Linear(2) >> Linear(3), Map(Linear(4) >> Linear(5))) >> Linear(6)


@pytest.fixture(scope="module")
def trees():
    train = wb.dataset("reviews", size=30).train
    return wb.Treebank(tree.replace(node_labels=None) for tree in train)


def steps(design):
    return editing.get(design, CELL).steps


def test_removing_the_forget_gate_keeps_all_the_memory_and_the_other_weights(trees):
    edited = editing.remove(DESIGN, (*CELL, "forget"))
    assert steps(edited)["c"] == Use("input") * Use("candidate") + (Children("c") >> Sum())
    before, after = (wb.Model(design, trees).state_dict() for design in (DESIGN, edited))
    torch.testing.assert_close(after, {k: v for k, v in before.items() if "forget" not in k})
    assert "forget" in steps(DESIGN)


def test_swapping_keeps_the_settings_that_both_blocks_have():
    edited = editing.swap(DESIGN, (*CELL, "total", 1), wb.Max())
    assert steps(edited)["total"] == Children("h") >> wb.Max()
    cell = wb.NaryTreeLSTM(7, 3, dropout=0.5)
    assert editing.swap(cell, (0,), wb.DTRNN(128)) == wb.DTRNN(7, dropout=0.5)


def test_a_removed_step_takes_along_the_steps_that_only_it_fed():
    wire = Wire(a=Linear(2), b=Use("a") >> Tanh(), out=AllOf(Use("x"), Use("b")) >> Concat())
    assert editing.remove(wire, (0, "a")) == Wire(out=AllOf(Use("x")) >> Concat())
    shadowing = Wire(a=Linear(2), out=Wire(a=Tanh(), out=Use("a")))
    assert editing.remove(shadowing, (0, "a")) == Wire(out=shadowing.steps["out"])
    assert steps(editing.remove(DESIGN, (*CELL, "x")))["input"] == steps(DESIGN)["input"]


@pytest.mark.parametrize(
    ("design", "at", "left"),
    [
        (Tanh(), (0,), None),
        (Map(Tanh()), (0, "each", 0), Map(Identity())),
        (AllOf(Tanh(), ReLU()), (0, 0, 0), AllOf(ReLU())),
        (Tanh() * ReLU(), (0, "right"), Tanh()),
        (Linear(2) >> 2 * ReLU(), (1, "right", 0), Linear(2)),
        (wb.Optional(Tanh(), ReLU()), (0, "absent"), wb.Optional(Tanh())),
        (wb.Record({"a": Tanh(), "b": ReLU()}), (0, "a"), wb.Record({"b": ReLU()})),
        (wb.OneOf("k", {1: Tanh(), 2: ReLU()}), (0, 2, 0), wb.OneOf("k", {1: Tanh()})),
        (wb.Recursive(lambda f: f >> Tanh()), (0, "body", 1), wb.Recursive(lambda f: f)),
    ],
)
def test_what_is_left_when_a_slot_empties(design, at, left):
    assert editing.remove(design, at) == left


def test_steps_are_added_renamed_and_reordered(trees):
    renamed = editing.rename_slot(DESIGN, (*CELL, "c"), "memory")
    assert "'c'" not in repr(renamed)
    losses = [wb.Model(design, trees).eval().loss(trees) for design in (DESIGN, renamed)]
    assert losses[0] == losses[1]
    wire = editing.add_slot(Wire(x=Use("x") >> Tanh(), out=Use("x")), (0,), "new", ReLU())
    wire = editing.move_slot(editing.rename_slot(wire, (0, "x"), "y"), (0, "new"), 0)
    assert repr(wire) == "Wire(new=ReLU(), y=Use('x') >> Tanh(), out=Use('y'))"
    for name in ("h", "two words", "lambda", "self"):
        with pytest.raises(ValueError, match=repr(name)):
            editing.rename_slot(DESIGN, (*CELL, "c"), name)


def test_nesting_and_resizing():
    nested = editing.wrap(DESIGN, (1,), wb.Bidirectional(wb.ChildSumTreeGRU(9)))
    assert nested == EMBED >> wb.Bidirectional(wb.ChildSumTreeLSTM(4)) >> HEAD
    assert editing.unwrap(nested, (1,)) == DESIGN
    assert editing.insert(Map(Identity()), (0, "each", 1), Tanh()) == Map(Tanh())
    opened = wb.ChildSumTreeLSTM(4).open()
    assert editing.resize(opened, (0,), 4, 9) == wb.ChildSumTreeLSTM(9).open()


def test_every_use_of_a_shared_block_changes_alike():
    def twice(width):
        return AllOf(*[(Linear(width) >> Tanh()).shared("both")] * 2)

    assert editing.configure(twice(2), (0, 1, 0, "inside", 0), width=5) == twice(5)


def widths(design):
    return [block.width for _, block in editing.walk(design) if isinstance(block, Linear)]


@settings(max_examples=150)
@given(st.data())
def test_a_move_to_anywhere_loses_no_block_and_puts_it_before_its_target(data):
    places = [at for at, _ in editing.walk(NESTED)]
    at, to = data.draw(st.sampled_from(places)), data.draw(st.sampled_from(places))
    if to != at and to[: len(at)] == at:
        with pytest.raises(ValueError, match="inside itself"):
            editing.move(NESTED, at, to)
        return
    moved, now = editing.move(NESTED, at, to)
    block = editing.get(NESTED, at)
    assert editing.get(moved, now) == block
    own, order = widths(block), widths(NESTED)
    cut = order.index(widths(editing.get(NESTED, to))[0])
    ahead, behind = ([w for w in part if w not in own] for part in (order[:cut], order[cut:]))
    assert widths(moved) == ahead + own + behind


@pytest.mark.parametrize(
    "encoder",
    [
        wb.AttentiveTreeLSTM(4) >> wb.Root(),
        wb.Bidirectional(wb.DTRNN(4)) >> wb.Fractal(Linear(8), 2) >> wb.Root(),
        wb.BiLSTM(3) >> AllOf(*[Linear(2).shared("both")] * 2) >> Concat() >> torch.nn.Linear(4, 3),
    ],
)
def test_the_check_finds_the_types_and_sizes_of_the_real_model(trees, encoder):
    design = EMBED >> encoder >> wb.Classify()
    found, model = fit(design, trees), wb.Model(design, trees)
    assert found.total == sum(parameter.numel() for parameter in model.parameters())
    rows = {row.path: row for row in reversed(model.outline().rows)}
    for at, block in editing.walk(design):
        row = rows[found.sites[at].path]
        assert (found.gives(at), found.parameters(at)) == (row.gives, row.parameters), block
    assert fit(design).total is None


@pytest.mark.parametrize(
    ("design", "misfit", "repair"),
    [
        (editing.remove(DESIGN, (0,)), (0,), "Add Embed before it"),
        (editing.insert(DESIGN, (2,), wb.Scale()), (2,), "Remove Scale"),
        (editing.move(DESIGN, (2,), (1,))[0], (2,), "Move ChildSumTreeLSTM before Root"),
        (EMBED >> wb.NaryTreeLSTM(4) >> HEAD, (1,), "Start with Binarise"),
        (AllOf(EMBED, EMBED) >> wb.DTRNN(4) >> HEAD, (1,), "Add Concat before it"),
        (
            editing.configure(DESIGN, (*CELL, "input", 2), width=3),
            (*CELL, "c", 0, "left", 0),
            "End the left part with Linear(4)",
        ),
        (
            editing.remove(DESIGN, (*CELL, "total", 1)),
            (*CELL, "input", 1),
            "End the step total with Sum()",
        ),
    ],
)
def test_a_misfit_is_placed_and_its_first_repair_trains(trees, design, misfit, repair):
    found = fit(design, trees)
    assert found.misfit == misfit
    offered = repairs(found)
    assert next(iter(offered)) == repair
    for mended in offered.values():
        assert wb.Model(mended, trees).loss(trees).isfinite()


def test_a_huge_design_is_refused_without_being_built(trees):
    found = fit(editing.configure(DESIGN, (1,), width=100_000), trees)
    assert found.misfit == (1,)
    assert "the limit here is 1,000,000,000" in str(found.error)


def test_a_fault_found_in_a_sample_names_the_example_in_the_whole(monkeypatch):
    monkeypatch.setattr(fitting, "MOST_EXAMPLES", 5)
    examples = [{"x": 1.0}] * 20
    examples[8] = {}
    found = fit(wb.Get("x") >> wb.Scalar(), examples)
    assert (found.is_sample, found.error.example) == (True, 8)
