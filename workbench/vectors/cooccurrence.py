"""Count how often words occur near each other, as GloVe's own tools do."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
from scipy import sparse


def cooccurrences(
    sentences: Iterable[list[str]], window: int, min_count: int
) -> tuple[list[str], sparse.csr_array]:
    """Return the words, commonest first and ties in alphabetical order, and their counts.

    Two words of a sentence that are d <= `window` apart add 1/d to both of their cells.
    Rare words are removed before distances are measured.
    """
    ids: dict[str, int] = defaultdict(count().__next__)
    stream, lengths = array("i"), array("i")
    for sentence in sentences:
        stream.extend(map(ids.__getitem__, sentence))
        lengths.append(len(sentence))
    tokens = np.asarray(stream)
    frequencies = np.bincount(tokens).tolist()
    common = (word for word, id_ in ids.items() if frequencies[id_] >= min_count)
    words = sorted(common, key=lambda word: (-frequencies[ids[word]], word))

    rank_of = np.full(len(ids), -1, np.int32)
    rank_of[[ids[word] for word in words]] = np.arange(len(words))
    ranks = rank_of[tokens]
    owners = np.repeat(np.arange(len(lengths), dtype=np.int32), np.asarray(lengths))[ranks >= 0]
    ranks = ranks[ranks >= 0]

    shape = (len(words), len(words))
    forward = sparse.csr_array(shape)
    for distance in range(1, min(window + 1, max(lengths, default=0))):
        together = owners[:-distance] == owners[distance:]
        cells = ranks[:-distance][together], ranks[distance:][together]
        forward += sparse.csr_array((np.full(len(cells[0]), 1 / distance), cells), shape=shape)
    return words, forward + forward.T
