import copy
import functools
import random

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import workbench as wb
from tests.transitions import equations
from tests.transitions.equations import gradients, with_large_weights
from workbench.transitions.spinn_moves import brackets, built, derive

WIDTH = 4


@functools.cache
def derivations(size):
    """The moves of every binary tree over so many words."""
    halves = ((derivations(k), derivations(size - k)) for k in range(1, size))
    return [[*a, *b, 1] for left, right in halves for a in left for b in right] or [[0]]


def forest(sizes=(1, 2, 5, 7, 3, 6)):
    chance = random.Random(0)
    moves = [chance.choice(derivations(size)) for size in sizes]
    sentences = [wb.Tree(chance.choices("abcde", k=n), label=k % 2) for k, n in enumerate(sizes)]
    return list(map(built, sentences, moves)), moves


TREES, MOVES = forest()


def small(data=TREES, **options):
    options = {"tracker": 3, "transitions": "predicted", "kernels": "torch"} | options
    return with_large_weights(wb.SPINN(data, WIDTH, **options))


@pytest.fixture(scope="module")
def model():
    return small()


def test_every_tree_is_derived_and_built_again():
    for moves in derivations(6):
        assert derive(built(wb.Tree([*"abcdef"]), moves)).move == moves


@pytest.mark.parametrize("kernels", ["torch", "auto"])
@pytest.mark.parametrize(
    ("tracker", "transitions"), [(None, "given"), (3, "given"), (3, "predicted")]
)
def test_loss_and_gradients_follow_the_paper(tracker, transitions, kernels):
    model = small(tracker=tracker, transitions=transitions, move_weight=3.9, kernels=kernels)
    expected = 0
    for tree, moves in zip(TREES, MOVES, strict=True):
        scores, of_moves, _ = equations.spinn(model, tree.words, WIDTH, tracker, moves)
        expected += (3.9 * of_moves - scores.log_softmax(0)[tree.label]) / len(TREES)
        assert_close(model.block().eval(tree), scores)
    wanted = [gradient.clone() for gradient in gradients(model, expected)]
    if kernels == "auto":
        model, expected, wanted = model.float(), expected.float(), [g.float() for g in wanted]
    loss = model.loss(TREES)
    assert_close(loss, expected)
    assert_close(gradients(model, loss), wanted, atol=1e-5, rtol=1e-4)


def test_without_a_tracker_waves_go_by_height():
    balanced = built(wb.Tree([*"abcd"], label=0), [0, 0, 1, 0, 0, 1, 1])
    assert small(tracker=None, transitions="given").waves([balanced]) == 3
    assert small().waves([balanced]) == 7


@torch.no_grad()
def test_its_own_parses_follow_the_paper_and_need_only_the_words(model):
    bare = [wb.Tree(tree.words) for tree in TREES]
    parsed, table = model.parse(bare), model.predict(TREES)
    assert [derive(tree).move for tree in parsed] != MOVES
    for k, tree in enumerate(TREES):
        scores, _, moves = equations.spinn(model, tree.words, WIDTH, 3)
        assert derive(parsed[k]).move == derive(model.parse(tree, beam=1)).move == moves
        assert table["p(1)"][k] == pytest.approx(float(scores.softmax(0)[1]))


@torch.no_grad()
@pytest.mark.parametrize("seed", range(3))
def test_a_wide_beam_finds_the_most_probable_tree(seed):
    model = small(seed=seed)
    for tree, parsed in zip(TREES[2::3], model.parse(TREES[2::3], beam=64), strict=True):
        losses = (
            equations.spinn(model, tree.words, WIDTH, 3, m)[1:] for m in derivations(len(tree))
        )
        assert derive(parsed).move == min(losses)[1]


@torch.no_grad()
def test_parsing_scores(model):
    scores, own = model.evaluate(TREES), [derive(tree).move for tree in model.parse(TREES)]
    found = sum(len(brackets(a) & brackets(b)) for a, b in zip(own, MOVES, strict=True))
    assert scores["brackets"] == found / sum(len(tree) - 1 for tree in TREES)
    steps = [step for tree in TREES for step in model.trace(tree, "oracle")["spinn"].steps]
    assert scores["transition_accuracy"] == np.mean([s.predicted == s.action for s in steps])
    assert scores["loss"] == pytest.approx(float(model.loss(TREES)))
    bare = model.evaluate([wb.Tree(tree.words, label=tree.label) for tree in TREES])
    assert bare["accuracy"] == scores["accuracy"] and "brackets" not in bare


@pytest.mark.parametrize("beam", [None, 3])
def test_a_trace_shows_what_the_model_does(model, beam, tmp_path):
    table, parsed = model.predict(TREES, beam=beam), model.parse(TREES, beam)
    for k, tree in enumerate(TREES):
        trace = model.trace(tree, beam=beam)
        track = trace["spinn"]
        assert [int(step.action == "REDUCE") for step in track.steps] == derive(parsed[k]).move
        assert trace.result == table["label"][k]
        root = torch.tensor(track.activations["h"][-1]).double()
        chance = equations.affine(model, "Classify", root).softmax(0)[1].item()
        assert chance == pytest.approx(table["p(1)"][k], abs=1e-5)
        for step, gate in zip(track.steps, track.activations["input gate"], strict=True):
            assert np.isnan(gate).all() == (step.action == "SHIFT")
            assert sum(rival.wins for rival in step.rivals) == bool(beam)
            for link, node in zip(step.links[:2], step.stack[::-1], strict=False):
                source = track.steps[link.step]
                assert node == (source.arcs[0].head if source.arcs else source.buffer[0])
        assert sorted(trace.following("oracle")["spinn"].arcs()) == sorted(trace.gold_arcs)
        trace.save_html(tmp_path / "trace.html")


def test_the_oracle_allows_just_the_moves_that_can_still_reach_the_most_gold_phrases(model):
    tree, gold = TREES[2], brackets(MOVES[2])

    def best(start):
        return max(len(brackets(m) & gold) for m in derivations(5) if m[: len(start)] == start)

    for moves in derivations(5):
        forced = {("spinn", k): ("SHIFT", "REDUCE")[move] for k, move in enumerate(moves)}
        for k, step in enumerate(model.trace(tree, "oracle", forced=forced)["spinn"].steps):
            for move, name in enumerate(("SHIFT", "REDUCE")):
                if step.choice(name).legal:
                    assert step.choice(name).correct == (
                        best([*moves[:k], move]) == best(moves[:k])
                    )


@pytest.mark.parametrize("beam", [None, 3])
def test_forcing(model, beam):
    trace = model.trace(TREES[3], beam=beam)
    other = "SHIFT" if trace["spinn"].steps[2].action == "REDUCE" else "REDUCE"
    steps = trace.force(2, other)["spinn"].steps
    assert (steps[2].action, steps[2].forced, len(steps)) == (other, True, 13)
    with pytest.raises(ValueError, match="stack has fewer"):
        trace.force(1, "REDUCE")


@pytest.mark.parametrize("labels", [("yes", "no"), (1.5, 4.0)])
def test_pairs(labels):
    pairs = wb.Pairs(wb.Pair(TREES[k], TREES[k + 1], labels[k % 2]) for k in range(5))
    model = small(pairs)
    parsed, answers = model.parse(pairs), model.predict(pairs).iloc[:, 0]
    for side in (0, 1):
        trace = model.trace(pairs[2], side=side)
        assert [int(s.action == "REDUCE") for s in trace["spinn"].steps] == derive(
            parsed[2][side]
        ).move
        assert trace.result == pytest.approx(answers[2])
    assert model.evaluate(pairs)["brackets"] < 1


def test_crossing_arcs_are_lifted_and_gaps_refused():
    crossing = wb.Tree([*"abcd"], [3, 4, 0, 3], label=0)
    assert small([crossing]).trace(crossing, "oracle").first_disagreement != ("spinn", 0)
    with pytest.raises(wb.DataError, match=r"example 1.*gap"):
        small([crossing, wb.dependency_to_binary(crossing)])


def test_what_a_model_cannot_do_is_explained(model):
    given = small(transitions="given")
    assert given.trace(TREES[2]).can_follow == ("oracle",)
    for wrong, message in [
        (lambda: given.parse("a b"), "cannot parse"),
        (lambda: given.predict([wb.Tree(["a"])]), "has no tree"),
        (lambda: model.trace("a b", "oracle"), "needs a tree"),
        (lambda: model.loss([wb.Tree(["a"], [0])]), "no 'label'"),
        (lambda: small(tracker=None), "tracker that predicts"),
        (lambda: small(transitions="gold"), '"given" or "predicted"'),
    ]:
        with pytest.raises(ValueError, match=message):
            wrong()


def test_it_learns_to_parse_and_classify_and_survives_saving(tmp_path):
    data = wb.dataset("reviews", size=600)
    dev = data.dev[:100]
    model = wb.SPINN(data.train, 24, tracker=16, transitions="predicted", head=wb.Classify())
    wb.train(model, data.train, dev, epochs=6, lr=0.02, progress=False)
    scores = model.evaluate(dev)
    assert scores["brackets"] > 0.9
    assert scores["accuracy"] > model.majority_score(data.train, dev) + 0.15
    model.save(tmp_path / "spinn.wb")
    for twin in (wb.load(tmp_path / "spinn.wb"), copy.deepcopy(model)):
        assert type(twin) is wb.SPINN
        assert twin.predict(dev).equals(model.predict(dev))
    text = "The soup was very bland."
    assert model.inspect(text).prediction == model.trace(text).result
