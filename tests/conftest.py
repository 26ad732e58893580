import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def missing(reason):
    """Skip on a user's machine; fail where the run has promised that nothing is missing."""
    (pytest.fail if os.environ.get("WORKBENCH_NO_SKIPS") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("WORKBENCH_DATA")
    if not folder or not Path(folder).is_dir():
        missing("needs real data: set WORKBENCH_DATA to a folder of treebanks")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or missing("needs a browser: put chromium on PATH")


@pytest.fixture(scope="session")
def require():
    """Import an optional package, or skip."""

    def imported(name):
        try:
            return __import__(name)
        except ImportError:
            missing(f"needs the optional package {name}")

    return imported
