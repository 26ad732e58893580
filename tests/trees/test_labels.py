import numpy as np
import pandas as pd
import pytest

import workbench as wb

TEXT = """\
# sent_id = s1
# mood = glad
# stars = 5
1\tGood\t_\tADJ\t_\t_\t2\tamod\t_\tTone=2
2\tfilm\t_\tNOUN\t_\t_\t0\troot\t_\tSpaceAfter=No|Tone=1

# sent_id = s2
# mood = sad
1\tSo\t_\tADV\t_\t_\t2\tadvmod\t_\t_
2\tdull\t_\tADJ\t_\t_\t0\troot\t_\tTone=-1

"""


@pytest.fixture
def trees():
    return wb.read_text(TEXT)


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "labels.csv").write_bytes(text.encode())
        return tmp_path / "labels.csv"

    return save


def test_a_comment_labels_each_tree():
    assert wb.read_text(TEXT, label="mood").labels == ["glad", "sad"]


def test_a_missing_comment_is_an_error_unless_asked_for_afterwards(trees):
    with pytest.raises(wb.ReadError, match='line 7: the sentence has no "stars"'):
        wb.read_text(TEXT, label="stars")
    assert trees.with_labels("stars").labels == [5, None]


def test_an_unknown_key_lists_the_known_ones():
    with pytest.raises(wb.ReadError, match=r'"sent_id", "mood", "stars".*"tag".*"Tone"'):
        wb.read_text(TEXT, label="colour")


@pytest.mark.parametrize(
    ("key", "nodes"),
    [("Tone", [[2, 1], [None, -1]]), ("UPOS", [["ADJ", "NOUN"], ["ADV", "ADJ"]])],
)
def test_a_token_column_labels_the_nodes_and_a_tree_as_its_root(key, nodes):
    trees = wb.read_text(TEXT, label=key)
    assert [tree.node_labels for tree in trees] == nodes
    assert trees.labels == [labels[1] for labels in nodes]
    assert trees.to_conllu() == TEXT


@pytest.mark.parametrize(
    "source",
    [
        [1, 0],
        np.array([1, 0]),
        pd.Series([1, 0], index=[7, 3]),
        pd.Series({"s2": 0, "s1": 1}),
        {"s2": 0, "s1": 1, "s3": 5},
        pd.DataFrame({"sent_id": ["s2", "s1"], "grade": [0, 1]}),
        pd.DataFrame({"label": [0, 1], "note": ["a", "b"]}, index=["s2", "s1"]),
        pd.DataFrame({"grade": [1, 0]}),
        lambda tree: int("Good" in tree.words),
    ],
)
def test_labels_from_python(trees, source):
    labels = trees.with_labels(source).labels
    assert (labels, type(labels[0])) == ([1, 0], int)
    assert trees.labels == [None, None]


@pytest.mark.parametrize(
    "text",
    [
        "sent_id,label\ns2,neg\ns9,pos\ns1,pos\n",
        "\ufeffMy labels;\r\n;\r\nLabel ; Sentence ID\r\nneg ; s2\r\n\r\npos;s1\r\n",
        ",which,polarity\n0,s2,neg\n1,s1,pos\n",
        "s9\tneg\ns2\tneg\ns1\tpos\n",
        "id,text,label\ns2,So dull,neg\ns1,Good film,pos\n",
        "pos\nneg\n",
        "polarity\npos\nneg\n",
        "pos ||| Good film\nneg ||| So dull\n",
    ],
)
def test_label_files_as_people_save_them(trees, saved, text):
    assert trees.with_labels(saved(text)).labels == ["pos", "neg"]
    assert wb.read_text(TEXT, label=str(saved(text))).labels == ["pos", "neg"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sent_id,label\ns1,a\n", 'no label for 1 of 2 sentences: "s2"'),
        ("sent_id,label\ns1,a\ns2,b\ns1,c\n", 'line 4: sentence "s1" has two labels'),
        ("sent_id,a,b\ns1,1,2\ns2,3,4\n", "say which column"),
        ("label\na\nb\nc\n", "3 labels for 2 sentences"),
        ("sent_id,label\ns1,3.5\ns2,about 4\n", 'line 3: .*"about 4" is not a plain number'),
        ("sent_id;label\ns1;1,200\ns2;7\n", "line 2: .*decimals or thousands"),
    ],
)
def test_a_table_that_does_not_fit_says_why(trees, saved, text, message):
    with pytest.raises(wb.ReadError, match=message):
        trees.with_labels(saved(text))


def test_the_column_can_be_chosen(trees, saved):
    assert trees.with_labels(saved("id,a,b\ns2,1,2\ns1,3,4\n"), column="B").labels == [4, 2]
    assert trees.with_labels(saved("s2,1,2\ns1,3,4\n"), column=1).labels == [3, 1]


def test_sentences_without_ids_are_joined_on_their_numbers(saved):
    trees = wb.read_text("a\tX\t0\n\nb\tX\t0\n")
    assert trees.with_labels(saved("id,label\n2,B\n1,A\n")).labels == ["A", "B"]
    with pytest.raises(wb.ReadError, match="no sent_id to join on"):
        trees.with_labels(saved("id,label\nx,B\ny,A\n"))


def test_labels_that_cannot_be_matched_are_refused(trees):
    with pytest.raises(ValueError, match="3 labels for 2 examples"):
        trees.with_labels([1, 2, 3])
    clash = wb.Treebank([trees[0], trees[1].replace(meta={"sent_id": "s1"})])
    with pytest.raises(ValueError, match='two sentences have the id "s1"'):
        clash.with_labels({"s1": 1})
