import re
from collections import Counter

import pytest

import workbench as wb
from workbench.bundled import bundled
from workbench.trees.catalogue import catalogue
from workbench.vectors import vector_catalogue

SAMPLES = bundled("datasets") / "samples"


def test_every_entry_has_licence_credit_and_hashes():
    for entry in catalogue() + vector_catalogue():
        assert entry.licence and entry.credit
        assert entry.synthetic == ("Synthetic" in entry.description)
        only_generated = entry.name in ("reviews", "addition")
        assert only_generated or (entry.files and entry.url.startswith("https://"))
        assert all(re.fullmatch("[0-9a-f]{64}", digest) for digest in entry.files.values())
    assert not any(entry.hash_checked for entry in vector_catalogue())


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("imdb", {}, "choose from reviews"),
        ("sst", {"size": 5}, "no size"),
        ("reviews", {"size": 0}, "1 or more"),
    ],
)
def test_a_wrong_request_is_explained(name, options, message):
    with pytest.raises(ValueError, match=message):
        wb.dataset(name, **options)


def test_the_sample_files_load():
    assert set(wb.read(SAMPLES / "moods.conllu", label="mood").labels) == {
        "statement",
        "question",
        "command",
    }
    assert wb.read(SAMPLES / "phrases.mrg")[0].tags[:3] == ["DT", "JJ", "NN"]
    assert wb.read(SAMPLES / "sentiment.txt").labels == [1, 4]
    assert len(wb.read(SAMPLES / "sentences.csv", text="sentence", label="class")) == 4
    assert wb.read_vectors(SAMPLES / "words.vec").nearest("owl")["word"][0] == "hawk"


@pytest.mark.parametrize(
    ("name", "sizes", "words", "classes", "first_dev_label"),
    [
        ("sst", [8544, 1101, 2210], 163_563, 5, 3),
        ("trec", [4952, 500, 500], 51_120, 6, "description"),
        ("cr", [3020, 378, 372], 56_692, 2, "positive"),
        ("ewt", [12544, 2001, 2077], 204_577, 5, "weblog"),
        ("gum", [9521, 1341, 1285], 164_020, 11, "frag"),
        ("atis", [4274, 572, 586], 48_655, 1, None),
    ],
)
def test_real_sets(data_dir, name, sizes, words, classes, first_dev_label):
    data = wb.dataset(name)
    assert [len(data.train), len(data.dev), len(data.test)] == sizes
    assert sum(map(len, data.train)) == words
    assert len(set((data.train + data.dev + data.test).labels)) == classes
    assert data.dev[0].label == first_dev_label
    if name == "sst":
        assert {label for tree in data.dev for label in tree.node_labels} == set(range(5))
    if name == "trec":
        assert data.dev[0].words[-1] == "?"
        asked = Counter((tree.words[0], tree.label) for tree in data.train).most_common(12)
        assert {("Who", "human"), ("Where", "location"), ("How", "number")} <= dict(asked).keys()


def test_sick_has_both_labels(data_dir):
    data = wb.dataset("sick")
    assert [len(data.train), len(data.dev), len(data.test)] == [4500, 500, 4927]
    assert (data.dev[0].label, data.dev[0].meta["entailment"]) == (3.6, "CONTRADICTION")
    judgments = {pair.meta["entailment"] for pair in data.train + data.dev + data.test}
    assert judgments == {"CONTRADICTION", "ENTAILMENT", "NEUTRAL"}
