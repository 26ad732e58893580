"""Explain what ends a run early: a non-finite value, lack of memory, or nowhere to save."""

import re
from contextlib import suppress
from pathlib import Path

import torch

from workbench.engine.gradients import Rows
from workbench.files import replacing
from workbench.training.findings import Finding
from workbench.training.loop import Loop


def non_finite(loop: Loop) -> Finding:
    """Look at the refused batch again, to say where its first NaN or infinity arose."""
    model, batch, log = loop.model, loop.next_batch(), loop.log
    place = model.first_non_finite(batch)
    named = re.search(r"block '([^']*)'$", place or "")
    block = named[1] if named else None
    if place is None:
        for name, gradient in model.gradients(batch)[1].items():
            values = gradient.values if isinstance(gradient, Rows) else gradient
            if not values.square().sum().isfinite():
                block = model.block_of(name)
                place = f"the gradient of {block}"
                break
    epoch, step = divmod(log.steps, log.steps_per_epoch)
    return Finding(
        "non_finite",
        block,
        f"Training stopped at batch {step + 1} of epoch {epoch + 1}, because a value is not finite "
        f"(NaN or infinity): {(place or 'the update itself').rstrip('.')}. "
        "It did not reach the weights.",
        "If the loss was rising, lower lr or set max_change=2. Otherwise look for a NaN in that "
        "example, or a log, root or division in that block.",
    )


def is_out_of_memory(error: BaseException) -> bool:
    # On the CPU and on Apple's GPU, torch raises a plain RuntimeError.
    plain = re.search("DefaultCPUAllocator|MPS backend out of memory", str(error))
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or bool(plain)


def out_of_memory(batch_size: int, device: torch.device) -> Finding:
    smaller = f"Train it further with batch_size={batch_size // 2}, leave" if batch_size > 1 else ""
    return Finding(
        "out_of_memory",
        None,
        f"Training stopped because the {'CPU' if device.type == 'cpu' else 'GPU'} ran out of "
        f"memory with batches of {batch_size}. The model keeps what it has learnt.",
        f"{smaller or 'Leave'} out the largest trees, use narrower blocks, or close other "
        "programs and notebooks that hold memory.",
    )


class _Rehearsed(Exception):
    pass


def check_writable(checkpoint: Path) -> None:
    """Begin a save and abandon it, so that a bad path shows before any training is lost."""
    try:
        with suppress(_Rehearsed), replacing(checkpoint) as scratch:
            scratch.write_bytes(b"\0")
            raise _Rehearsed
    except OSError as error:
        raise OSError(f"The checkpoint {checkpoint} cannot be written: {error}") from error
