"""Time the workbench and other libraries on the same work, and print Markdown tables.

Every contestant trains embeddings, a Tree-LSTM and a 5-way classifier with AdaGrad in float32, on
the same trees, in a process of its own. The best epoch counts, with its shuffling and batching.
The peers: pip install dynet38 pytorch-tree-lstm packaging psutil requests networkx
           pip install --no-deps dgl==1.1.3
"""

import argparse
import sys
import time

from .peers import PEERS
from .processes import Failed, fresh
from .rows import ROWS
from .sections import SECTIONS


def parse():
    parser = argparse.ArgumentParser(
        "python -m tests.benchmarks.speed",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    rows = {str(row): row for row in ROWS}
    lists = {"sections": [*SECTIONS], "rows": [*rows], "contestants": ["workbench", *PEERS]}
    add = parser.add_argument
    for name, names in lists.items():
        add(f"--{name}", nargs="+", choices=names, default=names, metavar="X", help=" ".join(names))
    sizes = [name for name, row in rows.items() if row.training and not row.binary]
    add("--size", choices=sizes, default=sizes[1], help="the row for fusion, first-point and busy")
    add("--trees", type=int, default=2048, help="in an epoch (default 2048); 0 for all")
    add("--epochs", type=int, default=3, help="after a warm-up (default 3)")
    add("--device", default="cpu", help="cpu (the default) or cuda")
    add("--kernels", default="auto", help="the workbench's: auto (the default), torch or fused")
    options = parser.parse_args()
    if options.epochs < 1 or options.trees < 0:
        parser.error("--epochs must be 1 or more, and --trees 0 or more")
    options.rows, options.size = [rows[name] for name in options.rows], rows[options.size]
    return options


def main():
    options, start, failed = parse(), time.perf_counter(), False
    trees = f"{options.trees:,}" if options.trees else "all the"
    machine = fresh("ours.machine", options.device)
    print(f"# Speed\n\n{machine}. {options.epochs} epochs of {trees} training trees.")
    for name in options.sections:
        lines = [f"\n## {SECTIONS[name].__doc__}\n"]
        try:
            lines.extend(SECTIONS[name](options))
        except Failed as error:
            lines.append(f"\nThis section failed:\n\n```\n{error}\n```")
            failed = True
        print(*lines, sep="\n", flush=True)
    print(f"\nThe run took {time.perf_counter() - start:.0f} s.")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
