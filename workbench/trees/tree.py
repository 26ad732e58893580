"""One sentence with its structure and labels."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from workbench.display import Drawable

from . import shape
from .checks import checked_column, checked_parents, checked_words, parents_from_heads
from .columns import STANDARD, Columns, Part, Verbatim
from .errors import quoted
from .values import plain

if TYPE_CHECKING:
    import pandas as pd

Values = Iterable[Any] | None

_COLUMN_OF_ARGUMENT = {
    "relations": "relation",
    "tags": "tag",
    "lemmas": "lemma",
    "feats": "feats",
    "categories": "category",
    "node_labels": "label",
}


class Tree(Drawable):
    """A sentence: a dependency tree, a tree of phrases, or words that have no heads yet.

    Its nodes are its words, in order, then any phrases, children before parents.
    Heads count words from 1, and 0 is the root; several words may have head 0.
    Without a `label`, a tree takes that of its root node.

    >>> Tree(["Owls", "hoot"], [2, 0], relations=["nsubj", "root"]).parents.tolist()
    [1, -1]
    """

    __slots__ = (
        "_columns",
        "_label",
        "_labels_as_read",
        "_meta",
        "_parsed",
        "_start",
        "_stop",
        "_verbatim",
        "_words_stop",
    )
    _columns: Columns
    _start: int
    _words_stop: int
    _stop: int
    _parsed: bool
    _label: Any
    _meta: dict[str, Any]
    _verbatim: Verbatim | None
    _labels_as_read: bool  # its labels are in its own comments or columns, so writing adds none

    def __new__(
        cls,
        words: Iterable[str],
        heads: Iterable[int] | None = None,
        *,
        relations: Values = None,
        tags: Values = None,
        lemmas: Values = None,
        feats: Values = None,
        node_labels: Values = None,
        columns: Mapping[str, Values] | None = None,
        label: Any = None,
        meta: Mapping[str, Any] | None = None,
    ) -> Self:
        words = checked_words(words)
        parents = None if heads is None else parents_from_heads(words, heads)
        given = {"relation": relations, "tag": tags, "lemma": lemmas, "feats": feats}
        given["label"] = node_labels
        return cls._build(words, parents, {**given, **(columns or {})}, label, meta)

    @classmethod
    def from_nodes(
        cls,
        words: Iterable[str],
        parents: Iterable[int],
        *,
        categories: Values = None,
        relations: Values = None,
        tags: Values = None,
        lemmas: Values = None,
        feats: Values = None,
        node_labels: Values = None,
        columns: Mapping[str, Values] | None = None,
        label: Any = None,
        meta: Mapping[str, Any] | None = None,
    ) -> Self:
        """Make a tree with phrases. `parents` has a node index per node, and -1 for a root.

        A column has a value per node, or one per word and none for the phrases.

        >>> Tree.from_nodes(["Owls", "hoot"], [2, 2, -1], categories=["N", "V", "S"]).node_count
        3
        """
        words = checked_words(words)
        given = {"relation": relations, "tag": tags, "lemma": lemmas, "feats": feats}
        given |= {"category": categories, "label": node_labels, **(columns or {})}
        return cls._build(words, checked_parents(words, parents), given, label, meta)

    @classmethod
    def _build(
        cls,
        words: list[str],
        parents: list[int] | None,
        given: Mapping[str, Values],
        label: Any,
        meta: Mapping[str, Any] | None,
    ) -> Self:
        size = len(words)
        nodes = parents or [-1] * size
        positions = shape.first_words(nodes, size)
        if size in positions:
            raise ValueError(f"node {positions.index(size)} is a phrase with no words under it")
        lists: dict[str, list[Any]] = {"word": [*words, *[None] * (len(nodes) - size)]}
        for name, values in given.items():
            if values is not None:
                lists[name] = checked_column(name, values, size, len(nodes))
        columns = Columns(lists, nodes, positions)
        tree = cls._view(columns, 0, size, len(nodes), parents is not None, dict(meta or {}))
        tree._label = plain(label)
        if tree._label is None and "label" in lists:
            tree._label = tree._root_value(lists["label"])
        return tree

    @classmethod
    def _view(
        cls,
        columns: Columns,
        start: int,
        words_stop: int,
        stop: int,
        parsed: bool,
        meta: dict[str, Any],
        verbatim: Verbatim | None = None,
        label: Any = None,
        labels_as_read: bool = False,
    ) -> Self:
        """Make a tree of rows that a reader has already checked."""
        tree = object.__new__(cls)
        tree._columns = columns
        tree._start, tree._words_stop, tree._stop = start, words_stop, stop
        tree._parsed = parsed
        tree._meta = meta
        tree._verbatim = verbatim
        tree._label = label
        tree._labels_as_read = labels_as_read
        return tree

    def __reduce__(self) -> tuple[Any, ...]:
        return self._view, self._state()

    def _state(self) -> tuple[Any, ...]:
        place = (self._columns, self._start, self._words_stop, self._stop, self._parsed)
        return *place, dict(self._meta), self._verbatim, self._label, self._labels_as_read

    def _root_value(self, values: list[Any]) -> Any:
        """Return the value at the root, or None if there are several roots and they disagree."""
        if self.parents is None:
            return None
        found = [values[root] for root in np.flatnonzero(self.parents < 0)]
        return found[0] if found.count(found[0]) == len(found) else None

    def replace(self, **changes: Any) -> Self:
        """Return a copy with other `heads`, `tags`, `node_labels`, `label`, `meta` and so on.

        It takes the constructor's arguments. Comments and multiword tokens are kept. So are
        empty nodes, unless the enhanced graph that they belong to (the column "deps") is cleared.
        """
        label, meta = changes.pop("label", self._label), changes.pop("meta", self._meta)
        # The labels may have been read from whatever is changing.
        relabelled = (
            label is not self._label
            or not self._meta.items() <= (meta or {}).items()
            or "node_labels" in changes
            or (bool(changes) and "label" in self._columns.given)
        )
        verbatim = self._verbatim
        if verbatim and changes.get("columns", {}).get("deps", ()) is None:
            verbatim = verbatim.without_empty_nodes()
        tree = self._rebuilt(changes) if changes else self._view(*self._state())
        tree._label, tree._meta, tree._verbatim = plain(label), dict(meta or {}), verbatim
        tree._labels_as_read = self._labels_as_read and not relabelled
        return tree

    def _rebuilt(self, changes: dict[str, Any]) -> Self:
        size, count, parsed = len(self), self.node_count, self._parsed
        parents: Any = self._columns.parents[self._start : self._stop]
        if "heads" in changes:
            heads = changes.pop("heads")
            count, parsed = size, heads is not None
            parents = parents_from_heads(self.words, heads) if parsed else [-1] * size
        # Columns that stay are not copied, or even decoded, until they are used.
        given: dict[str, Any] = {
            name: Part(self._columns, name, self._start, self._start + count)
            for name in self._columns.given
        }
        if "words" in changes:
            given["word"] = checked_column("word", checked_words(changes.pop("words")), size, count)
        columns = dict(changes.pop("columns", {}))
        for argument, values in changes.items():
            if argument not in _COLUMN_OF_ARGUMENT:
                raise TypeError(f"replace() got an unexpected keyword argument {argument!r}")
            columns[_COLUMN_OF_ARGUMENT[argument]] = values
        for name, values in columns.items():
            given[name] = checked_column(
                name, [None] * size if values is None else values, size, count
            )
        positions = self.positions[:count]
        return self._view(Columns(given, parents, positions), 0, size, count, parsed, {})

    def column(self, name: str) -> list[Any]:
        """Return a value per node, None where there is none. `column_names` lists the names."""
        return self._columns[name][self._start : self._stop]

    @property
    def column_names(self) -> list[str]:
        return self._columns.names

    @property
    def words(self) -> list[str]:
        return self._columns["word"][self._start : self._words_stop]

    @property
    def relations(self) -> list[Any]:
        return self._columns["relation"][self._start : self._words_stop]

    @property
    def tags(self) -> list[Any]:
        return self._columns["tag"][self._start : self._words_stop]

    @property
    def lemmas(self) -> list[Any]:
        return self._columns["lemma"][self._start : self._words_stop]

    @property
    def node_labels(self) -> list[Any]:
        return self.column("label")

    @property
    def heads(self) -> list[int] | None:
        """Each word's head, from 1, with 0 for a root. None if unparsed or made of phrases."""
        if not self._parsed or self.has_phrases:
            return None
        return [parent + 1 for parent in self._columns.parents[self._start : self._stop].tolist()]

    @property
    def parents(self) -> NDArray[np.int32] | None:
        """Each node's parent, from 0, with -1 for a root. None if unparsed."""
        return self._columns.parents[self._start : self._stop] if self._parsed else None

    @property
    def positions(self) -> NDArray[np.int32]:
        """What orders siblings: a word's index, or that of a phrase's first word."""
        return self._columns.positions[self._start : self._stop]

    @property
    def node_count(self) -> int:
        return self._stop - self._start

    @property
    def has_phrases(self) -> bool:
        return self._stop > self._words_stop

    @property
    def label(self) -> Any:
        return self._label

    @property
    def meta(self) -> dict[str, Any]:
        return self._meta

    @property
    def id(self) -> Any:
        """The `sent_id` or `id` in `meta`, if there is one."""
        return self._meta.get("sent_id", self._meta.get("id"))

    @property
    def text(self) -> str:
        """The sentence as it was written, if that is known; else its words with spaces between."""
        return str(self._meta.get("text") or " ".join(self.words))

    def to_nltk(self, kind: str | None = None) -> Any:
        """Return an nltk `Tree` for phrases and a `DependencyGraph` for heads.

        `kind="tree"` gives a dependency tree as an nltk `Tree` of words.
        """
        from . import nltk_trees

        return nltk_trees.to_nltk(self, kind)

    @staticmethod
    def from_nltk(source: Any) -> "Tree":
        """Make a tree from an nltk `Tree` or `DependencyGraph`."""
        from . import nltk_trees

        return nltk_trees.from_nltk(source)

    def to_frame(self) -> "pd.DataFrame":
        """Return a row per node."""
        from . import frames

        return frames.to_frame([self]).drop(columns="tree")

    def __len__(self) -> int:
        return self._words_stop - self._start

    def __eq__(self, other: object) -> bool:
        """Trees are equal when nodes, standard columns and labels are. `meta` does not count."""
        if not isinstance(other, Tree):
            return NotImplemented
        return self._content() == other._content()

    def _content(self) -> tuple[Any, ...]:
        parents = None if self.parents is None else self.parents.tolist()
        return parents, self._label, *map(self.column, STANDARD)

    def __hash__(self) -> int:
        return hash(tuple(self.words))

    def __repr__(self) -> str:
        size = "1 word" if len(self) == 1 else f"{len(self):,} words"
        kind = "" if self._parsed else ", unparsed"
        label = "" if self._label is None else f", label={self._label!r}"
        return f"<Tree {quoted(' '.join(self.words[:30]))}, {size}{kind}{label}>"
