import pytest

import workbench as wb
from workbench.trees.source import load


def find(data_dir, pattern):
    return next(data_dir.glob(pattern + "*"))


@pytest.mark.parametrize(
    ("pattern", "sentences", "words"),
    [
        ("ud-english-ewt/en_ewt-ud-dev.conllu", 2001, 25147),
        ("ud-english-gum/en_gum-ud-dev.conllu", 1341, 23909),
        ("ud-english-atis/en_atis-ud-dev.conllu", 572, 6644),
        ("trec/trec.test.txt.conll.out", 500, 3785),
    ],
)
def test_published_treebanks_are_written_back_unchanged(data_dir, pattern, sentences, words):
    trees = wb.read(path := find(data_dir, pattern))
    assert (len(trees), sum(map(len, trees))) == (sentences, words)
    assert trees.to_conllu().encode() == load(path)


def test_every_conll_file_loads(data_dir):
    paths = list(data_dir.glob("*/*.conll*"))
    assert paths
    assert all(len(wb.read(path)) for path in paths)


def test_sst_has_a_label_on_every_node(data_dir, tmp_path):
    trees = wb.read(path := find(data_dir, "sst/dev.txt"))
    assert {label for tree in trees for label in tree.node_labels} == {0, 1, 2, 3, 4}
    trees.write(tmp_path / "dev.mrg")
    assert (tmp_path / "dev.mrg").read_bytes() == load(path)


def test_published_labels_join(data_dir):
    gum = wb.read(find(data_dir, "ud-english-gum/en_gum-ud-train"), label="s_type")
    assert gum.labels.count("decl") == 5955
    trec = wb.read(find(data_dir, "trec/trec.dev.txt.conll"), label=data_dir / "trec/trec.dev.txt")
    assert trec.labels[:2] == [0, 1]
    sick = wb.read(data_dir / "sick/dev")
    assert (len(sick), sick[0].label, sick[0].meta["entailment"]) == (500, 3.6, "CONTRADICTION")
