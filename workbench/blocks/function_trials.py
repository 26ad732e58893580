"""Call a user's function on rows, and try it out before it joins a design."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import Any, NoReturn

import torch
from torch import nn
from torch.nn.parameter import is_lazy
from torch.overrides import TorchFunctionMode

from workbench.blocks import terms
from workbench.blocks.terms import Term
from workbench.blocks.torch_modes import DrawingFrom, lasting_tensors
from workbench.blocks.tracing import Tracing
from workbench.blocks.values import Fields, Unknown, Value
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


def as_tuple(result: Any) -> tuple[Any, ...]:
    return tuple(result) if isinstance(result, tuple | list) else (result,)


def shapes_of(result: Any) -> Shapes:
    return tuple(tuple(part.shape[1:]) for part in as_tuple(result))


def arguments(given: Value, tensors: Iterable[Any]) -> tuple[Any, ...]:
    """The tensors, nested as the parts of `given` are."""
    remaining = iter(tensors)

    def nested(value: Value) -> Any:
        return tuple(map(nested, value.values)) if isinstance(value, Fields) else next(remaining)

    return as_tuple(nested(given))


def apply(function: Any, given: Value, rows: Iterable[torch.Tensor]) -> Any:
    # Copies, because the function may work in place.
    return function(*arguments(given, map(torch.clone, rows)))


def like(result: Any, parts: list[Any]) -> Value:
    return parts[0] if isinstance(result, torch.Tensor) else Fields(tuple(parts))


def _trial_rows(shapes: Iterable[tuple[int, ...]]) -> list[torch.Tensor]:
    generator = torch.Generator().manual_seed(0)
    return [torch.rand(_ROWS, *shape, generator=generator) + 0.1 for shape in shapes]


@lasting_tensors()
def own_copy(
    function: Any, shapes: Shapes, given: Value, generator: torch.Generator | None = None
) -> Any:
    """A module of the model's own, so that the user's is left alone. A lazy one gets weights."""
    if not isinstance(function, nn.Module):
        return function
    module = copy.deepcopy(function).to("cpu", torch.get_default_dtype())
    if any(map(is_lazy, chain(module.parameters(), module.buffers()))):
        with DrawingFrom(generator or torch.Generator()), in_mode(module, training=False):
            apply(module, given, _trial_rows(shapes))
    return module


def whatever_the_width(function: Any, inputs: list[Term], given: Value, at: Tracing) -> Value:
    """While a recursion's width is open: the result's type, if every width that the function
    accepts gives the same, as with a module that ends in a layer of its own."""
    parameters = function.parameters() if isinstance(function, nn.Module) else ()
    widths = {_ROWS + 4, _ROWS + 6}.union(*(p.shape for p in parameters if not is_lazy(p)))
    guesses = {(width,) for width in widths} | {t.shape for t in inputs if t.shape is not None}
    found = {}
    for guess in guesses:
        shapes = tuple(guess if term.shape is None else term.shape for term in inputs)
        with suppress(Exception), torch.no_grad():
            tried = own_copy(function, shapes, given)
            result = apply(
                tried.eval() if tried is not function else tried, given, _trial_rows(shapes)
            )
            found[shapes_of(result)] = result
    if len(found) != 1:
        return Unknown()
    (result,) = found.values()
    return like(result, [terms.constant(0, at.domain, shape) for shape in shapes_of(result)])


def try_out(function: Any, shapes: Shapes, given: Value, at: Tracing) -> tuple[Any, Any]:
    """The copy that was tried, and its result for some rows."""

    def fail(problem: str, advice: str) -> NoReturn:
        at.fail(f"'{at.path}' {problem}.", [at.gives(given)], advice)

    rows = _trial_rows(shapes)
    try:
        function = own_copy(function, shapes, given)
        module = function if isinstance(function, nn.Module) else None
        with in_mode(module, training=False):
            with _NoSilentBroadcast():
                result = apply(function, given, rows)
            alone = apply(function, given, (row[3:4] for row in rows))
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
    for part, row in zip(as_tuple(result), as_tuple(alone), strict=True):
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
    return function, result
