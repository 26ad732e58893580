"""Any torch function or module as a block."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from workbench.blocks import terms
from workbench.blocks.domains import Data
from workbench.blocks.function_trials import (
    Shapes,
    apply,
    arguments,
    as_tuple,
    like,
    own_copy,
    shapes_of,
    try_out,
    whatever_the_width,
)
from workbench.blocks.fx_lowering import lower_function
from workbench.blocks.plain import Evaluating
from workbench.blocks.rowwise import RowBlock
from workbench.blocks.terms import Opaque, Term
from workbench.blocks.torch_modes import lasting_tensors, no_autocast
from workbench.blocks.tracing import Tracing
from workbench.blocks.values import Value, leaves
from workbench.blocks.weights import in_mode


class Function(RowBlock):
    """Apply a torch function or `nn.Module`. Its tensors have a leading batch axis.

    The parts of a tuple become its arguments, and it may return a tuple. A module is copied
    into the model, so two uses share weights only through `.shared`.
    """

    function: Callable[..., Any]

    @property
    def title(self) -> str:
        name = getattr(self.function, "__name__", type(self.function).__name__)
        return name if name.isidentifier() else "Function"

    def trace_row(self, given: Value, at: Tracing) -> Value:
        if isinstance(given, Data):
            advice = "For a function of Python data, write Transform(...). Otherwise turn the data "
            at.refuse(given, "a tensor", advice + "into numbers first, with Embed or Vector.")
        inputs = [at.tensor(part) for part in leaves(given)]
        with lasting_tensors(), no_autocast(torch.device("cpu")):
            if any(term.shape is None for term in inputs):
                return whatever_the_width(self.function, inputs, given, at)
            shapes = tuple(term.shape or () for term in inputs)
            function, result = try_out(self.function, shapes, given, at)
        if isinstance(function, nn.Module):
            at.weights(shapes, lambda seeded, _: own_copy(self.function, shapes, given, seeded))
        is_flat = not any(isinstance(argument, tuple) for argument in arguments(given, inputs))
        outputs = is_flat and lower_function(function, inputs, at.path)
        return like(result, outputs or self._opaque(inputs, shapes_of(result), given, at))

    def _opaque(self, inputs: list[Term], shapes: Shapes, given: Value, at: Tracing) -> list[Term]:
        def call(module: nn.Module | None, *rows: torch.Tensor) -> torch.Tensor:
            results = apply(self.function if module is None else module, given, rows)
            return torch.cat([part.reshape(len(part), -1) for part in as_tuple(results)], 1)

        widths = [math.prod(shape) for shape in shapes]
        whole = Term("opaque", at.domain, (sum(widths),), tuple(inputs), Opaque(at.path, call))
        return [terms.columns(whole, sum(widths[:k]), shape) for k, shape in enumerate(shapes)]

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        function = self.function if at.module is None else at.module
        with in_mode(at.module, training=False):
            result = apply(function, given, (part[None] for part in leaves(given)))
        return like(result, [part[0].to(at.weights.dtype) for part in as_tuple(result)])
