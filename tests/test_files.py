import os
from pathlib import Path

import pytest

from workbench import files


def write(path, text):
    with files.replacing(path) as scratch:
        scratch.write_text(text)


@pytest.mark.parametrize("refusals", [2, 100])
def test_a_file_that_windows_holds_open_is_waited_for(tmp_path, monkeypatch, refusals):
    write(path := tmp_path / "history.csv", "old")
    left, replace = [*range(refusals)], Path.replace

    def locked(scratch, target):
        if left:
            raise PermissionError(left.pop())
        replace(scratch, target)

    monkeypatch.setattr(Path, "replace", locked)
    monkeypatch.setattr(files.time, "sleep", lambda _: None)
    if refusals == 2:
        write(path, "new")
    else:
        with pytest.raises(PermissionError, match=r"history\.csv .* another program"):
            write(path, "new")
    assert path.read_text() == ("new" if refusals == 2 else "old")
    assert list(tmp_path.iterdir()) == [path]


def test_a_private_file_stays_private(tmp_path):
    write(path := tmp_path / "mine.conllu", "old")
    path.chmod(0o600)
    mode = os.stat(path).st_mode
    write(path, "new")
    assert (path.read_text(), os.stat(path).st_mode) == ("new", mode)
