"""What can be wrong with the data, before any training."""

from collections.abc import Iterator

import numpy as np

from workbench.training.examples import Examples, words_of
from workbench.training.findings import Finding
from workbench.training.protocol import Encoded

MOST_UNKNOWN = 0.5
# Short sentences such as "Thanks!" recur, so clean corpora share up to 5% of their dev sets.
MOST_SHARED = 0.1


def unknown_words(train: Encoded, dev: Encoded | None) -> Iterator[Finding]:
    reported = set()
    for name, data in (("training", train), ("dev", dev)):
        for block, share in ({} if data is None else data.unknown_share).items():
            if share > MOST_UNKNOWN and block not in reported:
                reported.add(block)
                yield Finding(
                    "unknown_words",
                    block,
                    f"{share:.0%} of the words in the {name} data are unknown to {block}, "
                    "so they all get the same vector.",
                    "Build the model from the data that you train on, check that both sets share "
                    "a language and a tokenisation, or give Embed pretrained vectors.",
                )


def leakage(examples: Examples) -> Iterator[Finding]:
    if (dev := examples.dev) is None:
        return
    in_train, in_dev = examples.train.fingerprints(), dev.fingerprints()
    shared = int(np.isin(in_dev, in_train).sum())
    if shared > MOST_SHARED * len(dev):
        # A design that reads only tags cannot tell many sentences apart, but that is no leak.
        seen = set(zip(in_train, words_of(examples.given), strict=True))
        shared = sum(key in seen for key in zip(in_dev, words_of(examples.given_dev), strict=True))
    if shared > MOST_SHARED * len(dev):
        yield Finding(
            "leakage",
            None,
            f"{shared:,} of the {len(dev):,} dev examples ({shared / len(dev):.0%}) are also in "
            "the training data, so the dev score flatters the model.",
            "Remove duplicates, then make the dev set with split().",
        )
