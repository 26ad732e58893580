"""Data sets by name: generated ones, and published ones that are found on disk or downloaded."""

import operator
import os
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Self

from workbench import display

from . import downloads
from .addition import generate_addition
from .downloads import Entry
from .published import READERS
from .reading import read
from .reviews import generate_reviews
from .treebank import Treebank

REVIEWS_TRAIN_SIZE, REVIEWS_HELD_OUT_SIZE = 10_000, 1_000


@dataclass(frozen=True, repr=False)
class Dataset:
    """Three splits, each a Treebank or Pairs, and where they came from."""

    name: str
    train: Any
    dev: Any
    test: Any
    description: str
    licence: str
    credit: str
    synthetic: bool
    note: str = ""
    # The Python that gives these splits, if it is known. A changed copy does not inherit it.
    code: str = field(default="", init=False, compare=False)

    def made_by(self, code: str) -> Self:
        object.__setattr__(self, "code", code)
        return self

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Save each split's summary and first trees as one page that needs no network."""
        display.save_html(self, path)

    def __repr__(self) -> str:
        sizes = f"{len(self.train):,} train, {len(self.dev):,} dev, {len(self.test):,} test"
        about = f"{self.description}. {self.note}".strip()
        return f"{self.name}: {sizes}\n{about}\nLicence: {self.licence}\nCredit: {self.credit}"


def catalogue() -> list[Entry]:
    """List the data sets. An entry's `available` says whether it loads without a network."""
    return list(downloads.entries("datasets").values())


def dataset(name: str, *, size: int | None = None, seed: int | None = None) -> Dataset:
    """Return a data set with `.train`, `.dev` and `.test`.

    A synthetic set is generated from `seed` (default 0), with `size` training examples. A real
    one is read from the folder named by WORKBENCH_DATA if it is there, and else downloaded.
    """
    known = downloads.entries("datasets")
    entry = known.get(str(name).strip().lower())
    if entry is None:
        raise ValueError(
            f"there is no data set named {name!r}; choose from {', '.join(known)}, "
            "or read your own file with wb.read"
        )
    given = {"size": size, "seed": seed}
    options = {key: operator.index(value) for key, value in given.items() if value is not None}
    if options.get("size", 1) < 1 or options.get("seed", 0) < 0:
        raise ValueError(f"size must be 1 or more, and seed 0 or more, not {options}")
    code = f'wb.dataset("{entry.name}"{"".join(f", {k}={v}" for k, v in options.items())})'
    if entry.synthetic:
        return _GENERATORS[entry.name](entry, **options).made_by(code)
    if options:
        raise ValueError(
            f"{entry.name} is published as it is, so it takes no size or seed. "
            "For a part of it, slice or split its .train."
        )
    files = downloads.fetch(entry)
    train, dev, test = (READERS[entry.name](files, split) for split in ("train", "dev", "test"))
    return _dataset(entry, train, dev, test).made_by(code)


def _dataset(entry: Entry, train: Any, dev: Any, test: Any, note: str = "") -> Dataset:
    about = entry.description, entry.licence, entry.credit, entry.synthetic, note
    return Dataset(entry.name, train, dev, test, *about)


def _reviews(entry: Entry, size: int = REVIEWS_TRAIN_SIZE, seed: int = 0) -> Dataset:
    trees = generate_reviews(seed)
    # The held-out sets come first, so that they are the same at every size.
    test, dev = (Treebank(islice(trees, REVIEWS_HELD_OUT_SIZE)) for _ in range(2))
    return _dataset(entry, Treebank(islice(trees, size)), dev, test)


def _listops(entry: Entry, **options: int) -> Dataset:
    from .listops import generate_listops  # Only now: it needs numba, which is slow to import.

    (name,) = entry.files
    test = None
    note = (
        "The test set is generated. For the published one, run `workbench data listops`, or "
        f"save {entry.url}{name} in the folder {entry.folder} under WORKBENCH_DATA."
    )
    if downloads.on_disk(entry):
        test = read(downloads.fetch(entry)[name], format="listops")
        note = "The test set is the published one; train and dev are generated."
    return _dataset(entry, *generate_listops(**options, test=test), note)


def _addition(entry: Entry, **options: int) -> Dataset:
    return _dataset(entry, *generate_addition(**options))


_GENERATORS: dict[str, Any] = {"reviews": _reviews, "listops": _listops, "addition": _addition}
