"""The work that a design is compiled to: what is hoisted, shared, skipped and fused."""

import pytest
import torch
from torch import nn

import workbench as wb
from workbench.engine.statements import Call, Fill, Kernel, Product, WeightGradient, in_order

EMBED, HIDDEN = 7, 5
# Ten nodes, four distinct words, eight arcs, and four nodes that have children.
TREES = wb.Treebank(
    [
        wb.Tree(["a", "b", "a", "c", "a", "b"], [0, 1, 1, 2, 2, 3], label=0),
        wb.Tree(["d", "a", "b", "a"], [0, 1, 1, 1], label=1),
    ]
)


def workspace_of(cell, embed=EMBED):
    design = wb.Embed("word", embed) >> cell >> wb.Root() >> wb.Classify()
    model = wb.Model(design, TREES, device="cpu")
    run = model.run(model.scores, next(model.encode(TREES).batches([[0, 1]])), True, dropout=True)
    return run.workspace


def statements(stages, in_loop, kind=object):
    chosen = (stage for stage in stages if (stage.loop is not None) == in_loop)
    return [s for stage in chosen for s in stage.statements if isinstance(s, kind)]


def forward_products(workspace, in_loop):
    """The rows, depth and width of each."""
    return sorted(
        (len(workspace.rows(product.given)), product.given.width, product.result.width)
        for product in statements(workspace.program.forward, in_loop, Product)
    )


@pytest.mark.parametrize("cell", [wb.ChildSumTreeLSTM, wb.ChildSumTreeGRU, wb.AttentiveTreeLSTM])
def test_only_what_depends_on_a_child_is_in_the_loop(cell):
    program = workspace_of(cell(HIDDEN)).program
    stages = [*program.forward, *program.backward]
    assert not statements(stages, True, Fill | WeightGradient)
    assert {product.weight.width for product in statements(stages, True, Product)} == {HIDDEN}


def test_the_input_is_multiplied_once_for_each_distinct_word():
    outside = forward_products(workspace_of(wb.ChildSumTreeLSTM(HIDDEN)), in_loop=False)
    assert outside == [(2, HIDDEN, 2), (4, EMBED, 4 * HIDDEN)]  # the head, and all four gates


def test_with_dropout_on_the_input_it_is_multiplied_for_each_node():
    outside = forward_products(workspace_of(wb.ChildSumTreeLSTM(HIDDEN, dropout=0.5)), False)
    assert max(rows for rows, depth, _ in outside if depth == EMBED) == 10


def test_leaves_skip_the_products_with_zero():
    inside = forward_products(workspace_of(wb.ChildSumTreeLSTM(HIDDEN)), in_loop=True)
    assert inside == [(4, HIDDEN, 3 * HIDDEN), (8, HIDDEN, HIDDEN)]


def cell_with(function):
    total = wb.Use("x") + (wb.Children("h") >> wb.Sum())
    return wb.BottomUp(h=total >> wb.Function(function))


def gated(rows):
    return torch.sigmoid(rows) * rows.exp() / (1 + rows.abs())


def test_a_users_function_joins_the_kernel_around_it():
    own, stock = (workspace_of(cell_with(f)).program for f in (gated, torch.tanh))
    for mine, theirs in [(own.forward, stock.forward), (own.backward, stock.backward)]:
        assert len(statements(mine, True, Kernel)) == len(statements(mine, True))
        assert len(statements(mine, True)) == len(statements(theirs, True))
    writes = (write for kernel in statements(own.forward, True) for write in kernel.members)
    assert {"sigmoid", "exp", "abs"} <= {expr.op for expr in in_order(w.value for w in writes)}


def test_a_users_linear_module_becomes_a_product():
    program = workspace_of(cell_with(nn.Sequential(nn.Linear(EMBED, EMBED), nn.Tanh()))).program
    assert statements(program.forward, True, Product)
    assert not statements(program.forward, True, Call)


def test_a_function_that_does_not_trace_is_called_once_a_wave():
    rows_seen = []

    def branching(rows):
        rows_seen.append(len(rows))
        return rows.tanh()

    assert len(statements(workspace_of(cell_with(branching)).program.forward, True, Call)) == 1
    assert rows_seen[-3:] == [6, 3, 1]
