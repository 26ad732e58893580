"""Train several designs over several seeds or folds, and tabulate their scores."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.display import Viewable
from workbench.training.examples import labels_of, rereadable, take
from workbench.training.run import Run
from workbench.trees.splitting import split_indices


class Comparison(Viewable):
    """`.table` has a row per design, `.scores` a row per run, and `.runs` the runs by design."""

    def __init__(
        self,
        designs: Any,
        train: Any,
        dev: Any,
        test: Any,
        seeds: int | Iterable[int],
        folds: int | None,
        options: Mapping[str, Any],
    ) -> None:
        self._entries = _entries(designs)
        train, dev, test = map(rereadable, (train, dev, test))
        self._seeds = list(range(seeds) if isinstance(seeds, Integral) else seeds)  # type: ignore[arg-type]
        if not self._seeds:
            raise ValueError("seeds must be 1 or more, or a list of seeds.")
        if folds is None and dev is None and test is None:
            raise ValueError("A comparison needs data to score on: pass dev=, test= or folds=.")
        if folds is not None and not (isinstance(folds, Integral) and 2 <= folds <= len(train)):
            raise ValueError(f"folds must be from 2 to the number of examples, not {folds!r}.")
        if folds and test is not None:
            raise ValueError("With folds, each run is scored on its own fold: leave out test.")
        for name in {"checkpoint", "seed"} & options.keys():
            raise ValueError(f"{name} belongs to a single run; a comparison takes seeds=.")
        if isinstance(train, pd.DataFrame):  # folds take its rows, as a model does
            train = train.to_dict("records")
        self._train, self._dev, self._test = train, dev, test
        self._folds, self._options = folds, options
        self.scored_on = "held-out folds" if folds else "dev" if test is None else "test"
        self.runs: dict[str, list[Run]] = {name: [] for name in self._entries}
        self._rows: list[dict[str, Any]] = []

    @property
    def planned(self) -> int:
        """How many runs the whole comparison takes."""
        return len(self._entries) * len(self._seeds) * (self._folds or 1)

    def fit(self, build: Callable[..., Any]) -> Iterator[Run]:
        """Train and yield each run until one is stopped. `build` makes a design's model."""
        for fold, train, held_out in self._splits():
            # A fold may hold out the only example of a class, which then counts as a mistake.
            model_of = partial(build, data=train, classes_from=held_out if fold else None)
            for seed in self._seeds:
                # Every design is built before any is trained, so that a mistake shows at once.
                runs = {
                    name: Run(
                        model_of(design, seed=seed),
                        train,
                        self._dev,
                        **self._options_for(name, seed, fold),
                    )
                    for name, (design, _) in self._entries.items()
                }
                for run in runs.values():
                    run.model.encode(held_out)
                for name, run in runs.items():
                    if run.fit().status == "stopped":
                        return
                    self._record(name, run, fold, held_out)
                    yield run
                    if run.interrupted:
                        return

    def _splits(self) -> Iterator[tuple[int | None, Any, Any]]:
        if not self._folds:
            yield None, self._train, self._dev if self._test is None else self._test
            return
        parts = split_indices(labels_of(self._train), [1 / self._folds] * self._folds, seed=0)
        for fold, part in enumerate(parts, 1):
            rest = np.setdiff1d(np.arange(len(self._train)), part)
            yield fold, take(self._train, rest), take(self._train, part)

    def _options_for(self, name: str, seed: int, fold: int | None) -> dict[str, Any]:
        options = {**self._options, **self._entries[name][1]}
        if options.get("tensorboard") is not None:
            number = list(self._entries).index(name) + 1
            design = re.sub(r"\W+", "-", f"{number} {name}")[:60]
            which = f"seed-{seed}" + (f"-fold-{fold}" if fold else "")
            options["tensorboard"] = Path(options["tensorboard"], design, which)
        return options

    def _record(self, name: str, run: Run, fold: int | None, held_out: Any) -> None:
        self.runs[name].append(run)
        self._rows.append(
            {
                "design": name,
                "seed": run.options.seed,
                "fold": fold,
                "metric": run.model.metric,
                "score": run.model.evaluate(held_out)[run.model.metric],
                "parameters": sum(weight.numel() for _, weight in run.model.named_parameters()),
                "seconds": sum(row["seconds"] for row in run.log.epochs),
                "findings": [finding.kind for finding in run.findings],
            }
        )

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each run."""
        columns = "design seed fold metric score parameters seconds findings"
        return pd.DataFrame(self._rows, columns=columns.split())

    @property
    def table(self) -> pd.DataFrame:
        """A row for each design: the mean score, and its spread over the seeds and folds."""
        return self.scores.groupby("design", sort=False).agg(
            metric=("metric", "first"),
            mean=("score", "mean"),
            std=("score", "std"),
            min=("score", "min"),
            max=("score", "max"),
            runs=("score", "size"),
            parameters=("parameters", "max"),
            seconds=("seconds", "mean"),
            findings=("findings", lambda lists: ", ".join(dict.fromkeys(lists.sum()))),
        )

    def __repr__(self) -> str:
        done = f"{len(self._rows)} of {self.planned} runs, scored on {self.scored_on}"
        return f"Comparison: {done}\n{self.table.round(4).to_string()}"


def _entries(designs: Any) -> dict[str, tuple[Any, Mapping[str, Any]]]:
    """Name each design, and pair it with the options that are its own."""
    if isinstance(designs, list | tuple):
        named = {repr(design): design for design in designs}
        if len(named) < len(designs):
            raise ValueError("Two designs are the same: pass a dict to give each a name.")
        designs = named
    if not isinstance(designs, Mapping) or not designs:
        raise ValueError("designs must be a dict from name to design, or a list of designs.")
    return {
        str(name): entry if isinstance(entry, tuple) else (entry, {})
        for name, entry in designs.items()
    }
