"""Edit the example, and see it beside the original."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import ipywidgets

from workbench.model.analysis import Contrast, Edit
from workbench.model.analysis.subtrees import Subtrees, trees_in
from workbench.transitions.parser import Parser

from ..controls import Html, button, on_change, row
from ..markup import shorten, tag
from ..picker import Picker, caption
from .changes_table import changes_table
from .tool import Shown, Tool, stack

if TYPE_CHECKING:
    from ..inspect_panel import InspectPanel

_SAMPLED_FOR_RELATIONS = 300


class WhatIf(Tool):
    """`edit` is the `wb.analysis.Edit` that the clicks so far have made."""

    def __init__(self, panel: "InspectPanel") -> None:
        self.word = ipywidgets.Text(description="Word", continuous_update=False)
        self.relation = ipywidgets.Dropdown(description="Relation")
        self.head = ipywidgets.Dropdown(description="Attach to")
        self.sentence = ipywidgets.Text(
            description="Or a whole sentence",
            placeholder="type one and press Enter",
            continuous_update=False,
        ).add_class("wb-wide")
        self.cut_button = button("Cut subtree", lambda: self._apply(Edit.cut))
        self.undo_button = button("Undo", lambda: self._go_back(len(self._edits) - 1))
        self.reset_button = button("Reset", lambda: self._go_back(1))
        self._about, self._steps = Html(), Html()
        self.changes = Picker(self.select).add_class("wb-steady")
        fields = row(
            *(each.add_class("wb-short") for each in (self.word, self.relation, self.head))
        )
        buttons = row(self.cut_button, self.undo_button, self.reset_button)
        controls = stack(
            self._about, fields, row(self.sentence), buttons, self._steps, kind="wb-half"
        )
        super().__init__(panel, controls, self.changes)
        self._edits: list[Edit] = []
        self._contrast: Contrast | None = None
        self._relations: set[str] | None = None
        on_change(lambda: self._apply(Edit.set_word, self.word.value), self.word)
        on_change(lambda: self._apply(Edit.set_relation, self.relation.value), self.relation)
        on_change(lambda: self._apply(Edit.attach, self.head.value), self.head)
        on_change(self._retype, self.sentence)

    @property
    def edit(self) -> Edit:
        if not self._edits or self._edits[0].original is not self.panel.example:
            self._edits, self._contrast = [Edit(self.panel.example)], None
        return self._edits[-1]

    def forget(self) -> None:
        self._contrast = self._relations = None

    def subject(self, selected: Sequence[int]) -> Shown:
        if not self.edit.steps:
            self.table = None
            return super().subject(selected)
        self._contrast = self._contrast or self._tried(self.edit)
        self.table = self._contrast.to_frame()
        return Shown(self._contrast)

    def _tried(self, edit: Edit) -> Contrast:
        return Contrast.of_edit(self.chooser.model, edit, self.panel.inspection)

    def _target(self) -> tuple[int, int]:
        """The selected node in the edited example. One that is gone is -1."""
        (tree, node), origins = self.view.selection or (0, 0), self.edit.origins
        if tree >= len(origins):
            return tree - len(origins), node
        return tree, origins[tree].index(node) if node in origins[tree] else -1

    def update(self) -> None:
        edit, (number, node) = self.edit, self._target()
        tree, below = edit.trees[number], Subtrees(edit.trees[number])
        here, parsed = node >= 0, tree.parents is not None
        relation = (tree.column("relation")[node] or "") if here else ""
        with self.fill():
            self.word.value = tree.words[node] if 0 <= node < len(tree) else ""
            self.relation.options = sorted({relation, *self._known_relations()})
            self.relation.value = relation
            self.head.options = _heads(below, node) if here and parsed else []
            self.head.value = below.parents[node] if here and parsed else None
            self.sentence.value = ""
        self.word.disabled = not 0 <= node < len(tree)
        self.relation.disabled = not here or len(self.relation.options) < 2
        self.head.disabled = len(self.head.options) < 2
        self.cut_button.disabled = not here or len(below.words_under(node)) == len(tree)
        self.undo_button.disabled = self.reset_button.disabled = not edit.steps
        said = f"“{below.phrase(node)}”" if here else "is gone from the edited tree"
        self._about.show(caption("Selected node", shorten(said, 200)))
        steps = "; ".join(edit.steps) or "Click a node in the tree below, then change it here."
        self._steps.show(tag("div", shorten(steps, 400), class_="wb-muted wb-said", title=steps))
        if self._contrast and self.table is not None:
            self.changes.show(changes_table(self._contrast, self.table, self.view.selection))
        else:
            self.changes.show(tag("div", "Each node's change appears here.", class_="wb-empty"))

    def _known_relations(self) -> set[str]:
        if self._relations is None:
            train = self.panel.session.data.train
            some = train[:: max(1, len(train) // _SAMPLED_FOR_RELATIONS)]
            trees = (tree for example in some for tree in trees_in(example))
            self._relations = {name for tree in trees for name in tree.column("relation") if name}
        return self._relations | {r for tree in self.edit.trees for r in tree.relations if r}

    @cached_property
    def _english(self) -> Parser:
        return Parser.english()

    def _retype(self) -> None:
        def retype(edit: Edit, _: int, tree: int) -> Edit:
            parser: Any = self.panel.session.parser
            if parser is None and edit.trees[tree].parents is not None:
                parser = self._english
            return edit.retype(self.sentence.value, parser, tree)

        if self.sentence.value.strip():
            self._apply(retype)

    def _apply(self, change: Callable[..., Edit], *arguments: Any) -> None:
        """An edit that the model cannot take is explained, and leaves the earlier ones standing."""
        if self.filling:
            return
        with self.panel.message.catching():
            before, (tree, node) = self.edit, self._target()
            try:
                edit = change(before, node, *arguments, tree=tree)
                self._contrast = self._tried(edit)
            except Exception:
                typed = self.sentence.value
                self.update()
                with self.fill():
                    self.sentence.value = typed
                raise
            self._edits.append(edit)
            self.panel.redraw(_kept_selection(before, edit, tree, node))

    def _go_back(self, count: int) -> None:
        before, (tree, node) = self.edit, self._target()
        self._edits, self._contrast = self._edits[: max(count, 1)], None
        self.panel.redraw(_kept_selection(before, self.edit, tree, node))


def _heads(below: Subtrees, node: int) -> list[tuple[str, int]]:
    words, inside = len(below.words), set(below.under(node))
    if words < len(below.names):
        phrases = (other for other in range(words, len(below.names)) if other not in inside)
        places = [(shorten(below.phrase(other), 40), other) for other in phrases]
        return [("(root)", -1)] * (below.parents[node] < 0) + places
    others = (other for other in range(words) if other not in inside)
    return [("(root)", -1), *((f"{k + 1}  {shorten(below.names[k], 30)}", k) for k in others)]


def _kept_selection(before: Edit, after: Edit, tree: int, node: int) -> list[int]:
    """The same node in the view of `after`, or else the root of its tree."""
    origins, parents = after.origins[tree], after.trees[tree].parents
    was = before.origins[tree][node] if node >= 0 else -1
    if was >= 0 and was in origins:
        node = origins.index(was)
    elif node < 0 or origins != before.origins[tree]:
        node = 0 if parents is None else int(parents.argmin())
    return [tree + len(after.trees) * bool(after.steps), node]
