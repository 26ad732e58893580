import subprocess
import sys

import pytest
import torch

import workbench as wb
from workbench.model.saving import LoadError

from .small import ENCODER, at_batch, few, model_of, same_weights

# Everything that has state: optimizer, average, max-change, schedules and torch's random numbers.
DESIGN = ENCODER >> torch.nn.Dropout(0.2) >> wb.Classify()
OPTIONS = {
    "epochs": 3,
    "batch_size": 16,
    "lr": 0.02,
    "average": 0.9,
    "max_change": 0.3,
    "clip": 1.0,
    "decay": 0.8,
    "dropout": "*=0,0.2,0 */forget*=0,0.3@0.75,0",
}


def run_of(**options):
    return wb.Run(model_of(DESIGN), *few(), **OPTIONS | options)


def assert_same(run, unbroken):
    assert same_weights(run.model, unbroken.model)
    assert (run.curve, run.findings) == (unbroken.curve, unbroken.findings)
    assert run.best_epoch == unbroken.best_epoch
    assert run.history.drop(columns="seconds").equals(unbroken.history.drop(columns="seconds"))
    assert run.max_change.equals(unbroken.max_change)


def train_until_killed(path):
    """Runs in another process, which waits in its 14th batch for the test to kill it."""
    from workbench.training import loop

    loop.PROGRESS_SECONDS = 0
    run = run_of(checkpoint=path, checkpoint_seconds=0)
    at_batch(run.model, 14, lambda: (print("waiting", flush=True), sys.stdin.read()))
    run.fit()


def test_a_killed_run_resumes_bit_for_bit(tmp_path):
    path = tmp_path / "run.wb"
    script = (
        f"import sys, torch; torch.set_num_threads({torch.get_num_threads()})\n"
        f"from {__name__} import train_until_killed; train_until_killed(sys.argv[1])"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, path], **pipes) as process:
        said = process.stdout.readline()
        process.kill()
    assert said == "waiting\n"
    run = run_of(checkpoint=path, resume=True)
    assert run.log.steps == 13
    assert_same(run.fit(), run_of().fit())


@pytest.mark.parametrize("optimizer", ["sgd", "adagrad", torch.optim.RMSprop])
def test_a_stopped_run_and_a_finished_one_resume(tmp_path, optimizer):
    saved = {"checkpoint": tmp_path / "run.wb", "resume": True, "optimizer": optimizer}
    first = run_of(**saved)
    at_batch(first.model, 19, first.stop)
    assert first.fit().status == "stopped"
    unbroken = run_of(optimizer=optimizer).fit()
    assert_same(run_of(**saved).fit(), unbroken)
    assert_same(run_of(**saved).fit(), unbroken)
    assert len(run_of(**saved, epochs=4).fit().history) == 4


def test_a_checkpoint_is_neither_overwritten_nor_mixed_up(tmp_path):
    path = tmp_path / "run.wb"
    train, dev = few()
    wb.Run(model_of(), train, dev, epochs=1, checkpoint=path).fit()
    before = path.read_bytes()
    with pytest.raises(FileExistsError, match="resume=True"):
        wb.Run(model_of(), train, dev, checkpoint=path)
    with pytest.raises(ValueError, match=r"its batch_size was 32, not 8"):
        wb.Run(model_of(), train, dev, checkpoint=path, resume=True, batch_size=8)
    with pytest.raises(ValueError, match="its training data differs"):
        wb.Run(model_of(), train[::-1], dev, checkpoint=path, resume=True)
    with pytest.raises(ValueError, match="design"):
        wb.Run(
            model_of(ENCODER >> wb.Tanh() >> wb.Classify()),
            train,
            dev,
            checkpoint=path,
            resume=True,
        )
    assert path.read_bytes() == before
    assert len(wb.load(path).predict(dev)) == len(dev)


def test_a_file_that_is_no_checkpoint_is_refused(tmp_path):
    path = tmp_path / "model.wb"
    model_of(DESIGN).save(path)
    with pytest.raises(LoadError, match="no run in it"):
        run_of(checkpoint=path, resume=True)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(LoadError, match=r"model\.wb"):
        run_of(checkpoint=path, resume=True)


def test_a_checkpoint_that_appears_after_the_start_is_not_replaced(tmp_path):
    path = tmp_path / "run.wb"
    first, second = (run_of(epochs=1, checkpoint=path, seed=seed) for seed in (0, 1))
    first.fit()
    written = path.read_bytes()
    with pytest.raises(FileExistsError, match="left as it is"):
        second.fit()
    assert path.read_bytes() == written


@pytest.mark.parametrize("name", ["a file/run.wb", "long" * 62 + ".wb"], ids=["no folder", "long"])
def test_a_path_that_cannot_be_written_is_refused_before_training(tmp_path, name):
    (tmp_path / "a file").touch()
    with pytest.raises(OSError, match="cannot be written"):
        run_of(checkpoint=tmp_path / name)
    run_of(checkpoint=tmp_path / "run.wb")
    assert [path.name for path in tmp_path.iterdir()] == ["a file"]
