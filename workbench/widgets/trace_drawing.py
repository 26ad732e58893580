"""Draw all that a trace builds as SVG. The player shows each part from the step that makes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from workbench.transitions.trace import Arc, Trace, Track
from workbench.trees import Tree

from .colourings import Paint
from .colours import SEQUENTIAL, ink, shade
from .drawing import WORD_LENGTH, WORD_SIZE, Drawing
from .layout import GAP, MARGIN, lay_out
from .markup import Markup, on_paper, shorten, svg, tag, text_width

_FRAME_HEIGHT, _ROW, _NARROWEST_FRAME = 26, 22, 34


@dataclass(frozen=True)
class Picture:
    """SVG elements and the room they take."""

    body: Markup
    width: float
    height: float

    def svg(self) -> Markup:
        return svg(self.width, self.height, self.body, role="img")

    def snapshot(self) -> Markup:
        return on_paper(self.width, self.height, self.body)


def is_aligned(track: Track) -> bool:
    """Whether it writes symbols against blocks of the input, as a transducer does."""
    return any(step.attention for step in track.steps)


def draw_track(trace: Trace, track: Track) -> Picture:
    return _alignment(trace.words, track) if is_aligned(track) else draw_arcs(trace, track.arcs())


def draw_arcs(trace: Trace, arcs: Sequence[Arc], tagged: bool = True) -> Picture:
    """The words in a line, under their arcs or phrases, with room for every component's tags."""
    tree = _tree(trace, arcs)
    tags: list[list[str]] = [[] for _ in range(tree.node_count)]
    for track in trace.tracks if tagged else ():
        for step in track.steps:
            for node, name in step.tags.items():
                tags[node].append(shorten(name, WORD_LENGTH))
    paints = [Paint(caption=" ".join(names)) for names in tags]
    drawing = Drawing(tree, [paints])
    layout = lay_out(drawing.shape, "arcs")
    return Picture(drawing.body(layout, paints), layout.width, layout.height)


def _tree(trace: Trace, arcs: Sequence[Arc]) -> Tree:
    if not arcs:
        return Tree(trace.words)
    count = max(len(trace.words), *(arc.head + 1 for arc in arcs))
    parents, relations = [-1] * count, [""] * count
    for arc in arcs:
        parents[arc.dependent], relations[arc.dependent] = arc.head, arc.label
    if count > len(trace.words):
        return Tree.from_nodes(trace.words, parents)
    heads = [parent + 1 for parent in parents]
    return Tree(trace.words, heads, relations=[name or None for name in relations])


def _alignment(frames: Sequence[str], track: Track) -> Picture:
    """Each block's frames, and beneath them a row for each symbol, shaded by its attention."""
    parts, left, rows = [], float(MARGIN), 0
    for block, group in groupby(enumerate(track.steps), lambda pair: sorted(pair[1].attention)):
        steps = list(group)
        names = [shorten(frames[frame], WORD_LENGTH) for frame in block]
        symbols = [shorten(step.emits or step.action, WORD_LENGTH) for _, step in steps]
        cell = max([_NARROWEST_FRAME, *(14 + text_width(name, WORD_SIZE) for name in names)])
        indent = 10 + max(text_width(symbol, WORD_SIZE) for symbol in symbols)
        starts = [left + indent + cell * place for place in range(len(block))]
        for frame, name, x in zip(block, names, starts, strict=True):
            parts.append(_frame(frame, frames[frame], name, x, cell))
        for row, ((number, step), symbol) in enumerate(zip(steps, symbols, strict=True)):
            y = MARGIN + _FRAME_HEIGHT + 6 + _ROW * row
            shares = zip(block, starts, strict=True)
            cells = (_share(step.attention[frame], x, y, cell) for frame, x in shares)
            look = {"font_size": WORD_SIZE, "font_weight": 600 if step.emits else None}
            label = tag("text", symbol, x=left + indent / 2, y=y + 15, **look)
            parts.append(tag("g", label, *cells, data_step=number))
        left, rows = left + indent + cell * len(block) + 2 * GAP, max(rows, len(steps))
    body = tag("g", *parts, text_anchor="middle", fill="currentColor")
    return Picture(body, left - 2 * GAP + MARGIN, 2 * MARGIN + _FRAME_HEIGHT + 6 + _ROW * rows)


def _frame(frame: int, whole: str, name: str, x: float, width: float) -> Markup:
    look = {"fill": "transparent", "stroke": "currentColor", "stroke_opacity": 0.3}
    box = tag("rect", x=x + 1, y=MARGIN, width=width - 2, height=_FRAME_HEIGHT, rx=6, **look)
    text = tag("text", name, x=x + width / 2, y=MARGIN + 17.5, font_size=WORD_SIZE)
    return tag("g", tag("title", whole), box, text, data_node=frame)


def _share(share: float, x: float, y: float, width: float) -> Markup:
    fill = shade(SEQUENTIAL, share if share >= 0 else 0)  # NaN, from a diverged model, is not >= 0
    box = tag("rect", x=x + 1, y=y + 1, width=width - 2, height=_ROW - 2, rx=3, fill=fill)
    text = tag("text", f"{share:.2f}", x=x + width / 2, y=y + 14.5, font_size=10, fill=ink(fill))
    return tag("g", box, text)
