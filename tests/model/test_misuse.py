"""Calls that would hand the generated kernels memory of the wrong size, and empty data."""

import copy

import pytest
import torch

import workbench as wb
from tests.blocks.examples import CLASSIFIER, PAIRS, STATES, TREES


@pytest.mark.parametrize("group", [[-2], [0, -1], [2], [], [0.5], [True, False], [[0, 1]]])
def test_a_batch_needs_the_numbers_of_real_examples(group):
    encoded = wb.Model(CLASSIFIER, TREES).encode(TREES)
    with pytest.raises(IndexError, match="from 0 to 1"):
        next(encoded.batches([[0], group]))


@pytest.mark.parametrize("call", ["loss", "forward", "gradients"])
def test_another_models_batch_is_refused(call):
    model = wb.Model(CLASSIFIER, TREES)
    batch = next(copy.deepcopy(model).encode(TREES).batches([[0, 1]]))
    with pytest.raises(ValueError, match="another model"):
        getattr(model, call)(batch)


@pytest.mark.parametrize("used", [False, True])
@pytest.mark.parametrize("block", ["Classify", "Embed"])
def test_a_resized_parameter_is_refused_and_a_replaced_one_is_used(block, used):
    model = wb.Model(CLASSIFIER, TREES)
    before, part = copy.deepcopy(model).predict(TREES), model.weights.at(block)
    if used:
        model.predict(TREES)
    original = part.weight
    part.weight = torch.nn.Parameter(original.repeat(1, 1000))
    with pytest.raises(ValueError, match=f"'{block}.weight' has shape"):
        model.predict(TREES)
    part.weight = torch.nn.Parameter(original * 2)
    assert not model.predict(TREES).equals(before)
    part.weight = original
    assert model.predict(TREES).equals(before)


@pytest.mark.parametrize(
    ("design", "data", "nodes"),
    [
        (CLASSIFIER, TREES, False),
        (STATES >> wb.Classify(), TREES, False),
        (STATES >> wb.Classify(), TREES, True),
        (STATES >> wb.Classify("tag"), TREES, False),
        (wb.Map(STATES >> wb.Root()) >> wb.AllOf(wb.Similarity(), wb.Entailment()), PAIRS, False),
    ],
)
def test_no_examples_give_no_predictions_under_the_usual_columns(design, data, nodes):
    model = wb.Model(design, data)
    for nothing in (data[:0], []):
        found = model.predict(nothing, nodes)
        assert (len(found), list(found)) == (0, list(model.predict(data, nodes)))
    with pytest.raises(wb.DataError, match="no examples"):
        model.evaluate(data[:0])
