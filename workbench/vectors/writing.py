"""Write word vectors as GloVe or word2vec text."""

import gzip
import os
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..files import replacing

NUMBER = re.compile(r"(?ai)[-+]?(([0-9]++(\.[0-9]*+)?|\.[0-9]++)(e[-+]?[0-9]++)?|nan|inf)")
_LOST_IN_TEXT = re.compile(r"[\0\t\r\n]|^[ \ufeff]| \Z|  |\A\Z")


def write_vectors(
    path: str | os.PathLike[str], words: Sequence[str], matrix: NDArray[np.float32], format: str
) -> None:
    """Write a word and its numbers on each line, with the digits that read back exactly."""
    if format not in ("glove", "word2vec"):
        raise ValueError(f'format must be "glove" or "word2vec", not {format!r}')
    for word in words:
        if _LOST_IN_TEXT.search(word) or (" " in word and NUMBER.fullmatch(word.split(" ")[-1])):
            raise ValueError(
                f"the word {word!r} would not read back from a text file, where spaces separate "
                'the numbers. Rename it first, for instance with "_" for each space.'
            )
    opener = gzip.open if os.fspath(path).lower().endswith(".gz") else open
    with replacing(path) as scratch, opener(scratch, "wt", encoding="utf-8", newline="\n") as file:
        if format == "word2vec":
            file.write(f"{len(words)} {matrix.shape[1]}\n")
        for word, vector in zip(words, matrix, strict=True):
            file.write(f"{word} {' '.join(map(str, vector))}\n")
