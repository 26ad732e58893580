"""Read each published data set from its files, with the labels that it is known by."""

import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from .pairs import Pairs
from .reading import read
from .source import load_lines
from .treebank import Treebank

Files = dict[str, Path]  # by their names in the catalogue

TREC_CLASSES = ("description", "entity", "abbreviation", "human", "location", "number")
CR_CLASSES = ("negative", "positive")
_ESCAPE = re.compile(r"\\(?=[?()])")


def _sst(files: Files, split: str) -> Treebank:
    return read(files[f"{split}.txt"])


def _sick(files: Files, split: str) -> Pairs:
    # The reader wants one folder, but some files may be the user's and others downloaded.
    with TemporaryDirectory() as folder:
        table = {"train": "train", "dev": "trial", "test": "test_annotated"}[split]
        for name, path in files.items():
            if name.startswith((f"{split}/", f"SICK_{table}")):
                shutil.copyfile(path, Path(folder, path.name))
        return read(folder)


def _parsed_lines(name: str, classes: tuple[str, ...], files: Files, split: str) -> Treebank:
    """Line n of one file is "class number ||| text", and labels tree n of the other."""
    lines = load_lines(files[f"{name}.{split}.txt"])
    trees = read(files[f"{name}.{split}.txt.conll.out"])
    return Treebank(
        tree.replace(
            words=[_ESCAPE.sub("", word) for word in tree.words],
            label=classes[int(line.partition("|||")[0])],
        )
        for tree, line in zip(trees, lines, strict=True)
    )


def _ewt(files: Files, split: str) -> Treebank:
    trees = read(files[f"en_ewt-ud-{split}.conllu"])
    return trees.with_labels([tree.id.partition("-")[0] for tree in trees])


def _gum(files: Files, split: str) -> Treebank:
    return read(files[f"en_gum-ud-{split}.conllu"], label="s_type")


def _atis(files: Files, split: str) -> Treebank:
    return read(files[f"en_atis-ud-{split}.conllu"])


READERS: dict[str, Callable[[Files, str], Treebank | Pairs]] = {
    "sst": _sst,
    "sick": _sick,
    "trec": partial(_parsed_lines, "trec", TREC_CLASSES),
    "cr": partial(_parsed_lines, "cr", CR_CLASSES),
    "ewt": _ewt,
    "gum": _gum,
    "atis": _atis,
}
