"""Build HTML and SVG in which every plain string is text, whatever it contains."""

import html
import json
import unicodedata
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

from markupsafe import Markup

# XML forbids these even when escaped; their pictures show that they are there.
_CONTROLS = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}
_NARROW, _WIDE = frozenset(" !'(),./:;I[]fijlrt|"), frozenset("%@MWmw—…")
FONT = "system-ui, 'Segoe UI', 'Noto Sans Hebrew', Helvetica, Arial, sans-serif"


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """Return one element. Only `Markup` passes unescaped; None is left out.

    >>> str(tag("b", "1 < 2", class_="x", data_node=3))
    '<b class="x" data-node="3">1 &lt; 2</b>'
    """
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_escape(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>{join(children)}</{name}>")


def join(children: Iterable[object]) -> Markup:
    return Markup("".join(_escape(child) for child in children if child is not None))


def _escape(value: object) -> str:
    if isinstance(value, Markup):
        return str(value)
    if isinstance(value, int | float):
        return str(round(value, 2) if isinstance(value, float) else value)
    return as_text(str(value))


def as_text(words: str) -> str:
    """Escape words for markup that is written without `tag`."""
    return html.escape(words.translate(_CONTROLS))


def view(*children: object, kind: str = "") -> Markup:
    """Wrap a view, so that the style sheets reach it and MathJax leaves its dollar signs alone."""
    return tag("div", *children, class_=f"wb tex2jax_ignore mathjax_ignore {kind}".strip())


def svg(width: float, height: float, *children: object, **attributes: object) -> Markup:
    width, height = round(width), round(height)
    return tag(
        "svg",
        *children,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        width=width,
        height=height,
        font_family=FONT,
        **attributes,
    )


def on_paper(width: float, height: float, *children: object) -> Markup:
    """Return an SVG that stands alone, with no page to take its colours from."""
    paper = tag("rect", width="100%", height="100%", fill="#ffffff")
    return svg(width, height, paper, *children, color="#1c2430")


def script_json(value: Any) -> str:
    """Return JSON that cannot end the script element it stands in. Bytes become base64."""
    text = json.dumps(value, separators=(",", ":"), default=lambda data: b64encode(data).decode())
    return text.replace("<", "\\u003c")


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


@lru_cache(maxsize=4096)
def text_width(text: str, size: float) -> float:
    """Estimate a width in pixels, erring on the wide side, since the font is the reader's."""
    return size * sum(map(_ems, text))


def _ems(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0.0
    if character in _NARROW:
        return 0.37
    if character in _WIDE or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return 0.72 if character.isupper() else 0.61


def number(value: object) -> str:
    """Write a measurement briefly, and anything else as it is."""
    if isinstance(value, float):
        return "–" if value != value else f"{value:.4g}"
    return str(value)


def table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> Markup:
    head = tag("tr", *(tag("th", name) for name in header))
    body = (tag("tr", *(tag("td", number(cell)) for cell in row)) for row in rows)
    return tag("div", tag("table", tag("thead", head), tag("tbody", *body)), class_="wb-table")


def tiles(facts: Iterable[tuple[str, object]]) -> Markup:
    """Show a few named figures side by side."""
    cells = (tag("div", tag("span", name), tag("b", number(value))) for name, value in facts)
    return tag("div", *cells, class_="wb-tiles")


@dataclass(frozen=True)
class Graphic:
    """SVG elements and the room they take."""

    body: Markup
    width: float
    height: float
    label: ClassVar[str | None] = None  # for screen readers

    def svg(self) -> Markup:
        return svg(self.width, self.height, self.body, role="img", aria_label=self.label)
