"""The word vectors that GloVe's authors publish."""

from collections.abc import Iterable
from typing import Any

from ..trees import downloads
from .reading import read_vectors
from .table import Vectors


def vector_catalogue() -> list[downloads.Entry]:
    """List the official archives. Their `members` are the names that `download_vectors` takes."""
    return list(downloads.entries("vectors").values())


def download_vectors(
    name: str, *, keep: Iterable[Any] | None = None, limit: int | None = None
) -> Vectors:
    """Read official vectors such as "glove.6B.50d", downloading their archive if it is needed.

    The archives take 0.8 to 2 GB. `keep` and `limit` are as in `read_vectors`.
    """
    archives = {member: entry for entry in vector_catalogue() for member in entry.members}
    if name not in archives:
        raise ValueError(f"there are no vectors named {name!r}; choose from {', '.join(archives)}")
    text = f"{name}.txt"
    if unpacked := downloads.local_copy(archives[name], text):
        return read_vectors(unpacked, keep=keep, limit=limit)
    (archive,) = downloads.fetch(archives[name]).values()
    return read_vectors(archive, keep=keep, limit=limit, member=text)
