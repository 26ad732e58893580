"""Draw all that a trace builds as SVG. The player shows each part from the step that makes it."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from math import copysign

from workbench.transitions.trace import Arc, Trace, Track
from workbench.trees import Tree

from .colourings import Paint
from .colours import SEQUENTIAL, ink, shade
from .drawing import EDGE_WIDTH, WORD_LENGTH, WORD_SIZE, Drawing
from .layout import GAP, MARGIN, Layout, lay_out
from .markup import Graphic, Markup, join, on_paper, shorten, tag, text_width

_FRAME_HEIGHT, _ROW, _NARROWEST_FRAME = 26, 22, 34
_LEVEL, _DOT = 15, 5  # the height of a bracket, and the radius of its phrase


class Picture(Graphic):
    def snapshot(self) -> Markup:
        return on_paper(self.width, self.height, self.body)


def is_aligned(track: Track) -> bool:
    """Whether it writes symbols against blocks of the input, as a transducer does."""
    return any(step.attention for step in track.steps)


def draw_track(trace: Trace, track: Track) -> Picture:
    return _alignment(trace.words, track) if is_aligned(track) else draw_arcs(trace, track.arcs())


def draw_arcs(trace: Trace, arcs: Sequence[Arc], tagged: bool = True) -> Picture:
    """The words in a line, under their arcs or phrases, with room for every component's tags."""
    tags: list[list[str]] = [[] for _ in trace.words]
    for track in trace.tracks if tagged else ():
        for step in track.steps:
            for word, name in step.tags.items():
                tags[word].append(shorten(name, WORD_LENGTH))
    paints = [Paint(caption=" ".join(names)) for names in tags]
    if any(arc.head >= len(trace.words) for arc in arcs):
        return _brackets(Drawing(Tree(trace.words), [paints]), paints, arcs)
    drawing = Drawing(_dependency_tree(trace.words, arcs), [paints])
    layout = lay_out(drawing.shape, "arcs")
    return Picture(drawing.body(layout, paints), layout.width, layout.height)


def _dependency_tree(words: list[str], arcs: Sequence[Arc]) -> Tree:
    heads, relations = [0] * len(words), [""] * len(words)
    for arc in arcs:
        heads[arc.dependent], relations[arc.dependent] = arc.head + 1, arc.label
    return Tree(words, heads if arcs else None, relations=[name or None for name in relations])


def _brackets(words: Drawing, paints: Sequence[Paint], arcs: Sequence[Arc]) -> Picture:
    """Phrases as dots on low brackets. As boxes, a binary tree would be taller than the screen."""
    shape, children = words.shape, dict[int, list[int]]()
    for arc in sorted(arcs):  # children are numbered before their parents
        children.setdefault(arc.head, []).append(arc.dependent)
    ends = list(accumulate(width + GAP for width in shape.widths))
    width = ends[-1] - GAP + 2 * MARGIN
    xs = {word: MARGIN + end - GAP - shape.widths[word] / 2 for word, end in enumerate(ends)}
    xs = {word: width - x if shape.right_to_left else x for word, x in xs.items()}
    levels = dict.fromkeys(xs, 0)
    for phrase, below in children.items():
        xs[phrase] = (xs[below[0]] + xs[below[-1]]) / 2
        levels[phrase] = 1 + max(levels[child] for child in below)
    floor = MARGIN + _DOT + _LEVEL * max(levels.values())
    edges, dots = [], []
    for phrase, below in children.items():
        x, y = xs[phrase], floor - _LEVEL * levels[phrase]
        for child in below:
            foot = floor - _LEVEL * levels[child] - (_DOT if levels[child] else 0)
            path = f"M{x + copysign(_DOT, xs[child] - x):.1f} {y}H{xs[child]:.1f}V{foot}"
            look = {"fill": "none", "stroke": "currentColor", "stroke_width": EDGE_WIDTH}
            line = tag("g", tag("path", d=path, class_="wb-line", **look), opacity=0.45)
            edges.append(tag("g", line, data_edge=child))
        box = {"x": x - _DOT, "y": y - _DOT, "width": 2 * _DOT, "height": 2 * _DOT, "rx": _DOT}
        dot = tag("rect", fill="transparent", stroke="currentColor", class_="wb-dot", **box)
        dots.append(tag("g", tag("title"), dot, data_node=phrase))
    centres = [(xs[word], floor + shape.box_height / 2) for word in range(len(ends))]
    height = floor + shape.box_height + MARGIN
    row = words.body(Layout(centres, width, height), paints)
    return Picture(join([*edges, *dots, row]), width, height)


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
