import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent as rt


def holds(label, value):
    if label == "any":
        return True
    if label.startswith(">="):
        return value >= float(label[2:])
    low, _, high = label.rpartition("<")
    return value < float(high) and (not low or value >= float(low.removesuffix(" to ")))


@given(
    st.lists(st.none() | st.floats(allow_nan=False), min_size=1, max_size=30),
    st.integers(2, 8),
    st.sampled_from(["equal-width", "equal-height"]),
)
def test_each_value_lies_in_its_bin(values, bins, method):
    frame = pl.DataFrame({"*": pl.Series(values, dtype=pl.Float64)})
    labels = rt.explore.discretize(frame, bins=bins, method=method)["*"]
    assert labels.drop_nulls().n_unique() <= bins
    for value, label in zip(values, labels, strict=True):
        assert label is None if value is None else holds(label, value)


def test_equal_width_has_round_edges_and_open_ends():
    labels = rt.explore.discretize({"x": [0.13, 30, 60, 99.87]}, bins=4)["x"]
    assert labels.to_list() == ["<25", "25 to <50", "50 to <75", ">=75"]


def test_equal_height_bins_hold_equally_many():
    values = np.random.default_rng(0).lognormal(size=1000)
    labels = rt.explore.discretize({"x": values}, method="equal-height")["x"]
    assert labels.value_counts()["count"].to_list() == [200] * 5


def test_given_edges_and_files_as_saved(tmp_path):
    (file := tmp_path / "a.csv").write_text("Ages\n\nAge;Name\n17,5;a\n18;b\n;c\n")
    binned = rt.explore.discretize(file, columns="age", edges=[18])
    assert binned.rows() == [("<18", "a"), (">=18", "b"), (None, "c")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "x"}, "Row 2 of column 'x' is not a number"),
        ({}, "no column of numbers"),
        ({"columns": "x", "edges": [2, 1]}, "each above the last"),
        ({"bins": 1}, "bins must be"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(rt.InputError, match=message):
        rt.explore.discretize({"x": ["1", "secret"]}, **options)
