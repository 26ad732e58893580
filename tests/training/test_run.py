import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
import torch

import workbench as wb
from workbench.training import TrainingWarning

from .small import DESIGN, ENCODER, At, at_batch, few, model_of, same_weights

OPTIONS = {"epochs": 3, "batch_size": 16, "average": 0.9, "dropout": "*/x=0,0.3,0"}


def run_of(model=None, **options):
    return wb.Run(model or model_of(), *few(), **OPTIONS | options)


@pytest.fixture(scope="module")
def unbroken():
    return run_of().fit()


def assert_same(run, unbroken):
    assert run.status == "finished"
    assert same_weights(run.model, unbroken.model)
    assert run.curve == unbroken.curve
    assert run.history.drop(columns="seconds").equals(unbroken.history.drop(columns="seconds"))


def test_a_run_learns_and_reports(capsys):
    train, dev = few()
    run = wb.train(
        model_of(), train, dev=dev, epochs=5, batch_size=25, optimizer="adagrad", lr=0.05
    )
    history = run.history
    assert list(history["epoch"]) == [1, 2, 3, 4, 5]
    assert {"loss", "seconds", "dev_loss", "dev_accuracy"} <= set(history)
    assert history["loss"].is_monotonic_decreasing and (history["seconds"] > 0).all()
    assert run.curve[-1][0] == 5 and run.progress == 1
    assert "100%" in capsys.readouterr().err


def test_an_epochs_loss_is_the_mean_over_its_examples():
    train = [{"x": [float(n)], "label": n % 2} for n in range(10)]
    model = model_of(wb.Get("x") >> wb.Vector(1) >> wb.Classify(), train)
    run = wb.Run(model, train, epochs=1, batch_size=4, lr=0).fit()
    assert run.history["loss"][0] == pytest.approx(model.evaluate(train)["loss"])


def test_the_same_seed_gives_the_same_run(unbroken):
    assert_same(run_of().fit(), unbroken)
    assert not same_weights(run_of(seed=1).fit().model, unbroken.model)


def test_diagnosis_changes_nothing(unbroken):
    assert_same(run_of(diagnose=False).fit(), unbroken)


def test_torchs_random_numbers_are_the_runs_own():
    design = ENCODER >> torch.nn.Dropout(0.5) >> wb.Classify()
    models = []
    for seed in (1, 2):
        before = torch.manual_seed(seed).get_state()
        models.append(run_of(model_of(design), epochs=1).fit().model)
        assert torch.equal(torch.get_rng_state(), before)
    assert same_weights(*models)


def test_the_model_ends_at_its_best_epoch_and_patience_ends_the_run():
    run = run_of(epochs=40, lr=0.05, patience=3).fit()
    assert len(run.history) == run.best_epoch + 3 < 40
    best = run.history.iloc[run.best_epoch - 1]
    assert best["dev_accuracy"] == run.history["dev_accuracy"].max()
    assert run.model.evaluate(few()[1])["loss"] == pytest.approx(best["dev_loss"])
    assert len(run.fit(epochs=2).history) == best["epoch"] + 5


def test_more_epochs_go_on_from_the_last_weights():
    constant = {"dropout": None, "lr_schedule": None}
    assert_same(run_of(epochs=1, **constant).fit().fit(epochs=2), run_of(**constant).fit())


def test_weights_changed_between_fits_stand():
    run = wb.Run(model_of(), few()[0], epochs=1, average=0.9, freeze="Embed").fit()
    weight = next(each for name, each in run.model.named_parameters() if "Classify" in name)
    weight.detach().fill_(7)
    run.fit(epochs=1)
    assert weight.min() > 6


def test_a_run_stopped_from_another_thread_resumes_exactly(unbroken):
    run = run_of()

    def stop():
        thread = threading.Thread(target=run.stop)
        thread.start()
        thread.join()
        with pytest.raises(RuntimeError, match="already training"):
            run.fit()

    at_batch(run.model, 11, stop)
    assert run.fit().status == "stopped"
    assert run.log.steps == 11 and len(run.history) == 1
    assert_same(run.fit(), unbroken)


@pytest.mark.parametrize(("presses", "steps"), [(1, 5), (2, 4)])
def test_an_interrupt_stops_between_steps(unbroken, presses, steps):
    run = run_of()
    at_batch(run.model, 5, lambda: [signal.raise_signal(signal.SIGINT) for _ in range(presses)])
    assert run.fit().status == "stopped" and run.log.steps == steps
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert len(run.model.predict(few()[1])) == 60
    assert_same(run.fit(), unbroken)


def test_no_number_of_interrupts_splits_a_step(unbroken):
    run = run_of()
    optimizer = run._loop.optimizer
    update = optimizer._update

    def interrupted(*arguments, **scalars):
        optimizer._update = update
        update(*arguments, **scalars)
        for _ in range(3):
            signal.raise_signal(signal.SIGINT)

    interrupted.states = update.states
    optimizer._update = interrupted
    assert run.fit().status == "stopped" and run.log.steps == 1
    assert_same(run.fit(), unbroken)


@pytest.mark.parametrize(
    "exhaust", [lambda: torch.empty(2**60, dtype=torch.uint8), lambda: np.ones(2**58)]
)
def test_running_out_of_memory_gives_advice_and_keeps_the_model(unbroken, exhaust):
    run = run_of()
    at_batch(run.model, 12, exhaust)
    with pytest.warns(TrainingWarning, match="batch_size=8"):
        run.fit()
    assert run.status == "failed" and run.findings[0].kind == "out_of_memory"
    assert run.model.evaluate(few()[1])["loss"] == pytest.approx(run.history["dev_loss"][0])
    assert_same(run.fit(), unbroken)


def test_callbacks_hear_each_event_even_when_one_fails():
    heard = []

    class Listener(wb.Callback):
        def on_start(self, run):
            heard.append(("start", run.status))

        def on_progress(self, run):
            heard.append(("progress", len(run.curve)))

        def on_epoch(self, run):
            heard.append(("epoch", len(run.history)))

        def on_end(self, run):
            heard.append(("end", run.status))

    run = run_of(callbacks=[Listener(), At(2, lambda run: 1 / 0)], freeze="Embed")
    with pytest.raises(ZeroDivisionError):
        run.fit()
    assert heard[:2] == [("start", "running"), ("progress", 1)]
    assert [e for e in heard if e[0] != "progress"][1:] == [
        ("epoch", 1),
        ("epoch", 2),
        ("end", "failed"),
    ]
    assert all(weight.requires_grad for weight in run.model.parameters())
    assert not any(run.model.dropout.values())


def test_balanced_class_weights_even_out_a_rare_class():
    train = [{"x": [0.0], "label": "rare" if n < 10 else "common"} for n in range(100)]

    def chance_of_rare(**options):
        model = model_of(wb.Get("x") >> wb.Vector(1) >> wb.Classify(), train)
        wb.Run(
            model,
            train,
            epochs=80,
            average=0,
            batch_size=100,
            optimizer="sgd",
            lr=0.5,
            momentum=0.5,
            **options,
        ).fit()
        assert model.class_weights is None
        return model.predict(train[:1])["p(rare)"][0]

    assert chance_of_rare() == pytest.approx(0.1, abs=0.02)
    assert chance_of_rare(class_weights="balanced") == pytest.approx(0.5, abs=0.02)
    assert chance_of_rare(class_weights={"rare": 3}) == pytest.approx(0.25, abs=0.02)


def test_tensorboard_gets_the_history(require, tmp_path):
    require("tensorboard")
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    run = run_of(tensorboard=tmp_path).fit()
    events = EventAccumulator(str(tmp_path)).Reload()
    logged = [event.value for event in events.Scalars("epoch/dev_accuracy")]
    assert logged == pytest.approx(list(run.history["dev_accuracy"]))
    assert len(events.Scalars("loss_by_example")) == len(run.curve)


def test_training_needs_neither_widgets_nor_torchs_compiler():
    script = (
        "import sys, workbench as wb\n"
        "from tests.training.small import few, model_of\n"
        "wb.train(model_of(), *few(), epochs=1)\n"
        "print({'ipywidgets', 'plotly', 'nltk', 'torch._dynamo'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "set()"


def test_common_mistakes_say_what_to_do():
    with pytest.raises(TypeError, match=r"wb\.Model\(design, train\)"):
        wb.train(DESIGN, few()[0])
    with pytest.raises(TypeError, match=r"data\.train"):
        wb.train(model_of(), wb.dataset("reviews", size=10))


def test_a_weight_for_something_that_is_no_class_is_refused():
    with pytest.raises(ValueError, match="'postive'"):
        wb.Run(model_of(), few()[0], class_weights={"postive": 3})


def test_balanced_weights_follow_a_classifier_that_reads_another_field():
    trees = [wb.Tree(["a"], [0], label=1.5, meta={"kind": kind}) for kind in "xxxy"]
    model, seen = model_of(ENCODER >> wb.Classify("kind"), trees), []
    watcher = At(1, lambda run: seen.append(model.class_weights))
    wb.Run(model, trees, epochs=1, class_weights="balanced", callbacks=[watcher]).fit()
    assert seen == [pytest.approx({"x": 2 / 3, "y": 2})]


def test_a_run_does_not_train_parameters_that_its_model_has_dropped():
    model = model_of()
    run = wb.Run(model, few()[0], epochs=1)
    model.load_state_dict(model_of(seed=1).state_dict(), assign=True)
    with pytest.raises(RuntimeError, match="replaced"):
        run.fit()


def test_a_run_does_not_go_on_in_another_precision():
    run = wb.Run(model_of(), few()[0], epochs=1).step()
    run.model.double()
    with pytest.raises(RuntimeError, match="converted"):
        run.fit()


def test_dev_data_without_the_first_heads_labels_is_named_as_the_cause():
    train = [{"x": [1.0], "a": k % 2, "b": k % 3} for k in range(6)]
    design = wb.Get("x") >> wb.Vector(1) >> wb.AllOf(wb.Classify("a"), wb.Classify("b"))
    with pytest.raises(ValueError, match="no labels for the first head"):
        wb.Run(model_of(design, train), train, [{"x": [1.0], "b": 1}]).fit()


def test_generators_train_like_lists_and_a_spent_one_is_explained():
    train, dev = few()
    listed, generated = model_of(), model_of()
    wb.train(listed, train, dev, epochs=2, progress=False)
    trees = (tree for tree in train)
    wb.train(generated, trees, iter(dev), epochs=2, progress=False)
    assert same_weights(listed, generated)
    with pytest.raises(wb.DataError, match="read only once"):
        wb.train(generated, trees)
