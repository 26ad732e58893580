import copy

import numpy as np
import pytest
import torch

import workbench as wb
from tests.transitions.samples import ArcEager, everything, hidden, lively, random_trees, tutorial
from workbench.transitions.decoding import Network
from workbench.transitions.targets import choose_target
from workbench.trees.shape import is_projective

TREES = random_trees(24)
QUIET = {"progress": False, "diagnose": False}
WORD = [wb.Fixed("input.word", 4)]


def small_parser(trees, *args, **options):
    return wb.Parser(trees, *args, width=16, dropout=0, device="cpu", kernels="torch", **options)


def test_the_default_parser_learns_its_trees_and_is_saved(tmp_path):
    trees = random_trees(8, projective=False, longest=6)
    parser = small_parser(trees)
    assert parser.components[-1].system == "lazy-swap"
    run = wb.train(parser, trees, epochs=70, lr=0.05, average=0, **QUIET)
    assert run.options.batch_size == 8
    assert parser.evaluate(trees)["las"] > 0.9
    parser.save(tmp_path / "parser.wb")
    for twin in (wb.load(tmp_path / "parser.wb"), copy.deepcopy(parser)):
        assert type(twin) is wb.Parser
        twin.kernels = "torch"
        assert list(twin.parse(TREES)) == list(parser.parse(TREES))


def test_a_pipeline_clips_its_gradients_unless_told_otherwise_but_a_parser_does_not():
    pipeline = wb.Pipeline([wb.Component("tagger", "tagger", WORD, wb.Linear(4))], TREES)
    assert wb.Run(pipeline, TREES).options.clip == 5
    assert wb.Run(pipeline, TREES, clip=0).options.clip == 0
    assert wb.Run(small_parser(TREES), TREES).options.clip == 0


def test_targets_pretrain_in_order_and_then_mix():
    first, second = wb.Target("a", pretrain=0.1), wb.Target("b", pretrain=0.2, share=3)
    drawn = {
        p: [choose_target([first, second], p, s) for s in range(400)] for p in (0.05, 0.2, 0.5)
    }
    assert drawn[0.05] == [first] * 400 and drawn[0.2] == [second] * 400
    assert 70 < drawn[0.5].count(first) < 130


def test_pretraining_leaves_the_parser_alone_until_it_is_over():
    pipeline = lively(tutorial(), TREES, targets=[wb.Target("tagger", pretrain=0.5), wb.Target()])
    weight, moved = pipeline.weights.at("parser/logits").weight, []
    before = weight.clone()

    class Watch(wb.Callback):
        def on_epoch(self, run):
            moved.append(not torch.equal(weight, before))

    wb.train(pipeline, TREES, epochs=2, batch_size=4, callbacks=[Watch()], **QUIET)
    assert moved == [False, True]


def test_predicted_unrolling_is_taught_along_the_models_own_way():
    target = wb.Target({"parser": 5}, predicted=["tagger", "parser"])
    pipeline = lively(everything("arc-hybrid"), TREES, targets=[target]).eval()
    tree = max(TREES, key=len)
    steps = pipeline.trace(tree)["parser"].steps
    assert any(step.disagrees for step in steps)
    chances = [sum(c.probability for c in step.choices if c.correct) for step in steps]
    assert pipeline.loss([tree]).item() == pytest.approx(-np.log(chances).mean(), rel=1e-4)


def test_a_roll_out_chooses_by_the_scores_that_its_replay_has_under_dropout(monkeypatch):
    shared, cell = wb.Dropout(0.3).shared("twice"), wb.LSTM(5, every_word=True, dropout=0.3)
    read = [wb.Linked("tagger", features="stack.focus"), wb.Fixed("stack.word", 3)]
    network = shared >> cell >> wb.Dropout(0.3, per="tree") >> shared >> wb.Dropout(0.2, per="node")
    components = [
        wb.Component("tagger", "tagger", [WORD[0] >> wb.Dropout(0.3, per="node")], cell),
        wb.Component("parser", "arc-hybrid", read, network),
    ]
    pipeline = lively(components, TREES, targets=[wb.Target(predicted=["tagger", "parser"])])
    scores, sentences, stepped = Network.scores, [], []

    def watched(network, state, *rest):
        sentences.append(state.sentence)
        stepped.append(scores(network, state, *rest))
        return stepped[-1]

    monkeypatch.setattr(Network, "scores", watched)
    batch = next(pipeline.encode(TREES).batches([range(len(TREES))], seed=0))
    found = {}
    for dropout in (True, False):
        sentences.clear(), stepped.clear()
        replayed, weights = pipeline._prepared(batch, dropout)
        run = pipeline.run(pipeline._logits(weights), replayed, dropout=dropout)
        found[dropout] = np.concatenate(stepped)[np.concatenate(sentences).argsort(kind="stable")]
        assert np.allclose(found[dropout], run.results[-1])
    assert not np.allclose(found[True], found[False], atol=0.1)


def test_a_resumed_run_ends_with_the_same_weights(tmp_path):
    targets = [wb.Target("tagger", pretrain=0.2), wb.Target(predicted="parser")]
    whole, first, second = (
        lively(tutorial("arc-hybrid"), TREES, targets=targets) for _ in range(3)
    )
    options = {"epochs": 2, "batch_size": 6, **QUIET}

    class Stop(wb.Callback):
        def on_epoch(self, run):
            run.stop()

    wb.train(whole, TREES, **options)
    run = wb.train(first, TREES, checkpoint=tmp_path / "run.wb", callbacks=[Stop()], **options)
    assert run.status == "stopped"
    wb.train(second, TREES, checkpoint=tmp_path / "run.wb", resume=True, **options)
    torch.testing.assert_close(second.state_dict(), whole.state_dict())


def test_a_users_system_trains_and_loads_with_its_components(tmp_path):
    pipeline = lively(tutorial(ArcEager()), TREES)
    run = wb.train(pipeline, TREES, TREES[:4], epochs=3, lr=0.05, progress=False)
    assert run.history["loss"].is_monotonic_decreasing
    assert "REDUCE" in pipeline.actions["parser"]
    assert all(tree.heads.count(0) == 1 for tree in pipeline.parse(TREES))
    pipeline.save(tmp_path / "eager.wb")
    with pytest.raises(wb.LoadError, match="design="):
        wb.load(tmp_path / "eager.wb")
    loaded = wb.load(tmp_path / "eager.wb", design=tutorial(ArcEager()))
    assert list(loaded.parse(TREES)) == list(pipeline.parse(TREES))


def test_changed_trees_are_counted():
    trees = [*random_trees(20, projective=False), wb.Tree(["a", "b"], [0, 0])]
    crossing = sum(not is_projective(tree.heads) for tree in trees)
    parser = small_parser(trees, "arc-standard")
    assert parser.projectivised == {"parser": crossing + 1}
    assert f"{crossing + 1} training trees" in repr(parser)
    assert small_parser(trees, "swap").projectivised == {"parser": 1}


def test_morphology_is_predicted_with_the_tag():
    trees = [
        t.replace(feats=["Number=Sing" if tag == "N" else None for tag in t.tags]) for t in TREES
    ]
    parser = small_parser(trees, morphology=True)
    for tree in parser.parse([tree.words for tree in trees]):
        assert [bool(feats) for feats in tree.column("feats")] == [tag == "N" for tag in tree.tags]
    assert list(parser.evaluate(trees)) == ["upos", "feats", "uas", "las", "loss"]


def test_given_tags_are_read_only_when_asked_for():
    features = [wb.Fixed("stack.tag stack(1).tag input.tag", 4)]
    components = [wb.Component("parser", "arc-standard", features, hidden(4))]
    with pytest.raises(wb.BlockTypeError, match="given_tags=True"):
        wb.Pipeline(components, TREES)
    pipeline = lively(components, TREES, given_tags=True)
    retagged = [tree.replace(tags=["N"] * len(tree)) for tree in TREES]
    assert [t.heads for t in pipeline.parse(retagged)] != [t.heads for t in pipeline.parse(TREES)]
    with pytest.raises(wb.DataError, match="word 1 of sentence 0 has none"):
        pipeline.parse("Owls hoot")


def test_pretrained_vectors_and_known_words(tmp_path):
    vectors = wb.Vectors(["owl", "3.14"], np.eye(2, dtype=np.float32))
    features = [
        wb.Fixed("input.word", vectors=vectors, freeze=True),
        wb.Fixed("input.known-word", 2),
    ]
    wb.Pipeline([wb.Component("t", "tagger", features)], TREES, kernels="torch").save(
        tmp_path / "t.wb"
    )
    inputs = wb.load(tmp_path / "t.wb").double().trace(["3.14", "zebra"])["t"].activations["input"]
    assert inputs[0, :2].tolist() == [0, 1] and inputs[0, 2:].any() and not inputs[1, 2:].any()


def test_scores_are_those_of_the_official_scorer(require, data_dir, tmp_path):
    require("udtools")
    from udtools.udeval import evaluate, load_conllu_file

    gold = wb.read(data_dir / "ud-english-ewt" / "en_ewt-ud-dev.conllu.gz")[:300]
    parser = wb.Parser.english(device="cpu")
    gold.write(tmp_path / "gold.conllu")
    parser.parse(gold).write(tmp_path / "ours.conllu")
    official = evaluate(
        *(load_conllu_file(str(tmp_path / f"{n}.conllu")) for n in ("gold", "ours"))
    )
    scores = parser.evaluate(gold)
    for name in ("upos", "uas", "las"):
        assert 0.8 < scores[name] == pytest.approx(official[name.upper()].f1)


def test_the_bundled_parser_gives_trees_that_a_classifier_takes():
    tree = wb.Parser.english(device="cpu").parse("The owl didn't see a mouse.")
    assert tree.words == ["The", "owl", "did", "n't", "see", "a", "mouse", "."]
    assert tree.heads == [2, 5, 5, 5, 0, 7, 5, 5]
    assert tree.relations == ["det", "nsubj", "aux", "advmod", "root", "det", "obj", "punct"]
    design = wb.Embed("word", 4) >> wb.ChildSumTreeLSTM(4) >> wb.Root() >> wb.Classify()
    assert len(wb.Model(design, TREES, kernels="torch").predict([tree])) == 1


@pytest.mark.parametrize(
    ("component", "problem"),
    [
        (("tagger", [wb.Linked("later")]), "has not run by then"),
        (("tagger", [*WORD, wb.Linked("c", "hiden")], hidden(4)), "Its layers are.*hidden"),
        (("tagger", [*WORD, wb.Linked("c")]), "cannot be inferred"),
        (("tagger", [wb.Fixed("input.head.word", 4)]), "nothing has predicted arcs"),
        (("tagger", WORD, wb.LSTM(4)), "every_word=True"),
        (("arc-standard", WORD, wb.BiLSTM(4, every_word=True)), "reads its later steps"),
    ],
)
def test_designs_that_do_not_fit(component, problem):
    with pytest.raises(wb.BlockTypeError, match=problem):
        wb.Pipeline([wb.Component("c", *component)], TREES)


def test_bad_data_and_options():
    with pytest.raises(ValueError, match="lost after a mistake"):
        wb.Pipeline(tutorial(), TREES, [wb.Target(predicted="parser")])
    with pytest.raises(ValueError, match="names 'parse'"):
        wb.Pipeline(tutorial(), TREES, [wb.Target("parse")])
    with pytest.raises(ValueError, match="no transition system 'arc-eager'"):
        wb.Parser(TREES, "arc-eager")
    with pytest.raises(wb.DataError, match="Sentence 1 has no heads"):
        wb.Parser([TREES[0], wb.Tree(["Owls", "hoot"])])
    pipeline = lively(tutorial(), TREES)
    for given, problem in [
        (" ", "is empty"),
        (["a", 3], "Sentence 1 must be"),
        ("a " * 2001, "limit"),
    ]:
        with pytest.raises(wb.DataError, match=problem):
            pipeline.parse(given)
    with pytest.raises(ValueError, match="beam must be"):
        pipeline.parse(TREES, beam=0)


def test_a_bad_word_is_reported_with_its_sentence():
    with pytest.raises(wb.DataError, match="Sentence 1: "):
        wb.Parser.english().parse([["fine"], ["a", ""]])
