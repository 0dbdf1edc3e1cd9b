import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent.report.words import count, number, percent


@pytest.mark.parametrize(
    ("share", "words"),
    [(0, "0%"), (-0.0, "0%"), (1, "100%"), (1 / 11, "9.1%"), (1e-9, "<0.1%"), (0.9996, ">99.9%")],
)
def test_percent(share, words):
    assert percent(share) == words


@given(st.floats(0, 1, exclude_min=True, exclude_max=True))
def test_some_is_never_none_or_all(share):
    assert percent(share) not in ("0%", "100%")


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (1234567, "1,234,567"),
        (2.0, "2"),
        (0.012345, "0.0123"),
        (1234.56, "1,234.6"),
        (math.nan, "–"),
    ],
)
def test_number(value, words):
    assert number(value) == words


def test_count():
    assert count(1, "person", "people") == "1 person"
    assert count(1200, "person", "people") == "1,200 people"
    assert count(0, "row") == "0 rows"
