"""Classify the sentiment towards a span: SemEval-2014 restaurant reviews, one tree per aspect.

    python tests/benchmarks/aspects.py [--seeds 3] [--dev] [--vectors FILE]

It reads semeval14-restaurants/{train,test}.json.gz under WORKBENCH_DATA. The set has no dev split,
so a tenth of the training sentences choose the epoch.
"""

import argparse
import gzip
import json
import os
import random
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

import workbench as wb


def sentences(split):
    path = Path(os.environ["WORKBENCH_DATA"], "semeval14-restaurants", f"{split}.json.gz")
    return json.loads(gzip.decompress(path.read_bytes()))


def is_one_tree(heads):
    with suppress(ValueError):
        return wb.Tree(["_"] * len(heads), heads).heads.count(0) == 1


def renumbered(heads):
    """A few items hold several sentences, and each sentence counts its heads from 1.

    The file does not mark where they end, so take the first cut that leaves whole trees.
    """
    if heads.count(0) == 1:
        return heads if is_one_tree(heads) else None
    for cut in range(1, len(heads)):
        if is_one_tree(heads[:cut]) and (rest := renumbered(heads[cut:])):
            return heads[:cut] + [head and head + cut for head in rest]
    return None


def aspects(sentences):
    return wb.Treebank(
        wb.Tree(
            sentence["token"],
            renumbered(sentence["head"]),
            relations=sentence["deprel"],
            tags=sentence["pos"],
            label=aspect["polarity"],
            meta={"span": (aspect["from"], aspect["to"])},
        )
        for sentence in sentences
        for aspect in sentence["aspects"]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--dev", action="store_true", help="score on dev instead of test")
    parser.add_argument("--vectors", help="a file of word vectors to start from")
    arguments = parser.parse_args()
    # The aspects of one sentence stay on one side of the split.
    published = sentences("train")
    random.Random(0).shuffle(published)
    held_out = len(published) // 10
    train, dev = aspects(published[held_out:]), aspects(published[:held_out])
    scored = dev if arguments.dev else aspects(sentences("test"))

    vectors = arguments.vectors and wb.read_vectors(arguments.vectors)
    words = wb.Embed("word", vectors=vectors) if vectors else wb.Embed("word", 50)
    inputs = wb.AllOf(words, wb.Embed("relation", 16)) >> wb.Concat()
    states = inputs >> wb.Bidirectional(wb.ChildSumTreeLSTM(64, dropout=0.25))
    commonest = Counter(train.labels).most_common(1)[0][0]
    print(f"commonest class: accuracy {np.mean([x == commonest for x in scored.labels]):.1%}")
    for name, pooling in {"Span": wb.Span(), "Root, blind to the aspect": wb.Root()}.items():
        figures = []
        for seed in range(arguments.seeds):
            model = wb.Model(states >> pooling >> wb.Classify(), train, seed=seed)
            wb.train(model, train, dev=dev, progress=False)
            found = model.evaluate(scored)
            figures.append([100 * found["accuracy"], 100 * found["macro_f1"]])
        mean, spread = np.mean(figures, 0), np.std(figures, 0)
        print(
            f"{name}: accuracy {mean[0]:.1f} ± {spread[0]:.1f}%, "
            f"macro F1 {mean[1]:.1f} ± {spread[1]:.1f}%",
            flush=True,
        )


if __name__ == "__main__":
    main()
