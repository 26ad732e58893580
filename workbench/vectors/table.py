"""A vector for each of some words."""

import os
from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.display import Viewable

from .writing import write_vectors

if TYPE_CHECKING:
    import pandas as pd


class Vectors(Viewable):
    """Words and a float32 matrix with a row for each.

    A word is looked up as written and then in lower case. If it is listed twice, its first row
    counts. Vectors from `wb.glove` have the training `history`; others have None.

    >>> Vectors(["owl", "hawk"], [[1, 0], [1, 1]])["Owl"].tolist()
    [1.0, 0.0]
    """

    def __init__(
        self, words: Iterable[str], matrix: ArrayLike, history: "pd.DataFrame | None" = None
    ) -> None:
        self.words = list(words)
        self.matrix: NDArray[np.float32] = np.ascontiguousarray(matrix, dtype=np.float32)
        self.history = history
        if isinstance(words, str) or not all(isinstance(word, str) for word in self.words):
            raise TypeError("words must be a list of strings")
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.words) or not self.dim:
            raise ValueError(
                f"there are {len(self.words):,} words, so the matrix must have the shape "
                f"({len(self.words)}, dim), not {self.matrix.shape}"
            )
        # By rows' extremes, since a mask of the whole matrix may take gigabytes.
        finite = np.isfinite(self.matrix.min(axis=1)) & np.isfinite(self.matrix.max(axis=1))
        if not finite.all():
            raise ValueError(f"the vector of {self.words[finite.argmin()]!r} is not finite")
        self._rows = dict(zip(reversed(self.words), reversed(range(len(self))), strict=True))

    @property
    def dim(self) -> int:
        return self.matrix.shape[1]

    def row(self, word: str) -> int | None:
        """Return the word's row in `matrix`, or None if it has none."""
        row = self._rows.get(word)
        return self._rows.get(word.lower()) if row is None else row

    def _known_row(self, word: str) -> int:
        if not isinstance(word, str):
            raise TypeError(f"look a vector up by its word, not by {word!r}; rows are in .matrix")
        row = self.row(word)
        if row is None:
            close = get_close_matches(word, self.words[:20_000])
            hint = f"; did you mean {' or '.join(map(repr, close))}?" if close else ""
            raise KeyError(f"there is no vector for {word!r}{hint}")
        return row

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Any:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.row(word) is not None

    def __getitem__(self, word: str) -> NDArray[np.float32]:
        return self.matrix[self._known_row(word)].copy()

    def nearest(self, to: str | ArrayLike, count: int = 10) -> "pd.DataFrame":
        """Return the words closest by cosine to a word (itself left out) or to a vector."""
        import pandas as pd

        _check_count(count)
        vector = self[to] if isinstance(to, str) else np.asarray(to, dtype=np.float32)
        if vector.shape != (self.dim,):
            raise ValueError(f"the vector must have the shape ({self.dim},), not {vector.shape}")
        similarities = self.matrix @ vector / (_lengths(self.matrix) * _lengths(vector[None]))
        rows = np.argsort(-similarities, kind="stable")
        if isinstance(to, str):
            rows = rows[rows != self.row(to)]
        rows = rows[:count]
        words = [self.words[row] for row in rows]
        return pd.DataFrame({"word": words, "similarity": similarities[rows]})

    def project(self, words: Iterable[str] | None = None, count: int = 200) -> "pd.DataFrame":
        """Return `word`, `x` and `y`: the first two principal components of the unit vectors.

        Without `words` it takes the first `count`, which in most files are the commonest.
        """
        import pandas as pd

        _check_count(count)
        if isinstance(words, str):
            raise TypeError(f"words must be a list of words, such as [{words!r}]")
        chosen = self.words[:count] if words is None else list(words)
        points = np.zeros((len(chosen), 2))
        if chosen:
            vectors = self.matrix[[self._known_row(word) for word in chosen]].astype(np.float64)
            vectors /= _lengths(vectors)[:, None]
            vectors -= vectors.mean(axis=0)
            axes = np.linalg.svd(vectors, full_matrices=False)[2][:2]
            for index, axis in enumerate(axes):
                # An axis has no direction of its own; fixing one keeps plots from flipping.
                points[:, index] = vectors @ axis * np.sign(axis[np.abs(axis).argmax()])
        return pd.DataFrame({"word": chosen, "x": points[:, 0], "y": points[:, 1]})

    def write(self, path: str | os.PathLike[str], format: str = "glove") -> None:
        """Write "glove" text, or "word2vec" text with its header; gzipped if `path` ends in .gz."""
        write_vectors(path, self.words, self.matrix, format)

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} words, {self.dim} dimensions>"


def _lengths(rows: NDArray[Any]) -> NDArray[Any]:
    """Return each row's length, and 1 for a row of zeros so that it can be divided by."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return np.where(lengths > 0, lengths, 1)


def _check_count(count: int) -> None:
    if count < 0:
        raise ValueError(f"count must be 0 or more, not {count}")
