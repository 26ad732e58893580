"""Train GloVe vectors (Pennington, Socher and Manning 2014) with the C tool's AdaGrad update."""

import math
import threading
import time
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workbench.compiling import compiled

from .cooccurrence import cooccurrences
from .sentences import sentences
from .table import Vectors

Floats = NDArray[np.float32]

CELL = np.dtype([("word", "i4"), ("context", "i4"), ("log_count", "f4"), ("weight", "f4")])
CLIP = np.float32(100)
_CELLS_PER_CALL = 100_000  # some hundredths of a second, so that a stop is prompt
_PROGRESS_SECONDS = 0.2


def fit_glove(
    data: Iterable[Any],
    dim: int = 50,
    window: int = 10,
    min_count: int = 2,
    epochs: int = 15,
    *,
    x_max: float = 10.0,
    alpha: float = 0.75,
    lr: float = 0.05,
    lowercase: bool = False,
    seed: int = 0,
    callbacks: Iterable[Any] = (),
) -> Vectors:
    """Train vectors on a treebank, pairs or lists of tokens. The same seed gives the same vectors.

    A pair of words weighs `min(1, (count / x_max) ** alpha)`. An interrupt ends training early
    and returns the vectors as they are. Callbacks are given the `GloveRun`.
    """
    whole = {"dim": dim, "window": window, "min_count": min_count, "epochs": epochs}
    for name, number in whole.items():
        if not isinstance(number, Integral) or number < 1:
            raise ValueError(f"{name} must be a whole number, 1 or more, not {number!r}")
    for name, value in {"x_max": x_max, "alpha": alpha, "lr": lr}.items():
        if not isinstance(value, Real) or not 0 < value < math.inf:
            raise ValueError(f"{name} must be a number above 0, not {value!r}")

    corpus: Iterable[list[str]] = sentences(data)
    if lowercase:
        corpus = ([word.lower() for word in sentence] for sentence in corpus)
    words, table = cooccurrences(corpus, window, min_count)
    if not table.nnz:
        raise ValueError(
            f"no sentence has two words that each occur at least {min_count} times. "
            "Give more text, or lower min_count."
        )
    counts = table.tocoo()
    cells = np.empty(counts.nnz, CELL)
    cells["word"], cells["context"] = counts.row, counts.col
    cells["log_count"] = np.log(counts.data)
    cells["weight"] = np.minimum(1, (counts.data / x_max) ** alpha)

    run = GloveRun(words, cells, dim, epochs, lr, seed, callbacks)
    run.fit()
    return run.vectors


class GloveRun:
    """GloVe training under way, with the `curve`, `history`, `progress` and `status` of a Run."""

    def __init__(
        self,
        words: list[str],
        cells: NDArray[Any],
        dim: int,
        epochs: int,
        lr: float,
        seed: int,
        callbacks: Iterable[Any],
    ) -> None:
        self.epochs = epochs
        self.callbacks = list(callbacks)
        self.status = "ready"
        self.progress = 0.0
        self.curve: list[tuple[float, float]] = []
        self._rows: list[tuple[int, float, float]] = []
        self._stopping = threading.Event()
        self._reported = -math.inf
        self._words = words
        self._lr = np.float32(lr)
        rng = np.random.default_rng(seed)
        self._cells = cells[rng.permutation(len(cells))]
        # Words, then contexts. Each row ends in its bias.
        self._weights = (rng.random((2, len(words), dim + 1), np.float32) - np.float32(0.5)) / dim
        self._squares = np.ones_like(self._weights)

    @property
    def history(self) -> pd.DataFrame:
        """A row per epoch. `loss` is the mean over cells of weight * error ** 2 / 2."""
        return pd.DataFrame(self._rows, columns=["epoch", "loss", "seconds"])

    @property
    def vectors(self) -> Vectors:
        """Each word's vector plus its context vector, as they are now."""
        return Vectors(self._words, self._weights[:, :, :-1].sum(axis=0), self.history)

    def stop(self) -> None:
        """End training soon. Any thread may call this."""
        self._stopping.set()

    def fit(self) -> None:
        self.status = "running"
        try:
            self._emit("on_start")
            while len(self._rows) < self.epochs and not self._stopping.is_set():
                self._epoch()
            self.status = "finished" if len(self._rows) == self.epochs else "stopped"
        except KeyboardInterrupt:
            self.status = "stopped"
        except Exception:
            self.status = "failed"
            raise
        finally:
            self._emit("on_end")

    def _epoch(self) -> None:
        began, done, total = time.perf_counter(), len(self._rows), len(self._cells)
        cost = 0.0
        for start in range(0, total, _CELLS_PER_CALL):
            if self._stopping.is_set():
                return
            cells = self._cells[start : start + _CELLS_PER_CALL]
            part = update(cells, self._weights, self._squares, self._lr)
            if not math.isfinite(part):
                raise FloatingPointError(f"the loss overflowed in epoch {done + 1}: lower lr")
            cost += part
            reached = done + (start + len(cells)) / total
            self.progress = reached / self.epochs
            self.curve.append((reached, part / len(cells)))
            if time.perf_counter() - self._reported >= _PROGRESS_SECONDS:
                self._emit("on_progress")
                self._reported = time.perf_counter()
        self._rows.append((done + 1, cost / total, time.perf_counter() - began))
        self._emit("on_epoch")

    def _emit(self, event: str) -> None:
        for callback in self.callbacks:
            getattr(callback, event)(self)


# Reordering sums lets the loops vectorise. The other fast-math flags would hide NaN.
@compiled(nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def update(cells: NDArray[Any], weights: Floats, squares: Floats, lr: np.float32) -> float:
    """Take one step for each cell in turn, and return the sum of their costs.

    As in the C tool, a step is divided by the root of the earlier steps' squares, which start at
    1; and a bias's step leaves out the learning rate.
    """
    dim = np.uint64(weights.shape[2] - 1)  # Unsigned indices need no check for wrapping round.
    cost = 0.0
    for cell in cells:
        word, context = weights[0, cell.word], weights[1, cell.context]
        word_squares, context_squares = squares[0, cell.word], squares[1, cell.context]
        error = word[dim] + context[dim] - cell.log_count
        for k in range(dim):
            error += word[k] * context[k]
        slope = cell.weight * error
        cost += 0.5 * slope * error
        if not math.isfinite(slope):
            continue
        for k in range(dim):
            word_step = lr * min(max(slope * context[k], -CLIP), CLIP)
            context_step = lr * min(max(slope * word[k], -CLIP), CLIP)
            word[k] -= word_step / np.sqrt(word_squares[k])
            context[k] -= context_step / np.sqrt(context_squares[k])
            word_squares[k] += word_step * word_step
            context_squares[k] += context_step * context_step
        word[dim] -= slope / np.sqrt(word_squares[dim])
        context[dim] -= slope / np.sqrt(context_squares[dim])
        word_squares[dim] += slope * slope
        context_squares[dim] += slope * slope
    return cost
