"""The arguments of `workbench train`."""

import argparse
import json
from contextlib import suppress
from typing import Any

from workbench.cli import reading_flags

CELLS = {
    "tree-lstm": "ChildSumTreeLSTM",
    "tree-gru": "ChildSumTreeGRU",
    "lstm": "LSTM",
    "bag-of-words": "BagOfWords",
}
DEFAULTS: dict[str, Any] = {
    "file": "reviews",
    "dev_share": 0.1,
    "embedding": 128,
    "hidden": 128,
    "seed": 0,
}


def add_to(commands: Any) -> argparse.ArgumentParser:
    """Add the command. An argument that is not given is absent, so a resumed run can fill it in."""
    parser = commands.add_parser(
        "train",
        help="train a model without a notebook",
        description="Train a model, and leave it in a folder with an HTML report. "
        "Under `torchrun -m workbench train`, the processes share every batch.",
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )

    add = parser.add_argument_group("data").add_argument
    add(
        "file",
        nargs="?",
        metavar="FILE",
        help="a treebank, a table of sentences, or a data set's name such as trec "
        "(default: reviews, which is synthetic)",
    )
    reading_flags.add_with(add)
    add("--dev", metavar="FILE", help="the data that picks the best epoch")
    add(
        "--dev-share",
        type=float,
        metavar="SHARE",
        help=f"without --dev, hold out this much of FILE (default: {DEFAULTS['dev_share']})",
    )
    add("--test", metavar="FILE", help="data to score the final model on")

    add = parser.add_argument_group("output").add_argument
    add("--out", metavar="DIR", help="a new or empty folder (default: run-1, run-2 and so on)")
    add("--resume", action="store_true", help="go on with the run in --out, with its arguments")
    add("--quiet", action="store_true", help="show no progress bar")

    add = parser.add_argument_group("model").add_argument
    add(
        "--task",
        choices=("classify", "regress", "parse", "transduce"),
        help="parse trains a tagger and parser; transduce trains a Neural Transducer to give each "
        "label symbol by symbol (default: classify, regress for fractional labels, or "
        "transduce for addition)",
    )
    add(
        "--system",
        choices=("arc-standard", "swap", "lazy-swap", "arc-hybrid"),
        help="the parser's transitions (default: arc-hybrid, or lazy-swap if many arcs cross)",
    )
    add("--cell", choices=CELLS, help="default: tree-lstm, or lstm for sentences without heads")
    for name, what in {"embedding": "word vectors", "hidden": "cell's state"}.items():
        text = f"the width of the {what} (default: {DEFAULTS[name]})"
        add(f"--{name}", type=int, metavar="N", help=text)
    add("--vectors", metavar="FILE", help="start from these GloVe or word2vec vectors")
    add("--device", help="cpu or cuda (default: cuda if there is one)")
    add("--seed", type=int, metavar="N", help=f"default: {DEFAULTS['seed']}")

    add = parser.add_argument_group("training", "The defaults are those of wb.train.").add_argument
    add("--epochs", type=int, metavar="N", help="passes over the data")
    add("--batch-size", type=int, metavar="N", help="examples in a step, over all processes")
    add("--optimizer", metavar="NAME", help="adam, adamw, adagrad or sgd")
    add("--lr", type=float, metavar="RATE", help="the learning rate")
    add("--dropout", type=_value, metavar="P", help="a drop probability, or a schedule")
    add("--patience", type=int, metavar="N", help="stop after N epochs without a better dev score")
    add(
        "--option",
        action="append",
        type=_option,
        metavar="NAME=VALUE",
        help="any other option of wb.train, such as max_change=2; may be repeated",
    )
    return parser


def _value(text: str) -> Any:
    """Read JSON if it is that, and else keep the text."""
    with suppress(ValueError):
        return json.loads(text.lower() if text in ("True", "False") else text)
    with suppress(ValueError):
        return float(text)
    return text


def _option(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, not {text!r}")
    return name.replace("-", "_"), _value(value)
