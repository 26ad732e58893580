"""From a confusion matrix, or a table of losses, to the sentences."""

from numbers import Real
from typing import TYPE_CHECKING, Any

import pandas as pd

from workbench.model.analysis.mistakes import answers, confusion
from workbench.model.analysis.subtrees import MOST_NODES, largest_tree, text_of
from workbench.model.scoring import NOT_FINITE

from ..colours import rank
from ..controls import button, set_visible
from ..markup import Markup, number, shorten, tag
from ..picker import Picker, caption, listing, pickable
from .tool import ROWS, Tool

if TYPE_CHECKING:
    from ..inspect_panel import InspectPanel

MOST_SCORED_UNASKED = 5000
_MOST_CLASSES = 18


class Errors(Tool):
    follows = ()

    def __init__(self, panel: "InspectPanel") -> None:
        self.matrix = Picker(self._pick_cell, "wb-matrix")
        self.sentences = Picker(lambda index: panel.go(panel.split.value, index))
        self.score_button = button("Score this split", self._score, primary=True)
        super().__init__(panel, self.score_button, self.matrix, self.sentences)
        self._counts, self._summary = pd.DataFrame(), ""
        self._counted = pd.DataFrame()  # the examples, or the nodes if only they have labels
        self._cell: tuple[int, int, str] | None = None

    def update(self) -> None:
        chooser = self.chooser
        is_due = chooser.split.value in chooser.scored or _is_quick_to_score(chooser.examples)
        set_visible(self.score_button, not is_due)
        table = chooser.predictions() if is_due else None
        if table is not None and table is not self.table:
            self._count(table)
        self.table = table
        marked = self._cell[:2] if self._cell and self._cell[2] == chooser.only.value else None
        self.matrix.show(None if table is None else _matrix(self._counts, marked))
        self._list()

    def _count(self, table: pd.DataFrame) -> None:
        rows = self.chooser.answers()
        self._counted, self._summary = rows, _summary(table if "finite" in table else rows)
        self._counts = _square(confusion(rows)) if "confidence" in rows else pd.DataFrame()

    def _list(self) -> None:
        pager, table = self.chooser.pager, self.table
        first = (pager.number.value - 1) // ROWS * ROWS
        columns = [c for c in ("gold", "predicted", "loss") if table is not None and c in table]
        rows = []
        for index in pager.matches[first : first + ROWS]:
            found: Any = {} if table is None else table.iloc[index]
            cells = [text_of(self.chooser.examples[index]), *(_cell(found, c) for c in columns)]
            rows.append((pickable(index, marked=index == pager.index), cells))
        title = f"{first + 1:,} to {first + len(rows):,} of {len(pager.matches):,}"
        header = ["sentence", *("true label" if name == "gold" else name for name in columns)]
        summary = "" if table is None else self._summary
        self.sentences.show(caption(title, summary), listing(header, rows))

    def _score(self) -> None:
        with self.panel.message.catching("Scoring…"):
            self.chooser.predictions()
            self.update()

    def _pick_cell(self, row: int, column: int) -> None:
        if self.table is None or row >= len(self._counts) or column >= len(self._counts.T):
            return  # a click on a matrix that has since been replaced
        gold, predicted = self._counts.index[row], self._counts.columns[column]
        rows = self._counted
        inside = rows[(rows["gold"] == gold) & (answers(rows) == predicted)]
        self._cell = row, column, f"{shorten(str(gold), 24)} → {shorten(str(predicted), 24)}"
        worst_first = inside.sort_values("loss", ascending=False, kind="stable")
        if "node" not in rows:
            return self.chooser.restrict(self._cell[2], worst_first.index.tolist())
        places = worst_first.drop_duplicates("example")[["example", "tree", "node"]]
        nodes = {example: place for example, *place in places.to_numpy().tolist()}
        self.chooser.restrict(self._cell[2], list(nodes), nodes)


def _is_quick_to_score(examples: Any) -> bool:
    is_few = len(examples) <= MOST_SCORED_UNASKED
    return is_few and all(largest_tree(example) <= MOST_NODES for example in examples)


def _cell(row: Any, column: str) -> object:
    value = row[column]
    if column != "gold" and not row.get("finite", True):
        return tag("bdi", NOT_FINITE, class_="wb-miss") if column == "predicted" else "∞"
    if column == "loss":
        return None if pd.isna(value) else f"{value:.2f}" if value < 1e4 else f"{value:.2g}"
    if column == "predicted" and "confidence" in row and row["gold"] not in (None, value):
        return tag("bdi", "✗ ", number(value), class_="wb-miss")
    return value


def _summary(table: pd.DataFrame) -> str:
    scored = table[table["loss"].notna()]
    if "finite" in table:
        return f"the outputs are not finite for {(~table['finite']).sum():,} of {len(table):,}"
    if scored.empty:
        return "no labels to check against"
    whole = "all nodes" if "node" in table else "whole split"
    if "error" in scored:
        return f"{whole}: mean error {scored['error'].mean():.3g}"
    share = scored["correct"].astype(float).mean()
    return f"{whole}: accuracy {share:.1%}, mean loss {scored['loss'].mean():.3g}"


def _square(counts: pd.DataFrame) -> pd.DataFrame:
    classes = sorted({*counts.index, *(set(counts.columns) - {NOT_FINITE})}, key=rank)
    others = [name for name in counts.columns if name not in classes]
    return counts.reindex(index=classes, columns=classes + others, fill_value=0)


def _matrix(counts: pd.DataFrame, marked: tuple[int, int] | None) -> Markup | None:
    if counts.empty:
        return None
    if len(counts) > _MOST_CLASSES:
        return _commonest(counts, marked)
    names = [shorten(str(name), 14) for name in counts.columns]
    upright = (
        "wb-upright" if not all(isinstance(c, Real) or len(str(c)) < 4 for c in counts) else None
    )
    head = (tag("th", tag("span", name, class_=upright)) for name in names)
    rows = []
    for row, numbers in enumerate(counts.to_numpy().tolist()):
        cells = []
        for column, count in enumerate(numbers):
            # Shaded by its share of the row, so that a rare class's mistakes stand out too.
            share = 12 + 58 * count / max(sum(numbers), 1)
            about = f"{count:,} of {counts.index[row]} taken for {counts.columns[column]}"
            look = {"style": f"--wb-share:{share:.0f}%", "title": about}
            look |= {"class_": "wb-diagonal"} if row == column else {}
            click = pickable(row, column, marked=marked == (row, column)) if count else {}
            cells.append(tag("td", f"{count:,}" if count else "", **look, **click))
        rows.append(tag("tr", tag("th", names[row], title=counts.index[row]), *cells))
    heading = tag("thead", tag("tr", tag("th", "predicted →\ntrue label ↓"), *head))
    size = f"--wb-cell:{max(17, min(30, 130 // len(names)))}px"
    return tag("table", heading, tag("tbody", *rows), class_="wb-confusion", style=size)


def _commonest(counts: pd.DataFrame, marked: tuple[int, int] | None) -> Markup:
    """With many classes, most cells are empty and none could be read."""
    numbers = counts.to_numpy()
    cells = [(row, column) for row, column in zip(*numbers.nonzero(), strict=True) if row != column]
    rows = (
        (
            pickable(*cell, marked=marked == cell),
            [int(numbers[cell]), counts.index[cell[0]], counts.columns[cell[1]]],
        )
        for cell in sorted(cells, key=lambda cell: -numbers[cell])[:ROWS]
    )
    table = listing(["count", "true label", "predicted"], rows)
    return tag("div", caption("Commonest confusions"), table, style="width:300px")
