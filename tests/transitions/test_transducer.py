import copy
import itertools
import re

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import workbench as wb
from tests.transitions import equations
from tests.transitions.equations import END, gradients, with_large_weights
from workbench.transitions.transducer import aligned
from workbench.transitions.transducer.alignment import even_alignment, late_alignment
from workbench.transitions.transducer.model import edit_distance

MOST = 2
KINDS = [
    (1, "mlp", False),
    (3, "mlp", True),
    (2, "dot", False),
    (3, "lstm", True),
    (2, None, False),
]


def examples(block=1, real=False, count=7):
    random, found = np.random.default_rng(0), []
    for size in [1, *random.integers(2, 9, count - 1)]:
        frames = random.normal(size=(size, 3)) if real else random.choice([*"abc"], size).tolist()
        length = random.integers(min(4, -(-size // block) * MOST) + 1)
        found.append((frames, random.choice([*"xyz"], length).tolist()))
    return found


@pytest.fixture(scope="module", params=KINDS, ids=str)
def case(request):
    block, attention, real = request.param
    data = examples(block, real)
    options = {"block": block, "attention": attention, "max_symbols": MOST, "kernels": "torch"}
    return with_large_weights(wb.Transducer(data, 5, embedding=4, **options)), data


def small(data, **options):
    return wb.Transducer(data, 5, embedding=4, max_symbols=MOST, kernels="torch", **options)


def frames_of(actions, size, block):
    blocks = [actions[:k].count(END) for k, action in enumerate(actions) if action != END]
    return [min((number + 1) * block, size) - 1 for number in blocks]


def test_alignments_loss_and_gradients_follow_the_paper(case):
    model, data = case
    plain = [equations.Transducer(model, frames) for frames, _ in data]
    with torch.no_grad():
        actions = [one.align(output, MOST) for one, (_, output) in zip(plain, data, strict=True)]
    pairs = zip(actions, data, strict=True)
    assert model.align(data) == [frames_of(a, len(f), model.block_size) for a, (f, _) in pairs]
    expected = -sum(map(equations.Transducer.log_probability, plain, actions)) / len(data)
    loss = model.loss(data)
    assert_close(loss, expected)
    assert_close(gradients(model, loss), gradients(model, expected))


@pytest.mark.parametrize("beam", [None, 3])
@torch.no_grad()
def test_decoding_follows_the_paper(case, beam):
    model, data = case
    for (frames, _), row in zip(data[:3], model.predict(data, beam).itertuples(), strict=False):
        plain = equations.Transducer(model, frames)
        actions = plain.decode(beam or 1, MOST)
        assert row.output == [action for action in actions if action != END]
        assert row.alignment == frames_of(actions, len(frames), model.block_size)
        assert row.log_probability == pytest.approx(float(plain.log_probability(actions)))


@pytest.mark.parametrize("beam", [None, 4])
def test_a_batch_one_input_a_stream_and_a_trace_agree(case, beam):
    model, data = case
    outputs = model.predict(data, beam)["output"].tolist()
    assert any(outputs)
    for (frames, _), output in zip(data, outputs, strict=True):
        assert model.transduce(frames, beam or 1) == output
        trace = model.trace(frames, beam=beam)
        assert trace.result == output
        numbers = f"{len(frames)} frame"
        assert trace.title.startswith(
            " ".join(trace.words) if isinstance(frames, list | str) else numbers
        )
        for size in (1, model.block_size, 5):
            stream = model.stream(beam)
            pieces = [stream.feed(frames[k : k + size]) for k in range(0, len(frames), size)]
            assert [*itertools.chain(*pieces), *stream.finish()] == stream.output == output


def test_a_greedy_stream_answers_each_block_at_once_and_forgets_it(case):
    model, data = case
    size, frames = model.block_size, np.concatenate([frames for frames, _ in data])
    row, stream = model.predict([frames]).iloc[0], model.stream()
    for start in range(0, len(frames) - size + 1, size):
        due = zip(row["output"], row["alignment"], strict=True)
        assert stream.feed(frames[start : start + size]) == [
            s for s, at in due if at == start + size - 1
        ]
        assert len(stream._frames) == size and stream._decoder.stepping.count <= 2


@torch.no_grad()
def test_a_wide_beam_finds_the_most_probable_actions():
    model = with_large_weights(small([("a b", "x y")]))
    in_a_block = [[*s, END] for n in range(MOST + 1) for s in itertools.product("xy", repeat=n)]
    plain = equations.Transducer(model, ["a", "b"])
    best = max(plain.log_probability(a + b) for a in in_a_block for b in in_a_block)
    assert model.predict(["a b"], beam=64)["log_probability"][0] == pytest.approx(float(best))


def test_a_supplied_alignment_is_the_one_trained_on():
    data = [{"input": "a b c a b", "output": "x y x", "alignment": [0, 1, 4]}]
    model = with_large_weights(small(data, block=2))
    actions = ["x", "y", END, END, "x", END]
    expected = -equations.Transducer(model, [*"abcab"]).log_probability(actions)
    assert_close(model.loss(data), expected)
    assert [s.action for s in model.trace(data[0], "oracle")["transducer"].steps] == actions


def test_alignments_are_cached_until_the_next_refresh(monkeypatch):
    data, calls, align = examples(count=8), [], aligned.align

    def counted(model, targets):
        calls.extend([(int(model.seen), len(targets))] * bool(targets))
        return align(model, targets)

    monkeypatch.setattr(aligned, "align", counted)
    model = small(data, refresh=16, warm_up=16)
    wb.train(model, data, epochs=6, batch_size=4, progress=False, diagnose=False)
    assert calls == [(16, 8), (32, 8)]


def test_it_learns_with_its_own_alignments_and_survives_saving(tmp_path):
    random = np.random.default_rng(0)
    texts = [random.choice([*"ab-"], random.integers(2, 7)).tolist() for _ in range(450)]
    data = [(text, [symbol.upper() for symbol in text if symbol != "-"]) for text in texts]
    model = wb.Transducer(data, 24, block=2, max_symbols=3, kernels="torch")
    options = {"lr": 0.02, "progress": False, "diagnose": False, "checkpoint": tmp_path / "run.wb"}
    wb.train(model, data[50:], data[:50], epochs=8, **options)
    scores = model.evaluate(data[:50])
    assert scores["accuracy"] > 0.9 and scores["error_rate"] < 0.05
    model.save(tmp_path / "model.wb")
    for twin in (wb.load(tmp_path / "model.wb"), copy.deepcopy(model)):
        assert type(twin) is wb.Transducer and twin.seen == model.seen > model.warm_up
        assert twin.predict(data[:50], 2)["output"].equals(model.predict(data[:50], 2)["output"])
    resumed = wb.train(
        wb.load(tmp_path / "model.wb"), data[50:], data[:50], epochs=9, resume=True, **options
    )
    assert len(resumed.history) == 9


def test_a_trace_shows_what_the_network_did(case):
    model, data = case
    trace = model.trace(data[1], beam=3)
    steps, plain = trace["transducer"].steps, equations.Transducer(model, data[1][0])
    actions, logits = (
        [s.action for s in steps],
        torch.tensor(trace["transducer"].activations["logits"]),
    )
    total = sum(
        row[plain.actions.index(a)] for row, a in zip(logits.log_softmax(1), actions, strict=True)
    )
    assert float(total) == pytest.approx(plain.log_probability(actions).item(), rel=1e-4)
    encoded = trace["encoder"].activations["output"]
    for step, context in zip(steps, trace["transducer"].activations["context"], strict=True):
        mixed = sum(share * encoded[frame] for frame, share in step.attention.items())
        assert mixed == pytest.approx(context, abs=1e-5)
        assert [link.step for link in step.links if link.track == "encoder"] == [*step.attention]
        assert sum(rival.wins for rival in step.rivals) == 1
    oracle = trace.following("oracle")
    assert oracle.result == data[1][1]
    assert all(step.choice(step.action).correct for step in oracle["transducer"].steps)
    assert len(trace.to_frame()) == len(steps) + len(encoded)


@pytest.mark.parametrize(("follow", "beam"), [("model", None), ("model", 3), ("oracle", None)])
def test_forcing_keeps_the_way_there_and_refuses_what_is_illegal(follow, beam, tmp_path):
    model = with_large_weights(small(examples()))
    trace = model.trace(("a b c", "x y"), follow, beam).force(0, "z").force(1, "z")
    steps = trace["transducer"].steps
    assert [(s.action, s.forced) for s in steps[:3]] == [("z", True), ("z", True), (END, False)]
    assert trace.first_disagreement == ("transducer", 0)
    with pytest.raises(ValueError, match="at most 2 symbols"):
        trace.force(2, "x")
    with pytest.raises(ValueError, match="no action 'w'"):
        trace.force(0, "w")
    trace.save_html(tmp_path / "trace.html")


@pytest.mark.parametrize(
    ("example", "message"),
    [
        (("a", "x y z"), "max_symbols is 2"),
        (("a b", "x y z", [1, 1, 1]), "need 3 in one"),
        (("a b", "x y", [1, 0]), "without falling"),
        (("a b", "x y", [0, 2]), "from 0 to 1"),
        (("a b", "x y", [0]), "each of 2"),
        (("a b", "w"), "'w' was not in the data"),
        (("", "x"), "1 to 10,000 frames"),
        ("a b", "no output"),
        ({"text": "a"}, "not 'input'"),
        (([[0.5], [1.5]], "x"), "reads symbols"),
        (([[0.5], [np.nan]], "x"), "frame 1"),
        (([[0.5], [1, 2]], "x"), "one width"),
        ((["a"] * 1000, ["x"] * 1000), "too many to align"),
    ],
)
def test_a_bad_example_is_named(example, message):
    with pytest.raises(wb.DataError, match=f"Example 1: .*{re.escape(message)}"):
        small(examples()).encode([("a", "x"), example])


def test_bad_settings_and_a_finished_stream():
    for options in ({"attention": "soft"}, {"block": 0}, {"refresh": 0}, {"warm_up": 0.5}):
        with pytest.raises(ValueError, match=next(iter(options))):
            small(examples(), **options)
    with pytest.raises(wb.DataError, match="end of a block"):
        small([("a", "<e>")])
    stream = small(examples()).stream()
    assert stream.feed([]) == stream.finish() == []
    with pytest.raises(ValueError, match="has finished"):
        stream.feed("a")


@pytest.mark.parametrize(
    ("first", "second", "distance"),
    [("kitten", "sitting", 3), ("", "abc", 3), ("abc", "", 3), ("ac", "abbbc", 3), ("ab", "ba", 2)],
)
def test_edit_distance(first, second, distance):
    assert edit_distance([*map(ord, first)], [*map(ord, second)]) == distance


def test_first_guesses_fit_whatever_can_be_aligned():
    assert even_alignment(3, 8).tolist() == [2, 5, 7] and late_alignment(3, 8).tolist() == [5, 6, 7]
    for symbols, blocks in itertools.product(range(1, 12), repeat=2):
        for guess in (even_alignment(symbols, blocks), late_alignment(symbols, blocks)):
            assert (np.diff([0, *guess]) >= 0).all() and guess[-1] == blocks - 1
            assert np.bincount(guess).max() == -(-symbols // blocks)


@pytest.mark.parametrize("steps", [1, 7, 9], ids=["guessing", "in a period", "at an epoch's end"])
def test_a_resumed_run_ends_bit_for_bit_where_an_unbroken_one_does(steps, tmp_path):
    data = examples(count=12)

    def run_of(**options):
        settings = {"dropout": 0.3, "refresh": 20, "warm_up": 10, "max_symbols": MOST}
        model = wb.Transducer(data, 8, device="cpu", kernels="torch", **settings)
        return wb.Run(model, data, epochs=4, batch_size=4, lr=0.1, diagnose=False, **options)

    broken = run_of(checkpoint=tmp_path / "run.wb")
    for _ in range(steps):
        broken.step()
    resumed, unbroken = run_of(checkpoint=tmp_path / "run.wb", resume=True).fit(), run_of().fit()
    for run in (resumed, broken.fit()):
        assert_close(run.model.state_dict(), unbroken.model.state_dict(), rtol=0, atol=0)
