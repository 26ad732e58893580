"""Keep the modes and defaults that a caller has given torch from changing what is computed."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_RANDOM = frozenset({"uniform_", "normal_", "bernoulli_", "rand", "randn", "randint", "randperm"})


@contextmanager
def lasting_tensors() -> Iterator[None]:
    """Tensors made here can be trained later, and are on the CPU unless a device is named."""
    is_usual = torch.get_default_device().type == "cpu"  # naming a device slows every call
    with torch.inference_mode(False), nullcontext() if is_usual else torch.device("cpu"):
        yield


def no_autocast(device: torch.device) -> AbstractContextManager[Any]:
    """Autocast would round only some products, which ones depending on the size of a batch."""
    kind = device.type
    is_on = torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind)
    return torch.autocast(kind, enabled=False) if is_on else nullcontext()


class DrawingFrom(TorchFunctionMode):
    """In this thread alone, initialisers use this generator. Others may be using torch's own."""

    def __init__(self, generator: torch.Generator) -> None:
        super().__init__()
        self.generator = generator

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        if getattr(func, "__name__", "") in _RANDOM or "generator" in kwargs:
            kwargs["generator"] = kwargs.get("generator") or self.generator
        return func(*args, **kwargs)
