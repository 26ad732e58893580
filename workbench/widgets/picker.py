"""Markup whose rows or cells can be clicked."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import traitlets

from .assets import asset, module
from .markup import Markup, number, shorten, tag
from .scripted import Scripted


class Picker(Scripted):
    """Shows markup. A click or Enter on a part marked by `pickable` calls `action` with its key."""

    _esm = module("picker.js")
    _css = asset("theme.css", "picker.css")
    html = traitlets.Unicode().tag(sync=True)

    def __init__(self, action: Callable[..., None], kind: str = "wb-half") -> None:
        super().__init__()
        self.add_class(kind)
        self.pick = action
        self.on_msg(lambda _, key, __: action(*key))

    def show(self, *content: Markup | None) -> None:
        self.html = str(tag("div", *content, class_="wb-picker")) if any(content) else ""


def pickable(*key: int, marked: bool = False) -> dict[str, Any]:
    """The attributes of a part that can be picked."""
    current = "true" if marked else None
    return {"data_pick": " ".join(map(str, key)), "tabindex": 0, "aria_current": current}


def caption(title: str, remark: str = "") -> Markup:
    parts = tag("span", title, class_="wb-heading"), tag("span", remark, class_="wb-muted")
    return tag("div", *parts, class_="wb-caption-line", title=remark or None)


def listing(
    header: Sequence[str], rows: Iterable[tuple[dict[str, Any], Sequence[object]]]
) -> Markup:
    """A table of (`pickable` attributes, cells), whose first column takes the spare width."""

    def cell(value: object) -> Markup:
        if isinstance(value, Markup):
            return tag("td", value)
        text = "" if value is None else shorten(number(value), 300)
        return tag("td", text, dir="auto", title=text if len(text) > 14 else None)

    head = tag("tr", *(tag("th", name) for name in header))
    body = (tag("tr", *map(cell, cells), **attributes) for attributes, cells in rows)
    return tag("table", tag("thead", head), tag("tbody", *body), class_="wb-listing")
