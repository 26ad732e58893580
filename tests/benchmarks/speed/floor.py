"""The time that a row's matrix products alone would take."""

import time

from .rows import CLASSES, batches

METHOD = """The floor counts the multiplications and additions in the row's matrix products: \
the input's once for each distinct word in a batch (for prediction, in the whole sample), the \
children's only where there are children, and the classifier's. Training counts each three times \
(forward, and the two gradients). They are priced at the best rate for one large float32 product"""


def operations(row, trees):
    """The floating-point operations in one pass over the trees."""
    embed, hidden, total = row.embed, row.hidden, 0
    for batch in batches(trees, row.batch or len(trees)):
        nodes = sum(len(tree.children) for tree in batch)
        parents = sum(bool(children) for tree in batch for children in tree.children)
        total += len({word for tree in batch for word in tree.words}) * embed * 3 * hidden
        if row.binary:
            total += parents * 2 * hidden * 5 * hidden
        else:
            # Only a word with children needs its part of the forget gate.
            heads = {tree.words[parent] for tree in batch for parent, _ in tree.arcs}
            total += (len(heads) * embed + (3 * parents + nodes - len(batch)) * hidden) * hidden
        total += (nodes if row.binary and row.training else len(batch)) * hidden * CLASSES
    return 2 * total * (3 if row.training else 1)


def rates(device):
    """Operations per second, for each way to multiply, at its best shape."""
    import torch

    ways = {"torch.mm": lambda x, weight: torch.mm(x, weight.T)}
    if device == "cpu" and torch.backends.mkldnn.is_available():
        linear = torch.ops.mkldnn._linear_pointwise
        ways["mkldnn._linear_pointwise"] = lambda x, weight: linear(x, weight, None, "none", [], "")
    shapes = [(4096, 300, 1200), (1024, 1024, 1024)] + [(8192, 4096, 4096)] * (device != "cpu")
    best = dict.fromkeys(ways, 0.0)
    for rows, inner, columns in shapes:
        x, weight = (torch.randn(count, inner, device=device) for count in (rows, columns))
        for name, multiply in list(ways.items()) * 12:
            start = time.perf_counter()
            multiply(x, weight)[0, 0].item()
            best[name] = max(best[name], 2 * rows * inner * columns / (time.perf_counter() - start))
    return best
