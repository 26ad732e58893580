"""Check the answers to the notebooks' exercises. Each lesson's are in a module of their own."""

from . import batching, diagnosis, gates, own_work, parsing, recursion, spinn, trees, vectors
from .checking import Verdict, check

__all__ = ["Verdict", "check"]

# Importing a lesson registers its exercises.
LESSONS = (trees, recursion, gates, batching, diagnosis, parsing, own_work, vectors, spinn)
