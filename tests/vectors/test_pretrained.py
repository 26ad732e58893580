import copy
import json
import shutil

import numpy as np
import pytest
import torch

from workbench.vectors import pretrained
from workbench.vectors.pretrained import WordFeatures

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "owl", "##s", "hoot", "elm", "[", "]"]


@pytest.fixture(scope="module")
def transformers(require):
    return require("transformers")


@pytest.fixture(scope="module")
def folder(transformers, tmp_path_factory):
    """A tiny BERT with random weights and room for 14 pieces."""
    folder = tmp_path_factory.mktemp("bert")
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(PIECES),
        hidden_size=8,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=8,
        max_position_embeddings=14,
    )
    transformers.BertModel(config).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(PIECES))
    return folder


def states(transformers, folder, pieces):
    model = transformers.AutoModel.from_pretrained(folder).eval()
    ids = torch.tensor([[PIECES.index(piece) for piece in ["[CLS]", *pieces, "[SEP]"]]])
    return model(ids).last_hidden_state[0, 1:-1].detach().numpy()


def test_a_word_is_the_mean_of_its_pieces_whatever_else_is_in_the_batch(transformers, folder):
    features = WordFeatures(folder)
    found = features([["elm"] * 7, ["Owls", "hoot"], [], ["hoot", "elm", "owl"]])
    owl, s, hoot = states(transformers, folder, ["owl", "##s", "hoot"])
    np.testing.assert_allclose(found[1], [(owl + s) / 2, hoot], atol=1e-5)
    assert [array.shape for array in found] == [(7, 8), (2, 8), (0, 8), (3, 8)]
    assert (features.width, found[0].dtype) == (8, np.float32)


def test_an_inner_layer_equals_an_encoder_cut_off_there(transformers, folder):
    cut = transformers.AutoModel.from_pretrained(folder, num_hidden_layers=1).eval()
    expected = cut(torch.tensor([[2, 5, 7, 3]])).last_hidden_state[0, 1:-1].detach()
    (found,), (last,) = (WordFeatures(folder, layer=n)([["owl", "hoot"]]) for n in (1, None))
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert not np.allclose(found, last, atol=1e-6, rtol=0)
    with pytest.raises(ValueError, match="has 2 layers, so layer cannot be 3"):
        WordFeatures(folder, layer=3)([["owl"]])


def test_a_long_sentence_is_read_in_windows(transformers, folder):
    words = ["owl", "hoot", "elm"] * 20
    (found,) = WordFeatures(folder)([words])
    np.testing.assert_allclose(found[:7], states(transformers, folder, words[:10])[:7], atol=1e-5)
    assert found.shape == (60, 8)
    assert np.abs(found).sum(axis=1).all()


def test_odd_words_keep_their_rows_and_stay_text(transformers, folder):
    (found,) = WordFeatures(folder)([["\u200b", "[SEP]", "owl hoot"]])
    pieces = states(transformers, folder, ["[", "[UNK]", "]", "owl", "hoot"])
    expected = [np.zeros(8), pieces[:3].mean(axis=0), pieces[3:].mean(axis=0)]
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_cache_is_shared_bounded_and_safe_from_callers(folder, monkeypatch):
    features = WordFeatures(folder)
    (first,) = features([["elm", "elm"]])
    expected, first[:] = first.copy(), 0
    monkeypatch.setattr(pretrained._Encoder, "_states", lambda *_: 1 / 0)
    monkeypatch.setattr(pretrained, "CACHE_BYTES", 0)
    assert np.array_equal(copy.deepcopy(features)([["elm", "elm"]])[0], expected)
    with pytest.raises(ZeroDivisionError):
        features([["elm", "elm"]])


def test_pickled_weights_are_refused(transformers, folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "model.safetensors").unlink()
    weights = transformers.AutoModel.from_pretrained(folder).state_dict()
    torch.save(weights, tmp_path / "pytorch_model.bin")
    with pytest.raises(OSError, match="safetensors"):
        WordFeatures(tmp_path)([["owl"]])


def test_an_encoder_that_would_be_partly_random_is_refused(folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    deeper = json.dumps(config | {"num_hidden_layers": 3})
    (tmp_path / "config.json").write_text(deeper, encoding="utf-8")
    with pytest.raises(ValueError, match=r"lacks 16 of its weights, such as encoder\.layer\.2"):
        WordFeatures(tmp_path)([["owl"]])


def test_a_model_that_brings_its_own_code_is_refused(folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    (tmp_path / "own.py").write_text("raise SystemExit('this ran')")
    with pytest.raises(ValueError, match="trust_remote_code"):
        WordFeatures(tmp_path)([["owl"]])


def test_minilm_knows_meaning_and_takes_any_length(transformers, data_dir):
    # data_dir marks a run with real data, which may also fetch a model.
    features = WordFeatures("sentence-transformers/all-MiniLM-L6-v2")
    dog, puppy, tax, long = features([["dog"], ["puppy"], ["tax"], ["unbelievably", "x"] * 400])
    assert np.linalg.norm(dog - puppy) < np.linalg.norm(dog - tax)
    assert long.shape == (800, features.width) == (800, 384)
    assert np.abs(long).sum(axis=1).all()
