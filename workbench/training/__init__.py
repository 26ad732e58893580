"""The one training loop, with its optimizers, schedules, diagnosis and checkpoints."""

from workbench.training.callbacks import Callback, ProgressBar, TensorBoard
from workbench.training.comparison import Comparison
from workbench.training.epochs import KeepEpochs
from workbench.training.findings import Finding
from workbench.training.options import Options
from workbench.training.protocol import Trainable
from workbench.training.run import Run, TrainingWarning
from workbench.training.schedule import Schedule

__all__ = [
    "Callback",
    "Comparison",
    "Finding",
    "KeepEpochs",
    "Options",
    "ProgressBar",
    "Run",
    "Schedule",
    "TensorBoard",
    "Trainable",
    "TrainingWarning",
]
