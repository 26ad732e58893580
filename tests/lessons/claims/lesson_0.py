SHORTER = {'"reviews",': '"reviews", size=3000,'}


def claim_the_tree_matters(model, bag, data):
    """The grammar makes structure decide the label."""
    tree, words = (each.evaluate(data.test)["accuracy"] for each in (model, bag))
    assert tree >= 0.95 and tree - words >= 0.15, (tree, words)


def claim_every_node_is_labelled(data):
    """Each is a dependency tree with a sentiment on every node."""
    assert all(tree.heads and None not in tree.node_labels for tree in data.train)


def claim_the_workbench_opens_on_the_model(bench, model):
    """The workbench opens on this model."""
    assert bench.model is model
    assert bench.tabs.titles[bench.tabs.selected_index] == "Inspect"
