"""The small pieces that panels are built from."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import anywidget
import ipywidgets

from workbench import display

from .assets import asset
from .markup import Markup, tag

_log = logging.getLogger(__name__)


class Styles(anywidget.AnyWidget):
    """Brings the style sheets to the page, and shows nothing."""

    _esm = "export default {};"
    _css = asset("theme.css", "diagram.css", "panels.css")


class Panel(ipywidgets.VBox):
    """A column of widgets that can stand alone in a cell. Closing it closes them."""

    def __init__(self, *children: ipywidgets.Widget, kind: str) -> None:
        super().__init__([Styles(layout={"display": "none"}), *children])
        for name in ("wb", "wb-panel", "tex2jax_ignore", "mathjax_ignore", kind):
            self.add_class(name)

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Save what is on show as one page that needs neither a kernel nor a network."""
        display.save_html(self, path)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    def close(self) -> None:
        if self.comm is not None:
            for child in self.children:
                close_all(child)
            self.layout.close()
        super().close()


def close_all(widget: ipywidgets.Widget) -> None:
    """Close a widget with all that it holds; ipywidgets keeps whatever is left open for ever."""
    if not isinstance(widget, Panel):
        looks = [getattr(widget, name) for name in ("layout", "style") if widget.has_trait(name)]
        for part in [*getattr(widget, "children", ()), *looks]:
            close_all(part)
    widget.close()


class Html(ipywidgets.HTML):
    """Shows markup, and takes no room while it has none."""

    def __init__(self, content: Markup | None = None, kind: str = "wb-html") -> None:
        super().__init__()
        self.add_class(kind)
        self.show(content)

    def show(self, content: Markup | None) -> None:
        self.value = str(content or "")
        set_visible(self, bool(content))


class Message(Html):
    """Where a panel says what it is doing, or what went wrong."""

    def say(self, words: str) -> None:
        self.show(tag("div", words, class_="wb-note", role="status"))

    @contextmanager
    def catching(self, doing: str | None = None) -> Iterator[None]:
        """Show an error here, since from a callback or a thread it would reach nobody."""
        if doing:
            self.say(doing)
        else:
            self.show(None)
        try:
            yield
        except Exception as error:
            _log.debug("shown in the widget", exc_info=True)
            self.show(tag("div", in_words(error), class_="wb-error", role="alert"))
        else:
            if doing:
                self.show(None)


def in_words(error: Exception) -> str:
    """Ours and the system's errors explain themselves; any other needs its name too."""
    ours = type(error).__module__.startswith("workbench")
    if str(error) and (ours or isinstance(error, ValueError | OSError)):
        return str(error)
    return f"{type(error).__name__}: {error}"


def set_visible(widget: ipywidgets.DOMWidget, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


def row(*children: ipywidgets.Widget, kind: str = "wb-row") -> ipywidgets.Box:
    return ipywidgets.Box(children).add_class(kind)


def heading(words: str) -> Html:
    return Html(tag("div", words, class_="wb-heading"))


def button(words: str, action: Any, primary: bool = False, **options: Any) -> ipywidgets.Button:
    made = ipywidgets.Button(description=words, **options)
    made.on_click(lambda _: action())
    return made.add_class("wb-primary") if primary else made


def on_change(action: Any, *widgets: ipywidgets.Widget) -> None:
    for widget in widgets:
        widget.observe(lambda _: action(), "value")
