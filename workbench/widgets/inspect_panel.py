"""The Inspect tab: a model's work on one example after another, and tools to question it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import ipywidgets

from workbench.model.analysis.flips import decisive_node
from workbench.model.analysis.spreadsheets import table_bytes
from workbench.model.analysis.subtrees import MOST_NODES, largest_tree
from workbench.model.inspection import Inspection
from workbench.training import KeepEpochs
from workbench.transitions.pipeline import Pipeline

from .controls import Html, Message, button, on_change, row, set_visible
from .downloads import Downloads
from .example_chooser import ExampleChooser
from .inspect_tools import TOOLS, Shown, Tool
from .markup import tag
from .scene import too_large
from .session import Session, SessionPanel
from .tree_view import TreeView


class InspectPanel(SessionPanel):
    """Page through the session's data under its model. While not `awake`, it computes nothing.

    `inspection` is the example on show, and `table` what the open tool has found.
    """

    def __init__(
        self,
        data: Any = None,
        model: Any = None,
        *,
        parser: Any = None,
        session: Session | None = None,
        awake: bool = True,
    ) -> None:
        self.session = session = session or Session(data=data, model=model, parser=parser)
        self._awake = awake
        self.inspection: Inspection | None = None
        self.example: Any = None
        self.message, self.view, self._empty = Message(), TreeView(), Html()
        self.chooser = chooser = ExampleChooser(session, self._browse, self._inspect)
        self.split, self.only, self.pager = chooser.split, chooser.only, chooser.pager
        self.tool_menu = ipywidgets.ToggleButtons(options=list(TOOLS))
        self._tools: dict[str, Tool] = {}  # each is built when it is first opened
        self._toolbox = row(self.tool_menu, kind="wb-tools")
        behind = tag("span", "Training goes on. This is the model as it was.", class_="wb-muted")
        self._behind = row(Html(behind), button("Catch up", self.refresh)).add_class("wb-level")
        self._other_data = Html()
        back = button("Load its data", self._load_its_data)
        self._mismatch = row(self._other_data, back).add_class("wb-level")
        self.figure_width = ipywidgets.Text(description="Figure width", placeholder="600, 8cm…")
        self.downloads = Downloads(self._files(), self.message)
        self._exports = row(self.downloads, self.figure_width.add_class("wb-narrow"))
        self._lock = threading.RLock()  # the training thread refreshes this panel too
        self._drawing = False
        self._arriving_at: Sequence[int] | None = None
        parts = (chooser, self._mismatch, self._behind, self._toolbox, self.message, self._empty)
        super().__init__(*parts, self.view, self._exports, kind="wb-inspect")
        on_change(self.redraw, self.tool_menu)
        self.view.observe(self._view_changed, ["selected", "colour", "unit"])
        self.follow(self._catch_up, "data", "model", "runs", "revision")

    @property
    def tool(self) -> Tool:
        name = self.tool_menu.value
        if name not in self._tools:
            self._tools[name] = TOOLS[name](self)
            self._toolbox.children += (self._tools[name],)
        return self._tools[name]

    @property
    def table(self) -> Any:
        """The DataFrame behind the open tool, or None."""
        return self.tool.table

    def _catch_up(self) -> None:
        for run in self.session.runs:
            kept = any(isinstance(callback, KeepEpochs) for callback in run.callbacks)
            if run.status == "ready" and not kept and not isinstance(run.model, Pipeline):
                run.callbacks.append(KeepEpochs(most=8, megabytes=100))
        self.refresh()

    def refresh(self) -> None:
        """Catch up with the session, and with the model's weights as they are now."""
        session = self.session
        with self._lock:
            if not self._awake:
                return
            ready = session.model is not None and session.data is not None
            set_visible(self.chooser, ready)
            set_visible(self._behind, False)
            self._mention_other_data()
            if not ready:
                self.message.show(None)
                needed = "Train a model" if session.model is None else session.asks_for_data()
                return self._show_nothing(
                    f"{needed} first. Then see here what happens at every node."
                )
            for tool in self._tools.values():
                tool.forget()
            with self._explaining():
                self.chooser.catch_up()
                set_visible(self._behind, self.chooser.is_a_copy)
                self.chooser.browse()

    def _mention_other_data(self) -> None:
        """Scores on data loaded since may be meaningless, or include examples trained on."""
        its_data = self.session.data_of(self.chooser.run)
        set_visible(self._mismatch, its_data is not self.session.data)
        if its_data is not self.session.data:
            words = f"This model was trained on {its_data.name}, before the data or label changed."
            self._other_data.show(tag("div", words, class_="wb-note", style="margin:0"))

    def _load_its_data(self) -> None:
        self.data = self.session.data_of(self.chooser.run)

    def go(self, split: str, index: int, selected: Sequence[int] | None = None) -> None:
        """Turn to an example of a split, and select a [tree, node] in it."""
        with self._lock:
            self._arriving_at = selected
            self.chooser.go(split, index)

    def _browse(self) -> None:
        with self._lock, self._explaining():
            self.chooser.browse()

    def _inspect(self, index: int | None) -> None:
        with self._lock:
            selected, self._arriving_at = self._arriving_at, None
            with self._explaining():
                if isinstance(self.model, Pipeline):
                    where = "the Trace tab" if "Trace" in self.session.tabs else "wb.TracePanel"
                    return self._show_nothing(f"This model takes steps. See them in {where}.")
                if index is None:
                    return self._show_nothing("No example matches.")
                before, example = self.example, self.chooser.examples[index]
                if (nodes := largest_tree(example)) > MOST_NODES:
                    return self._show_nothing(too_large(nodes))
                self.inspection = self.chooser.model.inspect(example)
                self.session.example = self.example = example
                selected = self.chooser.node_in(index) if selected is None else selected
                if selected is None and example is not before:
                    selected = _worth_a_look(self.inspection)
            self.redraw(selected)

    def redraw(self, selected: Sequence[int] | None = None) -> None:
        """Show the example as the open tool has it. If the tool fails, the tree still shows."""
        with self._lock:
            if self.inspection is None:
                return
            if self.chooser.is_moving:
                return self.refresh()
            selected = self._selected_in_original() if selected is None else selected
            shown, self._drawing = Shown(self.inspection), True
            with self.message.catching():
                try:
                    self._open_tool()
                    shown = self.tool.subject(selected)
                except Exception:
                    self.tool.clear()
                    raise
                finally:
                    with self.view.hold_sync():
                        self.view.show(shown.subject, (), shown.extras, selected)
                        self.view.colour = (
                            self.view.colour if shown.colour is None else shown.colour
                        )
                    self._drawing = False
                self._update_tool()

    def _selected_in_original(self) -> list[int]:
        """The selection outlives a change of tool, even if it is in an edited tree."""
        contrast = self.view.shown and self.view.shown.contrast
        if not (contrast and self.view.selected and self.view.selection):
            return self.view.selected
        tree, node = self.view.selection
        if (tree := tree - len(contrast.origins)) < 0:
            return self.view.selected
        return [tree, was] if (was := contrast.origins[tree][node]) >= 0 else []

    def _open_tool(self) -> None:
        self._empty.show(None)
        for part in (self._toolbox, self.view, self._exports, self.tool):
            set_visible(part, True)
        for other in self._tools.values():
            set_visible(other, other is self.tool)

    def _view_changed(self, change: Any) -> None:
        with self._lock:
            if self.inspection and not self._drawing and change.name in self.tool.follows:
                with self.message.catching():
                    self._update_tool()

    def _update_tool(self) -> None:
        try:
            self.tool.update()
        except Exception:
            self.tool.clear()
            raise

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Show an error in place of the last tree, which could be taken for the answer."""
        with self.message.catching():
            try:
                yield
            except Exception:
                self._show_nothing(None)
                raise

    def _show_nothing(self, words: str | None) -> None:
        self.inspection = None
        self.view.show(None)
        for part in (self._toolbox, self.view, self._exports):
            set_visible(part, False)
        self._empty.show(tag("div", words, class_="wb-empty") if words else None)

    def _files(self) -> dict[str, Any]:
        return {
            "Figure (SVG)": partial(self._figure, ".svg"),
            "TikZ": partial(self._figure, ".tex"),
            "Page (HTML)": lambda: (self._file_name(".html"), self.as_page().encode()),
            "Predictions (Excel)": partial(self._predictions, ".xlsx"),
            "CSV": partial(self._predictions, ".csv"),
        }

    def _file_name(self, suffix: str) -> str:
        return f"{self.split.value}-{self.pager.index}{suffix}"

    def _figure(self, suffix: str) -> tuple[str, bytes]:
        text = self.view.figure(suffix, self.figure_width.value.strip() or None)
        return self._file_name(suffix), text.encode()

    def as_page(self) -> str:
        return self.view.as_page(**self.tool.saved())

    def _predictions(self, suffix: str) -> tuple[str, bytes]:
        content = table_bytes(self.chooser.answers(), suffix)
        return f"predictions-{self.split.value}{suffix}", content


def _worth_a_look(inspection: Inspection) -> list[int]:
    """Where a wrong prediction arises; otherwise nothing, which stands for the root."""
    if inspection.gold not in (None, inspection.prediction):
        for number, view in enumerate(inspection.views):
            if (node := decisive_node(view)) is not None:
                return [number, node]
    return []
