import io

import pytest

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
