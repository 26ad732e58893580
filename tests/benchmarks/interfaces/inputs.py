"""Files that nothing was tuned on: Latin, Hebrew and Vietnamese trees, as many as are wanted."""

import os
import random
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

import workbench as wb

TREEBANKS = ["ud-latin-perseus", "ud-ancient-hebrew-ptnk", "ud-vietnamese-vtb"]


@dataclass
class Files:
    trees: Path  # CoNLL-U, labelled by the comment `kind`
    table: Path  # the first tenth of the sentences, as raw text
    folder: Path


def endless_trees():
    """After each round the rarer words change, so the vocabulary grows as in a larger corpus."""
    root = Path(os.environ["WORKBENCH_DATA"])
    paths = [path for name in TREEBANKS for path in sorted((root / name).glob("*.conllu*"))]
    trees = [tree for path in paths for tree in wb.read(path)]
    random.Random(0).shuffle(trees)
    for round_ in count():
        for tree in trees:
            words = [f"{word}{round_}" if len(word) > 8 else word for word in tree.words]
            kind = "verbal" if tree.tags[tree.heads.index(0)] == "VERB" else "nominal"
            columns = {"relations": tree.relations, "tags": tree.tags, "meta": {"kind": kind}}
            yield wb.Tree(words, tree.heads, **columns)


def write(folder, size):
    import pandas as pd

    trees = wb.Treebank(islice(endless_trees(), size))
    files = Files(folder / "trees.conllu", folder / "sentences.csv", folder)
    trees.write(files.trees)
    rows = [(" ".join(tree.words), tree.meta["kind"]) for tree in trees[: size // 10]]
    pd.DataFrame(rows, columns=["sentence", "kind"]).to_csv(files.table, index=False)
    return files
