"""Print the accuracy that the default training options reach, beside a bag of words.

    python tests/benchmarks/accuracy.py [reviews] [trec] [gum] [--seeds 3] [--dev]

TREC and GUM are read from WORKBENCH_DATA or downloaded. Use --dev while choosing defaults: it
leaves the test sets alone.
"""

import argparse

import pandas as pd

import workbench as wb

WORDS = wb.Embed("word", 128)
WORDS_AND_RELATIONS = wb.AllOf(WORDS, wb.Embed("relation", 32)) >> wb.Concat()
BAG_OF_WORDS = WORDS >> wb.BagOfWords() >> wb.Classify()
AT_THE_ROOT = WORDS_AND_RELATIONS >> wb.ChildSumTreeLSTM(128) >> wb.Root() >> wb.Classify()
DESIGNS = {
    "reviews": wb.AllOf(wb.Embed("word", 64), wb.Embed("relation", 16))
    >> wb.Concat()
    >> wb.ChildSumTreeLSTM(64)
    >> wb.Classify(),
    "trec": AT_THE_ROOT,
    "gum": AT_THE_ROOT,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("datasets", nargs="*", default=list(DESIGNS), help=", ".join(DESIGNS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--dev", action="store_true", help="score on dev instead of test")
    arguments = parser.parse_args()
    for name in arguments.datasets:
        data = wb.dataset(name)
        designs = {"Tree-LSTM": DESIGNS[name], "bag of words": BAG_OF_WORDS}
        test = None if arguments.dev else data.test
        comparison = wb.compare(
            designs, data.train, data.dev, test, seeds=arguments.seeds, progress=False
        )
        table = comparison.table
        shown = (100 * table[["mean", "std", "min", "max"]]).round(1)
        shown = pd.concat([shown, table["seconds"].round(1), table["findings"]], axis=1)
        print(f"\n{name}{' (synthetic)' * data.synthetic}, {comparison.scored_on} accuracy in %")
        print(f"Tree-LSTM: {DESIGNS[name]!r}\n{shown.to_string()}", flush=True)


if __name__ == "__main__":
    main()
