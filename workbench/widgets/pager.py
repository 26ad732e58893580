"""Step through examples, or through those that match a search."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets

from workbench.trees import Pair, Tree

from .controls import Html, button, on_change
from .markup import tag


class Pager(ipywidgets.Box):
    """Previous, next, a number and a search box. `show` gets an example's index, or None."""

    def __init__(self, show: Callable[[int | None], None], *extras: ipywidgets.Widget) -> None:
        self._show = show
        self._examples: Any = ()
        self._allowed: Sequence[int] = ()
        self._matches: Sequence[int] = ()
        self._resetting = False
        self.number = ipywidgets.BoundedIntText(1, min=1, max=1, description="Example")
        self.search = ipywidgets.Text(
            description="Find", placeholder="words in the sentence", continuous_update=False
        )
        self.previous = button("Previous", lambda: self._step(-1))
        self.next = button("Next", lambda: self._step(1))
        self._count = Html(kind="wb-count")
        steps = ipywidgets.Box([self.number, self._count, self.previous, self.next])
        super().__init__([*extras, self.search, steps.add_class("wb-steps")])
        self.add_class("wb-row")
        on_change(self._turn, self.number)
        on_change(self._filter, self.search)

    @property
    def index(self) -> int | None:
        """The place of the example on show, among all that were given."""
        return int(self._matches[self.number.value - 1]) if len(self._matches) else None

    @property
    def matches(self) -> Sequence[int]:
        """The indices that can be paged through, in order."""
        return self._matches

    def browse(
        self, examples: Any, only: Sequence[int] | None = None, at: int | None = None
    ) -> None:
        """Page through `examples`, or those at the indices `only`. The same ones keep the page.

        `at` opens that index instead, and clears the search.
        """
        allowed = range(len(examples)) if only is None else only
        same = examples is self._examples and only is None and isinstance(self._allowed, range)
        self._examples, self._allowed = examples, allowed
        if at is None:
            return self._filter(self.number.value if same else 1)
        self._resetting = True
        self.search.value = ""
        self._resetting = False
        self._filter(allowed.index(at) + 1)

    def _filter(self, place: int = 1) -> None:
        if self._resetting:
            return
        wanted = self.search.value.strip().casefold()
        self._matches = self._allowed
        if wanted:
            self._matches = [i for i in self._allowed if wanted in _text(self._examples[i])]
        self._resetting = True
        self.number.max = max(len(self._matches), 1)
        self.number.value = place
        self._resetting = False
        self._turn()

    def _step(self, by: int) -> None:
        self.number.value += by

    def _turn(self) -> None:
        if self._resetting:
            return
        index, count = self.index, len(self._matches)
        where = f" (index {index})" if index is not None and count < len(self._examples) else ""
        self._count.show(tag("span", f"of {count:,}{where}", class_="wb-muted"))
        self.previous.disabled = self.number.value <= 1
        self.next.disabled = self.number.value >= count
        self._show(index)


def _text(example: object) -> str:
    if isinstance(example, Pair):
        return f"{_text(example.a)}\n{_text(example.b)}"
    return (example.text if isinstance(example, Tree) else str(example)).casefold()
