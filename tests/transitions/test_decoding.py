import math

import numpy as np
import pytest
import torch

import workbench as wb
from tests.transitions.samples import everything, lively, random_trees, tutorial

TREES = random_trees(24)


@pytest.fixture(scope="module", params=["arc-standard", "swap", "arc-hybrid"])
def pipeline(request):
    return lively(everything(request.param), TREES)


def plain_loss(pipeline, trees):
    """The tutorial's pipeline in ordinary torch, a step at a time, with lists for states."""
    weights = {name.removeprefix("weights."): p for name, p in pipeline.named_parameters()}
    names, losses = pipeline.actions, {"tagger": [], "parser": []}

    def layer(path, x):
        return weights[f"{path}.weight"] @ x + weights[f"{path}.bias"]

    def link(path, x):
        return weights[f"{path}.missing"] if x is None else weights[f"{path}.weight"] @ x

    for tree in trees:
        hidden, logits = torch.zeros(6, dtype=torch.float64), {}
        for place, (word, tag) in enumerate(zip(tree.words, tree.tags, strict=True)):
            code = pipeline.vocabularies["tagger/word/Embed"].code(word.replace("3.14", "9.99"))
            joined = torch.cat([weights["tagger/word/Embed.weight"][code], hidden])
            hidden = layer("tagger/hidden/Linear", joined).tanh()
            logits[place] = layer("tagger/logits", hidden)
            losses["tagger"].append(
                -logits[place].log_softmax(0)[names["tagger"].index(f"TAG({tag})")]
            )
        stack, front, latest = [-2, -1], 0, {}
        for action in wb.ArcStandard().derive(tree):
            parts = [link("parser/Linked", logits.get(word)) for word in (front, stack[-1])]
            parts += [link("parser/Linked_2", latest.get(word)) for word in (stack[-1], stack[-2])]
            hidden = layer("parser/hidden/Linear", torch.cat(parts)).tanh()
            scores = dict(zip(names["parser"], layer("parser/logits", hidden), strict=True))
            legal = ["SHIFT"] * (front < len(tree))
            if len(stack) > 3:
                legal += [name for name in scores if "ARC" in name and "root" not in name]
            legal = legal or ["RIGHT_ARC(root)"]
            losses["parser"].append(
                torch.stack([scores[a] for a in legal]).logsumexp(0) - scores[action]
            )
            if action == "SHIFT":
                stack, front = [*stack, front], front + 1
            else:
                stack.pop(-2 if action.startswith("LEFT") else -1)
            latest[stack[-1]] = hidden
    return sum(torch.stack(each).mean() for each in losses.values()) / 2


def test_waves_give_the_loss_and_gradients_of_a_plain_loop():
    pipeline = lively(tutorial(), TREES).eval()
    ours, plain = pipeline.loss(TREES[:8]), plain_loss(pipeline, TREES[:8])
    torch.testing.assert_close(ours, plain)
    weights = list(pipeline.parameters())
    torch.testing.assert_close(
        torch.autograd.grad(ours, weights), torch.autograd.grad(plain, weights)
    )


@pytest.mark.parametrize("beam", [None, 3])
def test_a_batch_decodes_as_its_sentences_do_alone(pipeline, beam):
    together = pipeline.parse(TREES[:10], beam)
    assert list(together) == [pipeline.parse(tree, beam) for tree in TREES[:10]]
    assert all(tree.heads.count(0) == 1 for tree in together)
    assert len({tuple(tree.relations) for tree in together}) > 3


def test_a_beam_of_one_is_greedy(pipeline):
    assert list(pipeline.parse(TREES, beam=1)) == list(pipeline.parse(TREES))


def test_stepping_chooses_what_the_waves_score_highest(pipeline):
    for tree in TREES[:4]:
        trace = pipeline.trace(tree)
        assert trace.result == pipeline.parse(tree)
        assert all(s.action == s.predicted for track in trace.tracks[1:] for s in track.steps)


def log_probability(track):
    return sum(math.log(step.choice(step.action).probability) for step in track.steps)


def test_a_beam_scores_each_hypothesis_by_its_own_ancestry(pipeline):
    trace = pipeline.trace(max(TREES, key=len), beam=4)
    (winner,) = [rival for rival in trace["parser"].steps[-1].rivals if rival.wins]
    assert winner.log_probability == pytest.approx(log_probability(trace["parser"]), abs=1e-4)
    assert max(len(step.rivals) for step in trace["parser"].steps) == 4


def test_a_wide_beam_finds_the_most_probable_parse():
    trees = [wb.Tree(tree.words, tree.heads, tags=tree.tags) for tree in TREES]
    pipeline, words = lively(tutorial(), trees), ["owl", "at", "the", "night"]

    def derivations(history):
        walk = wb.ArcStandard().start(words).do(*history)
        return [d for move in walk.legal for d in derivations([*history, move])] or [history]

    def total(actions):
        forced = {("parser", step): action for step, action in enumerate(actions)}
        return log_probability(pipeline.trace(words, forced=forced)["parser"])

    best = max(derivations([]), key=total)
    assert [step.action for step in pipeline.trace(words, beam=64)["parser"].steps] == best


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_diverged_network_still_gives_trees(value):
    pipeline = lively(tutorial("swap"), TREES)
    with torch.no_grad():
        for weight in pipeline.parameters():
            weight.fill_(value)
    for beam in (None, 2):
        for tree in pipeline.parse(TREES, beam):
            assert [relation == "root" for relation in tree.relations] == [
                h == 0 for h in tree.heads
            ]
            assert tree.heads.count(0) == 1


def test_parsing_reads_only_the_words_and_keeps_the_rest(pipeline):
    parsed, bare = pipeline.parse(TREES), pipeline.parse([tree.words for tree in TREES])
    for ours, theirs in zip(parsed, bare, strict=True):
        assert (ours.heads, ours.tags, ours.relations) == (
            theirs.heads,
            theirs.tags,
            theirs.relations,
        )
    assert parsed.labels == TREES.labels
    assert [(tree.id, tree.words) for tree in parsed] == [(tree.id, tree.words) for tree in TREES]
    assert len(pipeline.parse([])) == 0


def test_links_lead_to_the_steps_that_dragnn_defines():
    tree = wb.Tree(["the", "owl", "hoot", "night"], [2, 3, 0, 3], tags=["D", "N", "V", "N"])
    trace = lively(everything("arc-standard"), [tree]).trace(tree, follow="oracle")
    actions = " ".join(step.action for step in trace["parser"].steps)
    assert actions == "SHIFT SHIFT LEFT_ARC SHIFT LEFT_ARC SHIFT RIGHT_ARC RIGHT_ARC"
    assert [step.links[0].step for step in trace["tagger"].steps] == [3, 2, 1, 0]
    assert [step.links[0].step for step in trace["again"].steps] == [2, 6, -1, 6]
    last = trace["parser"].steps[-1]
    assert [(link.track, link.step) for link in last.links] == [
        ("back", 1),
        ("back", -1),
        ("tagger", -1),
        ("parser", 6),
        ("parser", 5),
    ]
    assert {feature.name: feature.value for feature in last.features} == {
        "stack.tag": "V",
        "stack.child(-1).tag": "N",
        "input.tag": "<outside>",
        "stack.child(1).sibling(-1).label": "",
        "stack(1).child(-1).label": "<outside>",
        "stack.child(-1).head(1).word": "hoot",
        "last-action": "RIGHT_ARC",
        "last-action(1)": "SHIFT",
    }


@pytest.mark.parametrize("beam", [None, 3])
def test_forcing_keeps_the_steps_before_and_goes_on(pipeline, beam):
    trace = pipeline.trace(max(TREES, key=len), beam=beam)
    steps = trace["parser"].steps
    others = [
        (k, c.action)
        for k, s in enumerate(steps)
        for c in s.choices
        if c.legal and c.action != s.action
    ]
    place, other = next(each for each in others if each[0] > 2)
    forced = trace.force(place, other, "parser")
    taken = [step.action for step in forced["parser"].steps[: place + 1]]
    assert taken == [*(step.action for step in steps[:place]), other]
    assert forced.to_frame()["forced"].sum() == 1 and forced.result.heads.count(0) == 1
    with pytest.raises(ValueError, match="Illegal"):
        trace.force(0, "LEFT_ARC", "parser")


def test_a_trace_follows_the_oracle_only_with_a_gold_tree(pipeline):
    trace = pipeline.trace(TREES[0], follow="oracle")
    assert trace.result == TREES[0]
    assert trace["parser"].activations["output"].shape == (len(trace["parser"].steps), 5)
    typed = pipeline.trace("Owls snore.")
    assert typed.can_follow == ("model",) and typed.first_disagreement is None
    assert "snore (unknown)" in typed.to_frame()["features"][1].values()
    with pytest.raises(wb.DataError, match="needs a gold tree"):
        pipeline.trace("Owls snore.", follow="oracle")
