"""The data of each published task, as (train, dev, test)."""

from functools import cache

import workbench as wb

POLARITY = {0: "negative", 1: "negative", 3: "positive", 4: "positive"}


def splits(name):
    data = wb.dataset(name)
    return data.train, data.dev, data.test


def two_classes(train, dev, test):
    """Neutral nodes lose their label. Neutral sentences are not scored, but their phrases train."""

    def relabelled(trees):
        return wb.Treebank(
            tree.replace(
                node_labels=[POLARITY.get(label) for label in tree.node_labels],
                label=POLARITY.get(tree.label),
            )
            for tree in trees
        )

    return relabelled(train), *(relabelled(part).filter(has_label) for part in (dev, test))


def has_label(tree):
    return tree.label is not None


@cache
def sst_dependencies():
    """SST's sentences as the bundled parser reads them, with the labels of matching phrases."""
    parser = wb.Parser.english()
    return tuple(
        wb.carry_labels(part, parser.parse([tree.words for tree in part])) for part in splits("sst")
    )


TASKS = {
    "sst-fine": lambda: splits("sst"),
    "sst-binary": lambda: two_classes(*splits("sst")),
    "sst-dependency-fine": sst_dependencies,
    "sst-dependency-binary": lambda: two_classes(*sst_dependencies()),
    "sick": lambda: splits("sick"),
    "trec": lambda: splits("trec"),
    "cr": lambda: splits("cr"),
    "gum": lambda: splits("gum"),
}
