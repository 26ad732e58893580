"""Find the examples of a page, and run its Python from top to bottom as a notebook would."""

import re
import shlex
from contextlib import chdir
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

ROOT = Path(__file__).parents[1]
_FOLDERS = TemporaryDirectory(ignore_cleanup_errors=True)


def examples_of(page):
    """Each example after as many empty lines as make a traceback name its line in the page."""
    text = (ROOT / page).read_text(encoding="utf-8")
    found = re.finditer(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    return ["\n" * text.count("\n", 0, match.start(1)) + match[1] for match in found]


def commands_of(page):
    """The arguments of each `workbench` command in the page's shell examples."""
    text = (ROOT / page).read_text(encoding="utf-8")
    shell = "".join(re.findall(r"^```sh\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    lines = re.findall(r"^workbench (.*)", shell, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def folder_of(page):
    """Where the page's examples write their files."""
    return Path(_FOLDERS.name, page)


@cache
def run_page(page):
    """The names that the page defines. It runs once, however many tests ask."""
    from workbench.widgets.inspect_tools import TOOLS

    names = {"__name__": "__main__"}
    folder_of(page).mkdir(parents=True, exist_ok=True)
    with chdir(folder_of(page)), patch.dict(TOOLS):
        for example in examples_of(page):
            exec(compile(example, str(ROOT / page), "exec"), names)
    return names
