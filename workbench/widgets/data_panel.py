"""The Data tab: load examples, parse them, choose their label and browse them."""

from collections import Counter
from typing import Any

import ipywidgets

from workbench.trees import Tree
from workbench.trees.catalogue import Dataset

from .controls import Html, Message, button, on_change, row, set_visible
from .downloads import Downloads
from .markup import join, tag
from .parsing import lacks_heads, parsed
from .session import Session, SessionPanel
from .sources import Sources
from .splits import SPLITS, relabelled, sample, splits_of
from .treebank_view import TreebankView

_AS_LOADED = "as loaded"
_NOT_LABELS = {"text", "sent_id", "id", "word", "lemma", "label", "deps", "misc"}


class DataPanel(SessionPanel):
    """Load a dataset into `data`, and show whichever is there.

    `parser` is what the Parse button uses in place of the bundled English one.
    """

    def __init__(
        self, data: Any = None, *, parser: Any = None, session: Session | None = None
    ) -> None:
        self.session = session = session or Session(data=data, parser=parser)
        self.message, self._about = Message(), Html(kind="wb-wide")
        self.sources = Sources(lambda data: setattr(session, "data", data), self.message)
        self.label = ipywidgets.Dropdown(description="Label").add_class("wb-medium")
        self.split = ipywidgets.Dropdown(description="Split").add_class("wb-narrow")
        self.browser = TreebankView((), self.split)
        self.parse_button = button("Parse", self.parse, primary=True)
        self._offer = Html(kind="wb-wide")
        self._unparsed = row(self._offer, self.parse_button).add_class("wb-level")
        self._as_loaded: Dataset | None = None
        self._updating = False
        files = {"Page (HTML)": lambda: (f"{self.split.value}.html", self.as_page().encode())}
        self.downloads = Downloads(files, self.message)
        header = row(self._about, self.label)
        parts = (self.sources, header, self._unparsed, self.message, self.browser, self.downloads)
        super().__init__(*parts, kind="wb-data")
        on_change(self._relabel, self.label)
        on_change(self._browse, self.split)
        self.browser.turned = lambda example: setattr(session, "example", example)
        self.follow(self._show_data, "data")
        self.follow(self._offer_to_parse, "data", "parser")

    def parse(self) -> None:
        """Give heads to the sentences that have none. Labels and splits stay as they are."""
        if self._as_loaded is None or not lacks_heads(self._as_loaded):
            return  # a second click, which waited for the first

        def report(done: int, count: int) -> None:
            self.message.say(f"Parsing… {done:,} of {count:,}")

        try:
            with self.message.catching("Parsing…"):
                self._put(parsed(self._as_loaded, self.parser, report))
        except KeyboardInterrupt:
            self.message.say("Parsing was interrupted. The data is as it was.")

    def as_page(self) -> str:
        if self.data is None:
            raise ValueError("No data is loaded, so there is nothing to save.")
        return self.browser.as_page(f"{self.session.data_title}: {self.split.value}")

    def _offer_to_parse(self) -> None:
        set_visible(self._unparsed, self.data is not None and lacks_heads(self.data))
        which = "the bundled English parser" if self.parser is None else "your parser"
        words = f"Tree models need heads, which these sentences lack. Parse adds them with {which}."
        self._offer.show(tag("div", words, class_="wb-note", style="margin:0"))

    def _show_data(self) -> None:
        data = self.session.data
        for part in (self.label, self.browser, self.downloads):
            set_visible(part, data is not None)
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
            self._put(self._as_loaded)

    def _put(self, loaded: Dataset) -> None:
        """Hand the session these examples, under the chosen label."""
        key = self.label.value
        data = relabelled(loaded, key) if key else loaded
        self._as_loaded = loaded
        self._updating = True  # so that _show_data knows these for the same examples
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
