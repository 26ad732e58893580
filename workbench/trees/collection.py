"""What a Treebank and Pairs have in common: indexing, filtering, splitting and labelling."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, overload

import numpy as np

from workbench.display import Viewable

from .errors import ReadError
from .labels import labelled
from .splitting import split_indices

if TYPE_CHECKING:
    import pandas as pd

    from .pair import Pair
    from .tree import Tree

Example = TypeVar("Example", "Tree", "Pair")


class Collection(Viewable, Generic[Example]):
    """An immutable sequence of examples. Every method that changes something returns a new one."""

    _holds: ClassVar[type]

    def __init__(self, examples: Iterable[Example] = (), *, skipped: Iterable[ReadError] = ()):
        self._examples: tuple[Example, ...] = tuple(examples)
        self._skipped = tuple(skipped)
        for index, example in enumerate(self._examples):
            if not isinstance(example, self._holds):
                raise TypeError(
                    f"{type(self).__name__} holds wb.{self._holds.__name__} objects, but item "
                    f"{index} is a {type(example).__module__}.{type(example).__name__}"
                )

    def _with(self, examples: Iterable[Example]) -> Self:
        return type(self)(examples, skipped=self._skipped)

    def __len__(self) -> int:
        return len(self._examples)

    def __iter__(self) -> Iterator[Example]:
        return iter(self._examples)

    @overload
    def __getitem__(self, index: int | np.integer) -> Example: ...
    @overload
    def __getitem__(self, index: "slice | Sequence[int] | np.ndarray | pd.Series") -> Self: ...
    def __getitem__(self, index: Any) -> Example | Self:
        if isinstance(index, slice):
            return self._with(self._examples[index])
        if isinstance(index, int | np.integer):
            if not -len(self) <= index < len(self):
                raise IndexError(f"index {index} is out of range for {len(self):,} examples")
            return self._examples[index]
        chosen = np.asarray(index)
        if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "biu"):
            raise TypeError("index by a number, a slice, a list of numbers or a mask")
        if chosen.dtype == bool:
            if len(chosen) != len(self):
                raise IndexError(f"the mask has {len(chosen):,} values for {len(self):,} examples")
            chosen = np.flatnonzero(chosen)
        return self._with(self[position] for position in chosen.tolist())

    def __add__(self, other: Self) -> Self:
        if type(other) is not type(self):
            return NotImplemented
        skipped = dict.fromkeys(self._skipped + other._skipped)
        return type(self)(self._examples + other._examples, skipped=skipped)

    @property
    def labels(self) -> list[Any]:
        """Each example's label, None where it has none."""
        return [example.label for example in self._examples]

    @property
    def meta(self) -> "pd.DataFrame":
        """Every example's `meta`, a row each."""
        import pandas as pd

        return pd.DataFrame([example.meta for example in self], index=range(len(self)))

    @property
    def skipped(self) -> list[ReadError]:
        """The error of each sentence that `skip_bad=True` left out when the file was read."""
        return list(self._skipped)

    def filter(self, keep: Callable[[Example], Any]) -> Self:
        """Keep the examples for which `keep(example)` is true."""
        return self._with(example for example in self if keep(example))

    def split(self, *shares: float, seed: int = 0, stratify: bool = True) -> tuple[Self, ...]:
        """Split at random, with each class in the same proportion in every part.

        What the shares leave over is one more part: `split(0.8)` and `split(0.8, 0.2)` both give
        two, as does `split()`. Each part keeps the order that its examples had.
        """
        labels = self.labels if stratify else [None] * len(self)
        return tuple(self[part] for part in split_indices(labels, shares or (0.8,), seed))

    def with_labels(self, labels: Any, *, column: str | int | None = None) -> Self:
        """Return the same examples with new labels. They may come from:

        - a key of `meta`, such as a CoNLL-U comment's (examples without it get None);
        - a token column or a key in MISC, which labels every node, and a tree as its root;
        - a sequence, with one for each example, or a function of an example;
        - a dict or Series from sentence id to label;
        - a DataFrame or table file, joined on sentence id, or row by row if it has no ids.
          `column` says which column, if that is not plain.
        """
        return self._with(labelled(self._examples, labels, column))
