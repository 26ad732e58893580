"""`workbench`: give the user their own notebooks and open JupyterLab on them."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from workbench.bundled import bundled
from workbench.files import replacing

DEFAULT_FOLDER = Path("~/workbench-notebooks")
QUICK_START = "00-quick-start.ipynb"


def launch(folder: Path, jupyter_options: Sequence[str]) -> int:
    folder = folder.expanduser().resolve()
    copied = copy_notebooks(bundled("notebooks"), folder)
    print(f"Your notebooks are in {folder} ({len(copied)} newly copied).", flush=True)

    from jupyterlab.labapp import main

    # Authentication, address and port stay as Jupyter and the user's own settings have them.
    ours = [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{QUICK_START}"]
    main(argv=[*ours, *jupyter_options])
    return 0


def copy_notebooks(source: Path, folder: Path) -> list[Path]:
    """Copy the files that `folder` lacks, and return them. One that is there is never touched."""
    folder.mkdir(parents=True, exist_ok=True)
    copied = []
    for file in sorted(source.rglob("*")):
        name = file.relative_to(source)
        hidden = any(part.startswith((".", "__")) for part in name.parts)
        if file.is_file() and not hidden and not (folder / name).exists():
            with replacing(folder / name) as scratch:
                shutil.copyfile(file, scratch)
            copied.append(folder / name)
    return copied
