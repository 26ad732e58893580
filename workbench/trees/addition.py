"""The addition task of the Neural Transducer (Jaitly and others 2016).

The second number and the sum are written backwards, so each digit of the sum can be given as soon
as the digit that it needs has been read: 2 + 527 is `2 + 7 2 5 <s>`, and its label is `9 2 5`.
"""

import numpy as np

from .tree import Tree
from .treebank import Treebank

NUMBERS = 1000  # of up to three digits
TRAIN_SIZE, DEV_SIZE, TEST_SIZE = 50_000, 1_000, 10_000


def addition(a: int, b: int) -> Tree:
    """One sum, as a sentence without heads."""
    words = [*str(a), "+", *reversed(str(b)), "<s>"]
    return Tree(words, label=" ".join(reversed(str(a + b))), meta={"sum": f"{a} + {b}"})


def generate_addition(size: int = TRAIN_SIZE, seed: int = 0) -> tuple[Treebank, Treebank, Treebank]:
    """Return train, dev and test. Two numbers meet in only one of them, in either order."""
    a, b = np.divmod(np.random.default_rng(seed).permutation(NUMBERS**2), NUMBERS)
    unordered = np.minimum(a, b) * NUMBERS + np.maximum(a, b)
    left = np.arange(len(a))
    splits = []
    # The held-out sets come first, so that they are the same at every size.
    for count in (TEST_SIZE, DEV_SIZE, size):
        if count > len(left):
            raise ValueError(f"only {len(left):,} sums are left to train on, not {count:,}")
        splits.append(chosen := left[:count])
        left = left[~np.isin(unordered[left], unordered[chosen])]
    test, dev, train = (Treebank(map(addition, a[s].tolist(), b[s].tolist())) for s in splits)
    return train, dev, test
