"""Checks that torch computes, that a model trains, and which device it will use."""

import math
import os
import shutil
import subprocess
import sys
import tempfile
from typing import Any
from unittest import mock

import workbench as wb
from workbench.cli.check.installation import REINSTALL_OURS
from workbench.cli.check.running import FAILED, NOTE, OK, Check, Result, reinstall

CHOOSE_A_BUILD = "install the build that pytorch.org/get-started gives for your driver"
TORCH_REMEDY = reinstall("torch")
if sys.platform == "win32":
    TORCH_REMEDY += "\nIf a DLL fails to load, install Microsoft's Visual C++ Redistributable."


def torch_computes() -> Result:
    import torch

    weights = torch.ones(3, 3, requires_grad=True)
    (weights @ weights).sum().backward()
    if weights.grad is None or weights.grad.numpy().tolist() != [[6] * 3] * 3:
        return Result(FAILED, f"{torch.__version__} gives a wrong gradient", TORCH_REMEDY)
    return Result(OK, f"{torch.__version__}, on {torch.get_num_threads()} thread(s)")


def _losses(device: str, kernels: str) -> list[float]:
    data = wb.read_text("(1 (1 good) (1 film))\n(0 (1 not) (1 (1 good) (1 film)))\n(0 (0 dull))")
    design: Any = wb.Embed("word", 20) >> wb.ChildSumTreeLSTM(20) >> wb.Root() >> wb.Classify()
    model = wb.Model(design, data, device=device, kernels=kernels)
    run = wb.train(model, data, epochs=12, lr=0.05, progress=False)
    losses = run.history["loss"].tolist()
    if run.status != "finished" or not losses[-1] < losses[0] / 2:
        raise ArithmeticError(f"a tiny model does not learn on {device}: its losses are {losses}")
    return losses


def training() -> Result:
    # With an empty cache, so that the kernels are compiled now.
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, WORKBENCH_CACHE=empty):
        fused, plain = _losses("cpu", "fused"), _losses("cpu", "torch")
    if not all(math.isclose(*pair, abs_tol=1e-3) for pair in zip(fused, plain, strict=True)):
        remedy = 'Pass kernels="torch" to wb.Model, and please report this.'
        return Result(FAILED, "the compiled kernels disagree with plain torch", remedy)
    return Result(OK, "kernels compile, agree with plain torch, and a tiny Tree-LSTM learns")


def english_parser() -> Result:
    heads = wb.Parser.english("cpu").parse("The owl saw a mouse.").heads
    if heads != [2, 3, 0, 5, 3, 3]:
        return Result(FAILED, f"a simple sentence gets the heads {heads}", REINSTALL_OURS)
    return Result(OK, "the bundled English parser parses")


def device() -> Result:
    import torch

    if torch.cuda.is_available():
        _losses("cuda", "auto")
        return Result(OK, f"a tiny Tree-LSTM learns on {torch.cuda.get_device_name()}")
    if (card := _nvidia_card()) is None:
        return Result(OK, "the CPU, which is enough for every lesson")
    if torch.version.cuda is None:
        cause, remedy = "this torch is built for the CPU only", CHOOSE_A_BUILD
    elif "CUDA_VISIBLE_DEVICES" in os.environ:
        cause, remedy = "CUDA_VISIBLE_DEVICES hides it", "remove that environment variable"
    else:
        cause = f"torch cannot start CUDA {torch.version.cuda} on it"
        remedy = f"update NVIDIA's driver and restart, or {CHOOSE_A_BUILD}"
    return Result(
        NOTE,
        f"the CPU. There is a GPU ({card}), but {cause}.",
        f"The lessons need no GPU. To use it, {remedy}.",
    )


def _nvidia_card() -> str | None:
    """Ask the driver, which knows of a card that torch cannot use."""
    if (program := shutil.which("nvidia-smi")) is None:
        return None
    line = [program, "--query-gpu=name", "--format=csv,noheader"]
    done = subprocess.run(line, capture_output=True, encoding="utf-8", errors="replace")
    names = done.stdout.strip().splitlines()
    return names[0] if done.returncode == 0 and names else None


CHECKS = [
    Check("torch", torch_computes, TORCH_REMEDY, needed=True),
    Check(
        "training",
        training,
        "Unless a check above failed too, the kernels' compiler is at fault.\n"
        + reinstall("llvmlite", "numba"),
        needed=True,
    ),
    Check("parser", english_parser, REINSTALL_OURS),
    Check(
        "device",
        device,
        "Models will go to the GPU, and fail there. To use the CPU, set the environment variable\n"
        f"CUDA_VISIBLE_DEVICES to -1. To use the GPU, {CHOOSE_A_BUILD}.",
    ),
]
