"""The Tree-LSTMs in DGL and in pytorch-tree-lstm."""

import os
from importlib import import_module

import torch
from torch import nn

from .rows import CLASSES, LR

os.environ["DGLBACKEND"] = "pytorch"
torch.sparse.check_sparse_tensor_invariants.disable()


class TorchPeer(nn.Module):
    """A subclass has `add_cell`, `structure`, and `states`, which gives h and the roots' mask."""

    threads = sorted({1, 2, torch.get_num_threads()})
    predict_sizes = (256, 1024)
    use_threads = staticmethod(torch.set_num_threads)

    def __init__(self, row, vocabulary, device):
        super().__init__()
        torch.manual_seed(0)
        self.row, self.device = row, device
        self.library = import_module(self.package)
        self.table = nn.Embedding(vocabulary, row.embed, sparse=True)
        self.head = nn.Linear(row.hidden, CLASSES)
        self.add_cell(row.embed, row.hidden)
        self.optimizer = torch.optim.Adagrad(self.to(device).parameters(), lr=LR)

    def step(self, batch):
        self.optimizer.zero_grad()
        h, roots = self.states([structure for structure, _ in batch])
        labels = torch.cat([labels for _, labels in batch]).to(self.device)
        scores = self.head(h if self.row.binary else h[roots])
        loss = nn.functional.cross_entropy(scores, labels, reduction="sum") / len(batch)
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    @torch.no_grad()
    def predict(self, batch):
        h, roots = self.states([structure for structure, _ in batch])
        return self.head(h[roots]).softmax(1).cpu().numpy()

    def prepare(self, tree):
        is_root = torch.arange(len(tree.children)) == tree.root
        return self.structure(tree, is_root), torch.tensor(tree.labels)


class TreeLstmPackage(TorchPeer):
    package = "treelstm"

    def add_cell(self, embed, hidden):
        self.cell = self.library.TreeLSTM(embed, hidden)

    def structure(self, tree, is_root):
        nodes, edges = self.library.calculate_evaluation_orders(tree.arcs, len(tree.words))
        return {
            "features": torch.tensor(tree.words),
            "adjacency_list": torch.tensor(tree.arcs),
            "node_order": torch.tensor(nodes),
            "edge_order": torch.tensor(edges),
            "is_root": is_root,
        }

    def states(self, trees):
        forest = self.library.batch_tree_input(trees)
        keys = "features", "node_order", "adjacency_list", "edge_order"
        words, *shape = (forest[key].to(self.device) for key in keys)
        h, _ = self.cell(self.table(words), *shape)
        return h, torch.cat([tree["is_root"] for tree in trees])


class Dgl(TorchPeer):
    package = "dgl"

    def structure(self, tree, is_root):
        parents, children = torch.tensor(tree.arcs).T.contiguous()
        graph = self.library.graph((children, parents), num_nodes=len(is_root))
        no_words = [-1] * (len(is_root) - len(tree.words))
        graph.ndata.update(word=torch.tensor(tree.words + no_words), is_root=is_root)
        return graph

    def states(self, graphs):
        graph = self.library.batch(graphs).to(self.device)
        words, is_root = graph.ndata.pop("word"), graph.ndata.pop("is_root")
        zeros = torch.zeros(len(words), self.row.hidden, device=self.device)
        graph.ndata.update(h=zeros, c=zeros, **self.project(words))
        self.library.prop_nodes_topo(graph, self.send, self.receive, apply_node_func=self.update)
        return graph.ndata["h"], is_root

    def send(self, edges):
        return {"h": edges.src["h"], "c": edges.src["c"]}

    def update(self, nodes):
        i, o, u = nodes.data["iou"].chunk(3, 1)
        c = i.sigmoid() * u.tanh() + nodes.data["c"]
        return {"h": o.sigmoid() * c.tanh(), "c": c}


class DglChildSum(Dgl):
    def add_cell(self, embed, hidden):
        self.w_iou, self.u_iou = nn.Linear(embed, 3 * hidden), nn.Linear(hidden, 3 * hidden, False)
        self.w_f, self.u_f = nn.Linear(embed, hidden), nn.Linear(hidden, hidden, False)

    def project(self, words):
        x = self.table(words)
        return {"iou": self.w_iou(x), "f": self.w_f(x)}

    def receive(self, nodes):
        h, c = nodes.mailbox["h"], nodes.mailbox["c"]
        forget = (nodes.data["f"][:, None] + self.u_f(h)).sigmoid()
        return {"iou": nodes.data["iou"] + self.u_iou(h.sum(1)), "c": (forget * c).sum(1)}


class DglBinary(Dgl):
    """Only leaves have an input, and only phrases have children, so neither multiplies zeros."""

    def add_cell(self, embed, hidden):
        self.w_iou, self.u_iou = nn.Linear(embed, 3 * hidden), nn.Linear(2 * hidden, 3 * hidden)
        self.u_iou.bias = self.w_iou.bias
        self.u_f = nn.Linear(2 * hidden, 2 * hidden)

    def project(self, words):
        is_leaf = words >= 0
        iou = torch.zeros(len(words), 3 * self.row.hidden, device=self.device)
        iou[is_leaf] = self.w_iou(self.table(words[is_leaf]))
        return {"iou": iou}

    def receive(self, nodes):
        # A mailbox is in the order of the edges, which is left to right.
        h, c = nodes.mailbox["h"].flatten(1), nodes.mailbox["c"]
        return {"iou": self.u_iou(h), "c": (self.u_f(h).sigmoid().view_as(c) * c).sum(1)}
