"""Pausing, single steps and the readings."""

import pytest
import torch

import workbench as wb
from workbench.training.readings import MOST_READINGS, Reading, Readings

from .small import few, model_of, same_weights

OPTIONS = {"epochs": 2, "batch_size": 64, "dropout": "*/x=0,0.4", "lr_schedule": "1,0"}


def run_of(**options):
    return wb.Run(model_of(), *few(), **OPTIONS | options)


def test_single_steps_make_the_unbroken_run():
    run, unbroken = run_of(), run_of().fit()
    for step in range(1, unbroken.log.steps):
        assert (run.step().status, run.log.steps) == ("paused", step)
    assert run.step().status == run.step().status == "finished"
    assert same_weights(run.model, unbroken.model)
    assert run.curve == unbroken.curve


def test_a_pause_keeps_the_trained_weights_until_a_stop_averages_them():
    class Pause(wb.Callback):
        def on_epoch(self, run):
            run.pause()

    run, plain = run_of(callbacks=[Pause()]).fit(), run_of(callbacks=[Pause()], average=0).fit()
    assert run.status == "paused" and same_weights(run.model, plain.model)
    run.stop()
    assert run.status == "stopped" and not same_weights(run.model, plain.model)
    assert same_weights(run.fit().model, run_of().fit().model)


def test_readings_are_the_schedules_and_autograds_norms():
    run = run_of(lr=0.01, clip=1e-3)
    run.step().step()
    model, batch = run.model.train(), run._loop.next_batch()
    run.model.loss(batch).backward()
    squares = {}
    for name, weight in run.model.named_parameters():
        block = model.block_of(name)
        squares[block] = squares.get(block, 0) + float(weight.grad.square().sum())
    reading = run.step().readings.taken[-1]
    assert reading.norms == pytest.approx({k: v**0.5 for k, v in squares.items()}, rel=1e-4)
    assert reading.lr == pytest.approx(0.01 * (1 - reading.epoch / 2))
    assert max(reading.dropout.values()) == pytest.approx(0.4 * reading.epoch / 2)
    assert run.readings.to_frame()["step"].tolist() == [1, 2, 3]


def test_a_torch_optimizers_own_rate_is_read():
    run = run_of(optimizer=lambda groups: torch.optim.SGD(groups, lr=0.3))
    assert run.step().readings.taken[0].lr == 0.3


def test_a_long_run_keeps_few_readings_spread_over_all_of_it():
    readings = Readings()
    for step in range(1, 5001):
        readings.add(Reading(step, 0.0, 0.0, {}, {}))
    steps = readings.to_frame()["step"]
    assert len(steps) <= MOST_READINGS and (steps.iloc[0], steps.iloc[-1]) == (1, 5000)
    assert steps.diff().min() > 0 and steps.diff().max() < 5000 / 25


def test_a_run_too_quick_to_report_progress_is_still_read_all_along(monkeypatch):
    monkeypatch.setattr("workbench.training.loop.PROGRESS_SECONDS", 1e9)
    run = wb.Run(model_of(), few()[0][:100], epochs=3, batch_size=1, dropout="0,0.4@0.5,0").fit()
    read = run.readings.to_frame()
    assert (read["step"].iloc[0], read["step"].iloc[-1]) == (1, 300) and len(read) < 80
    assert read["step"].diff().max() <= 300 / 50
    assert read.filter(like="dropout").max().min() == pytest.approx(0.4, abs=0.01)
