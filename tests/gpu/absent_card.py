"""A Triton driver for an H100 that is not there: kernels are compiled for it, and not run.

python -m tests.gpu.absent_card [case ...]
"""

import sys
from collections import Counter
from itertools import cycle
from types import SimpleNamespace
from unittest.mock import patch

import torch

from tests.gpu.cases import CASES, built
from tests.gpu.watching import stepper
from workbench.engine import backends


def triton_everywhere():
    """Make kernels="fused" mean Triton on the CPU too."""

    def uses_triton(like, kernels):
        return kernels == "fused" and like.dtype == torch.float32

    return patch.object(backends, "uses_triton", uses_triton)


class Driver:
    def __init__(self):
        self.binaries, self.launches = [], []
        self.utils = SimpleNamespace(
            get_device_properties=lambda device: {"max_shared_mem": 227 * 1024},
            load_binary=self.load_binary,
            unload_module=lambda module: None,
        )

    def get_current_target(self):
        from triton.backends.compiler import GPUTarget

        return GPUTarget("cuda", 90, 32)

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0

    def load_binary(self, name, binary, shared, device):
        self.binaries.append(binary)
        return name, None, 0, 0, 1024  # module, function, registers, spills, most threads

    def launcher_cls(self, source, metadata):
        kinds = list(source.signature.values())

        def launch(x, y, z, stream, function, packed, described, enter, leave, *arguments):
            assert x > 0 and y == z == 1
            for kind, argument in zip(kinds, arguments, strict=True):
                pointer = (int, torch.Tensor) if kind.startswith("*") else ()
                assert isinstance(argument, pointer or {"i64": int, "fp32": float}[kind])
            self.launches.append(source)

        return launch


def compile_training(card, name, **options):
    """Take some steps and predict, through Triton's own way from a call to a launch."""
    model, data = built(name, "cpu", "fused")
    _, step = stepper(model, data, **options)
    for _ in range(3):
        step()
    model.run(model.scores, next(model.encode(data).batches([[0]])))
    # No wave's rows and no batch's sizes may cause a kernel to be compiled again and again.
    versions = Counter(function for function, _ in {(s.fn, s.hash()) for s in card.launches})
    assert max(versions.values()) <= 4
    assert all(binary.startswith(b"\x7fELF") for binary in card.binaries)


if __name__ == "__main__":
    from triton.runtime import driver

    driver.set_active(card := Driver())
    with triton_everywhere():
        for name, optimizer in zip(sys.argv[1:] or CASES, cycle(["adam", "adagrad", "sgd"])):
            compile_training(card, name, optimizer=optimizer)
    print(f"{len(set(card.binaries))} kernels compiled for sm90")
