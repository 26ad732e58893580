"""Lesson 5: three broken models."""

from typing import Any

import pandas as pd

from workbench.training import Run
from workbench.trees import Treebank

from .checking import Wrong, exercise, expect

_CURED = 0.8  # dev accuracy; the broken models get under half, and a sound one nearly all


def _kinds(run: Run) -> set[str]:
    return {finding.kind for finding in run.findings}


def _new_run(answer: Any, patient: Run) -> Run:
    run = expect(answer, Run, "the run that wb.train returns")
    if run is patient:
        raise Wrong("That is the broken run itself. Train again, and give the new run.")
    return run


def _cured(run: Run, dev: Treebank, advice: str) -> str:
    accuracy = run.model.evaluate(dev)["accuracy"]
    if accuracy < _CURED:
        raise Wrong(f"It gets {accuracy:.0%} of the dev set, and needs {_CURED:.0%}. {advice}")
    return f"It now gets {accuracy:.0%} of the dev set."


@exercise(
    "5.1",
    "The finding names the last block that gets no gradient. What comes just after it, and what "
    "is the slope of that function?",
)
def a_cut_gradient(answer: Any, patient: Run, dev: Treebank) -> str:
    run = _new_run(answer, patient)
    if "ChildSumTreeGRU" not in repr(run.model):
        raise Wrong("Keep the Tree-GRU: it is not to blame.")
    if "no_gradient" in _kinds(run):
        raise Wrong("The gradient still stops before the cell. No training option can mend that.")
    if run.options.freeze:
        raise Wrong("Freezing silences the finding, but those blocks still do not learn.")
    cured = _cured(run, dev, "The gradient flows now, so go back to the lesson's options.")
    return f"{cured} A step function is flat almost everywhere, so nothing before it could learn."


@exercise(
    "5.2",
    "Causes are listed before symptoms, so start from the first finding. Its advice may have to "
    "be taken more than once, each time with fresh weights.",
)
def a_rate_too_high(answer: Any, patient: Run, dev: Treebank) -> str:
    run = _new_run(answer, patient)
    if run.model is patient.model:
        raise Wrong("That went on from the wrecked weights. Make a new wb.Model first.")
    if repr(run.model) != repr(patient.model):
        raise Wrong("Keep the design as it is: the fault is in the training.")
    if _kinds(run) & {"diverging", "saturated", "non_finite"}:
        raise Wrong("The steps are still too large: see this run's findings.")
    cured = _cured(run, dev, "Steps can be too small as well as too large. Look at the loss.")
    return f"{cured} The saturated gates were only a symptom."


@exercise(
    "5.3",
    "Compare sentences[0].id with the first row of the sheet. Given a whole table and not just "
    "one column, with_labels matches rows to sentences by their ids.",
)
def labels_out_of_order(answer: Any, sheet: pd.DataFrame) -> str:
    trees = expect(answer, Treebank, "a Treebank")
    right = dict(zip(sheet["sent_id"], sheet["label"], strict=True))
    if len(trees) != len(right) or {tree.id for tree in trees} != set(right):
        raise Wrong(f"Keep all {len(right):,} sentences: none of them is to blame.")
    if None in trees.labels:
        raise Wrong("Some of these sentences have no label.")
    if astray := [tree for tree in trees if tree.label != right[tree.id]]:
        raise Wrong(
            f"{len(astray):,} sentences still have another's label. For one, {astray[0].text!r} "
            f"is labelled {astray[0].label!r}. Find its row in the sheet."
        )
    return "Every sentence has its own label again. Train on them, and see the findings go."
