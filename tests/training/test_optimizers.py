"""Each option against the same thing done the plain way."""

import math
from functools import partial

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

import workbench as wb
from workbench.training import TrainingWarning

from .toy import Toy, batches, examples, weights

DATA = examples()
EVERY_WORD = examples(words=2)  # so that row-wise and dense updates are the same
SIZE, EPOCHS = 10, 2


def run_of(model, data=DATA, on_device=False, **options):
    options = {
        "epochs": EPOCHS,
        "batch_size": SIZE,
        "shuffle": False,
        "diagnose": False,
        "average": 0,
    } | options
    run = wb.Run(model, data, **options)
    run._loop.optimizer.on_device = on_device
    return run


def trained(words=12, **options):
    return weights(run_of(Toy(words), **options).fit().model)


def plainly(make, data=DATA, words=12, before=lambda model: None, after=lambda model: None):
    model = Toy(words)
    optimizer = make(model.parameters())
    for batch in batches(data, SIZE, EPOCHS):
        optimizer.zero_grad()
        model.loss(batch).backward()
        before(model)
        optimizer.step()
        after(model)
    return weights(model)


@pytest.mark.parametrize("on_device", [False, True])
@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ({"optimizer": "sgd"}, partial(torch.optim.SGD, momentum=0.9)),
        ({"optimizer": "AdaGrad"}, partial(torch.optim.Adagrad, eps=1e-8)),
        ({"optimizer": "adam", "betas": (0.8, 0.9)}, partial(torch.optim.Adam, betas=(0.8, 0.9))),
        ({"optimizer": "adamw", "betas": (0.9, 0.999)}, torch.optim.AdamW),
        (
            {"optimizer": "adam", "l2": 0.1},
            partial(torch.optim.Adam, betas=(0.5, 0.99), weight_decay=0.1),
        ),
        ({"optimizer": torch.optim.RMSprop}, torch.optim.RMSprop),
    ],
)
def test_optimizers_match_torch(options, reference, on_device):
    ours = trained(2, data=EVERY_WORD, lr=0.03, on_device=on_device, **options)
    assert_close(ours, plainly(partial(reference, lr=0.03), EVERY_WORD, words=2))


def test_row_wise_adagrad_is_dense_adagrad():
    reference = plainly(partial(torch.optim.Adagrad, lr=0.05, eps=1e-8))
    assert_close(trained(optimizer="adagrad"), reference)


@pytest.mark.parametrize("optimizer", ["sgd", "adagrad", "adam", "adamw"])
def test_a_row_moves_only_when_its_word_is_in_the_batch(optimizer):
    data = [{"words": [word, word], "label": 0} for word in range(4)]
    options = {"optimizer": optimizer, "batch_size": 1, "epochs": 1, "l2": 0.1}
    first, whole = (trained(data=part, **options)["table.weight"] for part in (data[:1], data))
    assert torch.equal(whole[0], first[0])
    assert torch.equal(whole[4:], Toy().table.weight[4:])
    assert (whole[:4] != Toy().table.weight[:4]).all()


def test_a_built_optimizer_and_one_that_needs_a_closure():
    model = Toy()
    run_of(model, optimizer=torch.optim.SGD(model.parameters(), lr=0.1)).fit()
    assert_close(weights(model), plainly(partial(torch.optim.SGD, lr=0.1)))
    run = run_of(Toy(), optimizer=torch.optim.LBFGS, batch_size=48, lr=0.5, epochs=3).fit()
    assert run.history["loss"].iloc[-1] < 0.01
    with pytest.raises(ValueError, match="none of this model's parameters"):
        run_of(Toy(), optimizer=torch.optim.SGD(model.parameters()))


@pytest.mark.parametrize("on_device", [False, True])
def test_clipping(on_device):
    def clip(model):
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.2)

    ours = trained(optimizer="sgd", momentum=0, lr=0.5, clip=0.2, on_device=on_device)
    assert_close(ours, plainly(partial(torch.optim.SGD, lr=0.5), before=clip), atol=1e-5, rtol=0)


@pytest.mark.parametrize("optimizer", ["sgd", torch.optim.SGD])
@pytest.mark.parametrize(
    ("options", "factor"),
    [
        ({"decay": 0.5}, lambda step: 0.5 ** (step // 5)),
        ({"decay": 0.9, "decay_steps": 3}, lambda step: 0.9 ** (step // 3)),
        ({"lr_schedule": "1,0"}, lambda step: 1 - (step // 5 + step % 5 * 10 / 48) / 2),
    ],
)
def test_decay_and_rates_by_block(optimizer, options, factor):
    steps = iter(range(100))

    def scale(model):
        now = factor(next(steps))
        for name, weight in model.named_parameters():
            weight.grad *= now * {"table": 0.7, "hidden": 0.1, "output": 0}[name.split(".")[0]]

    model = Toy()
    blocks = {"block_lr": {"t*": 0.3, "table": 0.7}, "freeze": "out*"}
    run_of(model, optimizer=optimizer, momentum=0, lr=0.1, **blocks, **options).fit()
    assert_close(weights(model), plainly(partial(torch.optim.SGD, lr=1), before=scale))
    assert all(weight.requires_grad for weight in model.parameters())


@settings(max_examples=15)
@given(
    own=st.sampled_from([0, 0.05, 0.3]),
    overall=st.sampled_from([0, 0.1, 0.4]),
    optimizer=st.sampled_from(["sgd", torch.optim.SGD]),
)
def test_max_change_follows_kaldis_formula(own, overall, optimizer):
    limits = {"table": own, "hidden": own, "output": 0.2}
    bites = dict.fromkeys([*limits, "(whole model)"], 0)

    def limit(model):
        sizes, factors = {}, {}
        for name, block in model.named_children():
            sizes[name] = math.hypot(*(weight.grad.norm() for weight in block.parameters()))
            factors[name] = min(1, (limits[name] or math.inf) / sizes[name])
        total = math.hypot(*(factors[name] * sizes[name] for name in sizes))
        factors["(whole model)"] = shared = min(1, (overall or math.inf) / total)
        for name, weight in model.named_parameters():
            weight.grad *= shared * factors[name.split(".")[0]]
        for name, factor in factors.items():
            bites[name] += factor < 1

    options = {"max_change": overall, "block_max_change": {"*": own, "output": 0.2}}
    run = run_of(Toy(), optimizer=optimizer, momentum=0, lr=1, **options).fit()
    expected = plainly(partial(torch.optim.SGD, lr=1), before=limit)
    assert_close(weights(run.model), expected, atol=1e-6, rtol=0)
    assert run.max_change["limited"].to_dict() == {
        name: bites[name] for name in run.max_change.index
    }
    assert 0 < run.max_change.loc["output", "share"] <= 1


@pytest.mark.parametrize("decay", [0.01, 0.3, 0.99])
@pytest.mark.parametrize(
    "options", [{}, {"max_change": 99}, {"optimizer": partial(torch.optim.Adagrad, eps=1e-8)}]
)
def test_the_lazy_average_is_the_plain_one(decay, options):
    data, average, steps = examples(words=40), weights(Toy(40)), iter(range(1, 100))

    def blend(model):
        step = next(steps)
        for name, weight in weights(model).items():
            average[name].lerp_(weight, 1 - min(decay, step / (step + 9)))

    plainly(partial(torch.optim.Adagrad, lr=0.05, eps=1e-8), data, 40, after=blend)
    assert_close(
        trained(40, data=data, lr=0.05, average=decay, **{"optimizer": "adagrad"} | options),
        average,
    )


@pytest.mark.parametrize("on_device", [False, True])
@pytest.mark.parametrize("optimizer", ["sgd", "adamw", torch.optim.Adam])
@pytest.mark.parametrize("spoilt", ["table.weight", "hidden.bias", "loss"])
def test_a_non_finite_step_and_all_after_it_change_nothing(spoilt, optimizer, on_device):
    class Spoilt(Toy):
        def gradients(self, batch):
            loss, found = super().gradients(batch)
            if torch.equal(batch[0], batches(DATA, SIZE)[2][0]):
                found["loss"] = loss
                target = found[spoilt].values if spoilt == "table.weight" else found[spoilt]
                target.view(-1)[0] = math.inf
            return loss, {name: each for name, each in found.items() if name != "loss"}

    options = {"optimizer": optimizer, "max_change": 0.1, "on_device": on_device}
    with pytest.warns(TrainingWarning, match="batch 3 of epoch 1"):
        run = run_of(Spoilt(), **options).fit()
    assert run.status == "failed"
    assert run.findings[0].block == {"table.weight": "table", "hidden.bias": "hidden"}.get(spoilt)
    assert_close(weights(run.model), trained(data=DATA[:20], epochs=1, **options), atol=0, rtol=0)


def test_a_torch_optimizer_that_overflows_is_undone():
    class Overflowing(torch.optim.SGD):
        def step(self, closure):
            self.param_groups[0]["params"][1].detach().fill_(math.nan)

    with pytest.warns(TrainingWarning, match="the update itself"):
        assert_close(trained(optimizer=Overflowing), weights(Toy()))


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names, self.largest = [], 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        self.names.append(function.__name__)
        if isinstance(result, torch.Tensor) and not (function.is_view or "_." in function.__name__):
            self.largest = max(self.largest, result.numel())
        return result


EVERYTHING = {"optimizer": "adamw", "l2": 0.1, "clip": 1, "max_change": 1, "average": 0.9}


@pytest.mark.parametrize("options", [{}, EVERYTHING])
def test_a_step_makes_nothing_the_size_of_the_vocabulary(options):
    model = Toy(words=5000)
    optimizer = run_of(model, **options).fit()._loop.optimizer
    evaluation = model.gradients(batches(DATA, SIZE)[0])
    with Operations() as operations:
        optimizer.step(evaluation, 11, 1.0, None)
    assert 0 < operations.largest < 500


@pytest.mark.parametrize("options", [{}, EVERYTHING, {"optimizer": torch.optim.SGD}])
def test_off_the_cpu_a_step_never_reads_a_value(options):
    """A meta tensor has no values, so any read by the host raises."""
    loss, found = Toy().gradients(batches(DATA, SIZE)[0])
    model = Toy().to("meta")
    model.device = torch.device("meta")
    optimizer = run_of(model, on_device=True, **options)._loop.optimizer
    for name, each in found.items():
        is_rows = isinstance(each, tuple)
        found[name] = type(each)(*(t.to("meta") for t in each)) if is_rows else each.to("meta")
    assert optimizer.step((loss.to("meta"), found), 1, 1.0, None).is_meta


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"learning_rate": 0.1}, "Did you mean 'lr'"),
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"epochs": 0}, "epochs must be a whole number"),
        ({"batch_size": 2.5}, "batch_size must be"),
        ({"lr": math.nan}, "lr must be"),
        ({"lr": -1}, "lr must be"),
        ({"optimizer": "adma"}, "one of 'adam'"),
        ({"dropout": 1.5}, "probability of dropping"),
        ({"average": 1}, "below 1"),
        ({"patience": 2}, "pass dev="),
        ({"resume": True}, "needs checkpoint="),
        ({"freeze": "*"}, "nothing to train"),
        ({"freeze": "Embed"}, "matches nothing"),
        ({"block_lr": {"Embed": 1}}, "matches nothing"),
        ({"weight_decay": 3, "lr": 0.5}, "flip"),
        ({"distributed": True}, "torchrun"),
        ({"data": []}, "empty"),
    ],
)
def test_a_bad_option_is_refused_before_training(options, cause):
    with pytest.raises((TypeError, ValueError, RuntimeError), match=cause):
        run_of(Toy(), **options)
