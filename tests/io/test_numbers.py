import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent.io.numbers import parse_numbers


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        (["1e3", "−2", "+3", " .5 ", "007"], [1000, -2, 3, 0.5, 7]),
        (["NaN", "inf", "-Infinity", "1e999", "", None, "1_0", "-", "1,2,3"], [None] * 9),
        (["1,234", "1,234.5", "12,34,567"], [1234, 1234.5, 1234567]),
        (["1.234", "1,5", "1.234,5"], [1234, 1.5, 1234.5]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["1,234", "12"], [None, 12]),
        (["1.234", "x"], [1.234, None]),
        (["1 234", "1'234.5", "12 34"], [1234, 1234.5, None]),
        (["1,5", "2.5", "1,234"], [1.5, 2.5, None]),
        ([], []),
    ],
)
def test_spellings(text, numbers):
    parsed = parse_numbers(pl.Series("x", text, dtype=pl.String))
    assert (parsed.name, parsed.dtype, parsed.to_list()) == ("x", pl.Float64, numbers)


@given(st.lists(st.integers(-(10**12), 10**12)), st.sampled_from([",.", ".,", " ,", "'."]))
def test_every_convention_gives_the_same_amounts(cents, marks):
    text = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    assert parse_numbers(pl.Series(text, dtype=pl.String)).to_list() == [c / 100 for c in cents]
