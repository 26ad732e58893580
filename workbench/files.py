"""Where the cache is, and writing files so that a crash leaves the old contents or the new."""

import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

_WAITS_FOR_A_LOCK = (0.01, 0.03, 0.1, 0.3, 0.6)  # seconds


def cache_folder() -> Path:
    """Return the folder for downloads and compiled kernels."""
    if named := os.environ.get("WORKBENCH_CACHE"):
        return Path(named).expanduser()
    return platformdirs.user_cache_path("tree-workbench", appauthor=False)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that replaces `path` if the block succeeds."""
    target = Path(path).expanduser().resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex[:8]}-{target.name}")
    try:
        yield scratch
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())
        if os.name == "posix":
            with suppress(OSError):  # There may be no such file, or no modes on this disk.
                shutil.copymode(target, scratch)
        _move(scratch, target)
    finally:
        scratch.unlink(missing_ok=True)


def _move(scratch: Path, target: Path) -> None:
    """Windows refuses while either file is open, as a virus scanner has it for a moment."""
    for seconds in _WAITS_FOR_A_LOCK:
        try:
            scratch.replace(target)
            return
        except PermissionError:
            time.sleep(seconds)
    raise PermissionError(
        f"{target} cannot be replaced. If another program has it open, close it there."
    )


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise now what `replacing(path)` would raise only after the work. Nothing is left behind."""
    target = Path(path).expanduser().resolve()
    folder = next(parent for parent in target.parents if parent.exists())
    scratch = folder / f".{uuid.uuid4().hex[:8]}-{target.name}"
    try:
        scratch.touch(exist_ok=False)
    except OSError as error:
        raise type(error)(f"{target} cannot be written in {folder}: {error.strerror}.") from None
    scratch.unlink()
