"""Find the folders that ship with the package."""

from pathlib import Path


def bundled(folder: str) -> Path:
    """Return `datasets` or `notebooks`: beside the package in a checkout, inside it in a wheel."""
    package = Path(__file__).parent
    home = package.parent if (package.parent / "pyproject.toml").exists() else package / "_bundled"
    return home / folder
