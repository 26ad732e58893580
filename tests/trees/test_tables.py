import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from workbench.trees.words import _parts, tokenise

WORDS = [["Good", ",", "really", "."], ["It", "is", "n't"]]


def read(content, **options):
    return wb.read_text(content, **{"text": "sentence", "label": "class"} | options)


@pytest.mark.parametrize(
    "text",
    [
        'sentence,class\n"Good, really.",1\nIt isn\'t,0\n',
        "\ufeffSentence ;CLASS\r\nGood, really.;1\r\n;\r\nIt isn’t; 0\r\n;\r\n",
        "class\tsentence\t\r1\tGood, really.\t\r0\tIt isn't\t",
        "sep=|\nsentence|class\nGood, really.|1\nsentence|class\nIt isn't|0\n",
        'Sentence,,\n"Made in May, 2024",,\n\n,sentence,class\n,"Good,\nreally.",1\n,It isn\'t,0\n',
        'sentence, class\n "Good, really.", １\nIt isn\'t, 0\n',
    ],
)
def test_tables_as_people_save_them(text):
    trees = read(text)
    assert [tree.words for tree in trees] == WORDS
    assert (trees.labels, trees[0].heads) == ([1, 0], None)


def test_a_table_without_a_header_is_read_by_column_number():
    trees = read("1\tGood, really.\n0\tIt isn't\n", text=1, label=0)
    assert ([tree.words for tree in trees], trees.labels) == (WORDS, [1, 0])


@pytest.mark.parametrize(
    "cells",
    [("1,200.5", "-3.5"), ("1.200,5", "-3,5"), ("1\xa0200,5", "−3,5"), ("1200.50", "-3.500")],
)
def test_scores_in_any_clear_spelling(cells):
    assert read("sentence;class\na;{}\nb;{}\n".format(*cells)).labels == [1200.5, -3.5]


def test_one_column_of_sentences_may_hold_commas():
    assert [t.words for t in read("sentence\nGood, really.\nIt isn't\n", label=None)] == WORDS


def test_other_columns_go_to_meta_and_ids_stay_text():
    trees = read("ID;sentence;class;weight;zip\n10;null;NA;0,5;007\n11;N/A;None;n/a;010\n")
    assert (trees[0].words, trees.labels, trees[0].id) == (["null"], ["NA", "None"], "10")
    assert [(tree.meta["weight"], tree.meta["zip"]) for tree in trees] == [
        (0.5, "007"),
        (None, "010"),
    ]
    assert trees.meta["text"].tolist() == ["null", "N/A"]


@pytest.mark.parametrize("last", ["Fine", 'Just 6"'])
def test_a_bare_quote_in_a_tsv_swallows_no_rows(last):
    trees = read(f'sentence\tclass\n" Mind the step\ta\nGo\tb\n{last}\tc\n')
    assert (trees.labels, trees[0].words[0]) == (["a", "b", "c"], '"')


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Fine,a\nGood, really,b\n", "line 3: the row has 3 cells"),
        ('"Never closed,a\nFine,b\n', "line 2: a quoted cell does not end"),
        ("Fine,a\n,b\n", "line 3: the row has no sentence"),
        ("Fine,a\nGood,#REF!\n", 'line 3: the sentence has no "class"'),
        ("Fine,1.5\nGood,NaN\n", 'line 3: the sentence has no "class"'),
        ('Fine,"3,5"\nGood,1.200\n', "line 3: .*decimals or thousands"),
        ("", "line 1: the table has a header, but no rows"),
    ],
)
def test_a_bad_row_is_named(rows, message):
    with pytest.raises(wb.ReadError, match=message):
        read("sentence,class\n" + rows)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("words,class", 'no column "sentence". There are "words"'),
        ("sentence,sentence", "2 columns"),
    ],
)
def test_a_bad_header_is_named(header, message):
    with pytest.raises(wb.ReadError, match=message):
        read(header + "\na,b\n")


def test_labels_that_look_alike_are_pointed_out():
    with pytest.warns(UserWarning, match='"Yes", "yes" look alike'):
        assert read("sentence,class\na,Yes\nb,yes\nc,no\n").labels == ["Yes", "yes", "no"]


def test_a_workbook_is_searched_for_the_sheet_with_the_table(tmp_path):
    path, book = tmp_path / "mine.xlsx", openpyxl.Workbook()
    book.active.append(["Notes on the data"])
    sheet = book.create_sheet("May")
    for row in [
        ["Survey"],
        [],
        [None, "Sentence", "Class"],
        [None, "Good, really.", 1.0],
        [None, 42, "0"],
    ]:
        sheet.append(row)
    book.save(path)
    trees = wb.read(path, text="sentence", label="class")
    assert ([tree.words for tree in trees], trees.labels) == ([WORDS[0], ["42"]], [1, 0])

    book.copy_worksheet(sheet).title = "June"
    book.save(path)
    with pytest.raises(wb.ReadError, match='"May", "June" all have a table'):
        wb.read(path, text="sentence")
    assert len(wb.read(path, text="sentence", sheet="June")) == 2


def test_words_are_split_as_in_english_treebanks():
    words = tokenise("“Dr. Lee can’t pay $3.50,” I said. Sorry (really)!")
    assert " ".join(words) == '" Dr. Lee ca n\'t pay $ 3.50 , " I said . Sorry ( really ) !'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "See https://a.org/b_(c)?d=1&e, or www.a.org.",
            "See https://a.org/b_(c)?d=1&e , or www.a.org .",
        ),
        ("Mail <jo.lee@a-b.co.uk>.", "Mail < jo.lee@a-b.co.uk > ."),
        ("Fine :) or not:-( really!!!👍🏽", "Fine :) or not :-( really !!! 👍🏽"),
        ("A well-fed non-native and/or e-mail", "A well - fed non-native and / or e-mail"),
        ("AT&T’s U.S. arm cannot, dont", "AT&T 's U.S. arm can not , do nt"),
        ("At 7:30pm on 5/18/2001, 1,200.50", "At 7:30 pm on 5/18/2001 , 1,200.50"),
        ("It ended.Then ‘we’ left...", "It ended . Then ' we ' left ..."),
        ("यह नहीं है।", "यह नहीं है ।"),
    ],
)
def test_web_text_is_split_as_in_ewt(text, words):
    assert tokenise(text) == words.split()


@given(st.lists(st.sampled_from([*"\"'`.,!( )-a1é\n", "''", "n't", "cannot", "..."])).map("".join))
def test_splitting_into_words_loses_no_character(text):
    words = tokenise(text)
    assert all(words)
    assert "".join(words) == "".join(text.split())


def test_other_spellings_of_a_class_are_that_class():
    assert wb.read_text("text,label\na,caf\u00e9\nb,cafe\u0301\n").labels == ["café"] * 2
    assert repr(wb.read_text("text,label\na,1.0\nb,\nc,0.0\n").labels) == "[1, None, 0]"


@pytest.mark.parametrize("text", ["text,label\nGood.,1\n", "Good.\n", "(1 (2 So) (0 dull))\n"])
def test_a_markdown_fence_is_not_data(text):
    assert list(wb.read_text(f"\n```text\n{text}```\n")) == list(wb.read_text(text))


def test_only_words_that_nltk_leaves_whole_are_kept_from_it(data_dir):
    from nltk.tokenize import NLTKWordTokenizer

    split = NLTKWordTokenizer().tokenize
    seen = {word for tree in wb.dataset("ewt").dev for word in tree.text.split() if word.isalpha()}
    for word in seen | {"Cannot", "gimme", "lemme", "gonna", "wanna", "GOTTA"}:
        assert list(_parts(word)) == split(word)
