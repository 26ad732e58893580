"""Find the files of a catalogue entry on disk, or download them, and check their hashes."""

import gzip
import hashlib
import os
import tomllib
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from ..bundled import bundled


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
        return self.synthetic or all(
            local_copy(self, name) or (cache_folder() / self.folder / name).is_file()
            for name in self.files
        )


def entries(section: str) -> dict[str, Entry]:
    """Return the catalogue's "datasets" or "vectors" by name."""
    listed = tomllib.loads((bundled("datasets") / "catalogue.toml").read_text(encoding="utf-8"))
    return {name: Entry(name, **fields) for name, fields in listed[section].items()}


def cache_folder() -> Path:
    """Return the folder that downloads go to."""
    return platformdirs.user_cache_path("tree-workbench", appauthor=False)


def data_folder() -> Path | None:
    """Return the user's own folder of data sets, if they have named one."""
    named = os.environ.get("WORKBENCH_DATA")
    return Path(named).expanduser() if named else None


def local_copy(entry: Entry, name: str) -> Path | None:
    """Return the user's copy of one file, plain or gzipped."""
    home = data_folder()
    if home is None:
        return None
    candidates = (home / entry.folder / f"{name}{suffix}" for suffix in ("", ".gz"))
    return next((path for path in candidates if path.is_file()), None)


def fetch(entry: Entry) -> dict[str, Path]:
    """Return a checked path for each of the entry's files, downloading those not on disk."""
    paths = {}
    for name in entry.files:
        copy = local_copy(entry, name)
        paths[name] = _checked(entry, name, copy) if copy else _download(entry, name)
    return paths


def _checked(entry: Entry, name: str, path: Path) -> Path:
    expected = entry.files[name]
    advice = (
        f"Replace it with {entry.url}{name}, or delete it to have that downloaded. "
        "To use a file that you changed on purpose, read it by its path."
    )
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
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
            progressbar=True,
        )
    except ValueError as error:
        doubt = "" if entry.hash_checked else " The expected hash is second-hand, and may be wrong."
        raise DownloadError(
            f"{entry.url}{name} is not the published file. {error}{doubt}"
        ) from error
    except OSError as error:
        raise DownloadError(_instructions(entry, error)) from error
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
