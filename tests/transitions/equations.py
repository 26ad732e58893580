"""SPINN and the transducer as their papers write them: one example at a time, in plain torch."""

import torch

END = "<e>"


def affine(model, path, *inputs):
    module = model.weights.at(path)
    product = module.weight @ torch.cat(inputs)
    return product if module.bias is None else product + module.bias


def embedding(model, path, value):
    return model.weights.at(path).weight[model.vocabularies[path].code(value)]


def zeros(width):
    return torch.zeros(width, dtype=torch.float64)


def lstm(model, path, state, *inputs):
    h, c = state
    i, f, o, g = (
        affine(model, f"{path}/{gate}/Linear", *inputs, h)
        for gate in ("input", "forget", "output", "candidate")
    )
    c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * c.tanh(), c


def spinn(model, words, width, tracker, moves=None):
    """The class scores, the loss of the moves, and the moves: given, or the tracker's own."""
    vectors = [embedding(model, "Embed", word) for word in words]
    buffer = [tuple(affine(model, f"StackTreeLSTM/word_{k}", x) for k in "hc") for x in vectors]
    stack, taken, loss, step = [], [], 0, "StackTreeLSTM/step"
    state = (zeros(tracker or 0),) * 2
    while buffer or len(stack) > 1:
        if tracker:
            read = [items[0][0] if items else zeros(width) for items in (buffer, stack, stack[1:])]
            state = lstm(model, f"{step}/tracker/Wire", state, *read)
        move = moves[len(taken)] if moves else int(not buffer)
        if model.transitions == "predicted" and buffer and len(stack) > 1:
            logits = affine(model, f"{step}/logits/Linear", state[0])
            move = move if moves else int(logits.argmax())
            loss = loss - logits.log_softmax(0)[move]
        taken.append(move)
        if move == 0:
            stack.insert(0, buffer.pop(0))
            continue
        (right_h, right_c), (left_h, left_c) = stack[:2]
        i, f_left, f_right, o, g = (
            affine(model, f"{step}/item/reduce/{gate}/Linear", right_h, left_h, state[0])
            for gate in ("input", "forget_left", "forget_right", "output", "candidate")
        )
        c = f_left.sigmoid() * left_c + f_right.sigmoid() * right_c + i.sigmoid() * g.tanh()
        stack[:2] = [(o.sigmoid() * c.tanh(), c)]
    return affine(model, "Classify", stack[0][0]), loss, taken


class Transducer:
    """One input. A state is (query, context, top, focus, the previous action)."""

    def __init__(self, model, frames):
        self.model, self.network = model, model.network
        blank, size = zeros(self.network.width), self.network.block
        state, encoded = (blank, blank), []
        for frame in frames:
            is_symbol = self.network.frame_width is None
            x = (
                embedding(model, "Transduce/encoder/Embed", frame)
                if is_symbol
                else torch.tensor(frame)
            )
            state = lstm(model, "Transduce/encoder/LSTM/RNN", state, x)
            encoded.append(state[0])
        self.blocks = [encoded[start : start + size] for start in range(0, len(encoded), size)]
        self.start = ((blank, blank), blank, (blank, blank), (blank, blank))
        self.actions = [END, *self.network.symbols]

    def attend(self, query, frames, focus):
        model, kind, path = self.model, self.network.attention, "Transduce/transducer"
        if kind is None or self.network.block == 1:
            return frames[-1], focus
        if kind == "dot":
            scores = torch.stack([query @ frame for frame in frames])
        else:
            owner = f"{path}/{'attention' if kind == 'mlp' else 'focus'}"
            hidden = [affine(model, f"{owner}/Linear", query, frame).tanh() for frame in frames]
            scores = torch.cat([affine(model, f"{owner}/Linear_2", each) for each in hidden])
        if kind == "lstm":
            padding = zeros(self.network.block - len(frames))
            focus = lstm(model, f"{path}/focus/Wire", focus, scores, padding)
            scores = affine(model, f"{path}/attention/Linear", focus[0])[: len(frames)]
        return scores.softmax(0) @ torch.stack(frames), focus

    def step(self, state, previous, block):
        """The next state, and each action's log-probability."""
        model, path = self.model, "Transduce/transducer"
        query, context, top, focus = state
        y = embedding(model, f"{path}/query/Embed", self.actions.index(previous))
        query = lstm(model, f"{path}/query/Wire", query, context, y)
        context, focus = self.attend(query[0], self.blocks[block], focus)
        top = lstm(model, f"{path}/top/Wire", top, context, query[0])
        chances = affine(model, "Transduce/Classify", top[0]).log_softmax(0)
        return (query, context, top, focus), dict(zip(self.actions, chances, strict=True))

    def log_probability(self, actions):
        state, total = self.start, 0
        for number, action in enumerate(actions):
            state, chances = self.step(state, [END, *actions][number], actions[:number].count(END))
            total = total + chances[action]
        return total

    def align(self, output, most):
        """The actions of the paper's approximate alignment."""
        best = {0: []}
        for _ in self.blocks:
            extended = {}
            for done, actions in best.items():
                for stop in range(done, min(done + most, len(output)) + 1):
                    extended.setdefault(stop, []).append([*actions, *output[done:stop], END])
            best = {stop: max(each, key=self.log_probability) for stop, each in extended.items()}
        return best[len(output)]

    def decode(self, width, most):
        """The actions of the best finished hypothesis of a beam."""
        beam, finished = [[]], []
        while beam:
            longer = [
                [*actions, action]
                for actions in beam
                for action in self.actions
                if action == END or END in [END, *actions][-most:]
            ]
            kept = sorted(longer, key=self.log_probability, reverse=True)[:width]
            finished += [actions for actions in kept if actions.count(END) == len(self.blocks)]
            floor = max(map(self.log_probability, finished), default=-torch.inf)
            beam = [actions for actions in kept if self.log_probability(actions) > floor]
        return max(finished, key=self.log_probability)


def with_large_weights(model):
    """Fresh weights hardly tell inputs apart, and the biases start at zero."""
    generator = torch.Generator().manual_seed(model.seed)
    with torch.no_grad():
        for weight in model.double().parameters():
            weight.normal_(0, 0.9, generator=generator)
    return model.eval()


def gradients(model, loss):
    return torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True)
