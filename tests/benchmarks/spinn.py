"""Train SPINN's three variants on one data set, with the default options.

    python tests/benchmarks/spinn.py [reviews|sst|trec|...] [--node-labels] [--dev]

With predicted transitions, the score is that of the model's own parses of the bare words.
"""

import argparse
import time

import workbench as wb

VARIANTS = {
    "no tracker": {"tracker": None},
    "given transitions": {},
    "predicted transitions": {"transitions": "predicted"},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dataset", nargs="?", default="sst")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--node-labels", action="store_true", help="learn from those too")
    parser.add_argument("--dev", action="store_true", help="do not score on the test set")
    arguments = parser.parse_args()

    data = wb.dataset(arguments.dataset)
    name, scored = ("dev", data.dev) if arguments.dev else ("test", data.test)
    head = wb.Dropout(0.2) >> wb.Classify() if arguments.node_labels else None
    for variant, options in VARIANTS.items():
        started = time.process_time()
        model = wb.SPINN(data.train, head=head, **options)
        wb.train(model, data.train, data.dev, epochs=arguments.epochs, progress=False)
        seconds, scores = time.process_time() - started, model.evaluate(scored)
        keys = [key for key in (model.metric, "transition_accuracy", "brackets") if key in scores]
        figures = ", ".join(f"{key} {scores[key]:.1%}" for key in keys)
        print(f"{data.name} {name}, {variant}: {figures}; {seconds:.0f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
