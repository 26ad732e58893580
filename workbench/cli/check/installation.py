"""Checks of Python, the libraries, and the files on disk."""

import importlib
import platform
import sys
import tempfile
from importlib import metadata

from workbench.bundled import bundled, project
from workbench.cli.check.running import FAILED, NOTE, OK, Check, Result, python
from workbench.cli.launch import QUICK_START
from workbench.files import cache_folder

REINSTALL_OURS = "Install Tree Workbench again as you did before, adding --force-reinstall."
# Those with compiled parts, which can be installed and still not load.
COMPILED = ("numpy", "pandas", "scipy.sparse", "numba", "safetensors")


def python_version() -> Result:
    from packaging.specifiers import SpecifierSet

    version, wanted = platform.python_version(), project().python
    if not SpecifierSet(wanted).contains(".".join(map(str, sys.version_info[:3]))):
        remedy = f"Install a Python {wanted} from python.org, and make a new environment with it."
        return Result(FAILED, f"{version} is not {wanted}", remedy)
    return Result(OK, f"{version} on {platform.system()} {platform.machine()}, in {sys.prefix}")


def versions() -> Result:
    from packaging.requirements import Requirement

    stated = map(Requirement, project().requirements)
    wanted = [each for each in stated if not each.marker or each.marker.evaluate({"extra": ""})]
    faults = {}
    for each in wanted:
        try:
            version = metadata.version(each.name)
        except metadata.PackageNotFoundError:
            faults[each] = f"{each.name} is not installed"
            continue
        if not each.specifier.contains(version, prereleases=True):
            faults[each] = f"{each.name} is {version}, not {each.specifier}"
    if faults:
        quoted = " ".join(f'"{each.name}{each.specifier}"' for each in faults)
        return Result(FAILED, "\n".join(faults.values()), f"Run: {python('pip')} install {quoted}")
    return Result(OK, f"Tree Workbench {project().version} has all {len(wanted)} that it needs")


def libraries() -> Result:
    packages = [name.partition(".")[0] for name in COMPILED]
    for name, package in zip(COMPILED, packages, strict=True):
        try:
            importlib.import_module(name)
        except Exception as error:
            raise ImportError(f"{package} does not load: {error}") from error
    return Result(OK, f"{', '.join(packages)} load")


def notebooks() -> Result:
    folder = bundled("notebooks")
    if not (folder / QUICK_START).is_file():
        return Result(FAILED, f"{folder / QUICK_START} is missing", REINSTALL_OURS)
    return Result(OK, f"{len(list(folder.glob('*.ipynb')))} are included")


def cache() -> Result:
    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"check")
    except OSError as error:
        return Result(
            NOTE,
            f"{folder} cannot be written to: {error.strerror}.\n"
            "Data sets cannot be kept there, and every start compiles its kernels again.",
            "Set the environment variable WORKBENCH_CACHE to a folder of your own.",
        )
    return Result(OK, str(folder))


def data_sets() -> Result:
    from workbench.trees import downloads

    if (home := downloads.data_folder()) and not home.is_dir():
        remedy = "Correct that environment variable, or remove it."
        return Result(FAILED, f"WORKBENCH_DATA names {home}, which is not a folder", remedy)
    entries = downloads.entries("datasets").values()
    try:
        for entry in entries:
            downloads.verify(entry)
    except downloads.DownloadError as error:
        remedy = "If the data came on a drive, delete that file and copy it again."
        return Result(FAILED, str(error), remedy)
    found = "without a network: " + ", ".join(entry.name for entry in entries if entry.available)
    if absent := ", ".join(entry.name for entry in entries if not entry.available):
        found += f"\nnot here yet (see `workbench data --help`): {absent}"
    return Result(OK, found)


CHECKS = [
    Check("Python", python_version, REINSTALL_OURS),
    Check("packages", versions, REINSTALL_OURS),
    Check("notebooks", notebooks, REINSTALL_OURS),
    Check("cache", cache, "Set the environment variable WORKBENCH_CACHE to a local folder."),
    Check(
        "libraries",
        libraries,
        f"`{python('pip', 'check')}` names versions that do not go together.\n"
        "If it names none, install Tree Workbench in a new environment.",
        needed=True,
    ),
    Check("data sets", data_sets, REINSTALL_OURS),
]
