"""A second device with real values, on a machine that has only a CPU.

Its tensors say that they are on "meta", and keep their numbers in CPU tensors. As on a GPU, they
do not mix with CPU tensors and have no `.numpy()`. Unlike fake tensors, they can be trained,
scored and saved.
"""

from contextlib import contextmanager
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE = torch.device("meta")
aten = torch.ops.aten
_MAY_MIX = (aten.copy_, aten.index, aten.index_put_, aten.index_put)


class Elsewhere(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, inner):
        made = cls._make_wrapper_subclass(
            cls, inner.shape, inner.stride(), inner.storage_offset(), dtype=inner.dtype,
            device=DEVICE,
        )  # fmt: skip
        made.inner = inner
        return made

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return _run(operation, args, kwargs or {})

    def tolist(self):
        return self.cpu().tolist()

    def data_ptr(self):
        return self.inner.data_ptr()


def _run(operation, args, kwargs):
    given = [leaf for leaf in tree_leaves((args, kwargs)) if torch.is_tensor(leaf)]
    away = any(isinstance(tensor, Elsewhere) for tensor in given)
    here = any(tensor.is_cpu and tensor.ndim for tensor in given)
    if operation.overloadpacket is aten.index and args[0].is_cpu and away:
        raise RuntimeError("A CPU tensor cannot be indexed from another device.")
    if away and here and operation.overloadpacket not in _MAY_MIX:
        raise RuntimeError(f"{operation} was given tensors on two devices.")
    if kwargs.get("device") is not None:
        away, kwargs = kwargs["device"] == DEVICE, {**kwargs, "device": torch.device("cpu")}
    outer = {id(getattr(tensor, "inner", tensor)): tensor for tensor in given}
    args, kwargs = tree_map_only(Elsewhere, lambda tensor: tensor.inner, (args, kwargs))

    def wrapped(result):
        if operation._schema.is_mutable and id(result) in outer:
            return outer[id(result)]
        return Elsewhere(result) if away else result

    return tree_map_only(torch.Tensor, wrapped, operation(*args, **kwargs))


class _Operations(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return _run(operation, args, kwargs or {})


class _Constructors(TorchFunctionMode):
    """Asked for "meta", these would drop their values before any operation is dispatched."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function is torch.Tensor.new_tensor and args[0].is_meta:
            return torch.tensor(args[1], dtype=args[0].dtype).to(DEVICE)
        if function in (torch.tensor, torch.as_tensor) and str(kwargs.get("device")) == "meta":
            return function(*args, **{**kwargs, "device": None}).to(DEVICE)
        return function(*args, **kwargs)


def generators_on_the_cpu():
    """Torch has no generator for "meta"."""
    make = torch.Generator

    class Generator(make):
        def __new__(cls, device="cpu"):
            return make()

    return patch.object(torch, "Generator", Generator)


@contextmanager
def other_device():
    with _Constructors(), _Operations(), generators_on_the_cpu():
        yield DEVICE
