"""From the arguments of `workbench train` to data, and a design that fits it."""

import math
import os
import warnings
from numbers import Real
from typing import Any

import workbench as wb
from workbench.cli import reading_flags
from workbench.cli.train_arguments import CELLS, DEFAULTS
from workbench.trees.catalogue import catalogue
from workbench.trees.labels import doubt_about, has_node_labels

RELATION_WIDTH = 32


def task_of(arguments: dict[str, Any]) -> str:
    usual = "transduce" if arguments["file"].lower() == "addition" else "classify"
    return str(arguments.get("task", usual))


def splits(arguments: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    """Return "train", and "dev" and "test" where there are any. Remarks are added to `notes`."""
    source, label = arguments["file"], arguments.get("label")
    names = [entry.name for entry in catalogue()]
    if source.lower() in names:
        data = wb.dataset(source)
        found = {"train": data.train, "dev": data.dev, "test": data.test}
        if label is not None:
            column = arguments.get("label_column")
            found = {name: part.with_labels(label, column=column) for name, part in found.items()}
        notes.append(f"Data set: {data.name}{' (synthetic)' * data.synthetic}")
    elif os.path.exists(source):
        found = {"train": _read(source, arguments, notes)}
    else:
        raise FileNotFoundError(
            f"{source} is neither a file nor one of the data sets ({', '.join(names)})."
        )
    for name in ("dev", "test"):
        if name in arguments:
            found[name] = _read(arguments[name], arguments, notes)
    train = found["train"]
    if len(train) == 0:
        raise ValueError(f"{source} has no sentences.")
    needs_labels = task_of(arguments) != "parse"
    if needs_labels and all(each is None for each in train.labels) and not _has_node_labels(train):
        keys = ", ".join(map(str, train.meta.columns[:20])) or "none"
        raise ValueError(
            f"{source} has no labels: say where they are with --label KEY. Its keys are: {keys}."
        )
    share = arguments["dev_share"]
    if not 0 <= share < 1:
        raise ValueError(f"--dev-share must be at least 0 and below 1, not {share}.")
    if "dev" not in found and share and len(train) > 1:
        found["train"], found["dev"] = train.split(1 - share, seed=arguments["seed"])
    sizes = [f"{len(found[name]):,} {name}" for name in ("train", "dev", "test") if name in found]
    notes.append(f"Examples: {', '.join(sizes)}")
    return found


def _read(path: str, arguments: dict[str, Any], notes: list[str]) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "skipped")  # They are all listed below.
        data = wb.read(path, **reading_flags.options(arguments))
    notes += [f"Skipped {reading_flags.reworded(error)}" for error in data.skipped]
    return data


def _has_node_labels(data: Any) -> bool:
    return any(map(has_node_labels, data))


def model_for(train: Any, arguments: dict[str, Any], device: str | None, notes: list[str]) -> Any:
    """A parser, a transducer, or a model of whatever is labelled."""
    task = task_of(arguments)
    if task != "parse" and "system" in arguments:
        raise ValueError("--system chooses a parser's transitions: add --task parse.")
    if task == "transduce":
        if "cell" in arguments or "vectors" in arguments:
            raise ValueError("--cell and --vectors are not for a transducer: see --task.")
        transducer = wb.Transducer(
            train,
            arguments["hidden"],
            embedding=arguments["embedding"],
            seed=arguments["seed"],
            device=device,
        )
        notes.append(f"Design: {transducer.design!r}")
        return transducer
    if task in ("classify", "regress"):
        design = design_for(train, arguments)
        notes.append(f"Design: {design!r}")
        return wb.Model(design, train, seed=arguments["seed"], device=device)
    if "cell" in arguments or arguments["embedding"] != DEFAULTS["embedding"]:
        raise ValueError("--cell and --embedding are for classifiers, not for --task parse.")
    parser = wb.Parser(
        train,
        arguments.get("system"),
        vectors=wb.read_vectors(arguments["vectors"]) if "vectors" in arguments else None,
        width=arguments["hidden"],
        seed=arguments["seed"],
        device=device,
    )
    changed = parser.projectivised["parser"]
    notes.append(f"System: {parser.components[-1].system}; {changed:,} trees were changed to fit")
    return parser


def design_for(train: Any, arguments: dict[str, Any]) -> Any:
    """Embed words, and relations if there are any; encode; then predict whatever is labelled."""
    paired = isinstance(train, wb.Pairs)
    trees = train.a + train.b if paired else train
    parsed = all(tree.parents is not None for tree in trees)
    cell = arguments.get("cell", "tree-lstm" if parsed else "lstm")
    on_trees = cell.startswith("tree")
    if on_trees and not parsed:
        raise ValueError(f"--cell {cell} needs trees, and these sentences have no heads: use lstm.")

    design: Any
    if "vectors" in arguments:
        design = wb.Embed("word", vectors=wb.read_vectors(arguments["vectors"]))
    else:
        design = wb.Embed("word", arguments["embedding"])
    if on_trees and any(any(tree.relations or ()) for tree in trees):
        design = wb.AllOf(design, wb.Embed("relation", RELATION_WIDTH)) >> wb.Concat()
    widths = [] if cell == "bag-of-words" else [arguments["hidden"]]
    design >>= getattr(wb, CELLS[cell])(*widths)
    on_nodes = _has_node_labels(train)
    if on_trees and not on_nodes:
        design >>= wb.Root()
    labels = [label for label in train.labels if label is not None]
    scored = _are_scores(labels, arguments.get("task"))
    if not paired:
        return design >> (wb.Regress() if scored else wb.Classify())
    encoder = design.shared("encoder")
    both = wb.AllOf(wb.Get(0) >> encoder, wb.Get(1) >> encoder)
    if scored:
        return both >> wb.Similarity(low=math.floor(min(labels)), high=math.ceil(max(labels)))
    return both >> wb.Entailment("label")


def _are_scores(labels: list[Any], task: str | None) -> bool:
    numeric = all(isinstance(label, Real) for label in labels)
    if task == "regress" and not numeric:
        word = next(label for label in labels if not isinstance(label, Real))
        raise ValueError(f"--task regress needs numbers as labels, but one is {word!r}.")
    if task or not numeric:
        return task == "regress"
    if not all(float(label).is_integer() for label in labels):
        return True
    if doubt := doubt_about(labels):
        advice = "Add --task regress if they are scores, or --task classify if they are classes."
        raise ValueError(f"{doubt} {advice}")
    return False
