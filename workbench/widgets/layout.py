"""Where a tree's nodes and edges go on the page. Nothing here recurses, so depth is no limit."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from .markup import text_width

STYLES = ("top-down", "arcs")
MARGIN = 10
GAP = 10
RELATION_SIZE = 10.5
ARC_STEP = 22
LINE_WIDTH = 720  # where the words of an unparsed sentence wrap

Point = tuple[float, float]


@dataclass(frozen=True)
class Shape:
    """What layout needs to know of a tree. Each sequence has one item per node."""

    parents: Sequence[int] | None
    positions: Sequence[int]
    relations: Sequence[str]
    widths: Sequence[float]
    box_height: float
    word_count: int
    right_to_left: bool = False


@dataclass(frozen=True)
class Edge:
    """The line that joins `child` to its parent, and the middle of its label."""

    child: int
    points: list[Point]
    label_at: Point
    is_arc: bool


@dataclass(frozen=True)
class Layout:
    """Box centres, edges and the size of the whole."""

    centres: list[Point]
    width: float
    height: float
    edges: list[Edge] = field(default_factory=list)

    def mirrored(self) -> "Layout":
        def flip(point: Point) -> Point:
            return self.width - point[0], point[1]

        edges = [
            Edge(edge.child, [*map(flip, edge.points)], flip(edge.label_at), edge.is_arc)
            for edge in self.edges
        ]
        return Layout([*map(flip, self.centres)], self.width, self.height, edges)


def lay_out(shape: Shape, style: str) -> Layout:
    """Place a tree. With "arcs" the words stand on one line, under their arcs or phrases."""
    if shape.parents is None:
        layout = _running_text(shape)
    elif style == "arcs" and shape.word_count == len(shape.parents):
        layout = _arcs(shape, shape.parents)
    else:
        layout = _tiers(shape, shape.parents, words_level=style == "arcs")
    return layout.mirrored() if shape.right_to_left else layout


def reads_right_to_left(words: Sequence[str]) -> bool:
    directions = [unicodedata.bidirectional(letter) for word in words for letter in word]
    return directions.count("R") + directions.count("AL") > directions.count("L")


def _running_text(shape: Shape) -> Layout:
    centres = []
    x, y, widest = float(MARGIN), MARGIN + shape.box_height / 2, 0.0
    for width in shape.widths:
        if x + width > LINE_WIDTH and x > MARGIN:
            x, y = MARGIN, y + shape.box_height + GAP
        centres.append((x + width / 2, y))
        widest = max(widest, x + width)
        x += width + GAP
    return Layout(centres, widest + MARGIN, y + shape.box_height / 2 + MARGIN)


def _arcs(shape: Shape, parents: Sequence[int]) -> Layout:
    count = len(parents)
    arcs = [(child, head) for child, head in enumerate(parents) if head >= 0]
    arcs.sort(key=lambda arc: abs(arc[0] - arc[1]))

    # Shortest first, each arc goes one level above everything it spans.
    level, above_gap = {}, np.zeros(count, dtype=int)
    sides: dict[tuple[int, bool], list[int]] = {}
    for child, head in arcs:
        spanned = above_gap[min(child, head) : max(child, head)]
        spanned[:] = level[child] = int(spanned.max()) + 1
        sides.setdefault((head, child > head), []).append(child)

    # Shorter arcs leave a head further from its middle, so that they cross no longer ones.
    leaves_at = {}
    for (head, rightwards), children in sides.items():
        step = min(7.0, (shape.widths[head] / 2 - 4) / len(children))
        for rank, child in enumerate(reversed(children), 1):
            leaves_at[child] = rank * step * (1 if rightwards else -1)

    room_for_label: dict[int, list[tuple[int, float]]] = {}
    for child, head in arcs:
        room = text_width(shape.relations[child], RELATION_SIZE) + abs(leaves_at[child]) + 8
        room_for_label.setdefault(max(child, head), []).append((min(child, head), room))
    xs: list[float] = []
    for word, width in enumerate(shape.widths):
        left = xs[-1] + shape.widths[word - 1] / 2 + GAP if word else MARGIN
        needs = (xs[start] + room for start, room in room_for_label.get(word, ()))
        xs.append(max([left + width / 2, *needs]))

    top = MARGIN + 14.0
    floor = top + ARC_STEP * (max(level.values(), default=0) + 1)
    edges = []
    for child, head in enumerate(parents):
        end = xs[child]
        if head < 0:
            edges.append(Edge(child, [(end, top), (end, floor)], (end, top - 8), True))
        else:
            start, y = xs[head] + leaves_at[child], floor - ARC_STEP * level[child]
            points = [(start, floor), (start, y), (end, y), (end, floor)]
            edges.append(Edge(child, points, ((start + end) / 2, y - 8), True))
    centres = [(x, floor + shape.box_height / 2) for x in xs]
    width = xs[-1] + shape.widths[-1] / 2 + MARGIN
    return Layout(centres, width, floor + shape.box_height + MARGIN, edges)


def _tiers(shape: Shape, parents: Sequence[int], words_level: bool) -> Layout:
    count = len(parents)
    # The extra last entry is an invisible parent of the roots, which index -1 reaches.
    children: list[list[int]] = [[] for _ in range(count + 1)]
    for node in sorted(range(count), key=shape.positions.__getitem__):
        children[parents[node]].append(node)
    downwards = list(children[-1])
    for node in downwards:
        downwards.extend(children[node])

    rows = [0] * count + [-1]
    for node in downwards:
        rows[node] = rows[parents[node]] + 1
    last_row = max(rows)
    if words_level:
        for node in reversed(downwards):
            rows[node] = min((rows[child] - 1 for child in children[node]), default=last_row)

    # Pack siblings as closely as the left and right outlines of their subtrees allow.
    has_phrases = count > shape.word_count
    outlines: dict[int, tuple[np.ndarray, np.ndarray]] = {}
    xs = [0.0] * (count + 1)
    for node in [*reversed(downwards), -1]:
        left, right = np.full(last_row + 1, np.inf), np.full(last_row + 1, -np.inf)
        for rank, child in enumerate(children[node]):
            child_left, child_right = outlines.pop(child)
            xs[child] = float((right - child_left).max()) + GAP if rank else 0.0
            left = np.minimum(left, child_left + xs[child])
            right = np.maximum(right, child_right + xs[child])
        middle = xs[children[node][-1]] / 2 if children[node] else 0.0
        for child in children[node]:
            xs[child] -= middle
        left, right = left - middle, right - middle
        if node >= 0:
            half = max(shape.widths[node], text_width(shape.relations[node], RELATION_SIZE)) / 2
            # Nothing may slide under a phrase's word, or the sentence would read out of order.
            bottom = last_row if has_phrases and not children[node] else rows[node]
            taken = slice(rows[parents[node]] + 1, bottom + 1)
            left[taken], right[taken] = -half, half
            outlines[node] = left, right

    xs[-1] = MARGIN - float(left.min())
    for node in downwards:
        xs[node] += xs[parents[node]]
    drop = 14 if any(shape.relations) else 0  # room for a relation above each box
    pitch, half = shape.box_height + 22 + drop, shape.box_height / 2
    centres = [(xs[node], MARGIN + half + pitch * rows[node]) for node in range(count)]
    edges = []
    for child, parent in enumerate(parents):
        if parent >= 0:
            (x0, y0), (x1, y1) = centres[parent], centres[child]
            points = [(x0, y0 + half), (x1, y0 + pitch - half - drop), (x1, y1 - half - drop)]
            edges.append(Edge(child, points, (x1, y1 - half - drop / 2), False))
    width = float(right.max() - left.min()) + 2 * MARGIN
    return Layout(centres, width, pitch * last_row + shape.box_height + 2 * MARGIN, edges)
