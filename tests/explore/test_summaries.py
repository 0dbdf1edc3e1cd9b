"""Induction, profiles, suggested hierarchies and reductions."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import ClassicalMDS, smacof

import reticent as rt
from reticent import explore

SORTED = [5, 7, 8, 8, 9, 11, 13, 13, 14, 14, 14, 15, 17, 17, 17, 18, 19, 23, 24, 25, 26, 26, 26, 27]
SORTED += [28, 32, 34, 36, 37, 38, 39, 97]
tree = rt.Hierarchy.from_rows


def test_the_lectures_students():
    majors, towns = [f"subject {at}" for at in "abcdefghij"], [f"town {at}" for at in "abcdefghij"]
    kinds = [("M", 0, 16), ("M", 5, 14), ("F", 0, 10), ("F", 5, 22)]
    people = [(sex, towns[first + at % 5]) for sex, first, size in kinds for at in range(size)]
    students = pl.DataFrame(people, ["gender", "birth_place"], orient="row").with_columns(
        name=pl.Series([f"Student {chr(65 + at // 26)}{chr(97 + at % 26)}" for at in range(62)]),
        major=pl.Series([majors[at % 10] for at in range(62)]),
        phone=pl.Series([f"687-4{at:03}-1" for at in range(62)]),
        street=pl.Series([f"road {chr(97 + at % 20)}" for at in range(62)]),
        city=pl.Series(["Richmond", "Burnaby"] * 31),
    )
    hierarchies = {
        "major": tree((major, "Science", "*") for major in majors),
        "birth_place": tree(
            (t, "Canada" if at < 5 else "Foreign", "*") for at, t in enumerate(towns)
        ),
        "street": ["city"],
    }
    result = explore.summarize(students, hierarchies=hierarchies)
    assert dict(result.decisions.select("column", "action").rows()) == {
        **dict.fromkeys(["gender", "city"], "kept"),
        **dict.fromkeys(["birth_place", "major"], "generalized"),
        **dict.fromkeys(["name", "phone", "street"], "removed"),
    }
    crosstab = result.crosstab("gender", "birth_place")
    assert crosstab.columns == ["gender", "Canada", "Foreign", "Total"]
    assert crosstab.rows() == [("F", 10, 22, 32), ("M", 16, 14, 30), ("Total", 26, 36, 62)]
    with pytest.raises(rt.InputError, match="not in the summary"):
        result.crosstab("gender", "name")


def test_the_lectures_merged_duplicates():
    people = {"name": ["Ann", "Bob", "Eve"], "age": [27, 26, 19], "major": ["CS"] * 3}
    ages = tree([(27, "Twen", "*"), (26, "Twen", "*"), (19, "Teen", "*")])
    result = explore.summarize(people, hierarchies={"age": ages}, max_values=2)
    assert result.table.rows() == [("Twen", "CS", 2), ("Teen", "CS", 1)]


def test_the_three_ways_to_choose():
    rows = {"a": np.arange(64) // 8, "b": np.arange(64) % 8}
    hierarchies = {
        "a": tree((v, f"pair {v // 2}", f"half {v // 4}", "*") for v in range(8)),
        "b": tree((v, f"half {v // 4}", "*") for v in range(8)),
    }

    def levels(most, **options):
        return dict(
            explore.summarize(rows, hierarchies=hierarchies, max_rows=most, **options).cube.levels
        )

    assert levels(16, strategy="fewest-rows") == {"a": 0, "b": 1}
    assert levels(16, strategy="balanced") == {"a": 1, "b": 1}
    assert levels(16, priority="a") == {"a": 2, "b": 0}
    assert levels(None, max_values={"a": 4}) == {"a": 1, "b": 0}


@given(
    st.lists(
        st.tuples(st.integers(0, 99), st.none() | st.sampled_from("abcde"), st.integers(0, 9)),
        max_size=40,
    ),
    st.integers(1, 6),
    st.integers(1, 12),
    st.sampled_from(["fewest-rows", "balanced"]),
)
def test_both_thresholds_hold(rows, values, most, strategy):
    frame = pl.DataFrame(rows, {"age": int, "kind": str, "size": int}, orient="row")
    table = explore.summarize(frame, max_values=values, max_rows=most, strategy=strategy).table
    assert table.height <= most
    assert table["count"].sum() == len(rows)
    assert all(column.drop_nulls().n_unique() <= values for column in table.drop("count"))


def test_the_lectures_bins():
    def heights(values, **options):
        return (
            explore.discretize({"v": values}, **options)["v"]
            .value_counts()
            .sort("v")["count"]
            .to_list()
        )

    assert heights(SORTED, bins=10) == [11, 7, 8, 5, 1]
    assert heights([*SORTED, 999], bins=10) == [32, 1]
    assert heights(SORTED, bins=4, method="equal-height") == [8, 8, 8, 8]


def test_profiles():
    frame = {"v": SORTED, "text": [str(v) for v in SORTED], "none": [None] * 32, "same": ["a"] * 32}
    frame |= {"day": ["2024-01-31"] * 32, "odd": [np.inf, np.nan] + [1.0] * 30, "sets": [[1]] * 32}
    v, text, none, same, day, odd, sets = explore.profile(frame).rows(named=True)
    assert [v[key] for key in ("min", "q1", "median", "q3", "max")] == [5, 13.75, 18.5, 27.25, 97]
    assert (v["outliers"], v["mode"], v["std"]) == (1, "14", pytest.approx(np.std(SORTED, ddof=1)))
    assert text | {"column": "v"} == v
    assert (none["kind"], none["missing"], same["distinct"], day["kind"]) == (
        "empty",
        32,
        1,
        "date",
    )
    assert (odd["missing"], odd["outliers"], sets["kind"]) == (1, 1, "other")
    assert explore.profile(pl.DataFrame(schema={"a": int, "b": str}))["filled"].to_list() == [0, 0]


def test_hierarchies_follow_dependencies_and_not_counts():
    days = pl.Series(np.datetime64("2000-01-01") + np.arange(7300))
    street = np.random.default_rng(0).integers(0, 400, 7300)
    frame = {
        "year": days.dt.year(),
        "month": days.dt.month(),
        "weekday": days.dt.weekday(),
        "day": days,
    }
    frame |= {
        "country": street // 200,
        "street": street,
        "state": street // 50,
        "city": street // 10,
    }
    found = explore.suggest_hierarchy(frame | {"quarter": days.dt.quarter()})
    assert found.chains == (("street", "city", "state", "country"), ("month", "quarter"))
    made = explore.cube(frame, by="street", hierarchies={"street": found.hierarchies["street"]})
    assert made.roll_up("street", "country").table.height == 2


def test_samples():
    frame = pl.DataFrame({"id": np.arange(1000) // 2, "kind": np.arange(1000) < 100})
    drawn = explore.sample(frame, share=0.1, by="kind", person="id")
    assert (drawn.height, drawn["id"].n_unique(), drawn["kind"].sum()) == (100, 50, 10)
    assert drawn.equals(explore.sample(frame, size=50, by="kind", person="id"))
    assert not explore.sample(frame, size=9).equals(explore.sample(frame, size=9, seed=1))
    assert explore.sample(frame, share=1).equals(frame)
    with pytest.raises(rt.InputError, match="at most 1,000"):
        explore.sample(frame, size=1001)


@pytest.mark.parametrize("reduce", [explore.fourier, explore.wavelet])
@pytest.mark.parametrize("length", [1, 7, 8, 12, 70, 71])
def test_coefficients_bound_distances_and_restore_the_series(reduce, length):
    series = np.random.default_rng(0).normal(size=(9, length))
    whole, part = (reduce(pl.DataFrame(series), size=size) for size in (length, (length + 1) // 2))
    assert np.allclose(whole.restore().to_numpy(), series)
    assert np.allclose(pdist(whole.table.to_numpy()), pdist(series))
    assert (pdist(part.table.to_numpy()) <= pdist(series) + 1e-12).all()


def test_coefficients_of_many_rows():
    series = pl.DataFrame(np.random.default_rng(0).normal(size=(9_000, 256)))
    reduced = explore.wavelet(series, size=1)
    assert np.allclose(reduced.table.to_series(), series.sum_horizontal() / 16)
    assert reduced.energy == pytest.approx(1 / 256, rel=0.1)
    assert explore.wavelet(series.clear(), size=2).table.shape == (0, 2)
    series[8_499, 3] = None
    with pytest.raises(rt.InputError, match="row 8500, column 'column_3'"):
        explore.fourier(series, size=2)


def test_coefficients_by_hand():
    series = pl.DataFrame(np.array([[9.0, 7, 3, 5]]))
    assert explore.wavelet(series, size=4).table.row(0) == pytest.approx((12, 4, 2**0.5, -(2**0.5)))
    first = np.fft.rfft(series.row(0), norm="ortho")[1] * 2**0.5
    assert explore.fourier(series, size=3).table.row(0) == pytest.approx(
        (12, first.real, -first.imag)
    )


@pytest.mark.parametrize("reduce", [explore.fourier, explore.wavelet])
def test_few_coefficients_are_the_first_of_many(reduce):
    series = pl.DataFrame(np.random.default_rng(0).normal(size=(3, 90)))
    assert np.allclose(reduce(series, size=9).table, reduce(series, size=50).table[:, :9])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_scaling_does_as_well_as_scikit_learn(metric):
    points = np.random.default_rng(1).normal(size=(300, 4)) * [5, 3, 2, 1]
    points[1] = points[0]
    apart = pdist(points, metric.replace("manhattan", "cityblock"))
    classical = explore.mds(pl.DataFrame(points), metric=metric, rounds=0).table.to_numpy()
    assert np.allclose(abs(classical), abs(ClassicalMDS(metric=metric).fit_transform(points)))
    placed = explore.mds(pl.DataFrame(points), metric=metric)
    ours, theirs = (
        np.linalg.norm(pdist(each) - apart) / np.linalg.norm(apart)
        for each in (placed.table, smacof(squareform(apart), init=classical, n_init=1)[0])
    )
    assert ours == pytest.approx(placed.stress)
    assert ours < 1.01 * theirs


def test_classical_scaling_of_many_rows():
    draw = np.random.default_rng(2)
    points = draw.normal(size=(50_000, 2)) @ draw.normal(size=(2, 5))
    placed = explore.mds(pl.DataFrame(points), rounds=0, dimensions=6)
    assert np.allclose(pdist(placed.table[:99]), pdist(points[:99]))
    assert placed.stress < 1e-9
    with pytest.raises(rt.InputError, match="rounds=0"):
        explore.mds(pl.DataFrame(points))


def test_dependencies_beyond_the_first_rows():
    row = np.arange(12_000)
    late = {"a": row // 4, "b": row // 8 / 2, "c": np.where(row == 11_999, 0, row // 16)}
    late |= {"d": (row // 8_000).astype(str), "e": np.where(row % 2, 0.0, -0.0), "id": row}
    assert explore.suggest_hierarchy(late).chains == (("a", "b", "d"),)


def test_scaling_recovers_a_plane():
    draw = np.random.default_rng(0)
    points = draw.normal(size=(30, 2)) @ draw.normal(size=(2, 5))
    placed = explore.mds(pl.DataFrame(points))
    assert np.allclose(pdist(placed.table.to_numpy()), pdist(points))
    words = explore.mds({"w": ["a", "aa", "aaaa"]}, metric="edit", dimensions=1)
    assert pdist(words.table.to_numpy()) == pytest.approx([1, 3, 2])
    assert explore.mds({"x": [1, 1]}).stress == 0


def test_the_command(reticent, tmp_path):
    frame = pl.DataFrame(
        {"age": np.arange(200) % 80, "sex": ["f", "m"] * 100, "old": np.arange(200) % 80 > 60}
    )
    frame.write_csv(data := tmp_path / "people.csv")
    assert "age: generalized" in reticent("summarize", data, "-o", out := tmp_path / "out.csv").out
    assert pl.read_csv(out)["count"].sum() == 200
    assert "Total" in reticent("summarize", data, "--crosstab", "age,sex").out
    assert "median" in reticent("summarize", data, "--profile").out
    assert "age < old" in reticent("summarize", data, "--suggest-hierarchy").out
    assert reticent("summarize", data, "--strategy", "priority").status == 2


def test_a_profile_counts_spellings_together_as_a_cube_does():
    found = rt.explore.profile({"city": ["Ulm", "ulm", "Ulm", "Nice", "Nice"], "none": [None] * 5})
    assert found.select("distinct", "mode", "mode_count").rows() == [(2, "Ulm", 3), (0, None, None)]
