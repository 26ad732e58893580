"""Train the Neural Transducer on three-digit addition, with its own alignments.

    python tests/benchmarks/addition.py [--seed N] [--dev]

No pair of numbers in the test set is in the training set, in either order. The aim is 99.5% of the
sums exactly right. Use --dev while choosing options: it leaves the test set alone.
"""

import argparse
import time
from collections import Counter

import workbench as wb


class Report(wb.Callback):
    def on_epoch(self, run):
        row = run.history.iloc[-1]
        print(
            f"epoch {row['epoch']:.0f}: loss {row['loss']:.3f}, "
            f"dev {row['dev_accuracy']:.2%}, {time.process_time():.0f} s of CPU",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--warm-up", type=int, default=150_000, help="sequences")
    parser.add_argument("--dev", action="store_true", help="do not score on the test set")
    parser.add_argument("--save", help="keep the model in this file")
    arguments = parser.parse_args()

    data = wb.dataset("addition")
    model = wb.Transducer(data.train, warm_up=arguments.warm_up, seed=arguments.seed)
    options = {"epochs": arguments.epochs, "lr_schedule": "1,1@0.6,0", "clip": 5}
    wb.train(model, data.train, data.dev, progress=False, callbacks=[Report()], **options)
    if arguments.save:
        model.save(arguments.save)

    name, sums = ("dev", data.dev) if arguments.dev else ("test", data.test)
    for beam in (4, None):
        answers = model.predict(sums, beam)
        right = (answers["label"] == sums.labels).sum()
        print(f"{name}, {f'beam {beam}' if beam else 'greedy'}: {right:,} of {len(sums):,} right")
    timings = Counter(map(tuple, answers["alignment"]))
    print(f"The commonest frames to answer at: {timings.most_common(3)}")


if __name__ == "__main__":
    main()
