"""Check every GPU path on this machine's card, and then time it.

With --device cpu, the fused kernels run in Triton's interpreter and are compiled for an H100.
"""

import argparse
import os
import subprocess
import sys
import time
import traceback
import warnings
from contextlib import nullcontext
from importlib.metadata import version

import torch

from tests.gpu import checks
from tests.gpu.absent_card import triton_everywhere
from workbench.engine.triton_kernels import obstacle

# Options of the speed benchmark. The targets are for whole training sets.
TIMINGS = [
    "--kernels fused --sections peers --trees 0",
    "--kernels torch --sections peers --trees 0 --contestants workbench",
    "--kernels fused --sections fusion first-point",
]


def parse():
    parser = argparse.ArgumentParser("python -m tests.gpu", description=__doc__)
    add, paths = parser.add_argument, ["torch", "fused"]
    add("--device", default="cuda", choices=["cuda", "cpu"])
    add("--kernels", nargs="+", default=paths, choices=paths, help="the paths to check")
    add("--only", nargs="+", metavar="WORD", help="run just the checks with one of these words")
    add("--no-timing", action="store_true")
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("torch finds no GPU here. --device cpu checks all that can be without one.")
    if "fused" in options.kernels and obstacle():
        parser.error(f"{obstacle()}. --kernels torch checks the other path alone.")
    return options


def passes(check, device, kernels):
    start, outcome = time.perf_counter(), "passed"
    try:
        check(device, kernels)
    except Exception:
        traceback.print_exc()
        outcome = "FAILED"
    title = check.__name__.replace("_", " ")
    print(f"| {title} | {kernels} | {outcome} | {time.perf_counter() - start:.1f} |", flush=True)
    return outcome == "passed"


def run(module, *arguments):
    print(f"\n`python -m {' '.join([module, *arguments])}`\n", flush=True)
    environment = {k: v for k, v in os.environ.items() if k != "TRITON_INTERPRET"}
    return (
        subprocess.run([sys.executable, "-m", module, *arguments], env=environment).returncode == 0
    )


def main():
    options = parse()
    on_card, fused = options.device == "cuda", "fused" in options.kernels
    if not on_card:
        os.environ["TRITON_INTERPRET"] = "1"  # read when Triton is imported
        # The interpreter has numpy compute the lanes that are masked off, too.
        warnings.filterwarnings("ignore", category=RuntimeWarning, module="triton")
    card = torch.cuda.get_device_name() if on_card else "No card"
    triton = f", Triton {version('triton')}" if fused else ""
    print(f"# GPU checks\n\n{card}, torch {torch.__version__}{triton}.\n")
    print("| check | kernels | result | seconds |\n|---|---|---|--:|")
    chosen = [c for c in checks.CHECKS if any(word in c.__name__ for word in options.only or [""])]
    with nullcontext() if on_card else triton_everywhere():
        results = [passes(c, options.device, path) for path in options.kernels for c in chosen]
    if fused and not on_card and not options.only:
        results.append(run("tests.gpu.absent_card"))
    if on_card and not (options.only or options.no_timing):
        timings = [line.split() for line in TIMINGS if line.split()[1] in options.kernels]
        results += [run("tests.benchmarks.speed", "--device", "cuda", *each) for each in timings]
    print(f"\n{sum(results)} of {len(results)} passed.")
    return int(not (results and all(results)))


if __name__ == "__main__":
    sys.exit(main())
