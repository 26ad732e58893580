"""A design with its vocabularies and weights: predict, evaluate, record, inspect and save."""

from workbench.model import analysis
from workbench.model.model import Model

__all__ = ["Model", "analysis"]
