import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb

from .toy import Toy, examples


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0.0,0.3,0.0", {0: 0, 0.25: 0.15, 0.5: 0.3, 1: 0}),
        ("0.0,0.5@0.25,0.0,0.6@0.75,0.0", {0.1: 0.2, 0.25: 0.5}),
        ("lstm.*=0.0,0.3,0.0@0.75,1.0", {0.25: 0.15, 0.5: 0.3, 0.9: 0.6}),
        ("0,0.2@0.5,0", {0.25: 0.1, 0.75: 0.1}),
        ("0,0.3@0.75,0", {0.25: 0.1}),
        ("0,0.2,0.6,0", {0.25: 0.1, 0.5: 0.6, 0.75: 0.3}),
        ("0.1,0.5@0,0.5", {0: 0.1, 0.001: 0.5}),
        ("0.1,0.1@1,0.5", {0.999: 0.1, 1: 0.5}),
    ],
)
def test_worked_values(text, values):
    assert {fraction: wb.Schedule(text)(fraction) for fraction in values} == values


def test_the_last_matching_rule_wins_and_a_dot_is_literal():
    schedule = wb.Schedule("*=0.0,0.5,0.0 lstm.*=0.0,0.3@0.75,0.0")
    assert [schedule(x, "lstm1") for x in (0.25, 0.5, 0.75)] == [0.25, 0.5, 0.25]
    assert [schedule(x, "lstm.1") for x in (0.25, 0.5, 0.75)] == [0.1, 0.2, 0.3]


@given(
    points=st.dictionaries(st.integers(1, 99), st.floats(0, 1), max_size=5),
    ends=st.tuples(st.floats(0, 1), st.floats(0, 1)),
    fraction=st.floats(0, 1),
)
def test_it_interpolates_as_numpy_does(points, ends, fraction):
    places = sorted(points)
    inner = [f"{points[place]}@{place / 100}" for place in places]
    schedule = wb.Schedule(",".join([str(ends[0]), *inner, str(ends[1])]))
    expected = np.interp(
        fraction * 100, [0, *places, 100], [ends[0], *map(points.get, places), ends[1]]
    )
    assert schedule(fraction) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0.3", "two values"),
        ("0@0,0.3", "take no '@'"),
        ("0,0.3@1", "take no '@'"),
        ("0,0.1@0.7,0.2,0", "backwards"),
        ("0,1.5", "between 0 and 1"),
        ("0,nan", "between 0 and 1"),
        ("0,0.1@2,0", "between 0 and 1"),
        ("0, 0.2, 0", "spaces"),
        ("=0,0", "no pattern"),
        ("", "is text such as"),
    ],
)
def test_a_bad_schedule_says_why(text, cause):
    with pytest.raises(ValueError, match=cause):
        wb.Schedule(text)


def rates_seen(dropout, site):
    model = Toy()
    wb.Run(model, examples(8), epochs=2, batch_size=4, dropout=dropout, diagnose=False).fit()
    assert model.dropout == Toy().dropout
    return [rates[site] for _, rates in model.seen]


def test_training_follows_the_schedule_then_puts_the_rates_back():
    rules = "*=0,0.2,0 */forget*=0,0.3@0.75,0"
    assert rates_seen(rules, "cell/input") == [0, 0.1, 0.2, 0.1]
    assert rates_seen(rules, "cell/forget") == [0, 0.1, 0.2, 0.3]
    assert rates_seen(0.25, "cell/forget") == [0.25] * 4
    assert rates_seen({"*/input": wb.Schedule("0,0.4")}, "cell/input") == [0, 0.1, 0.2, 0.3]


def test_an_unmatched_site_keeps_its_own_rate():
    assert rates_seen({"*/input": 0.5}, "cell/forget") == [0.1] * 4


def test_a_pattern_that_matches_nothing_lists_the_sites():
    with pytest.raises(ValueError, match=r"(?s)'forget' matches nothing.*cell/forget"):
        wb.Run(Toy(), examples(), dropout="forget=0,0.3")
