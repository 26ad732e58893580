"""Print the seconds that every feature takes, on 300 trees and on ten times a usual treebank.

    python -m tests.benchmarks.interfaces [--sizes 300 125000] [--only Python widgets]

The trees are made from the treebanks under WORKBENCH_DATA. An untimed first round loads the
libraries and compiles the kernels; every command still starts its own process.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from . import inputs
from .features import INTERFACES


def processor_seconds():
    return time.process_time() + sum(os.times()[2:4])


def measure(size, interfaces, clock):
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        files = inputs.write(Path(folder), size)
        for interface in interfaces:
            start = clock()
            for feature in INTERFACES[interface](files):
                seconds[interface, feature] = clock() - start
                print(f"{size:,} trees, {interface}: {feature}", file=sys.stderr)
                start = clock()
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[300, 125_000])
    parser.add_argument("--only", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--cpu", action="store_true", help="count processor time, not the clock's")
    arguments = parser.parse_args()
    clock = processor_seconds if arguments.cpu else time.perf_counter
    measure(200, arguments.only, clock)
    columns = {f"{size:,} trees": measure(size, arguments.only, clock) for size in arguments.sizes}
    print(pd.DataFrame(columns).round(2).to_string())


if __name__ == "__main__":
    main()
