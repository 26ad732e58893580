"""A short run of SICK's two heads at once, relatedness and entailment, over one shared encoder.

    python tests/benchmarks/sick_heads.py [--dev] [--vectors FILE]

SICK is read from WORKBENCH_DATA or downloaded.
"""

import argparse
import time

import workbench as wb


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--dev", action="store_true", help="score on dev instead of test")
    parser.add_argument("--vectors", help="a file of word vectors to start from")
    arguments = parser.parse_args()
    data = wb.dataset("sick")
    vectors = arguments.vectors and wb.read_vectors(arguments.vectors)
    words = wb.Embed("word", vectors=vectors) if vectors else wb.Embed("word", 100)
    encoder = words >> wb.ChildSumTreeLSTM(100) >> wb.Root()
    design = wb.Map(encoder) >> wb.AllOf(wb.Similarity(), wb.Entailment())

    started = time.process_time()
    model = wb.Model(design, data.train)
    run = wb.train(model, data.train, dev=data.dev, progress=False)
    found = model.evaluate(data.dev if arguments.dev else data.test)
    print(f"{design!r}\nbest epoch {run.best_epoch}, {time.process_time() - started:.0f} s of CPU")
    print(f"relatedness: Pearson {found['pearson']:.3f}, MSE {found['mse']:.3f}")
    print(f"entailment: accuracy {found['Entailment/Classify/accuracy']:.1%}")


if __name__ == "__main__":
    main()
