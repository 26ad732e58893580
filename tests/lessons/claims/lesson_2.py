SHORTER = {"size=4000": "size=1000", "range(0, 1500, 25)": "range(0, 750, 25)"}


def claim_the_network_by_hand_learns(loss_before, loss_after):
    """The loss falls"""
    assert loss_after < loss_before - 0.05, (loss_before, loss_after)


def claim_the_scores_agree(score_gap, model, trees):
    """They differ only by rounding."""
    assert score_gap < 1e-4 < 1 < model(trees).std(), score_gap


def claim_the_gradients_agree(gradient_gap, twin):
    """So do their gradients"""
    assert gradient_gap < 1e-5, gradient_gap
    assert all(weight.grad.abs().max() > 1e-4 for weight in twin.parameters())


def claim_a_sum_counts_repetition(wb, model):
    """With a sum, *very very good* and *very good* get different states."""
    once, twice = wb.Tree(["very", "good"], [2, 0]), wb.Tree(["very", "very", "good"], [3, 3, 0])
    assert (model([once]) - model([twice])).abs().max() > 0.01
