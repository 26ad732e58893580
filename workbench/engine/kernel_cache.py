"""Keep compiled kernels in the user's cache folder, or in WORKBENCH_CACHE if that is set."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from workbench.files import cache_folder, replacing


def folder() -> Path:
    return cache_folder() / "kernels"


def cached(key: str, build: Callable[[], bytes]) -> bytes:
    """An entry starts with a hash of its key and contents, so a damaged one is built again."""

    def seal(contents: bytes) -> bytes:
        return hashlib.sha256(key.encode() + contents).digest()

    path = folder() / hashlib.sha256(key.encode()).hexdigest()[:32]
    with suppress(OSError):
        entry = path.read_bytes()
        if entry[:32] == seal(entry[32:]):
            return entry[32:]
    contents = build()
    # A full or read-only disk costs only the time to compile again.
    with suppress(OSError), replacing(path) as scratch:
        scratch.write_bytes(seal(contents) + contents)
    return contents
