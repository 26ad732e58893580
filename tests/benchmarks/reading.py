"""Time reading a CoNLL-U file beside udapi (pip install udapi), each in turn, in one process.

python tests/benchmarks/reading.py [FILE]      # default: EWT train under WORKBENCH_DATA
"""

import gc
import os
import sys
import tempfile
import time
from pathlib import Path

import udapi

import workbench as wb
from workbench.trees.source import load

ROUNDS = 5


def read_and_use(path):
    """Columns are decoded on first use, so use the ones that a model reads."""
    trees = wb.read(path)
    for tree in trees:
        _ = tree.words, tree.parents, tree.relations, tree.tags
    return trees


def read_every_column(path):
    trees = wb.read(path)
    for tree in trees:
        _ = tree.heads, [tree.column(name) for name in tree.column_names]
    return trees


def seconds(read, path):
    gc.collect()
    start = time.perf_counter()
    kept = read(str(path))  # freeing it is not part of reading
    elapsed = time.perf_counter() - start
    del kept
    return elapsed


def main():
    if len(sys.argv) > 1:
        source = Path(sys.argv[1])
    else:
        source = next(Path(os.environ["WORKBENCH_DATA"]).glob("ud-english-ewt/*train.conllu*"))
    readers = {
        "udapi Document": udapi.Document,
        "wb.read": wb.read,
        "wb.read, then the columns a model uses": read_and_use,
        "wb.read, then every column": read_every_column,
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "unpacked.conllu"
        path.write_bytes(load(source))
        print(f"{source.name}, unpacked: {wb.read(path)}, best of {ROUNDS}")
        rounds = [[seconds(read, path) for read in readers.values()] for _ in range(ROUNDS)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    for name, elapsed in zip(readers, best, strict=True):
        print(f"{name:<40} {elapsed:6.3f} s  {elapsed / best[0]:5.0%} of udapi's time")


if __name__ == "__main__":
    main()
