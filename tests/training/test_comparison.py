import signal

import numpy as np
import pandas as pd
import pytest

import workbench as wb

from .small import DESIGN, At, few

BAG = wb.Embed("word", 16) >> wb.BagOfWords() >> wb.Classify()
QUICK = {"epochs": 2, "progress": False, "device": "cpu"}


def test_the_table_has_the_mean_and_spread_of_separate_runs():
    train, dev = few()
    test = dev[::2]
    designs = {"tree": DESIGN, "bag": (BAG, {"lr": 0.1})}
    comparison = wb.compare(designs, train, dev, test, **QUICK)
    alone = []
    for seed in range(3):
        model = wb.Model(BAG, train, seed=seed, device="cpu")
        wb.train(model, train, dev, epochs=2, lr=0.1, progress=False)
        alone.append(model.evaluate(test)["accuracy"])
    assert list(comparison.table.index) == ["tree", "bag"]
    row = comparison.table.loc["bag"]
    assert (row["mean"], row["std"]) == pytest.approx((np.mean(alone), np.std(alone, ddof=1)))
    assert [len(runs) for runs in comparison.runs.values()] == [3, 3]
    assert "6 of 6 runs, scored on test" in repr(comparison)


def test_folds_hold_each_example_out_once():
    examples = [{"word": f"w{n}", "label": n % 2} for n in range(12)]
    design = wb.Embed("word", 4) >> wb.Classify()
    comparison = wb.compare([design], examples, folds=3, **QUICK)
    assert list(comparison.scores["fold"]) == [1, 2, 3]
    unseen = [
        [run.model.encode([example]).unknown_share["Embed"] for example in examples]
        for run in comparison.runs[repr(design)]
    ]
    assert np.sum(unseen, axis=0).tolist() == [1] * 12
    assert np.sum(unseen, axis=1).tolist() == [4] * 3


def test_an_interrupt_keeps_the_finished_runs():
    def interrupt(run):
        if run.options.seed == 1:
            signal.raise_signal(signal.SIGINT)

    for epoch in (1, 2):
        comparison = wb.compare({"bag": BAG}, *few(), callbacks=[At(epoch, interrupt)], **QUICK)
        assert list(comparison.table["runs"]) == [epoch]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "dev=, test= or folds="),
        ({"folds": 1}, "folds must be"),
        ({"folds": 2, "seeds": 0}, "seeds must be"),
        ({"folds": 2, "checkpoint": "one.wb"}, "single run"),
    ],
)
def test_a_comparison_that_cannot_work_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        wb.compare([BAG], few()[0], **arguments)


def test_test_data_that_cannot_be_scored_is_refused_before_any_training():
    train, dev = few()
    strange, watcher = dev.with_labels(["?"] * len(dev)), At(1, lambda run: pytest.fail("trained"))
    with pytest.raises(wb.DataError, match="not one of the model's classes"):
        wb.compare([BAG], train, test=strange, callbacks=[watcher], **QUICK)


def test_a_data_frame_is_cross_validated_by_its_rows():
    frame = pd.DataFrame({"w": list("abcd") * 3, "label": [0, 1] * 6})
    scores = [
        wb.compare([wb.Embed("w", 4) >> wb.Classify()], data, folds=2, **QUICK).scores["score"]
        for data in (frame, frame.to_dict("records"))
    ]
    assert len(scores[0]) == 2 and scores[0].equals(scores[1])


def test_a_class_with_one_example_is_scored_in_its_fold_as_a_mistake():
    examples = [{"word": word, "label": word} for word in "ab" * 6 + "c"]
    design = wb.Embed("word", 4) >> wb.Classify()
    comparison = wb.compare([design], iter(examples), folds=3, **QUICK | {"epochs": 20, "lr": 0.1})
    assert sorted(comparison.scores["score"] < 1) == [False, False, True]
    models = [run.model for run in comparison.runs[repr(design)]]
    assert [model.classes for model in models] == [["a", "b", "c"]] * 3
    assert sorted(len(model.vocabularies["Embed"]) for model in models) == [2, 3, 3]
