"""Train on published tasks, and print the test score's mean and spread over the seeds.

    python -m tests.benchmarks.published sst-fine sst-binary --vectors glove.6B.50d.txt
    python -m tests.benchmarks.published sick --encoder FacebookAI/roberta-base --layer 8

Without either, words start from random vectors. Data is read from WORKBENCH_DATA or downloaded.
Use --dev while choosing anything: it leaves the test sets alone.
"""

import argparse
import time

import pandas as pd

import workbench as wb

from .recipes import FROM_ENCODER, FROM_WORDS
from .tasks import TASKS, has_label


def read_arguments(given):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tasks", nargs="+", choices=TASKS, metavar="TASK", help=", ".join(TASKS))
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--vectors", help="a file of word vectors, of any width")
    source.add_argument("--encoder", help="a Hugging Face encoder, which stays frozen")
    parser.add_argument("--layer", type=int, help="the encoder's layer (default: its last)")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--dev", action="store_true", help="score on dev instead of test")
    parser.add_argument("--trees", type=int, help="use only so many of each split, for a trial")
    arguments = parser.parse_args(given)
    if arguments.encoder and not set(arguments.tasks) <= FROM_ENCODER.keys():
        parser.error(f"--encoder is for {', '.join(FROM_ENCODER)}")
    return arguments


def designs_for(task, splits, arguments):
    if arguments.encoder:
        return FROM_ENCODER[task](wb.Pretrained(arguments.encoder, layer=arguments.layer))
    if not arguments.vectors:
        return FROM_WORDS[task](wb.Embed("word", 64))
    # Vectors are kept for the words of every split, as in the papers. No label is read for that.
    vectors = wb.read_vectors(arguments.vectors, keep=splits[0] + splits[1] + splits[2])
    return FROM_WORDS[task](wb.Embed("word", vectors=vectors))


def scores(task, arguments):
    """Yield a row for each of the task's designs."""
    splits = [part[: arguments.trees] for part in TASKS[task]()]
    for name, (design, options) in designs_for(task, splits, arguments).items():
        train, dev, test = splits
        if "sentence labels" in name:
            train = train.filter(has_label)
        test = None if arguments.dev else test
        found = wb.compare(
            {name: (design, options)}, train, dev, test, seeds=arguments.seeds, progress=False
        )
        runs, percent = found.runs[name], 100 * found.scores["score"]
        on_dev = [run.history[f"dev_{run.model.metric}"].max() for run in runs]
        yield {
            "task": task,
            "design": name,
            "metric": f"{found.scored_on} {runs[0].model.metric}",
            "mean": percent.mean(),
            "std": percent.std(),
            "seeds": " ".join(f"{score:.2f}" for score in percent),
            "dev": 100 * sum(on_dev) / len(runs),
        }


def main(given=None):
    arguments, rows = read_arguments(given), []
    for task in arguments.tasks:
        started = time.process_time()
        found = pd.DataFrame(scores(task, arguments))
        print(found.round(2).to_string(index=False))
        print(f"{time.process_time() - started:.0f} s of CPU\n", flush=True)
        rows.append(found)
    return pd.concat(rows, ignore_index=True)


if __name__ == "__main__":
    main()
