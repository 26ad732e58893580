"""The block language: types, combinators, layers, cells, heads and the plain evaluator."""

# Defining a block registers it, so that `>>`, `+` and saved designs can find it by name.
from workbench.blocks import folds, functions, recipes, recursion  # noqa: F401
