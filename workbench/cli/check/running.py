"""Run checks in other processes, so that a library that crashes or hangs can be reported."""

import multiprocessing
import signal
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from importlib import metadata
from typing import Any, NamedTuple

OK, NOTE, FAILED, SKIPPED = "ok", "note", "FAILED", "skipped"


class Result(NamedTuple):
    status: str
    found: str
    remedy: str = ""


class Check(NamedTuple):
    name: str
    attempt: Callable[[], Result]
    remedy: str  # for when the attempt raises, crashes or hangs
    needed: bool = False  # by the later checks of its group


def python(*arguments: str) -> str:
    """Return a command for this very Python, since `python` may be another."""
    return subprocess.list2cmdline([sys.executable, "-m", *arguments])


def reinstall(*packages: str) -> str:
    """Return advice that mends these packages and changes no version."""
    same = map(_pinned, packages)
    return f"Run: {python('pip', 'install', '--force-reinstall', '--no-deps', *same)}"


def _pinned(package: str) -> str:
    try:
        return f"{package}=={metadata.version(package)}"
    except metadata.PackageNotFoundError:
        return package


def outcome(check: Check) -> Result:
    try:
        return check.attempt()
    except Exception as error:
        lines = [line for line in str(error).splitlines() if line.strip()]
        return Result(FAILED, f"{type(error).__name__}: " + "\n".join(lines[:4]), check.remedy)


def run(groups: Sequence[Sequence[Check]], timeout: float) -> Iterator[tuple[str, Result]]:
    """Start all the groups together, a process each, and yield the results in order."""
    context, started = multiprocessing.get_context("spawn"), []
    try:
        for group in groups:
            results, sender = context.Pipe(duplex=False)
            process = context.Process(target=_work, args=(group, sender))
            process.start()
            sender.close()
            started.append((group, process, results))
        for group, process, results in started:
            obstacle = None
            for check in group:
                if obstacle:
                    yield check.name, Result(SKIPPED, f"not tried, because {obstacle} failed")
                    continue
                try:
                    result = _next_result(process, results, timeout)
                    if check.needed and result.status == FAILED:
                        obstacle = check.name
                except ChildProcessError as error:
                    result, obstacle = Result(FAILED, str(error), check.remedy), check.name
                yield check.name, result
    finally:
        for _, process, _ in started:
            process.kill()
            process.join()


def _work(group: Sequence[Check], sender: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The first process takes Ctrl-C, and ends this.
    warnings.simplefilter("ignore")
    for check in group:
        sender.send(result := outcome(check))
        if check.needed and result.status == FAILED:
            return


def _next_result(process: Any, results: Any, timeout: float) -> Result:
    try:
        if results.poll(timeout):
            return Result(*results.recv())
    except (EOFError, BrokenPipeError):
        process.join(timeout)
        raise ChildProcessError(f"Python crashed, with exit status {process.exitcode}.") from None
    raise ChildProcessError(
        f"There was no answer in {timeout:g} s. A first start can be slow, so try once more."
    )
