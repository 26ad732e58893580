SHORTER = {"size=2048": "size=256"}


def claim_the_example_needs_three_waves(wb, model):
    """`[2, 3, 0, 5, 3]` needs 3."""
    assert model.waves([wb.Tree(["a"] * 5, [2, 3, 0, 5, 3])]) == 3


def claim_the_tallest_decides(model, batch, nodes):
    """Together, the trees need only as many waves as the tallest."""
    tallest = max(model.waves([tree]) for tree in batch)
    assert model.waves(batch) == tallest == nodes["wave"].nunique()


def claim_batching_changes_no_result(gap, together):
    """any difference is only rounding"""
    assert gap < 1e-5 < 1e-4 < together.std(), gap


def claim_fewer_and_wider_waves(counts):
    """larger batches pack those nodes into fewer, wider waves"""
    assert (counts["waves"].diff().dropna() < 0).all()
    assert (counts["nodes in a wave"].diff().dropna() > 0).all()


def whole_batches_are_faster(timings):
    """Batches of 64 are much faster than single trees"""
    speed = timings["trees a second"]
    assert speed[64] > 3 * speed[1], speed


def whole_large_batches_learn_less(timings):
    """the largest batch has learnt less than a batch of 16"""
    accuracy = timings["dev accuracy"]
    assert accuracy[256] < accuracy[16] - 0.1, accuracy
