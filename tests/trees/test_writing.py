import gzip
from pathlib import Path

import nltk
import pandas as pd
import pytest
from hypothesis import given

import workbench as wb
from tests.trees.strategies import treebanks

CASES = Path(__file__).parents[1] / "cases" / "inputs"
PHRASES = "(S (NP (DT The) (NN owl)) (VP (VBZ hoots)))"


@pytest.mark.parametrize(
    "name",
    [
        "empty-nodes.conllu",
        "multiword-ranges.conllu",
        "quote-words.conllu",
        "spaces-in-forms.conllu",
        "reordered-columns.conllup",
        "several-roots.conll",
        "sentiment-no-break-space.mrg",
        "deep-brackets.mrg",
    ],
)
def test_a_file_is_written_back_unchanged(name, tmp_path):
    trees = wb.read(CASES / name)
    trees.write(tmp_path / name)
    trees.write(tmp_path / f"{name}.gz")
    assert (tmp_path / name).read_bytes() == (CASES / name).read_bytes()
    assert gzip.decompress((tmp_path / f"{name}.gz").read_bytes()) == (CASES / name).read_bytes()


@given(treebanks())
def test_trees_made_in_python_read_back_with_their_labels(trees):
    text = trees.to_conllu()
    again = wb.read_text(text)
    assert list(again) == list(trees)
    assert again.to_conllu() == text


def test_changes_touch_only_their_own_lines():
    text = (CASES / "multiword-ranges.conllu").read_text(encoding="utf-8").split("\n\n")[1] + "\n\n"
    tree = wb.read_text(text)[0].replace(heads=[3, 1, 0], label="no")
    tree = tree.replace(meta={**tree.meta, "sent_id": "two\nlines"})
    expected = text.replace("3\tadvmod", "1\tadvmod").replace("= s2", "= two lines")
    assert wb.Treebank([tree]).to_conllu() == expected.replace("1-2", "# label = no\n1-2")


def test_other_columns_are_declared_wherever_the_file_starts():
    plus, plain = (
        wb.read(CASES / "reordered-columns.conllup"),
        wb.read(CASES / "empty-nodes.conllu"),
    )
    own = wb.Treebank([wb.Tree(["a"], [0], columns={"DEMO:TONE": ["9"]})])
    for trees in (plus[1:], plus[::-1], plus + plain, own + plain):
        again = wb.read_text(trees.to_conllu())
        assert list(again) == list(trees)
        assert again[0].column("DEMO:TONE") == trees[0].column("DEMO:TONE")


def test_brackets_keep_a_label_of_the_whole_tree(tmp_path):
    trees = wb.read_text(f"{PHRASES}\n(1 (2 So) (0 dull))").with_labels(["yes", None])
    trees.write(tmp_path / "out.mrg")
    assert list(wb.read(tmp_path / "out.mrg")) == list(trees)


@pytest.mark.parametrize(
    ("name", "tree", "message"),
    [
        ("out.conllu", wb.Tree(["a\tb"]), "has a tab"),
        ("out.mrg", wb.Tree(["a", "b"], [2, 0]), "not made of phrases"),
        ("out.mrg", wb.Tree.from_nodes(["a b", "c"], [2, 2, -1]), "the space"),
        ("out.mrg", wb.Tree.from_nodes(["a", "b", "c"], [3, 4, 3, 4, -1]), "a gap"),
        ("out.mrg", wb.read_text(PHRASES)[0].replace(node_labels=[1, 2, 3]), "either categories"),
        ("out.csv", wb.Tree(["a"]), "to_frame"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_and_the_old_file_kept(tmp_path, name, tree, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=message):
        wb.Treebank([tree]).write(tmp_path / name)
    assert (tmp_path / name).read_text() == "old"


def test_pairs_read_back_as_pairs(tmp_path):
    a, b = wb.read(CASES / "crlf.conllu")
    pairs = wb.Pairs([wb.Pair(a, b, 4.5, {"id": "1", "entailment": "YES"}), wb.Pair(b, b, 1.0)])
    pairs.write(tmp_path / "pairs.conllu")
    again = wb.read(tmp_path / "pairs.conllu")
    assert (list(again), again[0].meta, again[0].a.meta) == (list(pairs), pairs[0].meta, a.meta)


@pytest.mark.parametrize("text", [PHRASES, "(3 (2 It) (4 shines))", "(4 splendid)", "(NN owl)"])
def test_phrases_convert_as_nltk_reads_them(text):
    ours, theirs = wb.read_text(text)[0], nltk.Tree.fromstring(text)
    assert ours.to_nltk() == theirs
    assert wb.Tree.from_nltk(theirs) == ours


def test_dependencies_convert_as_nltk_reads_them():
    text = (CASES / "several-roots.conll").read_text().split("\n\n")[1]
    ours, theirs = wb.read_text(text)[0], nltk.DependencyGraph(text)
    assert list(ours.to_nltk().triples()) == list(theirs.triples())
    assert ours.to_nltk().to_conll(10) == theirs.to_conll(10)
    assert ours.to_nltk("tree") == theirs.tree()
    assert wb.Tree.from_nltk(theirs) == ours


@pytest.mark.parametrize("name", ["several-roots.conll", "deep-chain.dp", "deep-brackets.mrg"])
def test_several_roots_and_great_depth_survive_nltk(name):
    trees = wb.read(CASES / name)
    assert list(wb.Treebank.from_nltk(trees.to_nltk())) == list(trees)


@given(treebanks())
def test_trees_survive_pandas(trees):
    frame = trees.to_frame()
    assert len(frame) == sum(tree.node_count for tree in trees)
    assert list(wb.Treebank.from_frame(frame)) == list(trees)


def test_frames_from_elsewhere():
    words = {"sent_id": ["a", "a", "b"], "ID": [2, 1, 1], "FORM": ["hoot", "Owls", "Hush"]}
    frame = pd.DataFrame(words | {"HEAD": [0.0, 2.0, 0.0], "kind": ["x", "x", "y"]})
    trees = wb.Treebank.from_frame(frame, label="kind")
    assert [(t.id, t.words, t.heads, t.label) for t in trees] == [
        ("a", ["Owls", "hoot"], [2, 0], "x"),
        ("b", ["Hush"], [0], "y"),
    ]
    raw = wb.Treebank.from_frame(pd.DataFrame({"s": ["Owls hoot."], "y": [1]}), text="s", label="y")
    assert (raw[0].words, raw.labels) == (["Owls", "hoot", "."], [1])


def test_a_table_is_written_with_the_comments_that_conllu_requires():
    trees = wb.read_text("id,text\nr7,“It isn’t.”\n")
    lines = trees.to_conllu().splitlines()
    assert lines[:3] == ["# sent_id = r7", '# text = "It isn\'t."', "# text_orig = “It isn’t.”"]
    joined = [line.endswith("\tSpaceAfter=No") for line in lines[3:-1]]
    assert joined == [True, False, True, True, True, False]


def test_trees_without_ids_are_numbered_unless_others_have_one():
    tree = wb.Tree(["Owls", "hoot"], [2, 0])
    again = wb.read_text(wb.Treebank([tree, tree]).to_conllu())
    assert again[1].meta == {"sent_id": "2", "text": "Owls hoot"}
    again = wb.read_text(wb.Treebank([tree, tree.replace(meta={"id": 1})]).to_conllu())
    assert [each.id for each in again] == [None, "1"]


def test_empty_nodes_go_with_the_enhanced_graph():
    trees = wb.read(CASES / "empty-nodes.conllu") + wb.read(CASES / "multiword-ranges.conllu")

    def ids(trees):
        rows = wb.Treebank(trees).to_conllu().splitlines()
        return [row.split("\t")[0] for row in rows if "\t" in row]

    cleared = ids(tree.replace(columns={"deps": None}) for tree in trees)
    assert cleared == [name for name in ids(trees) if "." not in name] != ids(trees)


def test_brackets_with_a_comment_of_pairs_are_still_written_as_trees():
    trees = wb.read_text('# workbench.pair = {"label": 1, "meta": {}}\n(1 So)\n(0 dull)')
    assert list(wb.read_text(trees.to_conllu())) == list(trees)
