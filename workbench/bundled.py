"""Find what ships with the package: its folders, and what it says about itself."""

from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).parent
_PYPROJECT = _PACKAGE.parent / "pyproject.toml"
_IN_CHECKOUT = _PYPROJECT.exists() and not (_PACKAGE / "_bundled").exists()


class Project(NamedTuple):
    version: str
    python: str
    requirements: list[str]


def bundled(folder: str) -> Path:
    """Return `datasets` or `notebooks`: beside the package in a checkout, inside it in a wheel."""
    return (_PACKAGE.parent if _IN_CHECKOUT else _PACKAGE / "_bundled") / folder


def project() -> Project:
    """Return the version and the bounds that pyproject.toml states, or stated for this wheel."""
    if _IN_CHECKOUT:
        import tomllib

        stated = tomllib.loads(_PYPROJECT.read_text(encoding="utf-8"))["project"]
        return Project(stated["version"], stated["requires-python"], stated["dependencies"])
    from importlib.metadata import distribution

    found = distribution("tree-workbench")
    return Project(found.version, found.metadata["Requires-Python"], found.requires or [])
