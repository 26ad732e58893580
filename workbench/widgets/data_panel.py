"""The Data tab: load examples, choose their label and browse them."""

from collections import Counter
from typing import Any

import ipywidgets

from workbench.trees import Tree
from workbench.trees.catalogue import Dataset

from .controls import Html, Message, Panel, on_change, row, set_visible
from .markup import join, tag
from .session import Session
from .sources import Sources
from .splits import SPLITS, relabelled, sample, splits_of
from .treebank_view import TreebankView

_AS_LOADED = "as loaded"
_NOT_LABELS = {"text", "sent_id", "id", "word", "lemma", "label", "deps", "misc"}


class DataPanel(Panel):
    """Put a dataset in the session, and show whichever is there."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.message, self._about = Message(), Html(kind="wb-wide")
        self.sources = Sources(lambda data: setattr(session, "data", data), self.message)
        self.label = ipywidgets.Dropdown(description="Label").add_class("wb-medium")
        self.split = ipywidgets.Dropdown(description="Split").add_class("wb-narrow")
        self.browser = TreebankView((), self.split)
        self._as_loaded: Dataset | None = None
        self._updating = False
        header = row(self._about, self.label)
        super().__init__(self.sources, self.message, header, self.browser, kind="wb-data")
        on_change(self._relabel, self.label)
        on_change(self._browse, self.split)
        self.browser.turned = lambda example: setattr(session, "example", example)
        session.observe(lambda _: self._follow(), "data")
        self._follow()

    def _follow(self) -> None:
        data = self.session.data
        set_visible(self.label, data is not None)
        set_visible(self.browser, data is not None)
        if data is None:
            words = "Load a dataset to see its trees. The synthetic reviews need no download."
            self._about.show(tag("div", words, class_="wb-empty"))
            return
        is_new, self._updating = not self._updating, True
        if is_new:
            self._as_loaded = data
            self.label.options = [(_AS_LOADED, ""), *_label_choices(data.train)]
            self.label.value = ""
        self.split.options = list(splits_of(data))
        self.split.index = 0
        self._updating = False
        sizes = ", ".join(f"{len(getattr(data, split)):,} {split}" for split in SPLITS)
        title = tag("div", self.session.data_title, class_="wb-title")
        self._about.show(join([title, tag("div", f"{sizes}. {data.note}", class_="wb-muted")]))
        self._browse()

    def _browse(self) -> None:
        if not self._updating:
            self.browser.browse(splits_of(self.session.data)[self.split.value])

    def _relabel(self) -> None:
        if self._updating or self._as_loaded is None:
            return
        with self.message.catching("Labelling…"):
            key = self.label.value
            data = relabelled(self._as_loaded, key) if key else self._as_loaded
            self._updating = True  # so that _follow knows these for the same examples
            try:
                self.session.data = data
            finally:
                self._updating = False


def _label_choices(examples: Any) -> list[tuple[str, str]]:
    """Offer the comments and table columns, commonest first, and then the words' own columns."""
    if isinstance(examples, list):
        return []
    some = sample(examples)
    keys = Counter(key for example in some for key in example.meta)
    columns = dict.fromkeys(
        name
        for tree in some
        if isinstance(tree, Tree)
        for name in tree.column_names
        if any(value not in (None, "_") for value in tree.column(name))
    )
    choices = [(str(key), key) for key, _ in keys.most_common()]
    choices += [(f"{name} of each node", name) for name in columns if name not in keys]
    return [choice for choice in choices if choice[1] not in _NOT_LABELS]
