import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from workbench.transitions.language import read_features
from workbench.transitions.spelling import SPELLINGS


def test_braces_aliases_and_comments():
    text = """stack(1) { token.word child(-1) { label sibling(2).tag:"t" } }  # a comment
              input(0).suffix(length="3")"""
    assert [spec.name for spec in read_features(text)] == [
        "stack(1).word",
        "stack(1).child(-1).label",
        "t",
        "input.suffix(3)",
    ]


@pytest.mark.parametrize(
    ("marked", "problem"),
    [
        ("stack(1).^chlid(-1).label", "Did you mean child"),
        ("^word", "needs a word to start from"),
        ("input^", "what to read at input"),
        ("input.word^.tag", "nothing can follow"),
        ("stack(1^.word", 'Expected "\\)"'),
        ("stack(^-1).word", "from 0 to 100"),
        ("stack { word^", "not closed"),
        ("input.^stack.word", "only come first"),
        ("input.word^(2)", "takes no arguments"),
        ("input.word\nstack.^tag", "share a table"),
        ("input.^focus", "only Linked"),
        ("input.^gold-head", "read the answer"),
        ("stack.child^.label", "Say which child"),
        ("^", "Expected a name"),
    ],
)
def test_errors_point_at_the_place(marked, problem):
    with pytest.raises(wb.FeatureError, match=problem) as caught:
        wb.Fixed(marked.replace("^", ""), 8)
    assert caught.value.place == marked.index("^")
    assert str(caught.value).splitlines()[-1].index("^") - 2 == marked.splitlines()[-1].index("^")


@given(st.lists(st.sampled_from([*'.(){}:=," 1-', "input", "child", "word", "suffix", "length"])))
def test_any_text_is_read_or_refused(pieces):
    try:
        assert read_features("".join(pieces))
    except wb.FeatureError as error:
        assert 0 <= error.place <= len("".join(pieces))


def test_spellings():
    numbers = {"char": -1, "prefix": 2, "suffix": 3}
    assert {name: spell("Covid-19", numbers.get(name, 0)) for name, spell in SPELLINGS.items()} == {
        "word": "Covid-99",
        "lcword": "covid-99",
        "known-word": "Covid-99",
        "char": "9",
        "prefix": "co",
        "suffix": "-99",
        "shape": "Xx-9",
        "digit": "some",
        "hyphen": "yes",
        "capitalization": "capitalized",
        "punctuation-amount": "some",
        "quote": "none",
    }
