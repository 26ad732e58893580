"""Draw figures as plain SVG, for readers of a saved notebook who have no kernel."""

import html
from collections.abc import Sequence

from .colours import swatch_legend
from .figures import Figure
from .markup import Markup, join, on_paper, tag

_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 840, 52, 24, 36, 40


def chart_snapshot(figures: Sequence[Figure]) -> Markup:
    """Put the figures side by side, above the first one's legend."""
    width, height = _WIDTH / len(figures), figures[0]["layout"]["height"]
    panels = [
        tag("g", _panel(figure, width, height), transform=f"translate({index * width:.0f} 0)")
        for index, figure in enumerate(figures)
    ]
    named = [trace for trace in figures[0]["data"] if trace.get("showlegend")]
    legend = swatch_legend([(html.unescape(t["name"]), t["line"]["color"]) for t in named])
    key = tag("g", legend.body, transform=f"translate({_LEFT} {height})")
    return on_paper(_WIDTH, height + legend.height + 6, *panels, key)


def _extent(figure: Figure, axis: str) -> tuple[float, float]:
    if fixed := figure["layout"].get(f"{axis}axis", {}).get("range"):
        return fixed[0], fixed[1]
    values = [value for trace in figure["data"] for value in trace[axis] if value is not None]
    low, high = min(values, default=0.0), max(values, default=1.0)
    return (low, high) if high > low else (low - 0.5, high + 0.5)


def _panel(figure: Figure, width: float, height: float) -> Markup:
    (x0, x1), (y0, y1) = _extent(figure, "x"), _extent(figure, "y")
    right, floor = width - _RIGHT, height - _BOTTOM

    def place(x: float, y: float) -> tuple[float, float]:
        across, up = (x - x0) / (x1 - x0), min((y - y0) / (y1 - y0), 1)
        return _LEFT + across * (right - _LEFT), floor - up * (floor - _TOP)

    layout = figure["layout"]
    title = html.unescape(layout["title"]["text"])
    across = layout.get("xaxis", {}).get("title", {}).get("text")
    parts = [
        tag("text", title, x=_LEFT, y=16, font_size=13, font_weight=600, text_anchor="start"),
        tag("text", across, x=(_LEFT + right) / 2, y=floor + 32),
    ]
    for step in range(5):
        x, y = x0 + (x1 - x0) * step / 4, y0 + (y1 - y0) * step / 4
        left, top = place(x, y)
        parts.append(tag("path", d=f"M{_LEFT} {top:.1f}H{right:.1f}", stroke="#e3e5e8"))
        parts.append(tag("text", f"{y:.3g}", x=_LEFT - 6, y=top + 4, text_anchor="end"))
        parts.append(tag("text", f"{x:.3g}", x=left, y=floor + 16))
    for trace in figure["data"]:
        colour = (trace.get("line") or trace["marker"])["color"]
        rows = zip(trace["x"], trace["y"], trace.get("text", [""] * len(trace["x"])), strict=True)
        points = [(*place(x, y), words) for x, y, words in rows if None not in (x, y)]
        if "lines" in trace["mode"]:
            path = " ".join(f"{x:.1f},{y:.1f}" for x, y, _ in points)
            parts.append(tag("polyline", points=path, fill="none", stroke=colour, stroke_width=1.6))
        if "markers" in trace["mode"]:
            parts += [tag("circle", cx=x, cy=y, r=2.5, fill=colour) for x, y, _ in points]
        parts += [
            tag("text", html.unescape(words), x=x, y=y - 5) for x, y, words in points if words
        ]
    return tag("g", join(parts), font_size=11, text_anchor="middle", fill="currentColor")
