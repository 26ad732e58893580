"""Unknown words, pretrained vectors and pretrained features."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import workbench as wb
from tests.blocks.examples import BATS, TREES

VECTORS = wb.Vectors(["owl", "Bats", "bats", "hawk", "owl"], np.arange(10).reshape(5, 2))


def rows(model, *words):
    """The embedding of each word, after checking that both evaluators agree on it."""
    tree = wb.Tree(words)
    recorded = model.record([tree])["words"].values
    assert_close(torch.stack(model.block("words").eval(tree)).cpu(), torch.tensor(recorded))
    return recorded.tolist()


def classifier(**options):
    words = wb.Embed("word", 2, **options).named("words")
    return wb.Model(words >> wb.BagOfWords() >> wb.Classify(), TREES)


def trained(model, data=TREES):
    wb.train(model, data, epochs=10, progress=False, diagnose=False)
    return model


def test_case_is_folded_unless_asked_not_to():
    bats, lower, unknown = rows(classifier(), "BATS", "bats", "?")
    assert bats == lower != unknown
    bats, lower, unknown = rows(classifier(lower=False), "Bats", "bats", "?")
    assert bats != lower == unknown


def test_rare_words_can_be_left_out():
    model = wb.Model(wb.Embed(width=2, min_count=2), ["a", "b", "a"])
    assert model.vocabularies["Embed"].values == ["a"]


@pytest.mark.parametrize("frozen", [False, True])
def test_training_teaches_the_unknown_row_what_rare_words_mean(frozen):
    common = [wb.Tree([word], [0], label="common") for word in "abc" * 100]
    rare = [wb.Tree([f"name{k}"], [0], label="rare") for k in range(100)]
    # Every training word has a vector, and most other vectors are like those of the common words.
    words = [*(tree.words[0] for tree in rare), *"abc", *map(str, range(500))]
    vectors = wb.Vectors(words, [[1, 0]] * 100 + [[0, 1]] * 503)
    embed = wb.Embed("word", vectors=vectors, freeze=True) if frozen else wb.Embed("word", 8)
    for seed in range(3):
        model = wb.Model(embed >> wb.Root() >> wb.Classify(), common + rare, seed)
        wb.train(model, common + rare, epochs=6, lr=0.05, progress=False, diagnose=False)
        assert model.predict([wb.Tree(["unseen"], [0])])["p(rare)"][0] > 0.8


@pytest.mark.parametrize("freeze", [False, True])
def test_vectors_are_looked_up_as_written_and_then_in_lower_case(freeze):
    model = classifier(vectors=VECTORS, freeze=freeze)
    assert rows(model, "Bats", "bats", "BATS", "Owl") == [[2, 3], [4, 5], [4, 5], [0, 1]]
    assert model.coverage == {"words": 2 / 7}


def test_tuning_moves_the_training_words_and_keeps_the_others():
    model = classifier(vectors=VECTORS)
    before = rows(model, "owl", "hoots", "?")
    after = rows(trained(model), "owl", "hoots", "?", "hawk")
    assert all(old != new for old, new in zip(before, after, strict=False))
    assert after[1] != after[2]
    assert after[3] == [6, 7]
    assert VECTORS["owl"].tolist() == [0, 1]


def test_a_word_with_a_vector_learns_when_later_data_has_it():
    model = trained(classifier(vectors=VECTORS), [wb.Tree(["hawk"], label="calm")])
    assert rows(model, "hawk") != [[6, 7]]


def test_frozen_vectors_stay_but_the_unknown_row_learns():
    model = classifier(vectors=VECTORS, freeze=True)
    before = rows(model, "?")
    assert before == [VECTORS.matrix.mean(0).tolist()]
    owl, hoots, unknown = rows(trained(model), "owl", "hoots", "?")
    assert owl == [0, 1]
    assert [hoots] == [unknown] != before


def test_the_gradient_of_a_shared_unknown_row_is_that_of_the_plain_evaluator():
    words = wb.Embed("word", vectors=VECTORS, freeze=True).shared("words")
    both = wb.AllOf(words >> wb.Root(), words >> wb.ChildSumTreeGRU(3) >> wb.Root())
    model = wb.Model(both >> wb.Concat(), TREES).eval()
    plain = torch.stack([model.block().eval(tree) for tree in TREES])
    unknown = model.weights.at("words").unknown
    assert_close(*(torch.autograd.grad(found.sum(), unknown) for found in (model(TREES), plain)))


def test_vectors_that_cover_nothing_are_refused():
    with pytest.raises(wb.DataError, match="none of the training words"):
        classifier(vectors=wb.Vectors(["Eule"], [[1, 2]]))


def test_pretrained_features_reach_the_words_and_survive_saving(require, tmp_path):
    transformers, pieces = require("transformers"), ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "bats"]
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.BertConfig(vocab_size=6, intermediate_size=4, **sizes)
    encoder = transformers.BertModel(config).eval()
    encoder.save_pretrained(tmp_path)
    (tmp_path / "vocab.txt").write_text("\n".join([*pieces, "[MASK]"]))

    words = wb.Binarise() >> wb.Pretrained(tmp_path).named("words")
    model = wb.Model(words >> wb.NaryTreeLSTM(2) >> wb.Root() >> wb.Classify(), TREES)
    features = torch.tensor(trained(model).record([BATS])["words"].values)
    expected = encoder(torch.tensor([[2, 4, 1, 1, 1, 3]])).last_hidden_state[0, 1:-1]
    assert_close(features, torch.cat([expected, torch.zeros(3, 4)]), atol=1e-3, rtol=1e-3)
    assert "whole sentence" in model.inspect(BATS).notes[0]
    model.save(tmp_path / "model.wb")
    assert wb.load(tmp_path / "model.wb").predict(TREES).equals(model.predict(TREES))
