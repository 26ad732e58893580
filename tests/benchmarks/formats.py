"""Time reading and writing each format, on 100 examples and on about two million words.

python tests/benchmarks/formats.py [conllu csv xlsx mrg vec]      # in CPU seconds
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import workbench as wb


def make(path, is_large):
    if path.suffix == ".vec":
        matrix = np.random.default_rng(0).normal(size=(200_000 if is_large else 100, 50))
        return wb.Vectors([f"w{row}" for row in range(len(matrix))], matrix.round(5)).write(path)
    trees = wb.dataset("sst" if path.suffix == ".mrg" else "gum").train
    copies = round(2_000_000 / sum(map(len, trees)))
    trees = wb.Treebank(list(trees) * copies) if is_large else trees[:100]
    if path.suffix not in (".csv", ".xlsx"):
        return trees.write(path)
    table = trees.meta[["sent_id", "text"]].assign(label=trees.labels)
    table["text"] = " " + table["text"]  # so that none is taken for a formula
    return (table.to_csv if path.suffix == ".csv" else table.to_excel)(path, index=False)


def timed(action, *arguments):
    start = time.process_time()
    return action(*arguments), time.process_time() - start


if __name__ == "__main__":
    wb.read_text("An owl.")  # imports nltk
    for kind in sys.argv[1:] or ["conllu", "csv", "xlsx", "mrg", "vec"]:
        for is_large in (False, True):
            with tempfile.TemporaryDirectory() as folder:
                make(path := Path(folder, f"in.{kind}"), is_large)
                found, reading = timed(wb.read_vectors if kind == "vec" else wb.read, path)
                again = path if kind in ("mrg", "vec") else path.with_name("out.conllu")
                writing = timed(found.write, again)[1]
            print(f"{kind:<7} read {reading:6.3f}  write {writing:6.3f}  {found}")
