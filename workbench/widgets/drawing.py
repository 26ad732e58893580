"""Draw trees as SVG. The same drawing serves the widget, the snapshot and the saved page."""

from collections.abc import Sequence

from workbench.model.analysis.subtrees import node_names
from workbench.trees import Tree

from .colourings import Paint
from .colours import Legend, ink
from .layout import MARGIN, RELATION_SIZE, Edge, Layout, Shape, lay_out, reads_right_to_left
from .markup import Markup, as_text, join, on_paper, shorten, svg, tag, text_width

WORD_SIZE, CAPTION_SIZE = 13.5, 10
WORD_LENGTH = 28
EDGE_WIDTH = 1.2
CORNER = 8
_FAINT = 'stroke-opacity="0.3"'
_DASHED = 'stroke-opacity="0.9" stroke-width="1.8" stroke-dasharray="4 3"'


class Drawing:
    """One tree, with boxes wide enough for every caption that it may be given."""

    def __init__(
        self, tree: Tree, paintings: Sequence[Sequence[Paint]], unknown: Sequence[bool] = ()
    ) -> None:
        self.unknown = {node for node, flagged in enumerate(unknown) if flagged}
        self.names = node_names(tree)
        self.shown = [shorten(name, WORD_LENGTH) for name in self.names]
        captions = [{paint.caption for paint in node} for node in zip(*paintings, strict=True)]
        widths = [
            14 + max(24, text_width(name, WORD_SIZE), *(text_width(c, CAPTION_SIZE) for c in under))
            for name, under in zip(self.shown, captions, strict=True)
        ]
        self.has_captions = any(map(any, captions))
        self.shape = Shape(
            parents=None if tree.parents is None else tree.parents.tolist(),
            positions=tree.positions.tolist(),
            relations=[shorten(name or "", WORD_LENGTH) for name in tree.column("relation")],
            widths=widths,
            box_height=36 if self.has_captions else 26,
            word_count=len(tree),
            right_to_left=reads_right_to_left(tree.words),
        )

    def svg(self, style: str, paints: Sequence[Paint]) -> Markup:
        layout = lay_out(self.shape, style)
        body = self.body(layout, paints)
        return svg(layout.width, layout.height, body, class_="wb-tree", role="group")

    def body(self, layout: Layout, paints: Sequence[Paint]) -> Markup:
        # Nodes and edges are written as plain strings: with `tag` they take five times as long.
        edges = (self._edge(edge, paints[edge.child]) for edge in layout.edges)
        nodes = (self._node(node, *at, paints[node]) for node, at in enumerate(layout.centres))
        parts = Markup("".join([*edges, *nodes]))
        return tag("g", parts, text_anchor="middle", fill="currentColor")

    def _edge(self, edge: Edge, paint: Paint) -> str:
        path = _arc_path(edge) if edge.is_arc else _branch_path(edge)
        x, y = edge.points[-1]
        arrow = f'<path d="M{x:.1f} {y:.1f}l-3.6 -7h7.2z"></path>' if edge.is_arc else ""
        (x, y), relation = edge.label_at, self.shape.relations[edge.child]
        label = relation and _text(relation, x, y + 3.5, RELATION_SIZE, ' opacity="0.8"')
        return (
            f'<g data-edge="{edge.child}"><g opacity="0.45"><path d="{path}" class="wb-line" '
            f'fill="none" stroke="currentColor" stroke-width="{paint.edge_width or EDGE_WIDTH:.3g}"'
            f"></path>{arrow}</g>{label}</g>"
        )

    def _node(self, node: int, x: float, y: float, paint: Paint) -> str:
        width, height = self.shape.widths[node], self.shape.box_height
        fill = f'fill="{paint.fill}"' if paint.fill else 'fill="transparent" fill-opacity="0"'
        box = (
            f'<rect x="{x - width / 2:.1f}" y="{y - height / 2:.1f}" width="{width:.1f}" '
            f'height="{height}" rx="{6 if node < self.shape.word_count else 14}" {fill} '
            f'stroke="currentColor" {_DASHED if node in self.unknown else _FAINT}></rect>'
        )
        word = _text(self.shown[node], x, y - 1.5 if self.has_captions else y + 4.5, WORD_SIZE)
        caption = _text(paint.caption, x, y + 12, CAPTION_SIZE, ' class="wb-caption"')
        colour = f' fill="{ink(paint.fill)}"' if paint.fill else ""
        return (
            f'<g data-node="{node}"><title>{as_text(self.names[node])}</title>{box}'
            f'<g class="wb-ink"{colour}>{word}{caption}</g></g>'
        )


def _text(words: str, x: float, y: float, size: float, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size}"{attributes}>{as_text(words)}</text>'


def _branch_path(edge: Edge) -> str:
    (x0, y0), (x1, y1), (_, y2) = edge.points
    bend = (y0 + y1) / 2
    return f"M{x0:.1f} {y0:.1f}C{x0:.1f} {bend:.1f} {x1:.1f} {bend:.1f} {x1:.1f} {y1:.1f}V{y2:.1f}"


def _arc_path(edge: Edge) -> str:
    (x0, floor), (_, top), (x1, tip) = edge.points[0], edge.points[1], edge.points[-1]
    if x0 == x1:
        return f"M{x0:.1f} {floor:.1f}V{tip - 6:.1f}"
    turn = CORNER if x1 > x0 else -CORNER
    return (
        f"M{x0:.1f} {floor:.1f}V{top + CORNER:.1f}q0 {-CORNER} {turn} {-CORNER}"
        f"H{x1 - turn:.1f}q{turn} 0 {turn} {CORNER}V{tip - 6:.1f}"
    )


def snapshot(
    drawings: Sequence[Drawing],
    paintings: Sequence[Sequence[Paint]],
    style: str,
    titles: Sequence[str],
    legends: Sequence[Legend],
) -> Markup:
    """Stack an example's trees above their legends, in one SVG that stands alone."""
    parts, width, y = [], 0.0, 0.0
    for drawing, paints, title in zip(drawings, paintings, titles, strict=True):
        if title:
            y += 24
            parts.append(tag("text", title, x=MARGIN, y=y, font_size=12.5, fill="currentColor"))
        layout = lay_out(drawing.shape, style)
        parts.append(tag("g", drawing.body(layout, paints), transform=f"translate(0 {y:.1f})"))
        width, y = max(width, layout.width, text_width(title, 12.5) + MARGIN), y + layout.height
    for legend in legends:
        parts.append(tag("g", legend.body, transform=f"translate({MARGIN} {y:.1f})"))
        width, y = max(width, legend.width + 2 * MARGIN), y + legend.height
    return on_paper(width, y + MARGIN * bool(legends), join(parts))
