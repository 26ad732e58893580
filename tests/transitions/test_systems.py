from functools import cache

import numpy as np
import pytest

import workbench as wb
from tests.transitions.samples import ArcEager, random_trees, rebuilt
from workbench.transitions.gold import projectivise
from workbench.trees.shape import is_projective

OWL = wb.Tree(
    ["The", "owl", "saw", "a", "mouse"],
    [2, 3, 0, 5, 3],
    relations=["det", "nsubj", "root", "det", "obj"],
    tags=["DET", "NOUN", "VERB", "DET", "NOUN"],
)
PARSERS = [wb.ArcStandard(), wb.ArcHybrid(), wb.Swap(), wb.Swap(lazy=True)]


def assert_rebuilds(system, trees):
    found = rebuilt(system, trees)
    assert found["heads"] == [head for tree in trees for head in tree.heads]
    assert found["relation"] == [relation for tree in trees for relation in tree.relations]


@pytest.mark.parametrize("system", [*PARSERS, ArcEager()], ids=lambda system: system.name)
def test_oracles_rebuild_random_trees(system):
    assert_rebuilds(system, random_trees(300, projective=system.projective, longest=30))


@pytest.mark.parametrize("system", PARSERS, ids=lambda system: system.name)
def test_oracles_rebuild_latin(system, data_dir):
    trees = wb.read(data_dir / "ud-latin-perseus" / "la_perseus-ud-train.conllu.gz")
    projective = trees.filter(lambda tree: is_projective(tree.heads))
    assert len(projective) < 0.7 * len(trees)
    assert_rebuilds(system, projective if system.projective else trees)


def test_the_textbook_derivations():
    assert " ".join(wb.ArcStandard().derive(OWL)) == (
        "SHIFT SHIFT LEFT_ARC(det) SHIFT LEFT_ARC(nsubj) SHIFT SHIFT LEFT_ARC(det) "
        "RIGHT_ARC(obj) RIGHT_ARC(root)"
    )
    assert wb.ArcHybrid().derive(OWL)[:4] == ["SHIFT", "LEFT_ARC(det)", "SHIFT", "LEFT_ARC(nsubj)"]
    assert wb.Tagger().derive(OWL) == [f"TAG({tag})" for tag in OWL.tags]
    assert wb.ShiftOnly(right_to_left=True).start(OWL).do("SHIFT").stack == ["ROOT", "mouse"]


def test_the_lazy_oracle_swaps_less():
    trees = random_trees(4, projective=False, longest=20)
    eager, lazy = (sum(s.derive(tree).count("SWAP") for tree in trees) for s in PARSERS[2:])
    assert 0 < lazy < eager


def lifted_one_at_a_time(parents):
    def ancestors(word):
        return [] if word < 0 else [word, *ancestors(parents[word])]

    def crosses(word):
        between = range(*sorted((word, parents[word])))
        return parents[word] >= 0 and any(parents[word] not in ancestors(w) for w in between)

    while crossing := list(filter(crosses, range(len(parents)))):
        word = max(crossing, key=lambda word: len(ancestors(word)))
        parents[word] = parents[parents[word]]
    return parents


def test_projectivising_lifts_the_deepest_crossing_dependent_first():
    assert projectivise([2, 3, -1, 2]) == [2, 2, -1, 2]
    for tree in random_trees(200, projective=False, longest=14):
        lifted = projectivise(tree.parents.tolist())
        assert lifted == lifted_one_at_a_time(tree.parents.tolist())
        assert is_projective([parent + 1 for parent in lifted]) and lifted.count(-1) == 1


def hybrid_moves(stack, front, size):
    """Arc-hybrid on plain tuples: each legal move's next state, and its arc."""
    moves = {}
    if front < size:
        moves["SHIFT"] = ((*stack, front), front + 1, None)
    if front < size and len(stack) > 1:
        moves["LEFT_ARC"] = (stack[:-1], front, (front, stack[-1]))
    if len(stack) > 2 or (len(stack) == 2 and front == size):
        moves["RIGHT_ARC"] = (stack[:-1], front, (stack[-2], stack[-1]))
    return moves


@pytest.mark.parametrize("tree", [*random_trees(60, seed=3, longest=8)], ids=lambda tree: tree.id)
def test_the_dynamic_oracle_allows_only_moves_that_search_finds_best(tree):
    gold, random = (
        set(zip(tree.parents.tolist(), range(len(tree)), strict=True)),
        np.random.default_rng(0),
    )

    @cache
    def values(stack, front):
        return {
            move: (arc in gold) + max(values(*after).values(), default=0)
            for move, (*after, arc) in hybrid_moves(stack, front, len(tree)).items()
        }

    walk = wb.ArcHybrid().start(tree)
    while not walk.finished:
        stack, buffer = walk.state.contents()
        found = values(tuple(stack), len(tree) - len(buffer))
        allowed = {choice.action.partition("(")[0] for choice in walk.choices if choice.correct}
        assert set(walk.legal) == found.keys()
        assert allowed == {move for move, value in found.items() if value == max(found.values())}
        walk.do(str(random.choice(walk.legal)))


@pytest.mark.parametrize("system", PARSERS[:3], ids=lambda system: system.name)
def test_any_legal_moves_give_one_tree_and_the_right_children(system):
    random = np.random.default_rng(0)
    for size in [1, 2, 5, 12, 12, 20]:
        walk, words = system.start(["w"] * size), np.arange(size)
        while not walk.finished:
            walk.do(str(random.choice(walk.legal)))
        heads, state = [head - 1 for head in walk.tree().heads], walk.state
        assert heads.count(-1) == 1
        for word in range(size):
            children = [w for w in range(size) if heads[w] == word]
            siblings = [w for w in range(size) if heads[w] == heads[word]]
            assert state.child(words, False)[word] == min(
                (w for w in children if w < word), default=-2
            )
            assert state.child(words, True)[word] == max(
                (w for w in children if w > word), default=-2
            )
            assert state.sibling(words, False)[word] == max(
                (w for w in siblings if w < word), default=-2
            )
            assert state.sibling(words, True)[word] == min(
                (w for w in siblings if w > word), default=-2
            )


def test_stepping_by_hand():
    walk = wb.ArcStandard().start("Owls hoot").do("SHIFT", "SHIFT", "LEFT_ARC(nsubj)")
    assert (walk.stack, walk.buffer, walk.legal) == (["ROOT", "hoot"], [], ["RIGHT_ARC"])
    with pytest.raises(ValueError, match=r"Step 3, SHIFT\. Illegal: the buffer is empty"):
        walk.do("SHIFT")
    with pytest.raises(ValueError, match=r"no action 'shift'\. It has SHIFT"):
        walk.do("shift")
    with pytest.raises(ValueError, match="needs a gold tree"):
        walk.follow()
    assert walk.undo().arcs == []
    tree = walk.do("RIGHT_ARC(obj)", "RIGHT_ARC(root)").tree()
    assert (tree.heads, tree.relations) == ([0, 1], ["root", "obj"])


def test_a_student_is_told_why():
    walk = wb.ArcStandard().start(OWL).do("SHIFT", "SHIFT")
    assert walk.oracle == "LEFT_ARC(det)"
    assert walk.explain("LEFT_ARC").startswith("Right: “owl” is the gold head of “The”")
    assert "relation of “The” is det" in walk.explain("LEFT_ARC(obj)")
    assert "gold head of “owl” is “saw”, not “The”" in walk.explain("RIGHT_ARC")
    assert "LEFT_ARC comes first" in walk.explain("SHIFT")
    chain = wb.ArcStandard().start(wb.Tree(["a", "b", "c"], [0, 1, 2])).do("SHIFT", "SHIFT")
    assert "too early: “b” would leave the stack before it has “c”" in chain.explain("RIGHT_ARC")


def test_an_oracle_trace_can_be_forced_off_its_way():
    trace = wb.ArcHybrid().trace(OWL)
    assert trace.result == OWL and trace.first_disagreement is None
    assert sorted(trace.tracks[0].arcs()) == sorted(trace.gold_arcs)
    forced = trace.force(1, "SHIFT")
    assert forced.first_disagreement == ("arc-hybrid", 1)
    assert forced.to_frame()["forced"].tolist() == [step == 1 for step in range(10)]
    assert forced.result.heads[1:] == OWL.heads[1:] and forced.result.heads[0] != 2
    crossing = wb.ArcStandard().trace(wb.Tree(["a", "b", "c", "d"], [3, 4, 0, 3]))
    assert "“b” another head" in crossing.notes[0]
