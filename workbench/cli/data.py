"""`workbench data`: list the data sets, fetch them, and carry them to where there is no network."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.files import cache_folder

if TYPE_CHECKING:
    from workbench.trees.downloads import Entry


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "data",
        help="list data sets, or gather them for use without a network",
        description="List the data sets and word vectors, or download the named ones to your "
        "cache. For computers without a network, gather them with --to, and on each run --from.",
        allow_abbrev=False,
    )
    parser.set_defaults(command=data)
    parser.add_argument("names", nargs="*", metavar="NAME", help="such as sst, trec or glove.6B")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--to", type=Path, metavar="DIR", help="also copy the named ones into this folder")
    add(
        "--from",
        type=Path,
        metavar="DIR",
        help="fill your cache from such a folder, with all that it holds or the named ones",
    )


def data(given: dict[str, Any]) -> int:
    from workbench.trees import downloads

    listed = downloads.entries("datasets") | downloads.entries("vectors")
    known = {name.lower(): entry for name, entry in listed.items()}
    for name in given["names"]:
        if name.lower() not in known:
            raise ValueError(
                f"there is no data set named {name!r}; choose from {', '.join(listed)}"
            )
    chosen = [known[name.lower()] for name in given["names"]]
    if given["from"]:
        _take(given["from"].expanduser(), chosen, list(listed.values()))
    elif chosen:
        _gather(chosen, given["to"] and given["to"].expanduser())
    elif given["to"]:
        raise ValueError("name the data sets to gather, as in: workbench data sst trec --to DIR")
    else:
        for entry in listed.values():
            state = "generated" if entry.synthetic else "here" if entry.available else "to download"
            print(f"{entry.name:<19}{state:<13}{entry.description}")
    return 0


def _gather(chosen: list["Entry"], home: Path | None) -> None:
    from workbench.trees import downloads

    for entry in chosen:
        if not entry.files:
            print(f"{entry.name} is generated, and needs no files.")
            continue
        paths = downloads.fetch(entry)
        if home:
            downloads.copy(entry, paths, home)
        place = f"in {home / entry.folder}" if home else "here"
        print(f"{entry.name} is {place}. Licence: {entry.licence}. Credit: {entry.credit}.")


def _take(home: Path, chosen: list["Entry"], listed: list["Entry"]) -> None:
    from workbench.trees import downloads

    if not home.is_dir():
        raise NotADirectoryError(f"{home} is not a folder.")
    chosen = chosen or [entry for entry in listed if downloads.files_in(home, entry)]
    if not chosen:
        raise FileNotFoundError(
            f"{home} holds no data sets. Name the folder that `workbench data --to` filled."
        )
    for entry in chosen:
        paths = downloads.files_in(home, entry)
        if absent := [name for name in entry.files if name not in paths]:
            raise FileNotFoundError(f"{home / entry.folder} lacks {', '.join(absent)}.")
        downloads.copy(entry, paths, cache_folder())
        print(f"{entry.name} now loads without a network.")
