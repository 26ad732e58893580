"""Use several cores for products and kernels, but only while that pays and changes no result.

OpenMP threads wait for each other at every operation, so one other busy process can slow them
tenfold. Inside `managed`, everything else therefore runs on one thread.
"""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

import torch

Multiply = Callable[[], torch.Tensor]
RowStep = Callable[..., None]  # of (low, high, depth=1)

# The most time that several threads may have gained, or lost, before it is acted on.
_MOST_GAINED, _MOST_LOST = 0.03, 0.01
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 2.0

# The least that repays a thread: about 10 microseconds, and each one reads the whole weight.
_WORK_OF_A_THREAD, _ROWS_OF_A_THREAD = 1_000_000, 6
_TIMINGS_ALONE = 3  # of a kernel, before it gets more threads

_local = threading.local()
# By shape and thread count: the seconds on one thread, or None if threads change the rounding.
_seconds_alone: dict[Hashable, float | None] = {}


class _Governor:
    def __init__(self, threads: int) -> None:
        self.threads, self.gained = threads, 0.0
        self.pause, self.paused_until = _FIRST_PAUSE, 0.0

    def _together(self, multiply: Multiply) -> torch.Tensor:
        torch.set_num_threads(self.threads)
        try:
            return multiply()
        finally:
            torch.set_num_threads(1)

    def _compare(self, key: Hashable, multiply: Multiply) -> torch.Tensor:
        alone = multiply()
        if alone[0].any():  # zeros would add up alike in any order
            start, worked = time.perf_counter(), time.thread_time()
            multiply()
            # Time lost to other processes must not count, but some systems' thread clock is coarse.
            seconds = min(time.perf_counter() - start, time.thread_time() - worked or math.inf)
            _seconds_alone[key] = seconds if torch.equal(alone, self._together(multiply)) else None
        return alone

    def run(self, shape: Hashable, multiply: Multiply) -> torch.Tensor:
        key, start = (shape, self.threads), time.perf_counter()
        if start < self.paused_until:
            return multiply()
        if key not in _seconds_alone:
            return self._compare(key, multiply)
        if (expected := _seconds_alone[key]) is None:
            return multiply()
        result = self._together(multiply)
        self.count(expected, start)
        return result

    def count(self, expected: float, start: float) -> None:
        """Take note of work that several threads began at `start`, and one does in `expected`."""
        now = time.perf_counter()
        self.gained += expected - (now - start)
        if self.gained > _MOST_GAINED:
            self.gained, self.pause = _MOST_GAINED, _FIRST_PAUSE
        elif self.gained < -_MOST_LOST:
            self.gained, self.paused_until = 0.0, now + self.pause
            self.pause = min(2 * self.pause, _LONGEST_PAUSE)


def large_product(shape: Hashable, multiply: Multiply) -> torch.Tensor:
    """`shape` must tell apart all that the library's choice of method could depend on."""
    governor = getattr(_local, "governor", None)
    return governor.run(shape, multiply) if governor else multiply()


def by_rows(alone: Callable[..., None], together: Callable[..., None], work: int) -> RowStep:
    """Run a kernel, whose result no thread count changes, on several threads where that pays.

    `work` is the cost of a row in multiply-adds. A call's `depth` multiplies it.
    """
    seconds_a_row: list[float] = []
    fewest = max(_WORK_OF_A_THREAD // work, _ROWS_OF_A_THREAD)

    def step(low: int, high: int, depth: int = 1) -> None:
        rows = (high - low) * depth
        governor = rows >= 2 * fewest and getattr(_local, "governor", None)
        if not governor or rows < fewest * governor.threads:
            return alone(low, high)
        start = time.perf_counter()
        if len(seconds_a_row) < _TIMINGS_ALONE:
            alone(low, high)
            seconds_a_row.append((time.perf_counter() - start) / rows)
        elif start < governor.paused_until:
            alone(low, high)
        else:
            # All threads or none: OpenMP ends the spare ones whenever a team is smaller.
            together(low, high, governor.threads)
            governor.count(min(seconds_a_row) * rows, start)

    return step


@contextmanager
def managed(device: torch.device) -> Iterator[None]:
    """Use at most as many cores as torch is set to. The setting is as before afterwards."""
    threads = torch.get_num_threads()
    if device.type != "cpu" or threads == 1:
        yield
        return
    _local.governor = _Governor(threads)
    torch.set_num_threads(1)
    try:
        yield
    finally:
        _local.governor = None
        torch.set_num_threads(threads)
