"""An example made of two trees, as in relatedness and entailment."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from workbench.display import Drawable

from .tree import Tree
from .values import plain


@dataclass(frozen=True, init=False)
class Pair(Drawable):
    """Two trees with one label. It unpacks as `a, b = pair`."""

    a: Tree
    b: Tree
    label: Any
    meta: dict[str, Any] = field(compare=False, repr=False)

    def __init__(
        self, a: Tree, b: Tree, label: Any = None, meta: Mapping[str, Any] | None = None
    ) -> None:
        if not (isinstance(a, Tree) and isinstance(b, Tree)):
            raise TypeError(
                f"a Pair holds two trees, not {type(a).__name__} and {type(b).__name__}"
            )
        vars(self).update(a=a, b=b, label=plain(label), meta=dict(meta or {}))

    @property
    def id(self) -> Any:
        return self.meta.get("id")

    def replace(self, **changes: Any) -> Self:
        """Return a copy with another `a`, `b`, `label` or `meta`."""
        return replace(self, **changes)

    def __len__(self) -> int:
        return 2

    def __iter__(self) -> Iterator[Tree]:
        return iter((self.a, self.b))

    def __getitem__(self, index: int) -> Tree:
        return (self.a, self.b)[index]
