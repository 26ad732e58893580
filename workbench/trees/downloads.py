"""Find the files of a catalogue entry on disk, or download them, and check their hashes."""

import gzip
import hashlib
import os
import shutil
import tomllib
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..bundled import bundled
from ..files import cache_folder, replacing

TIMEOUT = 30  # seconds of silence; older versions of pooch wait for ever


class DownloadError(OSError):
    """A catalogue file is neither on disk nor reachable, or is not the published file."""


@dataclass(frozen=True)
class Entry:
    """A data set or an archive of word vectors, as `datasets/catalogue.toml` describes it."""

    name: str
    description: str
    licence: str
    credit: str
    synthetic: bool = False
    folder: str = ""
    url: str = ""
    files: dict[str, str] = field(default_factory=dict, repr=False)  # name -> SHA-256
    hash_checked: bool = True  # False: the hash is second-hand, never compared with the file
    members: list[str] = field(default_factory=list, repr=False)

    @property
    def available(self) -> bool:
        """Whether it loads without a network."""
        return self.synthetic or len(on_disk(self)) == len(self.files)


def entries(section: str) -> dict[str, Entry]:
    """Return the catalogue's "datasets" or "vectors" by name."""
    listed = tomllib.loads((bundled("datasets") / "catalogue.toml").read_text(encoding="utf-8"))
    return {name: Entry(name, **fields) for name, fields in listed[section].items()}


def data_folder() -> Path | None:
    """Return the user's own folder of data sets, if they have named one."""
    named = os.environ.get("WORKBENCH_DATA")
    return Path(named).expanduser() if named else None


def local_copy(entry: Entry, name: str) -> Path | None:
    """Return the user's copy of one file, plain or gzipped."""
    home = data_folder()
    return None if home is None else _plain_or_gzipped(home / entry.folder / name)


def _plain_or_gzipped(path: Path) -> Path | None:
    return next((each for each in (path, Path(f"{path}.gz")) if each.is_file()), None)


def files_in(home: Path, entry: Entry) -> dict[str, Path]:
    """Return those of the entry's files that a folder of data sets holds, unchecked."""
    found = {name: _plain_or_gzipped(home / entry.folder / name) for name in entry.files}
    return {name: path for name, path in found.items() if path}


def on_disk(entry: Entry) -> dict[str, Path]:
    """Return the files that need no download: the user's own copies, or else the cache's."""
    home = data_folder()
    return files_in(cache_folder(), entry) | (files_in(home, entry) if home else {})


def verify(entry: Entry) -> None:
    """Raise DownloadError if a file on disk is not the published one. Nothing is downloaded."""
    for name, path in on_disk(entry).items():
        _checked(entry, name, path)


def copy(entry: Entry, paths: dict[str, Path], home: Path) -> None:
    """Check these files of the entry, and put them unpacked into a folder of data sets.

    Only in the cache is a different file replaced: elsewhere it may be the user's own work.
    """
    for name, path in paths.items():
        target = home / entry.folder / name
        if target.exists() and home != cache_folder():
            _checked(entry, name, target)
            continue
        with (
            replacing(target) as scratch,
            _unpacked(_checked(entry, name, path)) as source,
            scratch.open("wb") as file,
        ):
            shutil.copyfileobj(source, file)


def fetch(entry: Entry) -> dict[str, Path]:
    """Return a checked path for each of the entry's files, downloading those not on disk."""
    paths = {}
    for name in entry.files:
        own = local_copy(entry, name)
        paths[name] = _checked(entry, name, own) if own else _download(entry, name)
    return paths


def _unpacked(path: Path) -> Any:
    return gzip.open(path) if path.suffix == ".gz" else path.open("rb")


def _checked(entry: Entry, name: str, path: Path) -> Path:
    expected = entry.files[name]
    advice = (
        f"Replace it with {entry.url}{name}, or delete it to have that downloaded. "
        "To use a file that you changed on purpose, read it by its path."
    )
    try:
        with _unpacked(path) as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DownloadError(f"{path} cannot be unpacked: {error}. {advice}") from error
    if found != expected:
        raise DownloadError(
            f"{path} is not the published file: its SHA-256 is {found}, not {expected}. {advice}"
        )
    return path


def _download(entry: Entry, name: str) -> Path:
    import pooch  # Only now: it brings in requests, which is slow to import.

    target = cache_folder() / entry.folder / name
    try:
        pooch.retrieve(
            entry.url + name,
            known_hash=f"sha256:{entry.files[name]}",
            fname=target.name,
            path=target.parent,
            downloader=pooch.HTTPDownloader(progressbar=True, timeout=TIMEOUT),
        )
    except OSError as error:  # First: some of requests' errors are ValueErrors too.
        raise DownloadError(_instructions(entry, error)) from error
    except ValueError as error:
        doubt = "" if entry.hash_checked else " The expected hash is second-hand, and may be wrong."
        raise DownloadError(
            f"{entry.url}{name} is not the published file. {error}{doubt}"
        ) from error
    return target


def _instructions(entry: Entry, error: OSError) -> str:
    home = data_folder()
    place = (
        f"put them in {home / entry.folder}"
        if home
        else f"put them in a folder named {entry.folder}, and set the environment variable "
        "WORKBENCH_DATA to the folder that holds it"
    )
    wanted = [name for name in entry.files if not local_copy(entry, name)]
    listing = "\n".join(f"  {name}  from  {entry.url}{name}" for name in wanted)
    return (
        f"Could not download {entry.name!r}. To use it offline, get these files and {place}. "
        f"They may be gzipped.\n\n{listing}\n\nThe download failed with: {error}"
    )
