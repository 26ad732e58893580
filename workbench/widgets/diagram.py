"""Draw a design's outline: a column of blocks, each of which unfolds into its parts."""

from typing import TYPE_CHECKING

from .markup import Markup, join, tag

if TYPE_CHECKING:
    from workbench.blocks.outline import Outline, OutlineRow

MOST_ROWS_UNFOLDED = 6


def diagram(outline: "Outline") -> Markup:
    rows = list(outline.rows)
    blocks = _blocks(rows)
    top = [row.parameters for row in rows if row.depth == rows[0].depth]
    counted = [count for count in top if count is not None]
    total = f"{sum(counted):,} parameters" if counted else ""
    if None in top:
        total = f"{total}, and more that depend on the data" if counted else ""
    header = tag("div", tag("span", "block"), tag("span", "gives"), tag("span", "parameters"))
    return tag(
        "div",
        tag("div", header, class_="wb-columns-named"),
        blocks,
        tag("div", total, class_="wb-total") if total else None,
        class_="wb-diagram",
    )


def _blocks(rows: list["OutlineRow"]) -> Markup:
    """Draw the shallowest of `rows`, with the deeper ones that follow each folded inside it."""
    starts = [index for index, row in enumerate(rows) if row.depth <= rows[0].depth]
    drawn = []
    for start, stop in zip(starts, [*starts[1:], len(rows)], strict=False):
        row, parts = rows[start], rows[start + 1 : stop]
        count = "?" if row.parameters is None else f"{row.parameters:,}" if row.parameters else ""
        cells = [
            tag("span", row.title, class_="wb-block-title", title=row.path),
            tag("span", row.gives, class_="wb-gives"),
            tag("span", count, class_="wb-parameters"),
        ]
        if parts:
            unfolded = len(parts) <= MOST_ROWS_UNFOLDED or len(starts) == 1
            inside = tag("div", _blocks(parts), class_="wb-parts")
            block = tag("details", tag("summary", *cells), inside, open="" if unfolded else None)
        else:
            block = tag("div", *cells)
        drawn.append(tag("div", block, class_="wb-block"))
    return join(drawn)
