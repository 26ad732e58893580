import numpy as np

SHORTER = {"size=4000": "size=3000"}


def claim_the_verdict_turns(model, denied):
    """is positive, and one level up, at *think*, the verdict is negative."""
    nodes = model.inspect(denied).to_frame().set_index("word")
    assert nodes["parent"]["fresh"] == nodes["node"]["think"]
    assert list(nodes["label"][["fresh", "think"]]) == ["positive", "negative"]


def claim_the_output_gate_closes(gates):
    """closes on some of the units that carried the praise, so their mean falls"""
    before, after = gates.loc["mean"]
    assert after < before - 0.15, (before, after)


def claim_the_gate_is_a_cause(vote):
    """That change alone lowers the vote for *positive*."""
    believed, transplanted, denied = vote.values()
    assert denied < 0 < believed and transplanted < believed - 1, vote


def claim_the_forget_gate_is_blind_to_not(value, believed, denied):
    """the forget gate on *fresh* is the same in both sentences"""
    first, second = (value(tree, "fresh", "forget") for tree in (believed, denied))
    np.testing.assert_allclose(first, second, atol=1e-5)


def claim_but_keeps_more_than_although(kept):
    """More of *the acting is good* is kept after *but* than after *although*."""
    *_, but, although = kept.values()
    assert but > although + 0.05, kept


def claim_the_candidate_moves_most(value, plain, negated):
    """Expect the candidate"""
    *gates, candidate = (
        abs(value(plain, "fresh", step) - value(negated, "fresh", step)).mean()
        for step in ("input", "output", "candidate")
    )
    assert candidate > 1.2 * max(gates), (gates, candidate)
