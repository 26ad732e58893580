"""A quick part of `python -m tests.gpu --device cpu`.

Triton is either an interpreter or a compiler from its import on, so each gets its own process.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

INTERPRETED = """
from tests.gpu import checks
from tests.gpu.absent_card import triton_everywhere
from workbench.engine.triton_kernels import launcher

with triton_everywhere():
    checks.functions_are_accurate_over_all_of_float32("cpu", "fused")
    checks.a_maximum_keeps_nan_and_the_order_of_negatives("cpu", "fused")
    checks.updates_match_the_rule_in_float64("cpu", "fused")
    names = ["child-sum", "binary", "attention", "maximum"]
    checks.values_and_gradients_match_the_plain_evaluator("cpu", "fused", names)
print(launcher.cache_info().currsize)
"""


@pytest.fixture
def python(require):
    require("triton")

    def run(*arguments, **variables):
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=Path(__file__).parents[2],
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_interpreted_kernels_match_the_plain_evaluator_even_without_a_cache(python, tmp_path):
    (unwritable := tmp_path / "a file").touch()
    kernels = python("-c", INTERPRETED, TRITON_INTERPRET="1", WORKBENCH_CACHE=str(unwritable))
    assert int(kernels) > 40


def test_every_kernel_of_a_training_step_compiles_for_sm90(python):
    report = python("-m", "tests.gpu.absent_card", "maximum", TRITON_INTERPRET="0")
    assert int(report.split()[0]) > 10
