"""Turn Ctrl-C into a stop between two steps, so that no step is ever half applied."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Interrupts:
    """The first interrupt asks for a stop. Another insists, unless the weights are changing."""

    def __init__(self, stop: Callable[[], None]) -> None:
        self._stop = stop
        self._asked = False
        self.safe = False

    @contextmanager
    def handled(self) -> Iterator[None]:
        self._asked = self.safe = False
        # Signals reach only the main thread, and a program that has its own handler keeps it.
        if (
            threading.current_thread() is not threading.main_thread()
            or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
        ):
            yield
            return
        signal.signal(signal.SIGINT, self._receive)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _receive(self, *_: object) -> None:
        self._stop()
        if self._asked and self.safe:
            self.safe = False
            raise KeyboardInterrupt
        self._asked = True
