"""Turn Ctrl-C into a stop between two steps, so that no step is ever half applied."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Interrupts:
    """The first interrupt asks for a stop. Another insists, but only where that is `safe`."""

    def __init__(self) -> None:
        self.stopping = self.safe = self.received = False

    @contextmanager
    def handled(self) -> Iterator[None]:
        self.received = self.safe = False
        # Signals reach only the main thread, and a program that has its own handler keeps it.
        ours = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        if ours:
            signal.signal(signal.SIGINT, self._receive)
        try:
            yield
        finally:
            self.stopping = False
            if ours:
                signal.signal(signal.SIGINT, signal.default_int_handler)

    def _receive(self, *_: object) -> None:
        insisted = self.received and self.safe
        self.stopping = self.received = True
        if insisted:
            self.safe = False
            raise KeyboardInterrupt
