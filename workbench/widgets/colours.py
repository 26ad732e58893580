"""Palettes that colour-blind readers can tell apart, and their legends."""

from collections.abc import Sequence
from functools import cache, lru_cache
from numbers import Real
from typing import Any

from .markup import Graphic, Markup, join, shorten, tag, text_width

# Okabe and Ito's colours, with grey for their black, which a dark page would hide.
DISTINCT = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999")
SEQUENTIAL = ("#f3f9d2", "#a5dbb7", "#41b0c0", "#2470ae", "#1c2a78")
DIVERGING = ("#c4500a", "#f2ac63", "#e9e9e6", "#7db9de", "#1565a8")
_SENTIMENTS = ("very negative", "negative", "neutral", "positive", "very positive")
_LEGEND_WIDTH, _LEGEND_ROW, _LEGEND_TEXT = 640, 20, 11.5


def shade(stops: Sequence[str], fraction: float) -> str:
    """Return the colour `fraction` of the way along evenly spaced stops."""
    place = min(max(float(fraction), 0.0), 1.0) * (len(stops) - 1)
    below = min(int(place), len(stops) - 2)
    pairs = zip(bytes.fromhex(stops[below][1:]), bytes.fromhex(stops[below + 1][1:]), strict=True)
    return "#" + bytes(round(low + (high - low) * (place - below)) for low, high in pairs).hex()


@cache
def ramp(stops: tuple[str, ...]) -> list[str]:
    """Return the steps in which a scale is painted, here and in the page."""
    return [shade(stops, step / 64) for step in range(65)]


RAMPS = {"sequential": ramp(SEQUENTIAL), "diverging": ramp(DIVERGING)}


@lru_cache(maxsize=4096)
def ink(fill: str) -> str:
    """Return black or white, whichever reads better on `fill`."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(fill[1:]))
    return "#10151c" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.19 else "#ffffff"


def rank(name: object) -> tuple[int, Any]:
    """Sort sentiments from worst to best, numbers by size and other classes by name."""
    if str(name).lower() in _SENTIMENTS:
        return 0, _SENTIMENTS.index(str(name).lower())
    return (1, name) if isinstance(name, Real) else (2, str(name))


def class_colours(classes: Sequence[object]) -> list[str]:
    """Colour sentiments and ratings from orange to blue, and other classes distinctly."""
    names = [str(name).lower() for name in classes]
    if all(name in _SENTIMENTS for name in names):
        return [DIVERGING[_SENTIMENTS.index(name)] for name in names]
    place_of = {name: place for place, name in enumerate(sorted(classes, key=rank))}
    places = [place_of[name] for name in classes]
    if 1 < len(classes) <= 7 and all(isinstance(name, Real) for name in classes):
        return [shade(DIVERGING, place / (len(classes) - 1)) for place in places]
    # Past eight classes the hues come round again, darker each time.
    rounds = (divmod(place, len(DISTINCT)) for place in places)
    return [shade((DISTINCT[hue], "#000000"), 0.3 * (lap % 3)) for lap, hue in rounds]


class Legend(Graphic):
    label = "Legend"


def _text(x: float, y: float, words: str, opacity: float | None = None) -> Markup:
    look = {"font_size": _LEGEND_TEXT, "fill": "currentColor", "opacity": opacity}
    return tag("text", words, x=x, y=y + 14, **look)


def swatch_legend(entries: Sequence[tuple[str, str]], remark: str = "") -> Legend:
    """Explain (name, colour) pairs, on as many rows as they need."""
    parts, x, y, width = [], 0.0, 0, 0.0
    for name, colour in [*entries, *([(remark, "")] if remark else [])]:
        words, indent = (shorten(name, 40), 17) if colour else (name, 8)
        room = indent + text_width(words, _LEGEND_TEXT) + 6
        if x and x + room > _LEGEND_WIDTH:
            x, y = 0.0, y + _LEGEND_ROW
        if colour:
            outline = {"stroke": "currentColor", "stroke_opacity": 0.25}
            parts.append(
                tag("rect", x=x + 1, y=y + 4, width=12, height=12, rx=3, fill=colour, **outline)
            )
        parts.append(_text(x + indent, y, words, None if colour else 0.7))
        x += room
        width = max(width, x)
    return Legend(join(parts), width, y + _LEGEND_ROW)


def ramp_legend(stops: Sequence[str], low: float, high: float, remark: str) -> Legend:
    """Explain a continuous scale. Slices, unlike a gradient, need no id unique in the page."""
    first, last = f"{low:.3g}", f"{high:.3g}\N{EM SPACE}{remark}"
    start = text_width(first, _LEGEND_TEXT) + 5
    end = start + 127
    body = join([_text(0, 0, first), _slices(tuple(stops), start), _text(end, 0, last)])
    return Legend(body, end + text_width(last, _LEGEND_TEXT), _LEGEND_ROW)


@lru_cache(maxsize=256)
def _slices(stops: tuple[str, ...], start: float) -> Markup:
    return join(
        tag("rect", x=start + 4 * step, y=4, width=4.5, height=12, fill=shade(stops, step / 29))
        for step in range(30)
    )


def width_legend(widths: tuple[float, float], low: float, high: float, remark: str) -> Legend:
    """Explain the widths of edges."""
    first, last = f"{low:.3g}", f"{high:.3g}\N{EM SPACE}line width is {remark}"
    start, (thin, thick) = text_width(first, _LEGEND_TEXT) + 5, widths
    outline = (
        f"M{start:.1f} {10 - thin / 2}l44 {(thin - thick) / 2}l0 {thick}l-44 {(thin - thick) / 2}z"
    )
    wedge = tag("path", d=outline, fill="currentColor", opacity=0.45)
    body = join([_text(0, 0, first), wedge, _text(start + 50, 0, last)])
    return Legend(body, start + 50 + text_width(last, _LEGEND_TEXT), _LEGEND_ROW)


def unknown_legend() -> Legend:
    words, dashes = "unknown to the model", {"stroke": "currentColor", "stroke_dasharray": "4 3"}
    box = tag("rect", x=1, y=4, width=20, height=12, rx=3, fill="none", **dashes)
    return Legend(
        join([box, _text(27, 0, words)]), 27 + text_width(words, _LEGEND_TEXT), _LEGEND_ROW
    )
