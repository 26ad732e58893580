import numpy as np

SHORTER = {"size=4000": "size=3000"}


def claim_the_tree_beats_the_bag(bag, tree_lstm, data):
    """The bag does far better than guessing, but the tree does much better still."""
    words, tree = (model.evaluate(data.test)["accuracy"] for model in (bag, tree_lstm))
    guessing = bag.majority_score(data.train, data.test)
    assert guessing + 0.15 < words < tree - 0.2, (guessing, words, tree)


def claim_twins_look_alike_to_the_bag(bag, twins):
    """The bag gives both twins the same probability"""
    chances = bag.predict(twins)["p(positive)"].to_numpy()
    np.testing.assert_allclose(chances[::2], chances[1::2], atol=1e-5)


def claim_the_bag_fails_on_twins(bag, twins):
    """So it can get at most half of them right"""
    assert bag.evaluate(twins)["accuracy"] <= 0.5


def claim_the_tree_tells_twins_apart(tree_lstm, twins):
    """The Tree-LSTM gets nearly all."""
    assert (accuracy := tree_lstm.evaluate(twins)["accuracy"]) >= 0.9, accuracy
