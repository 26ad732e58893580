"""Time another library, at the best of its settings.

A peer turns one tree into its own structure with `prepare`, which is not timed. Shuffling and
forming batches are. `step` trains on a batch and `predict` gives its roots' probabilities.
"""

import random
import time
from importlib import import_module
from importlib.util import find_spec
from itertools import product

from .rows import batches

# By the name that each is imported under: its title, and the module and classes that drive it.
PEERS = {
    "dynet": ("DyNet", "dynet_peer", "ChildSum", "Binary"),
    "dgl": ("DGL", "torch_peers", "DglChildSum", "DglBinary"),
    "treelstm": ("pytorch-tree-lstm", "torch_peers", "TreeLstmPackage", None),
}


def obstacle(name, row, device):
    """Why this peer cannot do this row, if it cannot."""
    if find_spec(name) is None:
        return "not installed"
    if row.binary and PEERS[name][3] is None:
        return "no binary cell"
    return "CPU only" if name == "dynet" and device != "cpu" else None


def measure(row, name, trees, vocabulary, options):
    """Return the seconds of the best pass over the trees, and the setting that gave it."""
    _, module, child_sum, binary = PEERS[name]
    kind = getattr(import_module(f"{__package__}.{module}"), binary if row.binary else child_sum)
    peer = kind(row, vocabulary, options.device)
    items = [peer.prepare(tree) for tree in trees]
    work, shuffler = peer.step if row.training else peer.predict, random.Random(0)

    def one_pass(threads, size):
        peer.use_threads(threads)
        start = time.perf_counter()
        if row.training:
            shuffler.shuffle(items)
        results = [work(batch) for batch in batches(items, size)]
        # Reading the loss waits for a GPU, once an epoch.
        loss = f", loss {float(sum(results)) / len(results):.2f}" if row.training else ""
        return time.perf_counter() - start, (threads, size), loss

    sizes = [row.batch] if row.training else peer.predict_sizes
    work(items[: sizes[0]])
    passes = [one_pass(*setting) for setting in product(peer.threads, sizes)]
    for _ in range(max(1, options.epochs - len(passes))):
        passes.append(one_pass(*min(passes)[1]))
    seconds, (threads, size), _ = min(passes)
    return seconds, f"{threads} thread{'s' * (threads > 1)}, batch {size}{passes[-1][2]}"
