import json
import os
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request

import pytest

from tests.cli.running import ROOT, free_port
from workbench.bundled import project
from workbench.cli import launch, main


def wait_for(port):
    """Jupyter prints its address a moment before it listens."""
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)


LOADED = """
import runpy, sys
before = set(sys.modules)
try:
    runpy.run_module("workbench", run_name="__main__")
finally:
    print(*{name.partition(".")[0] for name in set(sys.modules) - before}, file=sys.stderr)
"""


@pytest.mark.parametrize("command", ["", "check", "data", "train", "parse"])
def test_importing_and_help_load_no_heavy_library(command):
    line = [sys.executable, "-c", LOADED, *command.split(), "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True, cwd=ROOT)
    assert f"usage: workbench {command}" in done.stdout
    loaded = set(done.stderr.split()) - sys.stdlib_module_names
    assert loaded == {"workbench", "lazy_loader", "platformdirs"}


def test_version(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"Tree Workbench {project().version}\n"


def test_notebooks_are_copied_but_never_over_edits(tmp_path):
    source, mine = tmp_path / "source", tmp_path / "mine"
    for name in ("a.ipynb", "more/b.ipynb", ".ipynb_checkpoints/a.ipynb"):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text("original")
    assert launch.copy_notebooks(source, mine) == [mine / "a.ipynb", mine / "more/b.ipynb"]
    (mine / "a.ipynb").write_text("edited")
    (mine / "more/b.ipynb").unlink()
    assert launch.copy_notebooks(source, mine) == [mine / "more/b.ipynb"]
    assert (mine / "a.ipynb").read_text() == "edited"


def test_jupyterlab_opens_on_the_quick_start_and_wants_its_token(tmp_path):
    port = free_port()
    own = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    line = [sys.executable, "-m", "workbench", "--dir", tmp_path / "my notebooks"]
    line += ["--no-browser", "--allow-root", "--ip", "127.0.0.1", "--port", str(port)]
    options = {"stderr": subprocess.PIPE, "text": True, "env": os.environ | own, "cwd": ROOT}
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with subprocess.Popen(line, **options) as server:
        try:
            link = next(line for line in server.stderr if "?token=" in line).split()[-1]
            page, token = link.split("?")
            assert page == f"http://127.0.0.1:{port}/lab/tree/{launch.QUICK_START}"
            wait_for(port)
            notebook = f"http://127.0.0.1:{port}/api/contents/{launch.QUICK_START}"
            assert json.load(fetch(f"{notebook}?{token}"))["type"] == "notebook"
            with pytest.raises(urllib.error.HTTPError, match="403"):
                fetch(notebook)
        finally:
            server.terminate()
