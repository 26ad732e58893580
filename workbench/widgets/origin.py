"""What a run does not keep of how it came about."""

from dataclasses import dataclass, field
from typing import Any

from workbench.training import Run


@dataclass
class Origin:
    """`data` is what Start trained on, or what was loaded when the run came from Python."""

    data: Any
    is_clicked: bool = False
    had_weights: bool = False  # it went on training a model that was given from Python
    stretches: list[int] = field(default_factory=list)  # the epochs of Start and each Train more
    planned: int = 0  # its epochs in all, and those that were done, when it was last seen
    done: int = 0

    def see(self, run: Run) -> None:
        # A schedule spans the epochs planned at the time, so their sum would not train the same.
        if run.options.epochs != self.planned:
            self.stretches.append(run.options.epochs - self.done)
        self.planned, self.done = run.options.epochs, len(run.log.epochs)
