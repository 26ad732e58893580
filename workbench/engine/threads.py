"""Use several cores for large matrix products, but only while that pays and changes no result.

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

# The most time that several threads may have gained, or lost, before it is acted on.
_MOST_GAINED, _MOST_LOST = 0.03, 0.01
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 2.0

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
        now = time.perf_counter()
        self.gained += expected - (now - start)
        if self.gained > _MOST_GAINED:
            self.gained, self.pause = _MOST_GAINED, _FIRST_PAUSE
        elif self.gained < -_MOST_LOST:
            self.gained, self.paused_until = 0.0, now + self.pause
            self.pause = min(2 * self.pause, _LONGEST_PAUSE)
        return result


def large_product(shape: Hashable, multiply: Multiply) -> torch.Tensor:
    """`shape` must tell apart all that the library's choice of method could depend on."""
    governor = getattr(_local, "governor", None)
    return governor.run(shape, multiply) if governor else multiply()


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
