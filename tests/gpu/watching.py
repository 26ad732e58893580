"""Count what a GPU would launch and wait for, on whatever device the tensors are."""

from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from workbench.engine import triton_kernels, updates
from workbench.training.loop import Loop
from workbench.training.options import Options

aten = torch.ops.aten
_COPIES = (aten._to_copy.default, aten.copy_.default)
_NOT_LAUNCHES = ("empty", "new_empty", "empty_like", "device")
_READING = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class Watch(TorchDispatchMode):
    """`waits` lists the operations for which the host and a GPU would have to meet."""

    def __init__(self):
        super().__init__()
        self.launches, self.waits = Counter(), []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, operation.overloadpacket.__name__
        result = operation(*args, **kwargs)
        if operation.is_view or name in _NOT_LAUNCHES:
            return result
        tensors = [t for t in tree_leaves((args, kwargs, result)) if torch.is_tensor(t)]
        self.launches[name] += 1
        if operation in _COPIES:
            queued = kwargs.get("non_blocking") or any(arg is True for arg in args)
            waits = len({t.device for t in tensors}) > 1 and (result.is_cpu or not queued)
        elif name == "index":
            waits = any(t.dtype == torch.bool or t.device != result.device for t in tensors)
        else:
            # A kernel takes a single number from the host as an argument.
            mixed = len({t.device for t in tensors if t.ndim}) > 1
            waits = mixed or not _READING.isdisjoint(operation.tags)
        self.waits += [name] * waits
        return result


@contextmanager
def fused_kernels_counted(watch):
    """Count each Triton kernel as one launch, in place of running it."""

    def launch(*arguments):
        watch.launches["triton"] += 1

    with (
        patch.object(triton_kernels, "launcher", lambda recipe: launch),
        patch.object(updates.Update, "_launch", launch),
    ):
        yield


def stepper(model, data, **options):
    """The trainer's loop with its optimizer as on a GPU, and a function that takes one step."""
    loop = Loop(model, model.encode(data), Options(**{"batch_size": 4, "seed": 0, **options}))
    loop.optimizer.on_device = True

    def step():
        batch = loop.next_batch()
        loop._step(lambda: model.gradients(batch), None, read=False)

    return loop, step
