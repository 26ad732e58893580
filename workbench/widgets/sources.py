"""The forms that load data: from the catalogue, a path, an upload or pasted text."""

import os
import re
import warnings
from collections.abc import Callable
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any

import ipywidgets

from workbench.trees import ReadError, read, read_text
from workbench.trees.catalogue import Dataset, catalogue, dataset

from .controls import Html, Message, button, on_change, row, set_visible
from .markup import tag
from .pasted import Pasted
from .splits import SPLITS, own_data
from .upload import Upload

_SPLIT_IN_NAME = re.compile(r"(?<![a-z])(train|dev|test)(?![a-z])")
_PASTE_HINT = "CoNLL-U, bracketed trees, a table with a header, or a sentence on each line"
MOST_REMARKS = 5
_LEFT_OUT = ("addition",)  # its labels are sequences for a transducer, which no click builds


class Sources(ipywidgets.Box):
    """Calls `loaded` with each dataset. What cannot be read is explained in `message`."""

    def __init__(self, loaded: Callable[[Dataset], None], message: Message) -> None:
        self._loaded, self._message = loaded, message
        self._entries = {entry.name: entry for entry in catalogue() if entry.name not in _LEFT_OUT}
        names = [(e.name + " (synthetic)" * e.synthetic, e.name) for e in self._entries.values()]
        self.name = ipywidgets.Dropdown(options=names, description="Dataset").add_class("wb-medium")
        self._about = Html()
        titles = ("Path", "Dev file (optional)", "Test file (optional)")
        self.paths = [ipywidgets.Text(description=title).add_class("wb-wide") for title in titles]
        self.paths[0].placeholder = "trees.conllu, sentences.xlsx, …"
        self.upload = Upload(self._receive, message)
        self._uploaded: list[Path] = []
        self.pasted = Pasted(hint=_PASTE_HINT)
        self.text_column = ipywidgets.Text(description="Text column", placeholder="tables only")
        self.second_column = ipywidgets.Text(description="Second column", placeholder="for pairs")
        self.sheet = ipywidgets.Text(description="Sheet", placeholder="workbooks only")
        self._columns = self.text_column, self.second_column
        self.skip_bad = ipywidgets.Checkbox(description="Skip broken sentences", indent=False)
        self._forms = {
            "Catalogue": (self._about, self._from_catalogue),
            "File": (row(*self.paths), self._from_paths),
            "Upload": (self.upload, self._from_upload),
            "Paste": (self.pasted, self._from_text),
        }
        self.source = ipywidgets.ToggleButtons(options=list(self._forms))
        self.load_button = button("Load", self.load, primary=True)
        last = row(self.name, *self._columns, self.sheet, self.skip_bad, self.load_button)
        about, *forms = (form for form, _ in self._forms.values())
        super().__init__([self.source, *forms, last, about])
        self.add_class("wb-section")
        on_change(self._arrange, self.source, self.name)
        self._arrange()

    def load(self) -> None:
        remarks: list[object] = []
        with self._message.catching("Loading…"), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            self._loaded(self._forms[self.source.value][1]())
            remarks = [warning.message for warning in caught if warning.category is UserWarning]
        if remarks:
            self._message.say("\n".join(map(str, remarks[:MOST_REMARKS])))

    def _arrange(self) -> None:
        entry, source = self._entries[self.name.value], self.source.value
        fetch = "" if entry.available else " Load downloads it."
        terms = tag("div", f"Licence: {entry.licence}. Credit: {entry.credit}.", class_="wb-muted")
        self._about.show(tag("div", f"{entry.description}.{fetch}", terms))
        for name, (form, _) in self._forms.items():
            set_visible(form, name == source)
        set_visible(self.name, source == "Catalogue")
        for control in (*self._columns, self.skip_bad):
            set_visible(control, source != "Catalogue")
        set_visible(self.sheet, source in ("File", "Upload"))

    @property
    def _reading(self) -> dict[str, Any]:
        first, second = (column.value.strip() for column in self._columns)
        text = [first, second] if first and second else first or second or None
        return {"text": text, "skip_bad": self.skip_bad.value}

    def _read(self, path: str | Path) -> Any:
        return read(path, sheet=self.sheet.value.strip() or None, **self._reading)

    def _code(self, function: str, source: str, **options: Any) -> str:
        """The Python that reads as the form does."""
        given = "".join(f", {k}={v!r}" for k, v in (options | self._reading).items() if v)
        return f"wb.{function}({source!r}{given})"

    def _read_code(self, path: str) -> str:
        return self._code("read", path, sheet=self.sheet.value.strip())

    def _from_catalogue(self) -> Dataset:
        return dataset(self.name.value)

    def _from_paths(self) -> Dataset:
        # A path copied from a file manager often comes in quotes.
        paths = [field.value.strip().strip('"') for field in self.paths]
        if not paths[0]:
            raise ValueError(f"Give a file's path, either whole or from {Path.cwd()}.")
        parts = {split: self._read(path) for split, path in zip(SPLITS, paths, strict=True) if path}
        code = {split: self._read_code(paths[SPLITS.index(split)]) for split in parts}
        return own_data(Path(paths[0]).name, parts, code)

    def _from_text(self) -> Dataset:
        if not self.pasted.value.strip():
            raise ValueError("Paste some trees or sentences first.")
        parts = {"train": read_text(self.pasted.value, **self._reading)}
        return own_data("pasted text", parts, {"train": self._code("read_text", self.pasted.value)})

    def _receive(self, files: list[Path]) -> None:
        self._uploaded = files
        self.load()

    def _from_upload(self) -> Dataset:
        files = self._uploaded
        if not files:
            raise ValueError("Choose a file first.")
        try:
            if any(".toks" in file.suffixes for file in files):
                parts, code = (
                    {"train": self._read(files[0].parent)},
                    {"train": self._read_code(".")},
                )
            else:
                groups = _by_split(files)
                parts = {split: reduce(add, map(self._read, groups[split])) for split in groups}
                code = {s: " + ".join(self._read_code(f.name) for f in groups[s]) for s in groups}
        except ReadError as error:  # the user knows the file by its name, not by our folder
            raise ReadError(os.path.basename(error.path), error.line, error.cause) from None
        name = files[0].name if len(files) == 1 else f"{len(files)} uploaded files"
        return own_data(name, parts, code)


def _by_split(files: list[Path]) -> dict[str, list[Path]]:
    """Files named for dev or test are those splits, if any other file is left to train on."""
    groups: dict[str, list[Path]] = {}
    for file in files:
        named = _SPLIT_IN_NAME.findall(file.name.lower())
        groups.setdefault(named[-1] if named else "train", []).append(file)
    return groups if "train" in groups else {"train": files}
