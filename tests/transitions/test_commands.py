import io
import json

import pytest

import workbench as wb
from tests.transitions.samples import random_trees
from workbench.cli import main


def test_train_resume_and_parse(tmp_path, capsys):
    source, run, out = (str(tmp_path / name) for name in ("trees.conllu", "run", "out.conllu"))
    trees = random_trees(20)
    trees.write(source)
    options = ["--task", "parse", "--hidden", "8", "--epochs", "1", "--quiet"]
    assert main(["train", source, "--out", run, *options]) == 0
    assert "System: arc-hybrid; 0 trees" in capsys.readouterr().out
    assert main(["train", "--resume", "--out", run, "--epochs", "2", "--quiet"]) == 0
    assert len((tmp_path / "run" / "history.csv").read_text().splitlines()) == 3
    assert "las" in json.loads((tmp_path / "run" / "scores.json").read_text())["dev"]

    assert main(["parse", source, "--model", run, "--out", out]) == 0
    assert list(wb.read(out)) == list(wb.load(tmp_path / "run" / "model.wb").parse(trees))
    assert main(["parse", source, "--model", run, "--out", source]) == 2
    assert "--overwrite" in capsys.readouterr().err


@pytest.mark.parametrize("piped", [False, True])
def test_parse_a_table_with_the_bundled_parser(tmp_path, capsys, monkeypatch, piped):
    table = "review,stars\nI loved it.,5\nThe café was cold.,1\n".encode()
    (tmp_path / "mine.csv").write_bytes(table)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(table)))
    source = "-" if piped else str(tmp_path / "mine.csv")
    assert main(["parse", source, "--text", "review", "--label", "stars"]) == 0
    parsed = wb.read_text(capsys.readouterr().out)
    assert parsed.labels == [5, 1]
    assert [tree.heads for tree in parsed] == [[2, 0, 2, 2], [2, 4, 4, 0, 4]]
