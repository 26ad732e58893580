import io

import pytest

import workbench as wb
from workbench.cli import main
from workbench.trees import limits


@pytest.mark.parametrize(
    ("piped", "cause"),
    [
        (b"", "standard input has no sentences"),
        (b"\n \r\n", "standard input has no sentences"),
        (b"Fine.\nA caf\xe9.\n", "standard input, line 2: it is not UTF-8"),
        (b"Too much.\n" * 20, "over the limit"),
    ],
)
def test_standard_input_that_cannot_be_parsed_is_explained(monkeypatch, capsys, piped, cause):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped)))
    assert main(["parse", "-"]) == 2
    assert cause in capsys.readouterr().err


def test_an_empty_file_does_not_wipe_the_output(tmp_path, capsys):
    empty, out = tmp_path / "empty.txt", tmp_path / "out.conllu"
    empty.touch()
    out.write_text("earlier")
    assert main(["parse", str(empty), "--out", str(out), "--overwrite"]) == 2
    assert "no sentences" in capsys.readouterr().err and out.read_text() == "earlier"


@pytest.mark.parametrize(
    ("header", "columns"), [("Pairs\n\nID;A;B;Score\n", ("a", "b", "score")), ("", ("1", "2", "3"))]
)
def test_a_table_of_pairs_is_parsed_with_its_labels(header, columns, tmp_path):
    rows = "7;Owls hoot.;Crows sulk today.;1,5\n8;Bats fly.;;2\n9;We left.;They stayed.;4\n"
    (table := tmp_path / "pairs.csv").write_text(header + rows)
    flags = ["--text", columns[0], "--text", columns[1], "--label", columns[2]]
    command = ["parse", str(table), *flags, "--out", str(tmp_path / "pairs.conllu")]
    assert main(command) == 2
    with pytest.warns(UserWarning, match="skipped 1 of 3"):
        assert main([*command, "--skip-bad"]) == 0
    pairs = wb.read(tmp_path / "pairs.conllu")
    assert (pairs.labels, pairs[1].id) == ([1.5, 4], "9" if header else None)
    assert (pairs[0].b.text, pairs[1].a.heads) == ("Crows sulk today.", [2, 0, 2])
