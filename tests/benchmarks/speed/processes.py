"""Take each measurement in a fresh process, so that none inherits threads, caches or memory."""

import os
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib import import_module
from multiprocessing import get_context

from .rows import Row


class Failed(Exception):
    """The first line says what went wrong, and the traceback follows."""


def fresh(name, *arguments, **environment):
    """Call "module.function" of this package in a new process, with more environment variables."""
    print(
        name,
        *(each for each in arguments if isinstance(each, str | Row)),
        file=sys.stderr,
        flush=True,
    )
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        try:
            return pool.submit(_call, name, arguments, environment).result()
        except BrokenProcessPool:
            raise Failed("the process crashed") from None


def _call(name, arguments, environment):
    os.environ.update(environment)
    # Progress bars are still drawn, as they are part of the work, but not into the report.
    with open(os.devnull, "w") as nowhere:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(nowhere.fileno(), stream.fileno())
    module, function = name.split(".")
    try:
        return getattr(import_module(f"{__package__}.{module}"), function)(*arguments)
    except Exception as error:
        raise Failed(f"{type(error).__name__}: {error}\n{traceback.format_exc()}") from None
