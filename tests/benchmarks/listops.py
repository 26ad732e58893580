"""Train a binary Tree-LSTM on generated ListOps, and score it on the published test file.

    python tests/benchmarks/listops.py [--node-labels] [--dev]

Only each expression's value is used, unless --node-labels adds those of its closed sub-lists.
The short expressions come first: they give the most labels for the least work. The test file is
read from WORKBENCH_DATA. Use --dev while choosing options: it leaves the test set alone.
"""

import argparse
import time

import workbench as wb

SHORT = 30  # tokens


class Report(wb.Callback):
    def on_epoch(self, run):
        row = run.history.iloc[-1]
        print(
            f"  epoch {row['epoch']:.0f}: loss {row['loss']:.3f}, "
            f"dev {row['dev_accuracy']:.2%}, {time.process_time():.0f} s of CPU",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--width", type=int, default=96)
    parser.add_argument("--short-epochs", type=int, default=16)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--node-labels", action="store_true")
    parser.add_argument("--dev", action="store_true", help="do not score on the test file")
    arguments = parser.parse_args()

    data = wb.dataset("listops")
    design = wb.Embed("word", 32) >> wb.NaryTreeLSTM(arguments.width)
    design = design >> (wb.Classify() if arguments.node_labels else wb.Root() >> wb.Classify())
    print(f"{design!r}\n{data.note}")
    model = wb.Model(design, data.train)
    stages = [
        (data.train.filter(lambda tree: len(tree) <= SHORT), arguments.short_epochs, 0.01),
        (data.train, arguments.epochs, 0.002),
    ]
    for train, epochs, lr in stages:
        print(f"{len(train):,} expressions")
        options = {"batch_size": 128, "lr": lr, "lr_schedule": "1,1@0.5,0.05", "clip": 1.0}
        wb.train(
            model,
            train,
            dev=data.dev,
            epochs=epochs,
            progress=False,
            callbacks=[Report()],
            **options,
        )
    print(f"dev accuracy {model.evaluate(data.dev)['accuracy']:.2%}")
    if not arguments.dev:
        print(f"test accuracy {model.evaluate(data.test)['accuracy']:.2%}")


if __name__ == "__main__":
    main()
