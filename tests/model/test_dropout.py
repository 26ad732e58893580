import pytest
import torch
from torch.testing import assert_close

import workbench as wb
from tests.blocks.examples import TREES

CHAINS = [wb.Tree(["a"] * 10, range(10))] * 40
ONES = wb.Column("word") >> wb.Map(wb.Constant([1.0] * 12))


def dropped(design, seed=0, **options):
    model = wb.Model(design, CHAINS, device="cpu", **options)
    return model(next(model.encode(CHAINS, labelled=False).batches([range(len(CHAINS))], seed)))


@pytest.mark.parametrize("kernels", ["torch", "fused"])
@pytest.mark.parametrize(("per", "shared_axis"), [("element", None), ("tree", 1), ("node", 2)])
def test_dropout_drops_elements_whole_nodes_or_the_same_units_of_a_tree(kernels, per, shared_axis):
    mask = dropped(ONES >> wb.Dropout(0.2, per), kernels=kernels).reshape(40, 10, 12)
    assert mask.unique().tolist() == [0, 1.25]
    assert (mask == 0).float().mean() == pytest.approx(0.2, abs=0.06)
    for axis in range(3):
        assert bool((mask == mask.narrow(axis, 0, 1)).all()) == (axis == shared_axis)


def test_masks_follow_the_seed_and_differ_between_sites():
    design = ONES >> wb.AllOf(wb.Dropout(0.5), wb.Dropout(0.5))
    first, again, other = (dropped(design, seed) for seed in (1, 1, 2))
    assert_close(first, again)
    assert not torch.equal(*first)
    assert not torch.equal(first[0], other[0])


def test_dropping_everything_gives_zeros():
    assert not dropped(ONES >> wb.Dropout(1)).any()


def test_a_fractal_drops_either_path_but_never_both():
    design = ONES >> wb.Fractal(2 * wb.Identity(), 1, drop_path=0.5)
    assert dropped(design).unique().tolist() == [2, 3, 4]


@pytest.mark.parametrize("per", ["element", "node", "tree"])
def test_gradients_go_through_the_masks_of_the_forward_pass(per):
    cell = wb.ChildSumTreeLSTM(2, dropout=0.3, gate_dropout=0.3, dropout_per=per)
    model = wb.Model(wb.Embed("word", 2) >> cell >> wb.Classify(), TREES, device="cpu").double()
    assert {path.split("/")[1] for path in model.dropout} == {
        *("x", "input", "output", "candidate", "forget")
    }
    batch = next(model.encode(TREES).batches([[0, 1]], seed=3))
    assert torch.autograd.gradcheck(lambda *_: model.loss(batch), tuple(model.parameters()))
    assert model.loss(batch) != model.eval().loss(batch)


def test_predictions_never_use_dropout():
    def predictions(p):
        model = wb.Model(wb.Embed("word", 4) >> wb.Dropout(p) >> wb.Classify(), TREES)
        table = model.predict(TREES)
        assert model.training
        return table

    assert predictions(0.9).equals(predictions(0))
