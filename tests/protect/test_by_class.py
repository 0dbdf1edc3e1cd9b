"""The methods that choose labels class by class, recounted from the released rows alone."""

import re
from collections import Counter
from datetime import date, timedelta
from statistics import fmean

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt
from tests import oracle

METHODS = ("local", "ranges", "microaggregation", "tree")
TREE = {str(n): (str(n), f"pair {n // 2}", f"half {n // 4}", "*") for n in range(8)}
HIERARCHY = rt.Hierarchy.from_rows(list(TREE.values()))
MODELS = {
    None: None,
    ("distinct", 2): rt.DistinctL(2),
    ("entropy", 1.8): rt.EntropyL(1.8),
    ("recursive", 3, 2): rt.RecursiveCL(3, 2),
    ("t", 0.3, lambda a, b: float(a != b)): rt.TCloseness(0.3),
}


def anonymize(columns, method, **settings):
    """Every released row carries the number of its source row."""
    frame = pl.DataFrame(columns)
    unit = {"person": "id"} if "id" in frame else {"one_row_per_person": True}
    quasi = [name for name in frame.columns if name not in ("id", "s")]
    defaults = {"quasi": quasi, "keep": ["row"], "accept": {"row": "to recount"}, "k": 3, **unit}
    return rt.anonymize(frame.with_row_index("row"), method=method, **defaults | settings)


def labels(result, column="x"):
    return result.table.sort("row")[column].to_list()


def ends(label):
    numbers = [float(number) for number in re.findall(r"-?[\d.]+", label)]
    low = -np.inf if label.startswith("<=") else numbers[0]
    return low, np.inf if label.endswith("+") or label.startswith(">=") else numbers[-1]


def tree_loss(groups, rows):
    """The mean cell loss of the finest labels that are true of each group."""
    lost = 0
    for group in groups:
        for column in zip(*(rows[row] for row in group), strict=True):
            level = next(l for l in range(4) if len({TREE[str(v)][l] for v in column}) == 1)
            lost += len(group) * (2**level - 1) / 7
    return lost / len(rows) / len(rows[0])


def partitions(rows, k):
    if not rows:
        yield []
    for chosen in range(2 ** (len(rows) - 1) if rows else 0):
        group = [rows[0], *(row for at, row in enumerate(rows[1:]) if chosen >> at & 1)]
        if len(group) >= k:
            rest = [row for row in rows if row not in group]
            yield from ([group, *others] for others in partitions(rest, k))


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=40)
@given(st.integers(0, 2**32), st.integers(1, 4), st.sampled_from(list(MODELS)), st.booleans())
def test_every_class_meets_the_standard_and_tells_the_truth(method, seed, k, model, repeats):
    random = np.random.default_rng(seed)
    size = int(random.integers(2, 60))
    source = {name: random.integers(random.integers(1, 9), size=size).tolist() for name in "xy"}
    people = (random.integers(size, size=size) if repeats else np.arange(size)).tolist()
    values = [["flu", "gout", "acne", None][at] for at in random.integers(4, size=size)]
    values[:2] = "flu", "gout"
    columns = {**source, "id": people, "s": values}
    sensitive = {"s": MODELS[model]} if model else {}

    def passes(rows):
        return oracle.has_k(rows, people, k) and (
            not model or oracle.meets(model, rows, values, people)
        )

    try:
        quasi = dict.fromkeys("xy", HIERARCHY)
        result = anonymize(columns, method, quasi=quasi, k=k, sensitive=sensitive, max_dropped=0.2)
    except rt.PrivacyError as refusal:
        if "check failed" in str(refusal):
            raise
        assert not passes(list(range(size)))
        return
    table = result.table
    assert size - table.height == result.rows_dropped <= 0.2 * size
    assert table["row"].is_unique().all()
    for (x, y), members in table.group_by("x", "y"):
        rows = members["row"].to_list()
        assert passes(rows)
        for label, column in ((x, source["x"]), (y, source["y"])):
            own = [column[row] for row in rows]
            if method == "local":
                assert all(label in TREE[str(value)] for value in own)
            elif method != "ranges":
                assert float(label) == pytest.approx(fmean(own))
            elif label != "*":
                assert ends(label)[0] <= min(own) <= max(own) <= ends(label)[1]


def test_local_loss_is_that_of_its_labels_and_near_the_best_of_all_partitions():
    random, ours, best = np.random.default_rng(1), [], []
    for _ in range(25):
        rows = random.integers(8, size=(8, 2)).tolist()
        columns = dict(zip("xy", zip(*rows, strict=True), strict=True))
        quasi = dict.fromkeys("xy", HIERARCHY)
        result = anonymize(columns, "local", quasi=quasi, k=2, max_dropped=0)
        classes = oracle.classes(result.table.sort("row").select("x", "y").rows())
        ours.append(fmean(result.column_losses.values()))
        best.append(min(tree_loss(each, rows) for each in partitions(list(range(8)), 2)))
        assert best[-1] - 1e-9 <= ours[-1] == pytest.approx(tree_loss(classes, rows))
    assert sum(ours) < 1.25 * sum(best)


def test_a_small_class_borrows_spare_rows():
    columns = {"x": [0] * 6 + [1] + [7] * 3}
    result = anonymize(columns, "local", quasi={"x": HIERARCHY}, max_dropped=0)
    assert Counter(labels(result)) == {"0": 4, "pair 0": 3, "7": 3}


@settings(max_examples=25)
@given(st.lists(st.integers(-50, 50), min_size=3, max_size=8), st.integers(1, 3))
def test_one_column_gets_the_best_of_all_partitions(values, k):
    def error(groups):
        return sum(len(rows) * np.var([values[row] for row in rows]) for rows in groups)

    result = anonymize({"x": values}, "microaggregation", k=k, max_dropped=0)
    best = min(map(error, partitions(list(range(len(values))), k)))
    assert result.optimal
    assert error(oracle.classes(labels(result))) == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_constant_columns_and_blanks_stay_as_they_are(method):
    columns = {"x": [1, 1, 1, None, None, None, 9, 9, 9], "y": [1700000000123] * 9}
    result = anonymize(columns, method)
    assert labels(result) == ["1"] * 3 + [None] * 3 + ["9"] * 3
    assert set(labels(result, "y")) == {"1700000000123"}
    assert result.loss == 0


@pytest.mark.parametrize("method", METHODS)
def test_a_column_of_blanks(method):
    result = anonymize({"x": pl.Series([None] * 6, dtype=pl.Int64), "y": range(6)}, method)
    assert labels(result) == [None] * 6


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("k", [5, 2**31])
def test_fewer_people_than_k_are_refused(method, k):
    with pytest.raises(rt.PrivacyError, match=f"k = {k}"):
        anonymize({"id": [1, 1, 1, 2, 3, 4] * 2, "x": range(12)}, method, k=k)
    with pytest.raises(rt.PrivacyError, match=f"k = {k}"):
        anonymize({"x": range(4), "y": range(4)}, method, k=k)


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_rows_changes_no_label(method):
    frame = pl.DataFrame(np.random.default_rng(2).integers(30, size=(200, 2)), ["x", "y"])
    first, second = (
        Counter(anonymize(each, method).table.select("x", "y").rows())
        for each in (frame, frame.reverse())
    )
    assert first == second


@pytest.mark.parametrize("method", METHODS)
def test_no_class_spans_two_labels_of_max_level(method):
    columns = {"x": [0, 3, 3, 4, 4, 7, 7], "y": [1, 50, 99] * 2 + [1]}
    quasi = {"x": rt.Quasi(HIERARCHY, max_level=2), "y": None}
    assert oracle.classes(labels(anonymize(columns, method, quasi=quasi))) == [
        [0, 1, 2],
        [3, 4, 5, 6],
    ]


@pytest.mark.parametrize("method", ["local", "ranges"])
def test_min_level_holds(method):
    quasi = {"x": rt.Quasi(HIERARCHY, min_level=1)}
    result = anonymize({"x": [0] * 3 + [7] * 3}, method, quasi=quasi)
    assert set(labels(result)) == {"pair 0", "pair 3"}


@pytest.mark.parametrize("method", ["local", "ranges"])
def test_many_columns(method):
    frame = pl.DataFrame(np.random.default_rng(3).integers(8, size=(300, 12)))
    result = anonymize(frame, method, quasi=dict.fromkeys(frame.columns, HIERARCHY))
    assert min(Counter(result.table.drop("row").rows()).values()) >= 3
    assert result.loss < 0.8


@pytest.mark.parametrize("method", ["local", "ranges"])
@pytest.mark.parametrize("sensitive", [[], ["s"]])
def test_one_odd_row_does_not_blur_a_large_class(method, sensitive):
    columns = {"x": ["cook"] * 499 + ["judge"], "s": ["flu", "gout"] * 250}
    result = anonymize(columns, method, max_dropped=0, sensitive=sensitive)
    assert labels(result).count("cook") >= 490


def test_a_range_shows_no_extreme_value():
    result = anonymize({"x": [-500, 1, 2, 10, 11, 12, 20, 21, 9000]}, "ranges")
    assert labels(result)[::3] == ["<=2", "10 to 12", "20+"]


def test_ranges_of_days():
    days = [date(2020, 1, 1) + timedelta(days=n) for n in (0, 1, 2, 40, 41, 42, 90, 91, 92)]
    assert labels(anonymize({"x": days}, "ranges"))[4] == "2020-02-10 to 2020-02-12"


def test_ages_with_a_top_band_keep_it():
    quasi = {"x": rt.Hierarchy.builtin("age", top=90)}
    result = anonymize({"x": [30, 31, 32, 93, 93, 93]}, "ranges", quasi=quasi)
    assert labels(result)[-1] == "90+"


def test_a_set_names_no_rare_category():
    result = anonymize({"x": ["cook"] * 4 + ["bishop", "judge"]}, "ranges", max_dropped=0)
    assert set(labels(result)) == {"cook", "cook | (rare)"}


@settings(max_examples=40)
@given(st.lists(st.sampled_from(["a", "b", "a | b", "(rare)", "(missing)", "*", None]), min_size=3))
def test_categories_that_look_like_labels(values):
    column = pl.Series(values, dtype=pl.String)
    result = anonymize({"x": column}, "ranges", quasi={"x": "category"}, max_dropped=0)
    assert min(Counter(labels(result)).values()) >= 3


def test_a_mean_never_mixes_blanks_with_numbers():
    result = anonymize({"x": [1, 2, 3, None]}, "microaggregation", max_dropped=0.25)
    assert labels(result) == ["2"] * 3


def test_means_refuse_words_and_hidden_levels():
    with pytest.raises(rt.InputError, match="not a number") as refusal:
        anonymize({"x": ["1", "2", "secret"]}, "tree")
    assert "secret" not in str(refusal.value)
    with pytest.raises(rt.InputError, match="min_level"):
        anonymize({"x": range(8)}, "tree", quasi={"x": rt.Quasi(HIERARCHY, min_level=1)})


@pytest.mark.parametrize("method", METHODS)
def test_a_kept_copy_of_a_quasi_column_is_refused(method):
    ages = np.random.default_rng(4).integers(20, 80, size=400)
    frame = pl.DataFrame({"age": ages, "born": 2020 - ages})
    with pytest.raises(rt.PrivacyError, match="born"):
        rt.anonymize(frame, quasi=["age"], keep=["born"], method=method, one_row_per_person=True)


@pytest.mark.parametrize(("method", "most"), [("local", 0.0283), ("ranges", 0.014)])
def test_adult(public_data, method, most):
    folder = public_data / "microdata/adult"
    frame = pl.read_csv(folder / "adult.csv", separator=";").drop("occupation")
    quasi = {name: folder / f"adult_hierarchy_{name}.csv" for name in frame.columns}
    result = rt.anonymize(frame, quasi=quasi, k=5, method=method, one_row_per_person=True)
    assert min(Counter(result.table.rows()).values()) >= 5
    assert fmean(result.column_losses.values()) <= most
