import subprocess
import sys

import pytest
import torch

import workbench as wb
from workbench.engine import cpu_codegen, cpu_kernels, kernel_cache
from workbench.engine.kernel_cache import cached


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path))
    return kernel_cache.folder()


def never():
    pytest.fail("it was built again")


def test_an_entry_is_built_once_for_each_key():
    assert [cached("a", lambda: b"1"), cached("b", lambda: b"2")] == [b"1", b"2"]
    assert [cached("a", never), cached("b", never)] == [b"1", b"2"]


@pytest.mark.parametrize(
    "damage",
    [lambda e: b"", lambda e: e[:-1], lambda e: e[:32], lambda e: e[:-1] + b"?", lambda e: e + e],
)
def test_a_damaged_entry_is_rebuilt_and_kept(folder, damage):
    cached("key", lambda: b"first")
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cached("key", lambda: b"second") == cached("key", never) == b"second"


def test_an_entry_under_another_keys_name_is_not_used(folder):
    cached("a", lambda: b"1"), cached("b", lambda: b"2")
    first, second = folder.iterdir()
    second.write_bytes(first.read_bytes())
    assert [cached("a", lambda: b"1"), cached("b", lambda: b"2")] == [b"1", b"2"]


def test_a_folder_that_cannot_be_written_costs_only_time(folder):
    folder.write_text("a file is in the way, which stops the superuser too")
    assert [cached("key", lambda: b"1"), cached("key", lambda: b"2")] == [b"1", b"2"]


RACER = """
import sys
from workbench.engine.kernel_cache import cached
print("ready", flush=True)
sys.stdin.readline()
for key in range(60):
    for _ in range(3):
        contents = cached(str(key), lambda: sys.argv[1].encode() * 100_000)
        assert contents in (b"a" * 100_000, b"b" * 100_000)
"""


def test_two_processes_fill_the_cache_at_once(folder):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    racers = [subprocess.Popen([sys.executable, "-c", RACER, name], **pipes) for name in "ab"]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.write(b"\n")
        racer.stdin.flush()
    for racer in racers:
        racer.communicate(timeout=60)
    assert [racer.returncode for racer in racers] == [0, 0]
    assert len(list(folder.iterdir())) == 60  # and so no scratch file
    assert all(len(set(cached(str(key), never))) == 1 for key in range(60))


def test_a_model_runs_from_cached_and_from_damaged_machine_code(folder, monkeypatch):
    def as_in_a_new_process():
        cpu_kernels.compiled.cache_clear()
        design = wb.Embed(width=3) >> wb.Linear(2) >> wb.Tanh()
        return wb.Model(design, ["a", "b"], device="cpu").eval()(["b", "a"])

    expected = as_in_a_new_process()
    entries = list(folder.iterdir())
    assert entries
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:200])
    assert torch.equal(as_in_a_new_process(), expected)
    monkeypatch.setattr(cpu_codegen, "generate", lambda *_: never())
    assert torch.equal(as_in_a_new_process(), expected)
