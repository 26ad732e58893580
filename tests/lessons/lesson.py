"""A notebook with its solutions and its claims, and how to run it in a real kernel.

Nothing here imports workbench: the kernel uses the one that its interpreter has installed.
"""

import json
import os
import re
import runpy
from dataclasses import dataclass
from pathlib import Path

import nbformat
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

HERE = Path(__file__).parent
NOTEBOOKS = HERE.parents[1] / "notebooks"
_CHECK = re.compile(r'^check\("(\d\.\d)", .*\)\Z', re.MULTILINE)
_SOLUTION = re.compile(r"^## (\d\.\d)$.*?^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
_VERDICT = re.compile(r"Exercise \d\.\d is (right|not right|waiting)")
_STATUS = {"right": "right", "not right": "wrong", "waiting": "unanswered"}


def in_kernel(function, *arguments):
    """A cell that calls a function of in_kernel.py, and leaves no name behind."""
    module = f"__import__('runpy').run_path({str(HERE / 'in_kernel.py')!r})"
    return new_code_cell(f"{module}[{function!r}](globals(), *{arguments!r})")


@dataclass(frozen=True)
class Lesson:
    path: Path

    @classmethod
    def all_in(cls, folder):
        return [cls(path) for path in sorted(folder.glob("[0-9][0-9]-*.ipynb"))]

    @property
    def name(self):
        return self.path.stem

    @property
    def claims_file(self):
        return HERE / "claims" / f"lesson_{int(self.name[:2])}.py"

    def cells(self, seed=0, shortened=False):
        cells = nbformat.read(self.path, as_version=4).cells
        changes = runpy.run_path(self.claims_file)["SHORTER"] if shortened else {}
        code = [cell for cell in cells if cell.cell_type == "code"]
        for old, new in {**changes, "seed=0": f"seed={seed}"}.items():
            assert any(old in cell.source for cell in code), f"{self.name} has no {old}"
            for cell in code:
                cell.source = cell.source.replace(old, new)
        return cells

    def checks(self):
        """By exercise, the line that checks its answer."""
        found = (_CHECK.search(cell.source) for cell in self.cells() if cell.cell_type == "code")
        return {match[1]: match[0] for match in found if match}

    def solutions(self, folder=None):
        file = (folder or self.path.parent / "solutions") / f"{self.name}.md"
        return dict(_SOLUTION.findall(file.read_text(encoding="utf-8"))) if self.checks() else {}

    def answered(self, exercise, answer):
        return new_code_cell(f"{answer}\n{self.checks()[exercise]}")

    def solved(self, seed=0, folder=None):
        """The cells, with each exercise's solution in its place."""
        cells, solutions = self.cells(seed), self.solutions(folder)
        for place, cell in enumerate(cells):
            if cell.cell_type == "code" and (match := _CHECK.search(cell.source)):
                answer = solutions[match[1]].replace("seed=0", f"seed={seed}")
                cells[place] = self.answered(match[1], answer)
        return cells

    def claims_cell(self, whole):
        return in_kernel("report_claims", str(self.claims_file), whole)


def run(cells, folder, **variables):
    """Run the cells in a new kernel of this interpreter, with no data and no network."""
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    environment.pop("WORKBENCH_DATA", None)
    notebook = nbformat.v4.new_notebook()
    notebook.cells = [in_kernel("refuse_network"), *cells]
    # With no folders to search, a user's own kernel called python3 cannot stand in.
    kernels = KernelSpecManager(kernel_dirs=[])
    manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=kernels)
    client = NotebookClient(notebook, manager, timeout=600, store_widget_state=False)
    client.extra_arguments = ["--log-level=ERROR"]
    client.execute(cwd=str(folder), env=environment, cleanup_kc=True)


def outputs(cells):
    return [output for cell in cells for output in cell.get("outputs", ())]


def complaints(cells):
    """What the cells warned of. A widget's callback that fails also ends up here."""
    return [output.text for output in outputs(cells) if output.get("name") == "stderr"]


def verdicts(cells):
    """The status and the text of each verdict shown."""
    texts = (output.get("data", {}).get("text/plain", "") for output in outputs(cells))
    return [(_STATUS[match[1]], text) for text in texts if (match := _VERDICT.match(text))]


def reported(cell):
    """What a function of in_kernel.py printed."""
    return json.loads("".join(o.text for o in cell.outputs if o.get("name") == "stdout"))
