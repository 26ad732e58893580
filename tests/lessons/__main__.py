"""Run the notebooks whole, unanswered and then solved, and check what their text claims.

Each run has a new kernel, an empty folder and cold kernel caches. It uses the workbench that this
interpreter has installed, whichever folder the command is given in.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from nbclient.exceptions import CellExecutionError

from tests.lessons.lesson import NOTEBOOKS, Lesson, complaints, reported, run, verdicts

LONGEST_SECONDS = 90


def run_whole(lesson, cells, status):
    """Return the seconds, the report on the claims, and whatever is wrong."""
    claims = lesson.claims_cell(whole=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        caches = {name: Path(scratch, name) for name in ("WORKBENCH_CACHE", "NUMBA_CACHE_DIR")}
        began = time.perf_counter()
        try:
            run([*cells, claims], scratch, **caches)
        except CellExecutionError as error:
            return time.perf_counter() - began, {}, [str(error)]
        seconds = time.perf_counter() - began
    report, shown = reported(claims), verdicts(cells)
    faults = report["false"] + complaints(cells) + [text for got, text in shown if got != status]
    if len(shown) != len(lesson.checks()):
        faults.append(f"{len(shown)} verdicts were shown for {len(lesson.checks())} exercises.")
    if seconds > LONGEST_SECONDS:
        faults.append(f"It took over {LONGEST_SECONDS} s.")
    return seconds, report, faults


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.lessons", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=NOTEBOOKS, help="of the notebooks")
    parser.add_argument("--solutions", type=Path, help="their folder, if not FOLDER/solutions")
    parser.add_argument("--only", type=int, nargs="+", metavar="N", help="lessons; 0 is the first")
    parser.add_argument("--seed", type=int, default=0, help="to put in place of the lessons' 0")
    given = parser.parse_args()
    lessons = Lesson.all_in(given.folder.expanduser())
    lessons = [each for each in lessons if not given.only or int(each.name[:2]) in given.only]
    if not lessons:
        parser.error(f"{given.folder} has no such notebooks.")
    try:
        solved = [lesson.solved(given.seed, given.solutions) for lesson in lessons]
    except FileNotFoundError as error:
        parser.error(f"there is no {error.filename}. Name the solutions' folder with --solutions.")

    print(f"{'notebook':<28}{'unanswered':>11}{'solved':>9}{'exercises':>11}{'claims':>8}")
    failed, package = 0, None
    for lesson, solved_cells in zip(lessons, solved, strict=True):
        first, report, faults = run_whole(lesson, lesson.cells(given.seed), "unanswered")
        second, _, more = run_whole(lesson, solved_cells, "right")
        counts = f"{len(lesson.checks()):>11}{report.get('checked', 0):>8}"
        outcome = "FAILED" if faults or more else "ok"
        print(f"{lesson.name:<28}{first:>9.1f} s{second:>7.1f} s{counts}  {outcome}", flush=True)
        for fault in dict.fromkeys(faults + more):
            print(fault, file=sys.stderr)
        failed += bool(faults or more)
        package = report.get("package", package)
    print(f"{len(lessons) - failed} of {len(lessons)} passed, with {package}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
