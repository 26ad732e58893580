"""How objects below `widgets/` display themselves, without importing it until they are shown."""

import os
from typing import Any


def mimebundle(obj: object) -> dict[str, Any]:
    """Return what `_repr_mimebundle_` should for a tree, inspection, run and so on."""
    from workbench.widgets.bundles import bundle

    return {"text/plain": repr(obj), **bundle(obj)}


def save_html(obj: object, path: str | os.PathLike[str], **extras: Any) -> None:
    """Save a view of `obj` as one HTML file that needs neither a kernel nor a network.

    A run's report takes `scores={"test": model.evaluate(test)}` and a `title`, and overlays
    `runs={name: run}`.
    """
    from workbench.files import replacing
    from workbench.widgets.pages import page

    text = page(obj, **extras)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def save_figure(obj: Any, path: str | os.PathLike[str], **look: Any) -> None:
    """Save a tree, pair, inspection or contrast, with its legend, as `.svg` or as TikZ (`.tex`).

    `width` is in pixels, or has a unit as in "8cm". `drawn_as`, `colour`, `unit` and `arc_widths`
    are the choices that the view offers.
    """
    from workbench.widgets.paper import save
    from workbench.widgets.scene import Scene

    save(Scene(obj), path, **look)


class Viewable:
    """Displays itself in a notebook, and saves that view."""

    __slots__ = ()

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return mimebundle(self)

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Save the view as one HTML file that needs neither a kernel nor a network."""
        save_html(self, path)


class Drawable(Viewable):
    """Also saves as a figure for a paper."""

    __slots__ = ()

    def save_figure(self, path: str | os.PathLike[str], **look: Any) -> None:
        """Save the drawing and its legends as SVG or TikZ; see `display.save_figure`."""
        save_figure(self, path, **look)
