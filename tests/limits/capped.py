"""Run code in another process, which has little memory to spare and cannot spin for long."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

_PROGRAM = """
import gc, json, resource, sys, warnings
import workbench as wb

setup, cases, spare, seconds = json.load(sys.stdin)
warnings.simplefilter("ignore")
exec(setup)
with open("/proc/self/statm") as file:
    cap = int(file.read().split()[0]) * resource.getpagesize() + spare
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
try:
    bytearray(2 * spare)
    sys.exit("the cap on memory does not hold")
except MemoryError:
    pass
gc.freeze()
for case in cases:
    gc.collect()
    allowed = int(sum(resource.getrusage(resource.RUSAGE_SELF)[:2])) + seconds
    resource.setrlimit(resource.RLIMIT_CPU, (allowed, resource.getrlimit(resource.RLIMIT_CPU)[1]))
    try:
        outcome = repr(eval(case))
    except Exception as error:
        outcome = f"{type(error).__name__}: {error}"
    print(json.dumps(outcome[:500] + outcome[500:][-500:]), flush=True)
"""


def outcomes(cases, folder, *, setup="", megabytes=200, seconds=30):
    """Evaluate expressions in `folder`. Return each one's repr, or its error's name and message."""
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on a process's memory")
    root = str(Path(__file__).parents[2])
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
    done = subprocess.run(
        [sys.executable, "-c", _PROGRAM],
        input=json.dumps([setup, list(cases), megabytes * 2**20, seconds]),
        capture_output=True,
        text=True,
        cwd=folder,
        env=os.environ | threads | {"PYTHONPATH": root},  # each thread would reserve memory
    )
    found = [json.loads(line) for line in done.stdout.splitlines()]
    assert not done.returncode, f"stopped at {list(cases)[len(found) :][:1]}\n{done.stderr}"
    return dict(zip(cases, found, strict=True))


def check(expected, folder, **options):
    """`expected` has, for each expression, how its outcome starts and some words from it."""
    found = outcomes(expected, folder, **options)
    wrong = {
        case: found[case]
        for case, (start, words) in expected.items()
        if not (found[case].startswith(start) and words in found[case])
    }
    assert not wrong, json.dumps(wrong, indent=1)
