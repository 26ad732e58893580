SHORTER = {"epochs=5": "epochs=4"}


def _kinds(run):
    return {finding.kind for finding in run.findings}


def _accuracy(run):
    return run.history["dev_accuracy"].max()


def claim_the_healthy_run(healthy):
    """The loss falls, the dev accuracy climbs, and the diagnosis finds nothing."""
    first, last = healthy.history.iloc[0], healthy.history.iloc[-1]
    assert last["loss"] < first["loss"] / 2 and last["dev_accuracy"] > first["dev_accuracy"] + 0.1
    assert not healthy.findings, healthy.findings


def claim_all_three_learn_little(healthy, first, second, third):
    """It trains, and learns little or nothing."""
    assert all(_accuracy(run) < _accuracy(healthy) - 0.3 for run in (first, second, third))
    assert all(run.status == "finished" for run in (first, second, third))


def claim_the_gradient_is_cut(first):
    """The diagnosis says that some blocks have had no gradient."""
    assert (first.findings[0].kind, first.findings[0].block) == ("no_gradient", "Linear")


def claim_only_the_classifier_learns(first):
    """In the first patient, only the classifier has any."""
    norms = first.readings.to_frame().filter(like="norm/").max()
    assert list(norms[norms > 0].index) == ["norm/Classify"], norms


def claim_the_second_diverges(second):
    """the loss diverges, and the gates are saturated"""
    assert _kinds(second) >= {"diverging", "saturated"}, second.findings


def claim_its_gates_are_stuck(hurried, data):
    """Nearly every unit of the gate is stuck at 0 or 1"""
    recording = hurried.record(data.dev[:1])
    for gate in ("input", "output", "forget"):
        values = recording[f"ChildSumTreeLSTM/{gate}"].values
        assert (share := (abs(values - 0.5) > 0.49).mean()) > 0.9, (gate, share)


def claim_the_third_learns_by_heart(third):
    """The training loss falls"""
    assert third.history["loss"].iloc[-1] < third.history["loss"].iloc[0] - 0.02


def claim_only_a_symptom_is_named(third):
    """The diagnosis can name only a symptom"""
    assert set() < _kinds(third) <= {"majority_class", "overfitting", "flat_loss"}, third.findings
