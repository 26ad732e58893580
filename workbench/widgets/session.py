"""What the panels of one workbench share. Each panel follows these traits and sets them."""

from typing import Any

import traitlets

from workbench.blocks.base import Block
from workbench.model import Model
from workbench.training import Run

from .splits import as_dataset


class Session(traitlets.HasTraits):
    """The data, design, model and runs. `revision` goes up whenever a model's weights change."""

    data = traitlets.Any()
    design: Any = traitlets.Instance(Block, allow_none=True)
    model: Any = traitlets.Instance(Model, allow_none=True)
    runs = traitlets.List(traitlets.Instance(Run))
    revision = traitlets.Int()
    options = traitlets.Dict()  # of the run that Start would begin
    example = traitlets.Any()  # the one last turned to
    parser = traitlets.Any()  # for typed sentences, in place of the bundled one

    @traitlets.validate("data")
    def _as_dataset(self, proposal: Any) -> Any:
        return None if proposal.value is None else as_dataset(proposal.value)

    @property
    def data_title(self) -> str | None:
        if self.data is None:
            return None
        return self.data.name + (" (synthetic)" if self.data.synthetic else "")

    @property
    def model_is_given(self) -> bool:
        """Whether the model came from Python, and not from one of the runs."""
        return self.model is not None and all(run.model is not self.model for run in self.runs)

    def add_run(self, run: Run) -> None:
        self.runs = [*self.runs, run]
        self.model = run.model

    def named_runs(self) -> dict[str, Run]:
        return {f"run {number}": run for number, run in enumerate(self.runs, 1)}
