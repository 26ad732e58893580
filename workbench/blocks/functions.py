"""Any torch function or module as a block."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NoReturn

import torch
from torch import nn
from torch.nn.parameter import is_lazy
from torch.overrides import TorchFunctionMode

from workbench.blocks import terms
from workbench.blocks.domains import Data
from workbench.blocks.fx_lowering import lower_function
from workbench.blocks.plain import Evaluating
from workbench.blocks.rowwise import RowBlock
from workbench.blocks.terms import Opaque, Term
from workbench.blocks.tracing import Tracing
from workbench.blocks.values import Fields, Unknown, Value, leaves
from workbench.blocks.weights import in_mode

Shapes = tuple[tuple[int, ...], ...]

# A number of rows that no width is likely to equal, so that the batch axis can be recognised.
_ROWS = 37
_ELEMENTWISE = frozenset(
    """add sub subtract rsub mul multiply div divide truediv true_divide floordiv pow mod remainder
    maximum minimum max min where lerp atan2 hypot addcmul addcdiv eq ne lt le gt ge and or xor
    logaddexp mse_loss l1_loss smooth_l1_loss huber_loss kl_div broadcast_tensors
    """.split()  # noqa: SIM905
)


class _Broadcast(Exception):
    pass


class _NoSilentBroadcast(TorchFunctionMode):
    """Refuses elementwise operations that line a batch axis up with some other axis."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "").strip("_")
        if name in _ELEMENTWISE or (name[:1] in ("r", "i") and name[1:] in _ELEMENTWISE):
            batched = [a for a in args if isinstance(a, torch.Tensor) and a.shape[:1] == (_ROWS,)]
            if len({a.ndim for a in batched if a.shape != (_ROWS,) or not _is_weight(a)}) > 1:
                shapes = (", ".join(["B", *map(str, a.shape[1:])]) for a in batched)
                raise _Broadcast(f"`{name}` of " + " against ".join(f"[{s}]" for s in shapes))
        return func(*args, **(kwargs or {}))


def _is_weight(tensor: torch.Tensor) -> bool:
    return isinstance(tensor, nn.Parameter)


def _as_tuple(result: Any) -> tuple[Any, ...]:
    return tuple(result) if isinstance(result, tuple | list) else (result,)


def _shapes(result: Any) -> Shapes:
    return tuple(tuple(part.shape[1:]) for part in _as_tuple(result))


def _arguments(given: Value, tensors: Iterable[Any]) -> tuple[Any, ...]:
    """The tensors, nested as the parts of `given` are."""
    remaining = iter(tensors)

    def nested(value: Value) -> Any:
        return tuple(map(nested, value.values)) if isinstance(value, Fields) else next(remaining)

    return _as_tuple(nested(given))


def _apply(function: Any, given: Value, rows: Iterable[torch.Tensor]) -> Any:
    # Copies, because the function may work in place.
    return function(*_arguments(given, map(torch.clone, rows)))


def _like(result: Any, parts: list[Any]) -> Value:
    return parts[0] if isinstance(result, torch.Tensor) else Fields(tuple(parts))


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
        function = self.function
        # Trying it out must disturb neither the user's module nor their random numbers.
        if isinstance(function, nn.Module):
            function = copy.deepcopy(function).to("cpu", torch.float32)
        # Only a lazy module needs torch's own generator, which a run in another thread may use.
        lazy = isinstance(function, nn.Module) and any(map(is_lazy, function.parameters()))
        with torch.random.fork_rng(devices=[], enabled=lazy):
            if lazy:
                torch.default_generator.manual_seed(0)
            if any(term.shape is None for term in inputs):
                return _whatever_the_width(function, inputs, given, at)
            result = _try_out(function, inputs, given, at)
        if isinstance(module := function, nn.Module):
            at.weights(tuple(term.shape for term in inputs), lambda *_: copy.deepcopy(module))
        is_flat = not any(isinstance(argument, tuple) for argument in _arguments(given, inputs))
        outputs = is_flat and lower_function(function, inputs, at.path)
        return _like(result, outputs or self._opaque(inputs, _shapes(result), given, at))

    def _opaque(self, inputs: list[Term], shapes: Shapes, given: Value, at: Tracing) -> list[Term]:
        def call(module: nn.Module | None, *rows: torch.Tensor) -> torch.Tensor:
            results = _apply(self.function if module is None else module, given, rows)
            return torch.cat([part.reshape(len(part), -1) for part in _as_tuple(results)], 1)

        widths = [math.prod(shape) for shape in shapes]
        whole = Term("opaque", at.domain, (sum(widths),), tuple(inputs), Opaque(at.path, call))
        return [terms.columns(whole, sum(widths[:k]), shape) for k, shape in enumerate(shapes)]

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        function = self.function if at.module is None else at.module
        with in_mode(at.module, training=False):
            result = _apply(function, given, (part[None] for part in leaves(given)))
        return _like(result, [part[0].to(at.weights.dtype) for part in _as_tuple(result)])


def _trial_rows(shapes: Iterable[tuple[int, ...]]) -> list[torch.Tensor]:
    generator = torch.Generator().manual_seed(0)
    return [torch.rand(_ROWS, *shape, generator=generator) + 0.1 for shape in shapes]


def _whatever_the_width(function: Any, inputs: list[Term], given: Value, at: Tracing) -> Value:
    """While a recursion's width is open: the result's type, if every width that the function
    accepts gives the same, as with a module that ends in a layer of its own."""
    parameters = function.parameters() if isinstance(function, nn.Module) else ()
    widths = {_ROWS + 4, _ROWS + 6}.union(*(parameter.shape for parameter in parameters))
    guesses = {(width,) for width in widths} | {t.shape for t in inputs if t.shape is not None}
    found = {}
    for guess in guesses:
        shapes = (guess if term.shape is None else term.shape for term in inputs)
        with suppress(Exception), torch.no_grad():
            result = _apply(function, given, _trial_rows(shapes))
            found[_shapes(result)] = result
    if len(found) != 1:
        return Unknown()
    (result,) = found.values()
    return _like(result, [terms.constant(0, at.domain, shape) for shape in _shapes(result)])


def _try_out(function: Any, inputs: list[Term], given: Value, at: Tracing) -> Any:
    def fail(problem: str, advice: str) -> NoReturn:
        at.fail(f"'{at.path}' {problem}.", [at.gives(given)], advice)

    rows = _trial_rows(term.shape or () for term in inputs)
    module = function if isinstance(function, nn.Module) else None
    try:
        with in_mode(module, training=False):
            with _NoSilentBroadcast():
                result = _apply(function, given, rows)
            alone = _apply(function, given, (row[3:4] for row in rows))
    except _Broadcast as error:
        fail(
            f"would broadcast silently: it takes {error}",
            "Give both the same axes with .squeeze(1) or .unsqueeze(1).",
        )
    except Exception as error:
        fail(
            f"fails on its input with {type(error).__name__}: {error}",
            "It is called with one tensor per part of its input, each with a batch axis first.",
        )
    for part, row in zip(_as_tuple(result), _as_tuple(alone), strict=True):
        is_tensor = isinstance(part, torch.Tensor)
        if not (is_tensor and part.shape[:1] == (_ROWS,) and row.shape == part[3:4].shape):
            advice = "Keep the batch axis, axis 0, even for one row: .squeeze(1), not .squeeze()."
            fail("does not return one row for each row", advice)
        if part.requires_grad and module is None:
            fail("uses weights that would never be trained", "Make it a torch.nn.Module.")
        if not torch.allclose(row.float(), part[3:4].float(), 1e-3, 1e-4, equal_nan=True):
            fail(
                "gives a result that depends on the other rows of the batch",
                "Work along axis 1 and up, never axis 0. For randomness, use Dropout.",
            )
    return result
