"""The folder that `workbench train` fills."""

import json
import os
from itertools import count
from pathlib import Path
from typing import Any

from workbench.files import replacing

PATH_ARGUMENTS = ("file", "dev", "test", "vectors", "label")


class RunFolder:
    """A new or empty folder, or with `resume` an earlier run's. Nothing else is written into."""

    def __init__(self, given: dict[str, Any]) -> None:
        self.resuming, self._given = given.get("resume", False), given
        if self.resuming and "out" not in given:
            raise ValueError("--resume needs --out, the folder of the run to go on with.")
        unused = (name for number in count(1) if not os.path.exists(name := f"run-{number}"))
        self.path = Path(given.get("out") or next(unused)).expanduser()
        self.checkpoint = self.path / "checkpoint.wb"
        self._record = self.path / "arguments.json"
        if self.path.is_file():
            raise NotADirectoryError(f"--out names a folder, and {self.path} is a file.")
        self._earlier = self.resuming and self._record.exists()
        if not self._earlier and self.path.is_dir() and any(self.path.iterdir()):
            resume = " Add --resume to go on with that run." if self._record.exists() else ""
            raise FileExistsError(f"{self.path} is not empty: choose another --out.{resume}")
        if self.resuming and not self._earlier and "file" not in given:
            raise FileNotFoundError(f"There is no run to resume in {self.path}.")
        if self._earlier and not self.checkpoint.exists() and self._has_epochs():
            raise FileNotFoundError(
                f"{self.checkpoint} is missing, and starting again would replace the model that "
                "is there. Choose another --out."
            )

    def _has_epochs(self) -> bool:
        history = self.path / "history.csv"
        return history.exists() and len(history.read_bytes().splitlines()) > 1

    def arguments(self) -> dict[str, Any]:
        """Return the arguments given now, over those of the run being resumed."""
        given = {k: v for k, v in self._given.items() if k not in ("out", "resume", "quiet")}
        for name in PATH_ARGUMENTS:
            if name in given and self._is_path(name, given[name]):
                given[name] = os.path.abspath(os.path.expanduser(given[name]))
        if not self._earlier:
            return given
        try:
            earlier = dict(json.loads(self._record.read_text(encoding="utf-8")))
        except (ValueError, TypeError) as error:
            raise ValueError(f"{self._record} is damaged: {error}") from None
        options = earlier.get("option", []) + given.get("option", [])
        return earlier | given | {"option": options}

    @staticmethod
    def _is_path(name: str, value: str) -> bool:
        # A folder that shares a data set's name, such as an earlier --out, does not hide it.
        from workbench.trees.catalogue import catalogue

        path = Path(value).expanduser()
        is_word = name == "label" or value.lower() in {entry.name for entry in catalogue()}
        return path.is_file() or (path.is_dir() and not is_word)

    def record(self, arguments: dict[str, Any]) -> None:
        if not self._earlier:
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                self._record.touch(exist_ok=False)
            except FileExistsError:
                raise FileExistsError(
                    f"Another run has just started in {self.path}: give each its own --out."
                ) from None
        self.write(self._record.name, json.dumps(arguments, indent=2) + "\n")

    def write(self, name: str, text: str) -> None:
        with replacing(self.path / name) as scratch:
            scratch.write_text(text, encoding="utf-8")
