"""Find out why a model said what it did. Each analysis takes a model and returns a DataFrame."""

from workbench.model.analysis.attribution import integrated_gradients, occlusion
from workbench.model.analysis.contrast import Contrast, two_models, what_if
from workbench.model.analysis.edits import Edit
from workbench.model.analysis.flips import flips
from workbench.model.analysis.mistakes import accuracy_by, by_loss, predictions
from workbench.model.analysis.spreadsheets import save_table
from workbench.model.analysis.state_map import state_map
from workbench.model.analysis.states import States, most_exciting, nearest

__all__ = [
    "Contrast",
    "Edit",
    "States",
    "accuracy_by",
    "by_loss",
    "flips",
    "integrated_gradients",
    "most_exciting",
    "nearest",
    "occlusion",
    "predictions",
    "save_table",
    "state_map",
    "two_models",
    "what_if",
]
