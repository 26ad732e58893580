SHORTER = {'"reviews",': '"reviews", size=6000,', "epochs=15": "epochs=5"}


def claim_the_days_are_neighbours(neighbours):
    """The days of the week have found each other"""
    assert {"tuesday", "friday", "saturday", "sunday"} <= set(neighbours["monday"])


def claim_opposites_are_neighbours(neighbours):
    """among the nearest words to *excellent* are its opposites"""
    opposites = {"awful", "terrible", "dreadful", "horrible", "atrocious", "appalling"}
    assert len(opposites & set(neighbours["excellent"])) >= 2, list(neighbours["excellent"])


def claim_the_vectors_gain_little(comparison):
    """they bring little or no gain"""
    scratch, glove = comparison.table["mean"]
    assert glove < scratch + 0.08, (scratch, glove)


def claim_it_overfits(plain):
    """The training loss falls close to zero, but the dev loss stays far above it."""
    late = plain.history.tail(10).mean()
    assert late["loss"] < 0.2 and late["dev_loss"] > 4 * late["loss"], late


def claim_dropout_starts_off(model):
    """all are off until you ask"""
    assert set(model.dropout.values()) == {0}


def claim_dropout_narrows_the_gap(plain, scheduled):
    """The noise keeps the training loss higher, and the dev loss ends lower."""
    noisy, quiet = scheduled.history, plain.history
    assert noisy["loss"].tail(10).mean() > 1.5 * quiet["loss"].tail(10).mean()
    with_it, without = noisy["dev_loss"].iloc[-1], quiet["dev_loss"].iloc[-1]
    assert with_it < 0.9 * without, (with_it, without)


def claim_the_schedule_was_applied(scheduled):
    """the dropout that was really applied"""
    applied = scheduled.readings.to_frame()["dropout/ChildSumTreeLSTM/x"]
    assert applied.iloc[0] < 0.05 and applied.iloc[-1] == applied.max() == 0.5
