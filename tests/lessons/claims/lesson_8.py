SHORTER = {'"reviews",': '"reviews", size=6000,', "epochs=15": "epochs=10"}


def claim_the_days_are_neighbours(neighbours):
    """The days of the week have found each other"""
    assert {"tuesday", "friday", "saturday", "sunday"} <= set(neighbours["monday"])


def claim_opposites_are_neighbours(neighbours):
    """among the nearest words to *excellent* are its opposites"""
    opposites = {"awful", "terrible", "dreadful", "horrible", "atrocious", "appalling"}
    assert len(opposites & set(neighbours["excellent"])) >= 2, list(neighbours["excellent"])


def claim_the_vectors_change_little(comparison):
    """they make little difference"""
    scratch, glove = comparison.table["mean"]
    assert abs(scratch - glove) < 0.08, (scratch, glove)


def claim_it_overfits(plain):
    """The training loss keeps falling, while the dev loss climbs."""
    best, last = plain.history.iloc[plain.history["dev_loss"].argmin()], plain.history.iloc[-1]
    assert last["loss"] < best["loss"] / 2 and last["dev_loss"] > 1.3 * best["dev_loss"], last


def claim_dropout_starts_off(model):
    """all are off until you ask"""
    assert set(model.dropout.values()) == {0}


def claim_dropout_slows_learning_by_heart(plain, scheduled):
    """The model can no longer learn the labels by heart so quickly, and its dev loss ends lower."""
    assert scheduled.history["loss"][15] > 2 * plain.history["loss"][15]
    with_it, without = (run.history["dev_loss"].iloc[-1] for run in (scheduled, plain))
    assert with_it < 0.95 * without, (with_it, without)


def claim_the_schedule_was_applied(scheduled):
    """the dropout that was really applied"""
    applied = scheduled.readings.to_frame()["dropout/ChildSumTreeLSTM/x"]
    assert applied.max() == 0.4 and max(applied.iloc[0], applied.iloc[-1]) < 0.05
