"""Checks that JupyterLab will start, draw widgets, and run notebooks in this environment."""

import importlib
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

from workbench.cli.check.running import FAILED, OK, Check, Result, python, reinstall

# The browser's half of the widgets, and the package that installs each.
EXTENSIONS = {"@jupyter-widgets/jupyterlab-manager": "jupyterlab_widgets", "anywidget": "anywidget"}


@cache
def _lab() -> Any:
    """JupyterLab as the user's own settings have it, not started."""
    from jupyterlab.labapp import LabApp

    app = LabApp()
    app.load_config_file()
    return app


def jupyterlab() -> Result:
    page = Path(_lab().app_dir, "static", "index.html")
    if not page.is_file():
        remedy = reinstall("jupyterlab")
        if "JUPYTERLAB_DIR" in os.environ:
            remedy = "Remove the environment variable JUPYTERLAB_DIR."
        return Result(FAILED, f"its page is missing: {page}", remedy)
    return Result(OK, _lab().version)


def widgets() -> Result:
    from jupyterlab_server.config import get_federated_extensions, get_page_config

    for library in ("ipywidgets", "anywidget", "plotly.offline"):
        importlib.import_module(library)
    folders = _lab().extra_labextensions_path + _lab().labextensions_path
    found = get_federated_extensions(folders)
    ours = get_federated_extensions([os.path.join(sys.prefix, "share", "jupyter", "labextensions")])
    disabled = get_page_config(folders, _lab().app_settings_dir)["disabledExtensions"]
    for name, package in EXTENSIONS.items():
        if name not in found:
            listed = "\n".join(folders)
            return Result(
                FAILED, f"the extension {name} is in none of\n{listed}", reinstall(package)
            )
        folder, version = found[name]["ext_path"], found[name]["version"]
        if version.split(".")[:2] != ours.get(name, found[name])["version"].split(".")[:2]:
            fault = f"{name} {version}, from elsewhere, hides this environment's"
            return Result(FAILED, f"{fault} {ours[name]['version']}", f"Move away {folder}")
        if not Path(folder, found[name]["jupyterlab"]["_build"]["load"]).is_file():
            return Result(FAILED, f"the script is missing from {folder}", reinstall(package))
        # A single plugin is disabled as "extension:plugin".
        if switched_off := [each for each in disabled if each.partition(":")[0] == name]:
            return Result(
                FAILED,
                f"the extension {switched_off[0]} is disabled",
                f"Run: {python('jupyter', 'labextension', 'enable', switched_off[0])}\n"
                "If that is not enough, add --level=user.",
            )
    return Result(OK, "the extensions of ipywidgets and anywidget are installed and enabled")


def kernel() -> Result:
    from jupyter_client.kernelspec import get_kernel_spec

    folder = Path(get_kernel_spec("python3").resource_dir)
    # Without a folder of that name, Jupyter falls back on the Python that it runs in.
    remedy = f"Move away the folder {folder}"
    try:
        prefix = _kernel_prefix()
    except (OSError, RuntimeError) as error:
        if folder.is_relative_to(sys.prefix):
            raise
        return Result(FAILED, f"the kernel python3 does not start: {error}", remedy)
    if Path(prefix).resolve() != Path(sys.prefix).resolve():
        return Result(FAILED, f"notebooks would run in another Python, {prefix}", remedy)
    return Result(OK, "python3 starts, in this environment")


def _kernel_prefix() -> str:
    from jupyter_client.manager import KernelManager

    manager, said = KernelManager(kernel_name="python3"), []
    manager.log.disabled = True
    manager.start_kernel(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    client = manager.blocking_client()
    try:
        client.start_channels()
        client.wait_for_ready()
        client.execute_interactive(
            "import sys; print(sys.prefix, end='')",
            store_history=False,
            output_hook=lambda message: said.append(message["content"].get("text", "")),
        )
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    return "".join(said)


CHECKS = [
    Check("JupyterLab", jupyterlab, reinstall("jupyterlab", "jupyter_server"), needed=True),
    Check("widgets", widgets, reinstall("ipywidgets", *EXTENSIONS.values(), "plotly")),
    Check(
        "kernel",
        kernel,
        f"{reinstall('ipykernel', 'pyzmq')}\nA firewall must let Python connect to 127.0.0.1.",
    ),
]
