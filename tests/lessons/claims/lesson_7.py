import pandas as pd

SHORTER = {"size=2000": "size=1200", "epochs=8": "epochs=6"}


def claim_parsing_adds_heads(raw, trees, reviews):
    """There are no heads yet. The bundled English parser adds them, and keeps the labels."""
    assert all(tree.heads is None for tree in raw) and all(tree.heads for tree in trees)
    assert trees.labels == reviews.labels


def claim_the_inspector_knows_the_steps(model, dev):
    """the inspector knows its steps"""
    assert "BottomUp/carry" in model.inspect(dev[0]).to_frame()


def claim_the_trees_beat_the_bag(comparison):
    """Both tree cells beat the bag of words."""
    bag, *cells = comparison.table["mean"][["bag of words", "my cell", "Tree-LSTM"]]
    assert min(cells) > bag + 0.05, (bag, cells)


def claim_loading_changes_nothing(model, loaded, test):
    """the loaded model predicts just as this one does"""
    pd.testing.assert_frame_equal(loaded.predict(test), model.predict(test), atol=1e-5)
