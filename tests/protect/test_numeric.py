"""`rt.microaggregate`, `rt.condense` and `rt.condense_stream`."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt
from reticent.check.means import are_means

ONE_ROW = {"one_row_per_person": True}


def correlated(rows, columns=3):
    random = np.random.default_rng(5)
    points = random.normal(size=(rows, 1)) + random.normal(size=(rows, columns))
    return pl.DataFrame(points * 10.0 ** np.arange(columns))


@pytest.mark.parametrize("method", ["microaggregation", "tree"])
@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.integers(-5, 5), st.floats(-1e9, 1e9)), min_size=4, max_size=40),
    st.integers(1, 4),
)
def test_classes_have_k_rows_and_keep_the_totals(method, rows, k):
    frame = pl.DataFrame(rows, ["x", "y"], orient="row")
    table = rt.microaggregate(frame, columns=["x", "y"], k=k, method=method, **ONE_ROW).table
    assert min(Counter(table.rows()).values()) >= k
    assert table.sum().row(0) == pytest.approx(frame.sum().row(0), abs=0.1)


def test_the_error_is_the_variance_that_the_means_lack():
    frame, errors = correlated(600), {}
    for method in ("microaggregation", "tree"):
        result = rt.microaggregate(frame, columns=frame.columns, k=4, method=method, **ONE_ROW)
        kept = result.table.to_numpy().var(axis=0) / frame.to_numpy().var(axis=0)
        assert result.sse_sst == pytest.approx(1 - kept.mean())
        assert 0 < result.linkage.rate <= 1 / 4
        errors[method] = result.sse_sst
    assert errors["microaggregation"] < errors["tree"] < 0.15


def test_a_table_that_is_grouped_in_parts():
    frame = correlated(60_000, 2)
    result = rt.microaggregate(frame, columns=frame.columns, k=3, **ONE_ROW)
    assert result.table.height == 60_000
    assert min(Counter(result.table.rows()).values()) >= 3
    assert result.sse_sst < 0.002


@pytest.mark.parametrize(
    ("name", "mdav"), [("casc", (5.692, 9.088, 14.156)), ("tarragona", (16.933, 22.462, 33.193))]
)
def test_less_error_than_sdcmicro(public_data, name, mdav):
    frame = pl.read_csv(public_data / f"numeric/{name}.csv", separator=";")
    for k, theirs in zip((3, 5, 10), mdav, strict=True):
        result = rt.microaggregate(frame, columns=frame.columns, k=k, **ONE_ROW)
        assert 100 * result.sse_sst <= 0.95 * theirs


def test_the_rows_of_one_person_are_no_group():
    frame = pl.DataFrame({"id": [1, 1, 2, 2, 3, 3], "x": [0, 0, 30, 30, 90, 90]})
    assert set(rt.microaggregate(frame, columns=["x"], person="id", k=3).table["x"]) == {40}
    assert rt.condense(frame, columns=["x"], person="id", k=3).groups == 1


@pytest.mark.parametrize("function", [rt.microaggregate, rt.condense])
def test_blanks_constants_and_codes_for_no_answer(function):
    frame = pl.DataFrame({"x": ["1", "2", "4", "?", None, "?"], "y": [7] * 6})
    table = function(frame, columns=["x", "y"], k=3, missing=["?"], **ONE_ROW).table
    assert table["x"].null_count() == 3
    assert table["y"].to_list() == [7] * 6


@pytest.mark.parametrize("function", [rt.microaggregate, rt.condense])
def test_a_numeric_code_for_no_answer_is_no_number(function):
    frame = pl.DataFrame({"x": [1, 2, 4, -99, -99, -99]})
    table = function(frame, columns=["x"], k=3, missing=["-99"], **ONE_ROW).table
    assert table["x"].null_count() == 3


@pytest.mark.parametrize("function", [rt.microaggregate, rt.condense])
@pytest.mark.parametrize(
    ("values", "settings", "error", "words"),
    [
        ([1, 2], {}, rt.PrivacyError, "2 people"),
        ([1, 2, 3, None], {}, rt.PrivacyError, "same cells blank"),
        (["1", "2", "three"], {}, rt.InputError, "not a number"),
        ([1.0, 2.0, np.inf], {}, rt.InputError, "not a number"),
        ([1, 2, 3], {"columns": []}, rt.InputError, "at least one"),
        ([1, 2, 3], {"columns": ["z"]}, rt.InputError, "'z'"),
        ([1, 2, 3], {"k": 2.5}, rt.InputError, "k"),
        ([1, 2, 3], {"one_row_per_person": False}, rt.InputError, "person"),
    ],
)
def test_refusals(function, values, settings, error, words):
    with pytest.raises(error, match=words):
        function(pl.DataFrame({"x": values}), **{"columns": ["x"], "k": 3, **ONE_ROW} | settings)


def test_the_checker_tells_a_wrong_mean():
    source, classes = pl.Series([1.0, 3.0, None]), pl.Series([0, 0, 1])
    assert are_means(source, pl.Series([2.0, 2.0, None]), classes)
    assert not are_means(source, pl.Series([2.1, 2.1, None]), classes)
    assert not are_means(source, pl.Series([2.0, 2.0, 2.0]), classes)


def test_pseudo_data_keep_the_moments_and_no_row():
    frame = correlated(6000)
    result = rt.condense(frame, columns=frame.columns, **ONE_ROW)
    source, drawn = frame.to_numpy(), result.table.to_numpy()
    assert drawn.std(axis=0) == pytest.approx(source.std(axis=0), rel=0.03)
    assert np.corrcoef(drawn.T) == pytest.approx(np.corrcoef(source.T), abs=0.03)
    assert not np.isin(drawn, source).any()
    assert not result.table.equals(rt.condense(frame, columns=frame.columns, **ONE_ROW).table)


def test_pseudo_data_do_not_lie_on_the_line_to_an_odd_row():
    frame = pl.DataFrame({"known": [0] * 39 + [1], "secret": [0] * 39 + [77]})
    table = rt.condense(frame, columns=frame.columns, k=40, **ONE_ROW).table
    assert not np.isclose(table["secret"] / table["known"], 77, rtol=1e-3).all()


def test_two_rows_are_too_few_to_condense():
    with pytest.raises(rt.InputError, match="3"):
        rt.condense(correlated(10), columns=["column_0"], k=2, **ONE_ROW)


@pytest.mark.parametrize("batch", [7, 130, 1000])
def test_a_stream_gives_the_same_windows_whatever_its_batches(batch):
    frame, read = correlated(352), []

    def batches():
        for each in frame.iter_slices(batch):
            read.append(each.height)
            yield each

    stream = rt.condense_stream(batches(), columns=frame.columns, window=100, k=5, **ONE_ROW)
    first = next(stream)
    assert sum(read) < 200 + batch
    assert [each.table.height for each in (first, *stream)] == [100, 100, 152]


def test_what_is_no_stream():
    frame = correlated(4)
    settings = {"columns": frame.columns, **ONE_ROW}
    assert list(rt.condense_stream([], **settings)) == []
    with pytest.raises(rt.InputError, match="single table"):
        rt.condense_stream(frame, **settings)
    with pytest.raises(rt.PrivacyError, match="4 people"):
        list(rt.condense_stream([frame], **settings))
