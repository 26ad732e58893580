"""A drawing as a figure for a paper: SVG or TikZ, of a given width, made without a browser."""

import os
import re
from pathlib import Path
from typing import Any

from workbench.files import replacing

from .scene import Scene
from .tikz import tikz

_PIXELS_IN = {"": 1.0, "px": 1.0, "pt": 96 / 72, "mm": 9.6 / 2.54, "cm": 96 / 2.54, "in": 96.0}
_NARROWEST, _WIDEST = 10, 20_000  # pixels; TeX cannot measure much more
_SIZE = re.compile(r'width="(\d+)" height="(\d+)"')


def save(scene: Scene, path: str | os.PathLike[str], **look: Any) -> None:
    text = figure(scene, Path(path).suffix, **look)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def figure(
    scene: Scene,
    suffix: str,
    width: float | str | None = None,
    drawn_as: str = "top-down",
    colour: str = "",
    unit: int = -1,
    arc_widths: str = "",
) -> str:
    """Return the text of the file. Without a `width`, the words keep their size on the screen."""
    if suffix.lower() not in (".svg", ".tex", ".tikz"):
        raise ValueError(f"A figure is saved as .svg, or as TikZ in .tex, not as {suffix!r}.")
    if not scene.trees:
        raise ValueError(" ".join(["There is no tree to draw.", *scene.notes]))
    picture = str(scene.snapshot(drawn_as, colour, unit, arc_widths))
    size = _SIZE.search(picture)
    assert size is not None
    number, name = _length(min(int(size[1]), _WIDEST) if width is None else width)
    ratio = number / int(size[1])
    if suffix.lower() != ".svg":
        return tikz(picture, ratio * _PIXELS_IN[name])
    resized = f'width="{number:g}{name}" height="{ratio * int(size[2]):.5g}{name}"'
    return _SIZE.sub(resized, picture, count=1) + "\n"


def _length(width: float | str) -> tuple[float, str]:
    found = re.fullmatch(r"(\d*[.,]?\d+)\s*([a-z]*)", str(width).strip().lower())
    if not found or found[2] not in _PIXELS_IN:
        raise ValueError(
            f"A width is a number of pixels, or of cm, mm, in or pt as in 8cm, not {width!r}."
        )
    number = float(found[1].replace(",", "."))
    if not _NARROWEST <= number * _PIXELS_IN[found[2]] <= _WIDEST:
        raise ValueError(f"A width must be {_NARROWEST} to {_WIDEST:,} pixels, not {width!r}.")
    return number, found[2]
