"""The widget with the palette, the diagram and the selection's details. The page only draws and
sends commands, so a reloaded page shows the same."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import traitlets

from workbench.blocks import editing
from workbench.blocks.base import Block
from workbench.blocks.editing import Chain
from workbench.blocks.errors import DataError
from workbench.blocks.fitting import Fit, fit
from workbench.blocks.heads import Classify
from workbench.blocks.repairs import repairs
from workbench.transitions.components import Components
from workbench.trees import Pairs, Treebank

from . import compose_scene as scene
from .assets import asset, module
from .compose_draft import Draft
from .compose_palette import CONTAINERS, Palette
from .controls import in_words
from .recipe import Task, recipe
from .scripted import Scripted
from .splits import NO_LABELS, sample_trees

RECIPES = "Recipes"
_PLAIN_COMMANDS = ("undo", "redo", "toggle", "remove", "copy", "cut", "paste", "unwrap")


class Editor(Scripted):
    """Edits `draft`, and calls `changed` after each command."""

    _esm = module("compose_diagram.js", "compose_palette.js", "compose_details.js", "compose.js")
    _css = asset("theme.css", "compose.css")
    offers: Any = traitlets.List().tag(sync=True)
    diagram = traitlets.Dict().tag(sync=True)
    state = traitlets.Dict().tag(sync=True)

    def __init__(self, changed: Callable[[], None]) -> None:
        super().__init__()
        self.draft, self.palette, self.task = Draft(), Palette(), Task()
        self.examples: Sequence[Any] = ()
        self.lock = threading.RLock()  # a design or data may be assigned from any thread
        self._changed = changed
        self._columns: list[str] = []
        self._found: Fit | None = None
        self._repairs: dict[str, Block] = {}
        self._drawn = scene.Diagram(None, ())
        self.on_msg(lambda _, command, __: self.obey(command))

    def use(self, examples: Sequence[Any]) -> None:
        """Check designs against these examples from now on."""
        self.examples, self._found, self.task, self._columns = examples, None, Task(), []
        if isinstance(examples, Treebank | Pairs) and len(examples):
            self.task = Task.of(examples)
            self._columns = list(sample_trees(examples[:1])[0].column_names)

    def recipe(self, cell: str | None = None) -> Block:
        """A whole design for the data; by default with the first cell that suits it."""
        return recipe(cell or self.task.cells[0], self.task)

    @property
    def found(self) -> Fit | None:
        """The check of the design as it now stands."""
        design = self.draft.design
        if design is None or isinstance(design, Components):
            return None
        if self._found is None or self._found.design is not design:
            self._found = fit(design, self.examples)
            self._repairs = repairs(self._found)
        return self._found

    def obey(self, command: dict[str, Any]) -> None:
        """Carry out a command from the page. One that is refused changes nothing."""
        with self.lock:
            refusal = None
            try:
                self._carry_out(command)
            except Exception as error:
                refusal = in_words(error)
            try:
                self.draw(refusal, command.get("token"))
            finally:
                self._changed()

    def _carry_out(self, command: dict[str, Any]) -> None:
        draft = self.draft
        at, to = (self._address(command.get(key)) for key in ("at", "to"))
        beside = draft.beside(to, command.get("after", True)) if "to" in command else None
        if "at" in command and command["do"] != "set":
            draft.selected = at
        match command:
            case {"do": name} if name in _PLAIN_COMMANDS:
                getattr(draft, name)()
            case {"do": "clear"}:
                draft.become(None)
            case {"do": "add" | "replace", "group": "Recipes", "title": cell}:
                draft.become(self.recipe(cell))
            case {"do": "add", "group": group, "title": title}:
                draft.add(self.palette.groups[group][title].block, beside)
            case {"do": "replace", "group": group, "title": title}:
                draft.replace(self.palette.groups[group][title].block)
            case {"do": "move"} if beside:
                draft.move(beside)
            case {"do": "shift", "by": by}:
                draft.shift(by)
            case {"do": "swap", "title": title} if draft.selected:
                if again := scene.recursions(draft.design, draft.selected).get(title):
                    return draft.replace(again)
                draft.swap(
                    self.palette.alternatives(editing.get(draft.design, draft.selected))[title]
                )
            case {"do": "wrap", "title": title}:
                draft.wrap(CONTAINERS[title])
            case {"do": "add_slot", "title": noun}:
                draft.add_slot(noun)
            case {"do": "set", "name": name, "value": value} if at:
                draft.set(at, name, value)
            case {"do": "repair", "title": title} if title in self._repairs:
                draft.become(self._repairs[title], draft.selected)

    def _address(self, name: str | None) -> Any:
        if name is not None and name not in self._drawn.addresses:
            raise ValueError("That block is no longer in the design.")
        return name and self._drawn.addresses[name]

    def take(self, design: Chain) -> None:
        """Show a design that came from elsewhere. That can be undone too."""
        with self.lock:
            if design is not self.draft.design:
                self.palette.learn(design)
                self.draft.become(design)

    def draw(self, refusal: str | None = None, token: Any = None) -> None:
        """Send the page whatever has changed. `token` tells it which command has been heard."""
        with self.lock, self.hold_sync():
            draft, found = self.draft, self.found
            self._drawn = scene.Diagram(found, draft.opened)
            self.diagram = {"blocks": self._drawn.blocks, **self._verdict(found)}
            at = draft.selected
            self.state = {
                "details": found and at and scene.details(found, at, self.palette, self._columns),
                "undo": bool(draft.past),
                "redo": bool(draft.future),
                "refusal": refusal,
                "token": token or self.state.get("token"),
            }
            self.draw_palette()

    def draw_palette(self) -> None:
        self.palette.refresh()
        whole = "Replace the design with a whole one that suits the data."
        groups = [[RECIPES, [[cell, whole] for cell in self.task.cells]]]
        for group, entries in self.palette.groups.items():
            groups.append([group, [[entry.title, entry.about] for entry in entries.values()]])
        self.offers = groups

    def _verdict(self, found: Fit | None) -> dict[str, Any]:
        if found is None:
            return {"status": "empty" if self.draft.design is None else "pipeline"}
        if found.error is not None and (at := found.misfit):
            words = in_words(found.error)
            is_unlabelled = isinstance(found.error, DataError) and not self.task.labelled
            if is_unlabelled and isinstance(editing.get(found.design, at), Classify):
                words = NO_LABELS
            problem = {"words": words[:1].upper() + words[1:], "repairs": list(self._repairs)}
            return {"status": "misfit", "problem": problem | {"under": at[0]}}
        if (total := found.total) is None:
            known = sum(size or 0 for size in found.sizes.values())
            size = f"{known:,} parameters, and more that depend on the data"
        else:
            size = f"{'at least ' * found.is_sample}{total:,} parameters"
        return {"status": "fits" if found.graph.outputs else "headless", "size": size}
