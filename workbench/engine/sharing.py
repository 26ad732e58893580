"""Share a compiled kernel's rows among torch's own OpenMP threads.

Threads of our own would fight those for the cores, since they spin while they wait. Where torch's
OpenMP lacks the entry points, as on Windows, kernels run on one thread.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import torch
from llvmlite import ir

from workbench.engine.llvm_writer import LONG, POINTER, Writer
from workbench.engine.vector_math import INT

_ENTRY_POINTS = "GOMP_parallel", "omp_get_thread_num", "omp_get_num_threads"
# The places in a job, which is an array of 64-bit numbers.
_LOW, _HIGH, _WHICH_THREAD, _HOW_MANY, _KERNEL, _ADDRESSES, _INDICES = range(7)


@cache
def openmp() -> list[Any] | None:
    library = ctypes.CDLL(torch._C.__file__)  # a name is also sought in what it links to
    found: list[Any] = [getattr(library, name, None) for name in _ENTRY_POINTS]
    if not all(found):
        return None
    found[0].argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint
    return found


class Share(NamedTuple):
    """The function that each thread runs: it calls a job's kernel on that thread's rows."""

    def text(self) -> str:
        return repr(self)


def write_share(writer: Writer) -> None:
    builder, job = writer.builder, writer.addresses

    def call(place: int, result: ir.Type, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return builder.call(writer.read(job, place, kind.as_pointer()), arguments)

    low, high = writer.read(job, _LOW, LONG), writer.read(job, _HIGH, LONG)
    mine, count = (builder.sext(call(place, INT), LONG) for place in (_WHICH_THREAD, _HOW_MANY))
    start, stop = (
        builder.add(low, builder.sdiv(builder.mul(builder.sub(high, low), part), count))
        for part in (mine, builder.add(mine, LONG(1)))
    )
    tables = (writer.read(job, place, POINTER) for place in (_ADDRESSES, _INDICES))
    call(_KERNEL, ir.VoidType(), *tables, start, stop)


def shared(share: Any, kernel: Any, addresses: Any, indices: Any) -> Callable[..., None]:
    """Return a function of (low, high, threads). The caller keeps the arguments alive."""
    entry_points = openmp()
    assert entry_points is not None
    parallel, *counters = entry_points
    parts = *counters, kernel, addresses, indices
    pointers = [ctypes.cast(part, ctypes.c_void_p).value or 0 for part in parts]
    job = (ctypes.c_int64 * (2 + len(pointers)))(0, 0, *pointers)

    def run(low: int, high: int, threads: int) -> None:
        job[_LOW], job[_HIGH] = low, high
        parallel(share, job, threads, 0)

    return run
