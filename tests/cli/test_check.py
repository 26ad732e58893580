"""Each failure is brought about, in a folder or an environment that the test owns."""

import json
import os
import sys
import venv
from pathlib import Path

import pytest
import torch

from workbench import bundled
from workbench.cli import main
from workbench.cli.check import computing, installation, jupyter
from workbench.cli.check.running import FAILED, NOTE, OK, SKIPPED, outcome, run
from workbench.engine import cpu_kernels, vector_math
from workbench.transitions import parser

CHECKS = {check.name: check for check in installation.CHECKS + computing.CHECKS + jupyter.CHECKS}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_PATH", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("WORKBENCH_DATA", raising=False)
    jupyter._lab.cache_clear()
    yield
    jupyter._lab.cache_clear()


def said(name, status=FAILED):
    result = outcome(CHECKS[name])
    assert result.status == status, result
    assert bool(result.remedy) == (status != OK)
    return f"{result.found}\n{result.remedy}"


def write(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(contents if isinstance(contents, str) else json.dumps(contents))
    return path


def test_a_sound_installation_passes(capsys):
    assert main(["check"]) == 0
    lines = capsys.readouterr().out.splitlines()
    reported = [line[8:20].strip() for line in lines if line.startswith((OK, NOTE))]
    assert reported == list(CHECKS)


def test_a_torch_that_crashes_is_reported_with_the_rest(tmp_path, monkeypatch, capsys):
    write(tmp_path / "broken/torch.py", "import os; os._exit(139)")
    monkeypatch.syspath_prepend(tmp_path / "broken")
    monkeypatch.setattr(jupyter, "CHECKS", [])
    assert main(["check"]) == 1
    printed = capsys.readouterr().out
    assert "FAILED  torch       Python crashed, with exit status 139" in printed
    assert "--force-reinstall --no-deps torch==" in printed
    assert printed.count(SKIPPED) == 3 and "ok      data sets" in printed


@pytest.mark.parametrize(
    ("source", "timeout", "cause"),
    [
        ("import time; time.sleep(600)", 0.5, "no answer in 0.5 s"),
        ("raise OSError('c10.dll failed to load')", 90, "OSError: c10.dll"),
    ],
)
def test_a_torch_that_hangs_or_does_not_load(tmp_path, monkeypatch, source, timeout, cause):
    write(tmp_path / "broken/torch.py", source)
    monkeypatch.syspath_prepend(tmp_path / "broken")
    first, *rest = (result for _, result in run([computing.CHECKS], timeout))
    assert first.status == FAILED and cause in first.found
    assert {result.status for result in rest} == {SKIPPED}


def test_bounds_come_from_the_installed_metadata(tmp_path, monkeypatch):
    lines = ["Name: tree-workbench", "Version: 1", "Requires-Python: >=99"]
    wanted = ["numpy>=99", "scipy>=1", "no-such-package>=2", "optional; extra == 'test'"]
    lines += [f"Requires-Dist: {each}" for each in wanted]
    write(tmp_path / "site/tree_workbench-1.dist-info/METADATA", "\n".join(lines))
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setattr(bundled, "_IN_CHECKOUT", False)
    assert "is not >=99" in said("Python")
    assert said("packages").endswith('pip install "numpy>=99" "no-such-package>=2"')
    monkeypatch.setattr(bundled, "_PACKAGE", tmp_path)
    assert "quick-start.ipynb is missing" in said("notebooks")


def test_a_library_that_does_not_load(tmp_path, monkeypatch):
    write(tmp_path / "broken/numba.py", "raise ImportError('Numba needs an older NumPy')")
    monkeypatch.syspath_prepend(tmp_path / "broken")
    monkeypatch.delitem(sys.modules, "numba", raising=False)
    assert "numba does not load: Numba needs an older NumPy" in said("libraries")


def test_a_cache_that_cannot_be_written_is_only_a_note(tmp_path):
    write(tmp_path / "cache", "a file in the way")
    assert "WORKBENCH_CACHE" in said("cache", NOTE)


def test_data_that_is_absent_misplaced_or_damaged(tmp_path, monkeypatch):
    here, absent = said("data sets", OK).splitlines()
    assert "reviews" in here and "sst" in absent
    monkeypatch.setenv("WORKBENCH_DATA", str(tmp_path / "drive"))
    assert "not a folder" in said("data sets")
    damaged = write(tmp_path / "drive/sst/dev.txt", "(3 (2 cut")
    assert f"{damaged} is not the published file" in said("data sets")


def test_a_damaged_parser(tmp_path, monkeypatch):
    monkeypatch.setattr(parser, "ENGLISH", write(tmp_path / "ewt.wb", "cut short"))
    assert "cut short" in said("parser")


@pytest.mark.parametrize(
    ("tanh", "cause"), [(lambda math, x: x, "disagree"), (None, "force-reinstall")]
)
def test_kernels_that_are_wrong_or_do_not_compile(monkeypatch, tanh, cause):
    monkeypatch.setattr(vector_math.VectorMath, "tanh", tanh)
    monkeypatch.setattr(cpu_kernels, "compiled", cpu_kernels.compiled.__wrapped__)
    assert cause in said("training")


def test_a_gpu_that_torch_offers_and_cannot_use(monkeypatch):
    def refuse(*_, **__):
        raise RuntimeError("no kernel image is available")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "_lazy_init", refuse)
    assert "CUDA_VISIBLE_DEVICES to -1" in said("device")


@pytest.mark.parametrize(
    ("cuda", "visible", "cause"),
    [(None, None, "CPU only"), ("13.0", "-1", "hides it"), ("13.0", None, "driver and restart")],
)
def test_a_gpu_that_torch_does_not_offer(tmp_path, monkeypatch, cuda, visible, cause):
    if os.name == "nt":
        write(tmp_path / "nvidia-smi.bat", "@echo Card 9000")
    else:
        write(tmp_path / "nvidia-smi", "#!/bin/sh\necho Card 9000").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    text = said("device", NOTE)
    assert "Card 9000" in text and cause in text


def test_jupyterlab_without_its_page(tmp_path):
    write(tmp_path / "jupyter_lab_config.json", {"LabApp": {"app_dir": str(tmp_path / "none")}})
    assert "page is missing" in said("JupyterLab")


@pytest.mark.parametrize("name", ["anywidget", "@jupyter-widgets/jupyterlab-manager:plugin"])
def test_a_disabled_extension(tmp_path, name):
    write(tmp_path / "labconfig/page_config.json", {"disabledExtensions": {name: True}})
    assert f"labextension enable {name}" in said("widgets")


def test_extensions_where_jupyter_does_not_look(tmp_path):
    write(tmp_path / "jupyter_lab_config.json", {"LabApp": {"labextensions_path": [str(tmp_path)]}})
    assert "--no-deps jupyterlab_widgets" in said("widgets")


def test_a_stale_or_broken_extension_that_hides_ours(tmp_path):
    ours = Path(sys.prefix, "share/jupyter/labextensions/anywidget/package.json")
    about, stale = json.loads(ours.read_bytes()), tmp_path / "labextensions/anywidget"
    write(stale / "package.json", about | {"version": "0.1.0"})
    assert f"Move away {stale}" in said("widgets")
    write(stale / "package.json", about)
    assert "script is missing" in said("widgets")


def test_a_kernel_of_another_python_or_of_one_that_is_gone(tmp_path):
    venv.create(other := tmp_path / "other")
    python = other / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    spec = {"argv": [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]}
    spec["env"] = {"PYTHONPATH": os.pathsep.join(sys.path)}
    folder = write(tmp_path / "kernels/python3/kernel.json", spec).parent
    assert f"another Python, {other}\nMove away the folder {folder}" in said("kernel")
    python.unlink()
    assert "does not start" in said("kernel")
