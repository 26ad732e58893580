"""Turn a user's own examples into a dataset with train, dev and test."""

import os
from dataclasses import dataclass, replace
from typing import Any

from workbench.blocks.base import Block
from workbench.blocks.editing import walk
from workbench.training.examples import labels_of, take
from workbench.trees import Pair, Pairs, Tree, Treebank, read
from workbench.trees.catalogue import Dataset, catalogue, dataset
from workbench.trees.labels import has_node_labels
from workbench.trees.splitting import split_indices

SPLITS = ("train", "dev", "test")
HELD_OUT_SHARE = 0.1
FEWEST_TO_SPLIT = 10
SAMPLE_SIZE = 2000
NO_LABELS = "Nothing has a label yet. To train, choose a Label in the Data tab or in wb.read."


@dataclass(frozen=True, repr=False)
class OwnData(Dataset):
    """A dataset that remembers its parts as they were given, before any was split or left out."""

    given: Any = None


def as_dataset(data: Any) -> Dataset:
    """Accept a dataset or its name, a file, examples, or a tuple (train, dev[, test])."""
    if isinstance(data, Dataset):
        return data
    if isinstance(data, str) and data.strip().lower() in {entry.name for entry in catalogue()}:
        return dataset(data)
    if isinstance(data, str | os.PathLike):
        code = {"train": f"wb.read({os.fspath(data)!r})"}
        return own_data(os.path.basename(data), {"train": read(data)}, code)
    parts = data if isinstance(data, tuple) and len(data) <= len(SPLITS) else (data,)
    named = zip(SPLITS, parts, strict=False)
    return own_data(
        "your data", {name: _examples(part) for name, part in named if part is not None}
    )


def _examples(part: Any) -> Any:
    part = [part] if isinstance(part, Tree | Pair) else part
    if not isinstance(part, Treebank | Pairs | list):
        raise TypeError(
            "data must be a dataset, a dataset's name, a file, a Treebank, Pairs, a list of "
            f"examples or a tuple (train, dev, test), not a {type(part).__name__}"
        )
    for kind, collection in ((Tree, Treebank), (Pair, Pairs)):
        if isinstance(part, list) and part and isinstance(part[0], kind):
            return collection(part)
    return part


def own_data(name: str, given: dict[str, Any], code: dict[str, str] | None = None) -> OwnData:
    """Keep the splits that were given, and draw any other from train. `code` reads each of them."""
    if not len(given.get("train", ())):
        raise ValueError(f"{name} has no examples to train on")
    parts = {split: _with_a_label(part) for split, part in given.items()}
    notes = []
    if not len(parts["train"]):
        parts, notes = dict(given), [NO_LABELS]
    elif lost := sum(len(given[split]) - len(parts[split]) for split in given):
        notes.append(f"{lost:,} without a label are left out of train, dev and test.")
    train = parts["train"]
    missing = [split for split in SPLITS if split not in parts]
    if missing and len(train) >= FEWEST_TO_SPLIT:
        shares = [1 - HELD_OUT_SHARE * len(missing), *[HELD_OUT_SHARE] * len(missing)]
        drawn = split_indices(labels_of(train), shares, seed=0)
        parts |= {s: take(train, part) for s, part in zip(["train", *missing], drawn, strict=True)}
        notes.append(f"A seeded tenth is held out for {' and another for '.join(missing)}.")
    elif missing:
        notes.append("There are too few examples to hold any out.")
    splits = [parts.get(split, train[:0]) for split in SPLITS]
    data = OwnData(name, *splits, "", "", "", False, " ".join(notes), given)  # type: ignore[call-arg]
    reading = "".join(f"    {split!r}: {text},\n" for split, text in (code or {}).items())
    return data.made_by(reading and f"own_data({name!r}, {{\n{reading}}})")


def _with_a_label(examples: Any) -> Any:
    if isinstance(examples, list):
        return examples
    return examples.filter(lambda example: example.label is not None or has_node_labels(example))


def lacks_labels(data: Dataset, design: Block) -> bool:
    """A design may also read its labels elsewhere, as `Classify("tag")` does."""
    keys = {getattr(block, "label", None) for _, block in walk(design)}
    return "label" in keys and not len(_with_a_label(data.train))


def sample(examples: Any) -> Any:
    """Return evenly spaced examples, so that a large treebank opens as fast as a small one."""
    return examples[:: max(1, len(examples) // SAMPLE_SIZE)]


def sample_trees(examples: Treebank | Pairs) -> list[Tree]:
    some = sample(examples)
    return [tree for pair in some for tree in pair] if isinstance(some, Pairs) else list(some)


def relabelled(data: Dataset, key: str) -> Dataset:
    """Return the same examples, labelled by one of their comments or columns."""
    given = data.given if isinstance(data, OwnData) else splits_of(data)
    new = own_data(data.name, {split: _by_key(part, key) for split, part in given.items()})
    about = {
        name: getattr(data, name) for name in ("description", "licence", "credit", "synthetic")
    }
    return replace(new, **about).made_by(data.code and f"relabelled({data.code}, {key!r})")


def _by_key(examples: Any, key: str) -> Any:
    if isinstance(examples, Treebank) and any(key in tree.meta for tree in examples):
        # Node labels of another kind would be trained as classes of this one.
        examples = Treebank(
            tree.replace(node_labels=None) if has_node_labels(tree) else tree for tree in examples
        )
    return examples.with_labels(key)


def splits_of(data: Dataset) -> dict[str, Any]:
    """Return what there is to page through. "all" is a single file as it was, in its order."""
    whole = isinstance(data, OwnData) and len(data.given) == 1
    splits = {"all": data.given["train"]} if isinstance(data, OwnData) and whole else {}
    return splits | {name: getattr(data, name) for name in SPLITS if len(getattr(data, name))}
