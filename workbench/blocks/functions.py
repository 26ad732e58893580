"""Any torch function or module as a block."""

from __future__ import annotations

import copy
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from workbench.blocks import terms
from workbench.blocks.fx_lowering import lower_function
from workbench.blocks.plain import Evaluating
from workbench.blocks.rowwise import RowBlock
from workbench.blocks.terms import Opaque, Term
from workbench.blocks.tracing import Tracing
from workbench.blocks.values import Fields, Unknown, Value, leaves
from workbench.blocks.weights import in_mode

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


def _like(result: Any, parts: list[Any]) -> Value:
    return parts[0] if isinstance(result, torch.Tensor) else Fields(tuple(parts))


class Function(RowBlock):
    """Apply a torch function or `nn.Module`. Its tensors have a leading batch axis.

    The tensors of a tuple become its arguments, and it may return a tuple. A module is copied
    into the model, so two uses share weights only through `.shared`.
    """

    function: Callable[..., Any]

    @property
    def title(self) -> str:
        name = getattr(self.function, "__name__", type(self.function).__name__)
        return name if name.isidentifier() else "Function"

    def trace_row(self, given: Value, at: Tracing) -> Value:
        inputs = [at.tensor(part) for part in leaves(given)]
        if any(term.shape is None for term in inputs):
            return self._whatever_the_width(inputs, at)
        function = self._trial_copy()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            result = self._try_out(function, inputs, given, at)
        if isinstance(module := function, nn.Module):
            at.weights(tuple(term.shape for term in inputs), lambda *_: copy.deepcopy(module))
        shapes = [tuple(part.shape[1:]) for part in _as_tuple(result)]
        outputs = lower_function(function, inputs, at.path) or self._opaque(inputs, shapes, at)
        return _like(result, outputs)

    def _whatever_the_width(self, inputs: list[Term], at: Tracing) -> Value:
        """While a recursion's width is open: the result's type, if every width that the function
        accepts gives the same, as with a module that ends in a layer of its own."""
        module = self.function if isinstance(self.function, nn.Module) else None
        sized = [*inputs, *(module.parameters() if module else ())]
        widths = {_ROWS + 4, _ROWS + 6}.union(*(part.shape or () for part in sized))
        function, found = self._trial_copy(), {}
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            for width in widths:
                shapes = ((width,) if term.shape is None else term.shape for term in inputs)
                with suppress(Exception):
                    result = function(*(torch.rand(2, *shape) for shape in shapes))
                    found[tuple(tuple(part.shape[1:]) for part in _as_tuple(result))] = result
        if len(found) != 1:
            return Unknown()
        ((results, result),) = found.items()
        return _like(result, [terms.constant(0, at.domain, shape) for shape in results])

    def _trial_copy(self) -> Any:
        """Trying a module out must not disturb the user's own."""
        if isinstance(self.function, nn.Module):
            return copy.deepcopy(self.function).to("cpu", torch.float32)
        return self.function

    def _try_out(self, function: Any, inputs: list[Term], given: Value, at: Tracing) -> Any:
        def fail(problem: str, advice: str) -> Any:
            at.fail(f"'{at.path}' {problem}.", [at.gives(given)], advice)

        rows = [torch.rand(_ROWS, *(term.shape or ())) + 0.1 for term in inputs]
        module = function if isinstance(function, nn.Module) else None
        try:
            with in_mode(module, training=False):
                with _NoSilentBroadcast():
                    result = function(*(row.clone() for row in rows))
                fewer = function(*(row[3:5].clone() for row in rows))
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
        for part, few in zip(_as_tuple(result), _as_tuple(fewer), strict=True):
            if not (isinstance(part, torch.Tensor) and part.shape[:1] == (_ROWS,)):
                fail("does not return one row for each row", "Keep the batch axis, axis 0.")
            if part.requires_grad and module is None:
                fail("uses weights that would never be trained", "Make it a torch.nn.Module.")
            same = few.shape == part[3:5].shape
            if not (same and torch.allclose(few.float(), part[3:5].float(), 1e-3, 1e-4, True)):
                fail(
                    "gives a result that depends on the other rows of the batch",
                    "Work along axis 1 and up, never axis 0. For randomness, use Dropout.",
                )
        return result

    def _opaque(self, inputs: list[Term], shapes: list[tuple[int, ...]], at: Tracing) -> list[Term]:
        def call(module: nn.Module | None, *rows: torch.Tensor) -> torch.Tensor:
            # Copies, because the function may work in place.
            results = (self.function if module is None else module)(*map(torch.clone, rows))
            return torch.cat([part.reshape(len(part), -1) for part in _as_tuple(results)], 1)

        widths = [torch.Size(shape).numel() for shape in shapes]
        whole = Term("opaque", at.domain, (sum(widths),), tuple(inputs), Opaque(at.path, call))
        return [terms.columns(whole, sum(widths[:k]), shape) for k, shape in enumerate(shapes)]

    def evaluate_row(self, given: Value, at: Evaluating) -> Value:
        function = self.function if at.module is None else at.module
        with in_mode(at.module, training=False):
            result = function(*(part[None].clone() for part in leaves(given)))
        return _like(result, [part[0].to(at.weights.dtype) for part in _as_tuple(result)])
