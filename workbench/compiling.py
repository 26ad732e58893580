"""Numba functions whose machine code is kept between runs, if there is anywhere to keep it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """As `numba.njit(cache=True)`, which raises if it finds no folder that it may write to."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(**options)(function)
        with suppress(RuntimeError):
            dispatcher.enable_caching()
        return dispatcher

    return decorate
