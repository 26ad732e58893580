"""Take files from the browser in pieces: Jupyter drops the connection at a 10 MB message."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import traitlets

from workbench.trees.limits import MAX_FILE_BYTES

from .assets import module
from .controls import Message
from .scripted import Scripted


class Upload(Scripted):
    """A drop zone. `receive` gets the files' paths, which last until the next upload."""

    _esm = module("upload.js")
    most_bytes = traitlets.Int(MAX_FILE_BYTES).tag(sync=True)  # of all the files together
    most_files = traitlets.Int(100).tag(sync=True)

    def __init__(self, receive: Callable[[list[Path]], None], message: Message) -> None:
        super().__init__()
        self._receive, self._message = receive, message
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._complete = False
        self.on_msg(self._take)

    def _take(self, _: object, content: dict[str, Any], pieces: list[memoryview]) -> None:
        try:
            if content["step"] == "begin":
                self._discard()
                self._complete = True
            if self._complete:
                self._complete = False
                with self._message.catching():
                    self._store(content, pieces)
                    self._complete = True
            if self._complete and self._folder and content["step"] == "end":
                self._receive(sorted(Path(self._folder.name).iterdir()))
        finally:
            self.send({})

    def _store(self, content: dict[str, Any], pieces: list[memoryview]) -> None:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="workbench-upload-")
        if content["step"] == "piece":
            with (Path(self._folder.name) / Path(content["name"]).name).open("ab") as file:
                file.writelines(pieces)

    def _discard(self) -> None:
        if self._folder:
            self._folder.cleanup()
        self._folder = None

    def close(self) -> None:
        self._discard()
        super().close()
