"""The Tree-LSTMs in DyNet, with automatic batching."""

import dynet_config

from .rows import CLASSES, LR

dynet_config.set(mem=2048, random_seed=1, autobatch=True)

import dynet as dy  # noqa: E402  (it reads the settings as it is imported)


class DyNet:
    """A subclass has `add_cell`, and `visit`, which gives a node's h and c and keeps every h."""

    threads = (1,)
    predict_sizes = (16, 64, 256)

    def __init__(self, row, vocabulary, device):
        self.row, self.model = row, dy.ParameterCollection()
        self.table = self.model.add_lookup_parameters((vocabulary, row.embed))
        self.head = self.add(CLASSES, (CLASSES, row.hidden))
        self.add_cell(row.embed, row.hidden)
        self.trainer = dy.AdagradTrainer(self.model, LR)
        self.trainer.set_clip_threshold(-1)

    def add(self, *shapes):
        return [self.model.add_parameters(shape) for shape in shapes]

    def use_threads(self, count):
        """DyNet's wheel has only one."""

    def prepare(self, tree):
        return tree

    def begin(self):
        dy.renew_cg()

    def scores(self, batch, every_node):
        self.begin()
        wanted = []
        for tree in batch:
            states = [None] * len(tree.children)
            self.visit(tree.root, tree.words, tree.children, states)
            wanted += states if every_node else [states[tree.root]]
        return dy.affine_transform([*self.head, dy.concatenate_to_batch(wanted)])

    def step(self, batch):
        labels = [label for tree in batch for label in tree.labels]
        losses = dy.pickneglogsoftmax_batch(self.scores(batch, self.row.binary), labels)
        loss = dy.sum_batches(losses) / len(batch)
        value = loss.value()
        loss.backward()
        self.trainer.update()
        return value

    def predict(self, batch):
        return dy.softmax(self.scores(batch, every_node=False)).npvalue()

    def state(self, gates, kept):
        n = self.row.hidden
        c = dy.cmult(
            dy.logistic(dy.pick_range(gates, 0, n)), dy.tanh(dy.pick_range(gates, 2 * n, 3 * n))
        )
        if kept:
            c = dy.esum([c, *kept])
        return dy.cmult(dy.logistic(dy.pick_range(gates, n, 2 * n)), dy.tanh(c)), c


class ChildSum(DyNet):
    def add_cell(self, embed, hidden):
        self.iou = self.add(3 * hidden, (3 * hidden, embed))
        self.f = self.add(hidden, (hidden, embed))
        self.u_iou, self.u_f = self.add((3 * hidden, hidden), (hidden, hidden))

    def visit(self, node, words, children, states):
        x = self.table[words[node]]
        terms, kept = [*self.iou, x], []
        if below := [self.visit(child, words, children, states) for child in children[node]]:
            terms += [self.u_iou, dy.esum([h for h, _ in below])]
            own = dy.affine_transform([*self.f, x])
            kept = [dy.cmult(dy.logistic(own + self.u_f * h), c) for h, c in below]
        states[node], c = self.state(dy.affine_transform(terms), kept)
        return states[node], c


class Binary(DyNet):
    def add_cell(self, embed, hidden):
        shapes = 5 * hidden, (3 * hidden, embed), (5 * hidden, 2 * hidden)
        self.bias, self.w, self.u = self.add(*shapes)

    def begin(self):
        super().begin()
        self.leaf_bias = dy.pick_range(self.bias, 0, 3 * self.row.hidden)

    def visit(self, node, words, children, states):
        n, kept = self.row.hidden, []
        if below := [self.visit(child, words, children, states) for child in children[node]]:
            gates = dy.affine_transform([self.bias, self.u, dy.concatenate([h for h, _ in below])])
            for k, (_, c) in enumerate(below, 3):
                kept.append(dy.cmult(dy.logistic(dy.pick_range(gates, k * n, (k + 1) * n)), c))
        else:
            gates = dy.affine_transform([self.leaf_bias, self.w, self.table[words[node]]])
        states[node], c = self.state(gates, kept)
        return states[node], c
