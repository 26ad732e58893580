"""A design under edit, with its selection and its history. Each command is one user's action."""

import copy
from itertools import count
from typing import Any

from workbench.blocks import editing
from workbench.blocks.base import Block
from workbench.blocks.editing import Address, Chain, is_slot, slots, stages
from workbench.blocks.structure import AllOf, Identity, Wire

from . import compose_settings as settings

MOST_UNDOS = 200
_NO_SELECTION = "Select a block first."
State = tuple[Chain, Address | None, frozenset[Address]]


class Draft:
    """`selected` is the address of a block or a slot, and `opened` those of the prebuilt blocks
    whose parts are on show."""

    def __init__(self, design: Chain = None) -> None:
        self.design = design
        self.selected: Address | None = None
        self.opened: frozenset[Address] = frozenset()
        self.past: list[State] = []
        self.future: list[State] = []
        self._clipboard: Block | None = None

    @property
    def _at(self) -> Address:
        if self.selected is None:
            raise ValueError(_NO_SELECTION)
        return self.selected

    def become(self, design: Chain, selected: Address | None = None) -> None:
        """Make one step that can be undone. If `selected` is gone, the nearest place stands in."""
        # Cells with the same steps in another order compare as equal.
        if design == self.design and repr(design) == repr(self.design):
            design = self.design
        else:
            self.past = [*self.past[1 - MOST_UNDOS :], (self.design, self.selected, self.opened)]
            self.future = []
        # What was open stays open, whether it has been moved or edited.
        before = {at: editing.get(self.design, at) for at in self.opened if _has(self.design, at)}
        opened = {at for at, block in editing.walk(design) if block in before.values()}
        for at, block in before.items():
            if _has(design, at) and editing.get(design, at).title == block.title:
                opened.add(at)
        self.design = design
        while selected and not _has(design, selected):
            is_later = not is_slot(selected) and selected[-1] > 0
            selected = (*selected[:-1], selected[-1] - 1) if is_later else selected[:-1]
        if selected and selected[-1] == editing.INSIDE:
            selected = selected[:-1]
        self.selected = selected or None
        around = (selected[:depth] for depth in range(1, len(selected), 2)) if selected else ()
        self.opened = frozenset([*opened, *around])

    def undo(self) -> None:
        self._travel(self.past, self.future)

    def redo(self) -> None:
        self._travel(self.future, self.past)

    def _travel(self, towards: list[State], behind: list[State]) -> None:
        if towards:
            behind.append((self.design, self.selected, self.opened))
            self.design, self.selected, self.opened = towards.pop()

    def toggle(self) -> None:
        self.opened ^= {self._at}

    def beside(self, at: Address | None, after: bool = True) -> Address:
        """Where a block goes: next to a block, or at the end of a slot or of the design."""
        if at is None or is_slot(at):
            return (*(at or ()), len(stages(editing.get(self.design, at or ()))))
        return (*at[:-1], at[-1] + after)

    def add(self, new: Block, to: Address | None = None) -> None:
        to = to or self.beside(self.selected)
        is_vacant = editing.get(self.design, to[:-1]) == Identity()
        last = (0 if is_vacant else to[-1]) + len(stages(new)) - 1
        self.become(editing.insert(self.design, to, new), (*to[:-1], last))

    def replace(self, new: Block) -> None:
        self.become(editing.replace(self.design, self._at, new), self._at)

    def swap(self, new: Block) -> None:
        self.become(editing.swap(self.design, self._at, new), self._at)

    def remove(self) -> None:
        self.become(editing.remove(self.design, self._at), self._at)

    def move(self, to: Address) -> None:
        self.become(*editing.move(self.design, self._at, to))

    def shift(self, by: int) -> None:
        """Move the selection one place earlier or later among its fellows."""
        *around, key = at = self._at
        if not is_slot(at):
            if 0 <= key + by < len(stages(editing.get(self.design, tuple(around)))):
                self.move((*around, key + by + (by > 0)))
            return
        owner = editing.get(self.design, tuple(around))
        keys = list(slots(owner))
        if 0 <= (place := keys.index(key) + by) < len(keys):
            selected = (*around, place) if isinstance(owner, AllOf) else at
            self.become(editing.move_slot(self.design, at, place), selected)

    def copy(self) -> None:
        self._clipboard = editing.get(self.design, self._at)

    def cut(self) -> None:
        self.copy()
        self.remove()

    def paste(self) -> None:
        if self._clipboard is None:
            raise ValueError("Cut or copy a block first.")
        self.add(copy.copy(self._clipboard))

    def wrap(self, container: Block) -> None:
        self.become(editing.wrap(self.design, self._at, container), self._at)

    def unwrap(self) -> None:
        self.become(editing.unwrap(self.design, self._at), self._at)

    def add_slot(self, noun: str) -> None:
        block = editing.get(self.design, self._at)
        key: Any = len(slots(block)) if isinstance(block, AllOf) else noun
        if key not in editing.vacancies(block) and not isinstance(block, AllOf):
            key = next(name for n in count(1) if (name := f"{noun}_{n}") not in slots(block))
        self.become(editing.add_slot(self.design, self._at, key, Identity()), (*self._at, key))

    def set(self, at: Address, name: str, typed: Any) -> None:
        if not is_slot(at):
            return self.become(settings.apply(self.design, at, name, typed), self.selected)
        is_step = isinstance(editing.get(self.design, at[:-1]), Wire)
        key = typed.strip() if is_step else settings.literal(typed)
        if key != at[-1]:
            selected = (*at[:-1], key) if self.selected == at else self.selected
            self.become(editing.rename_slot(self.design, at, key), selected)


def _has(design: Chain, at: Address) -> bool:
    try:
        editing.get(design, at)
    except LookupError:
        return False
    return True
