import io
import json
import signal
import subprocess
import sys

import pandas as pd
import pytest
from torch.testing import assert_close

import workbench as wb
from tests.cli.running import ROOT, free_port
from workbench.cli import main
from workbench.training import ProgressBar
from workbench.trees.addition import addition
from workbench.trees.catalogue import Dataset

SMALL = ["--embedding", "16", "--hidden", "16", "--epochs", "2", "--device", "cpu"]


@pytest.fixture(scope="module")
def treebank(tmp_path_factory):
    """97 sentences as CoNLL-U, each labelled by a `# mood` comment."""
    sentences = []
    for tree in wb.dataset("reviews", size=97).train:
        rows = enumerate(zip(tree.words, tree.heads, tree.relations, strict=True), 1)
        lines = [f"{n}\t{word}\t_\t_\t_\t_\t{head}\t{rel}\t_\t_" for n, (word, head, rel) in rows]
        sentences.append("\n".join([f"# mood = {tree.label}", *lines, "", ""]))
    path = tmp_path_factory.mktemp("data") / "moods.conllu"
    path.write_text("".join(sentences), encoding="utf-8")
    return path


def train(*arguments):
    return main(["train", *map(str, arguments)])


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def weights(folder):
    return wb.load(folder / "model.wb", device="cpu").state_dict()


def test_train_leaves_a_model_and_a_report_and_never_overwrites_them(treebank, tmp_path, capsys):
    out = tmp_path / "run"
    assert train(treebank, "--label", "mood", "--test", treebank, "--out", out, *SMALL) == 0
    said = capsys.readouterr()
    assert "87 train, 10 dev, 97 test" in said.out and "100%" in said.err
    accuracy = wb.load(out / "model.wb").evaluate(wb.read(treebank, label="mood"))["accuracy"]
    assert json.loads((out / "scores.json").read_text())["test"]["accuracy"] == accuracy
    assert list(pd.read_csv(out / "history.csv")["epoch"]) == [1, 2]
    assert "ChildSumTreeLSTM" in (out / "report.html").read_text(encoding="utf-8")

    before = contents(out)
    assert train(treebank, "--label", "mood", "--out", out) == 2
    assert "--resume" in capsys.readouterr().err
    assert train("--resume", "--out", out, "--lr", "0.5") == 2
    assert "from another run" in capsys.readouterr().err
    assert contents(out) == before


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_resumes_with_its_own_arguments(
    treebank, tmp_path, monkeypatch, signal_number
):
    arguments = [treebank, "--label", "mood", *SMALL, "--option", "max_change=0.1"]
    monkeypatch.chdir(tmp_path)
    assert train(*arguments) == 0
    with monkeypatch.context() as patch:
        patch.setattr(ProgressBar, "on_epoch", lambda *_: signal.raise_signal(signal_number))
        assert train(*arguments) == 130
    assert len(pd.read_csv("run-2/history.csv")) == 1
    assert train("--resume", "--out", "run-2") == 0
    assert_close(weights(tmp_path / "run-2"), weights(tmp_path / "run-1"), atol=0, rtol=0)


def test_no_file_means_the_synthetic_reviews(tmp_path, capsys):
    assert train("--out", tmp_path, *SMALL, "--epochs", 1, "--batch-size", 500, "--quiet") == 0
    assert "reviews (synthetic)" in capsys.readouterr().out
    assert "test" in json.loads((tmp_path / "scores.json").read_text())


@pytest.mark.parametrize(
    ("labels", "head"), [(("good", "bad"), "Classify()"), ((0.5, 2.25), "Regress()")]
)
def test_a_table_of_sentences_trains_a_sequence_model(tmp_path, capsys, labels, head):
    rows = [
        f"It was {word} today;{label}"
        for word, label in zip(("fine", "awful"), labels, strict=True)
    ]
    (table := tmp_path / "mine.csv").write_text("\n".join(["Sentence;Class", *rows * 10]))
    arguments = [table, "--text", "sentence", "--label", "class", *SMALL]
    assert train(*arguments, "--out", tmp_path / "run") == 0
    assert f">> LSTM(16) >> {head}" in capsys.readouterr().out
    assert train(*arguments, "--out", tmp_path / "other", "--cell", "tree-gru") == 2
    assert "no heads" in capsys.readouterr().err


def test_pairs_train_a_shared_encoder(data_dir, tmp_path):
    assert train("sick", "--out", tmp_path, *SMALL, "--epochs", 1, "--batch-size", 100) == 0
    assert json.loads((tmp_path / "scores.json").read_text())["test"]["pearson"] > 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.conllu"], "neither a file nor one of the data sets"),
        (["FILE"], "--label KEY. Its keys are: mood"),
        (["FILE", "--label", "moods"], "mood"),
        (["FILE", "--label", "mood", "--lr", "-1"], "lr must be"),
        (["FILE", "--label", "mood", "--option", "colour=red"], "no training option 'colour'"),
        (["FILE", "--label", "mood", "--dropout", "nowhere=0,0.1"], "matches nothing"),
        (["FILE", "--label", "mood", "--dev-share", "1"], "--dev-share"),
        (["FILE", "--label", "mood", "--hidden", "0"], "at least 1"),
        (["--resume"], "no run to resume"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_nothing(treebank, tmp_path, capsys, arguments, cause):
    arguments = [treebank if argument == "FILE" else argument for argument in arguments]
    assert train(*arguments, "--out", tmp_path / "run") == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_a_broken_sentence_is_named_and_can_be_skipped(treebank, tmp_path, capsys):
    broken = tmp_path / "broken.conllu"
    broken.write_text(
        "# mood = positive\n1\tOh\t_\t_\t_\t_\t9\troot\t_\t_\n\n" + treebank.read_text()
    )
    arguments = [broken, "--label", "mood", "--out", tmp_path / "run", *SMALL]
    assert train(*arguments) == 2
    assert "broken.conllu, line 2" in capsys.readouterr().err
    assert train(*arguments, "--skip-bad") == 0
    assert "broken.conllu, line 2" in capsys.readouterr().out


def test_two_processes_match_one_on_the_joined_batches(treebank, tmp_path):
    # The last batch has one example, so the second process has none.
    arguments = [treebank, "--label", "mood", *SMALL, "--dev-share", 0, "--dev", treebank]
    arguments += [
        "--batch-size",
        24,
        "--optimizer",
        "sgd",
        "--option",
        "clip=0.5",
    ]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", 2]
    torchrun += ["--master-addr", "127.0.0.1", "--master-port", free_port()]
    line = [*torchrun, "-m", "workbench", "train", *arguments, "--out", tmp_path / "two"]
    done = subprocess.run(list(map(str, line)), capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Design:") == 1
    assert train(*arguments, "--out", tmp_path / "one") == 0
    assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"))
    one, two = (pd.read_csv(tmp_path / name / "history.csv")["loss"] for name in ("one", "two"))
    assert list(two) == pytest.approx(list(one), rel=1e-5)


def test_test_data_that_cannot_be_scored_is_refused_before_training(treebank, tmp_path, capsys):
    test, out = tmp_path / "test.conllu", tmp_path / "run"
    test.write_text(treebank.read_text("utf-8").replace("# mood = ", "# mood = x"), "utf-8")
    assert train(treebank, "--label", "mood", "--test", test, "--out", out, *SMALL) == 2
    assert "--test" in capsys.readouterr().err and not out.exists()


def test_resuming_without_the_checkpoint_keeps_the_trained_model(treebank, tmp_path, capsys):
    assert train(treebank, "--label", "mood", "--out", tmp_path, *SMALL) == 0
    (tmp_path / "checkpoint.wb").unlink()
    before = contents(tmp_path)
    assert train("--resume", "--out", tmp_path, "--epochs", 1) == 2
    assert "checkpoint.wb" in capsys.readouterr().err and contents(tmp_path) == before


def test_two_runs_started_together_do_not_share_a_folder(tmp_path, monkeypatch):
    from workbench.cli.run_folder import RunFolder

    monkeypatch.chdir(tmp_path)
    first, second = RunFolder({}), RunFolder({})
    first.record({"seed": 1})
    with pytest.raises(FileExistsError, match="Another run"):
        second.record({"seed": 2})
    assert json.loads((first.path / "arguments.json").read_text()) == {"seed": 1}


def test_addition_trains_a_transducer(tmp_path, monkeypatch, capsys):
    sums = wb.Treebank(addition(a, b) for a in range(5) for b in range(4))
    small = Dataset("addition", sums, sums[:4], sums[4:8], "", "", "", synthetic=True)
    monkeypatch.setattr(wb, "dataset", lambda name: small)
    assert train("addition", "--out", tmp_path / "run", *SMALL, "--epochs", 1) == 0
    assert train("--resume", "--out", tmp_path / "run", "--epochs", 2) == 0
    assert isinstance(wb.load(tmp_path / "run/model.wb"), wb.Transducer)
    assert "error_rate" in json.loads((tmp_path / "run/scores.json").read_text())["test"]
    assert train("addition", "--out", tmp_path / "other", "--cell", "lstm") == 2
    assert "not for a transducer" in capsys.readouterr().err


def test_output_in_a_windows_code_page_does_not_end_the_run(treebank, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252"))
    assert train(treebank, "--label", "mood", "--out", tmp_path / "δέντρο", *SMALL) == 0
    sys.stdout.flush()
    assert b"report.html" in written.getvalue()


def test_many_whole_numbers_are_scores_or_classes_only_if_the_user_says(tmp_path, capsys):
    rows = "".join(f"Owls hoot {n} times,{n * 5},owl\n" for n in range(20))
    (path := tmp_path / "scores.csv").write_text(f"text,score,bird\n{rows}")
    table = [path, "--text", "text", "--dev-share", 0, "--cell", "bag-of-words", *SMALL]
    assert train(*table, "--label", "score", "--out", tmp_path / "run") == 2
    assert "20 different whole numbers, from 0 to 95" in capsys.readouterr().err
    assert train(*table, "--label", "bird", "--task", "regress", "--out", tmp_path / "run") == 2
    assert "one is 'owl'" in capsys.readouterr().err
    for task, head in {"regress": "Regress()", "classify": "Classify()"}.items():
        assert train(*table, "--label", "score", "--task", task, "--out", tmp_path / task) == 0
        assert head in capsys.readouterr().out


def test_a_readers_advice_names_flags_that_work(treebank, tmp_path, capsys):
    with pd.ExcelWriter(book := tmp_path / "coded.xlsx") as writer:
        for sheet in ("first", "second"):
            rows = {"said": ["Owls hoot", "Crows sulk", "Bats fly"], "mood": ["glad", "sad", None]}
            pd.DataFrame(rows).to_excel(writer, sheet_name=sheet, index=False)
    pd.DataFrame({"a": ["x", "y"] * 48 + ["x"], "b": "z"}).to_csv(tmp_path / "l.csv", index=False)
    for given, flags in [
        ([book, "--text", "said", "--label", "mood"], [["--sheet", "second"], ["--skip-bad"]]),
        ([treebank, "--label", tmp_path / "l.csv"], [["--label-column", "a"]]),
    ]:
        given += ["--out", tmp_path / given[0].stem, "--dev-share", 0, *SMALL]
        for flag in flags:
            assert train(*given) == 2
            said = capsys.readouterr().err.splitlines()[-1]
            assert f"with {flag[0]}" in said and "=" not in said
            given += flag
        assert train(*given) == 0
