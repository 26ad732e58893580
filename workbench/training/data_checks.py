"""What can be wrong with the data, before any training."""

from collections.abc import Iterator

import numpy as np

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


def leakage(train: Encoded, dev: Encoded | None) -> Iterator[Finding]:
    if dev is None:
        return
    shared = int(np.isin(dev.fingerprints(), train.fingerprints()).sum())
    if shared > MOST_SHARED * len(dev):
        yield Finding(
            "leakage",
            None,
            f"{shared:,} of the {len(dev):,} dev examples ({shared / len(dev):.0%}) are also in "
            "the training data, so the dev score flatters the model.",
            "Remove duplicates, then make the dev set with split().",
        )
