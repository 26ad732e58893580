"""Watch a run as it goes."""

import os
from typing import TYPE_CHECKING

from tqdm import tqdm

if TYPE_CHECKING:
    from workbench.training.run import Run

SHOWN = ("loss", "dev_loss", "dev_accuracy", "dev_pearson")


class Callback:
    """Override any of these. Each may read the run, or call `run.stop()`."""

    def on_start(self, run: "Run") -> None:
        """Called when training starts or resumes."""

    def on_progress(self, run: "Run") -> None:
        """Called after the first batch, then about five times a second."""

    def on_epoch(self, run: "Run") -> None:
        """Called once an epoch's row is in `run.history`."""

    def on_end(self, run: "Run") -> None:
        """Called however training ends; `run.status` says how."""


class ProgressBar(Callback):
    """A bar on standard error, a line for each epoch, and the findings at the end."""

    def on_start(self, run: "Run") -> None:
        layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        self._bar = tqdm(total=1, initial=run.progress, bar_format=layout, dynamic_ncols=True)

    def on_progress(self, run: "Run") -> None:
        if run.curve:
            epochs, loss = run.curve[-1]
            self._bar.set_postfix_str(f"epoch {epochs:.1f}, loss {loss:.4f}", refresh=False)
        self._bar.update(run.progress - self._bar.n)

    def on_epoch(self, run: "Run") -> None:
        self.on_progress(run)
        row = run.history.iloc[-1]
        scores = "".join(f"  {key} {row[key]:.4f}" for key in SHOWN if key in row)
        self._say(f"epoch {row['epoch']:.0f}{scores}  {row['seconds']:.1f} s")

    def on_end(self, run: "Run") -> None:
        self.on_progress(run)
        self._bar.close()
        if hasattr(run, "findings"):  # GloVe's run has none.
            self._say(str(run))

    def _say(self, text: str) -> None:
        self._bar.write(text, file=self._bar.fp)


class TensorBoard(Callback):
    """Log the loss curve, each epoch's scores and the findings to a folder."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        try:
            from torch.utils.tensorboard import SummaryWriter
        except ImportError as error:
            raise ImportError(
                'TensorBoard logging is an extra: pip install "tree-workbench[tensorboard]"'
            ) from error
        self._open = lambda: SummaryWriter(os.path.expanduser(folder))

    def on_start(self, run: "Run") -> None:
        self._writer, self._written = self._open(), len(run.curve)

    def on_progress(self, run: "Run") -> None:
        for epochs, loss in run.curve[self._written :]:
            self._writer.add_scalar("loss_by_example", loss, round(epochs * run.log.examples))
        self._written = len(run.curve)

    def on_epoch(self, run: "Run") -> None:
        row = dict(run.log.epochs[-1])
        epoch = row.pop("epoch")
        for name, value in row.items():
            self._writer.add_scalar(f"epoch/{name}", value, epoch)

    def on_end(self, run: "Run") -> None:
        self.on_progress(run)
        for finding in run.findings:
            # TensorBoard reads text as Markdown; indented, it is shown as it stands.
            text = "\n".join(f"    {line}" for line in str(finding).splitlines())
            self._writer.add_text(f"findings/{finding.kind}", text, len(run.log.epochs))
        self._writer.close()
