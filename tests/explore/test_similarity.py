"""Distances against worked values, and every query against brute force."""

import math
from functools import cache
from itertools import islice

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import reticent as rt
from reticent.explore import DistanceMatrix, HierarchyPath, Minkowski, Mixed, distance, index

JOBS = rt.Hierarchy.from_rows(
    [
        ("nurse", "care", "*"),
        ("doctor", "care", "*"),
        ("welder", "trade", "*"),
        ("cook", "trade", "*"),
    ]
)


def test_the_lectures_sets():
    s, r = {"Math", "Music", "English"}, {"Math", "Physics", "Arts", "English"}
    assert distance(s, r, metric="hamming") == 3
    assert distance((1, 0, 0, 0, 1, 0, 1), (1, 1, 0, 0, 0, 1, 1), metric="hamming") == 3
    assert distance("1000101", "1100011", metric="hamming") == 3
    assert distance(s, r, metric="jaccard") == 3 / 5
    assert distance("Java, C, R", "Java; PHP", metric="jaccard") == 3 / 4


def test_worked_distances():
    assert [distance((0, 0), (3, 4), metric=m) for m in ("manhattan", "euclidean", "maximum")] == [
        7,
        5,
        4,
    ]
    assert distance((0, 0), (3, 4), metric=Minkowski(2, [4, 4])) == 10
    assert distance(3, 30) == distance([3], [30]) == 27
    assert distance("kitten", "sitting", metric="edit") == 3
    assert distance([(0, 0), (1, 0)], [(0, 0), (4, 4)], metric="hausdorff") == 5
    jobs = index({"job": ["nurse", "doctor", "welder"]}, metric=HierarchyPath(JOBS))
    assert jobs.matrix("Nurse").tolist() == [[0, 2, 4]]
    assert jobs.matrix("cook").tolist() == [[4, 4, 2]]
    own = DistanceMatrix(["red", "pink", "blue"], [[0, 1, 5], [1, 0, 4], [5, 4, 0]])
    assert distance("pink", "blue", metric=own) == 4


def test_mixed_rows():
    size = pl.Series(["small", "large", "medium"], dtype=pl.Enum(["small", "medium", "large"]))
    rows = {"age": [20, 60, None], "size": size, "job": ["nurse", "cook", "nurse"]}
    rows |= {
        "skills": [["C"], ["C", "R"], ["R"]],
        "day": ["2020-01-01", "2020-01-11", "2020-01-02"],
    }
    matrix = index(rows, metric="mixed").matrix()
    assert matrix[0] == pytest.approx([0, (1 + 1 + 1 + 0.5 + 1) / 5, (0.5 + 0 + 1 + 0.1) / 4])
    assert np.allclose(matrix, matrix.T)
    own = index(
        rows, columns=["age", "job"], metric=Mixed({"job": HierarchyPath(JOBS)}, {"age": 3})
    )
    assert own.matrix({"age": 30, "job": "doctor"})[0, 0] == pytest.approx((3 * 0.25 + 2) / 4)


def agrees(searched, query, apart, k):
    """All three kinds of query give what sorting the true distances gives."""
    apart = np.array(apart, float)
    order = np.argsort(apart, kind="stable")
    found = searched.nearest(query, k)
    assert found["row"].to_list() == order[:k].tolist()
    assert np.allclose(found["distance"], apart[order[:k]])
    radius = found["distance"][-1]
    inside = apart <= apart[order[:k][-1]]
    assert searched.within(query, radius)["row"].to_list() == order[inside[order]].tolist()
    assert [match.row for match in islice(searched.ranking(query), 150)] == order[:150].tolist()


@pytest.fixture(params=[0, math.inf], ids=["indexed", "scanned"])
def _either_way(request, monkeypatch):
    monkeypatch.setattr("reticent.explore.vector_spaces._BUILDING", request.param)


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("p", [1, 2, 3, math.inf])
@pytest.mark.parametrize("shape", [(50, 3), (40_000, 3), (6_001, 19)])
def test_vectors(p, shape):
    draw = np.random.default_rng(0)
    points = draw.normal(size=shape) @ draw.normal(size=shape[1:] * 2)
    weights = draw.integers(1, 4, shape[1]) * (np.arange(shape[1]) != 1)
    searched = index(points, metric=Minkowski(p, weights))
    for query in (points[7], draw.normal(size=shape[1]) * 9):
        if p == math.inf:
            apart = (weights * abs(points - query)).max(axis=1)
        else:
            apart = cdist([query], points, "minkowski", p=p, w=weights)[0]
        agrees(searched, query, apart, 10)


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("shape", [(40_000, 3), (9_000, 12)])
@pytest.mark.parametrize(
    ("unit", "offset"), [(1, 0), (1, 2.0**40), (2.0**-200, 0), (2.0**200, 0), (0, 1)]
)
def test_ties_and_extreme_scales(shape, unit, offset):
    points = np.random.default_rng(1).integers(0, 3, shape) * float(unit) + offset
    points[-1] = points[-2] = 2.0**300
    searched = index(pl.DataFrame(points))
    agrees(searched, points[5], cdist(points[5:6], points)[0], 25)
    agrees(searched, points[-1], cdist(points[-1:], points)[0], 2)


def test_many_queries_at_once():
    points = np.random.default_rng(2).normal(size=(5_300, 32)).cumsum(axis=1)
    found = rt.explore.search(pl.DataFrame(points[300:]), pl.DataFrame(points[:300]), top=5)
    assert (
        found["row"].to_list()
        == cdist(points[:300], points[300:]).argsort()[:, :5].ravel().tolist()
    )
    assert found["column_0"].to_list() == points[300:, 0][found["row"]].tolist()


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize(("metric", "name"), [("euclidean",) * 2, ("manhattan", "cityblock")])
@pytest.mark.parametrize(("columns", "values"), [(2, 9), (3, 40), (12, 2), (12, 50)])
def test_many_queries_with_ties(metric, name, columns, values):
    draw = np.random.default_rng(4)
    points, queries = (draw.integers(values, size=(n, columns)) for n in (10_500, 140))
    searched, apart = index(pl.DataFrame(points), metric=metric), cdist(queries, points, name)
    order = apart.argsort(kind="stable")
    assert searched.nearest(queries, 3)["row"].to_list() == order[:, :3].ravel().tolist()
    ordered = np.take_along_axis(apart, order, 1)
    found = searched.within(queries, radius := ordered[0, 70])
    assert found["row"].to_list() == order[ordered <= radius].tolist()
    assert found["query"].to_list() == np.nonzero(ordered <= radius)[0].tolist()
    assert np.array_equal(searched.matrix(queries), apart)
    assert searched.nearest(pl.DataFrame(queries).clear()).is_empty()


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_angles(metric):
    query, *points = np.random.default_rng(5).normal(size=(5_000, 6)) + 1
    searched = index(np.array(points), metric=metric)
    agrees(searched, query, cdist([query], points, metric)[0], 10)
    assert searched.within(3.7 * points[9], 0)["row"].to_list() == [9]
    with pytest.raises(rt.InputError, match=r"row 2.*no direction"):
        distance([1, 2], [0, 0], metric=metric)


@cache
def levenshtein(a, b):
    if not a or not b:
        return len(a + b)
    return min(
        levenshtein(a[1:], b) + 1,
        levenshtein(a, b[1:]) + 1,
        levenshtein(a[1:], b[1:]) + (a[0] != b[0]),
    )


def hausdorff(a, b):
    apart = cdist(a, b)
    return max(apart.min(axis=0).max(), apart.min(axis=1).max())


OBJECTS = {
    "edit": (st.text("abAé😀", max_size=6), levenshtein),
    "jaccard": (
        st.lists(st.sampled_from("abcde"), max_size=4),
        lambda a, b: len({*a} ^ {*b}) / max(len({*a} | {*b}), 1),
    ),
    "hamming": (st.text("01", min_size=4, max_size=4), lambda a, b: sum(map(str.__ne__, a, b))),
    "hausdorff": (
        st.lists(st.lists(st.integers(0, 6), min_size=2, max_size=2), min_size=1, max_size=4),
        hausdorff,
    ),
}


@pytest.mark.parametrize("metric", OBJECTS)
@given(data=st.data())
def test_objects(metric, data):
    objects, brute = OBJECTS[metric]
    query, *rows = data.draw(st.lists(objects, min_size=2, max_size=15))
    searched = index(pl.DataFrame({"*": rows}), metric=metric)
    agrees(searched, query, [brute(query, row) for row in rows], data.draw(st.integers(1, 16)))


def test_refining_is_optimal(monkeypatch):
    draw = np.random.default_rng(0)
    shapes = draw.normal(size=(300, 6, 2)) + draw.normal(size=(300, 1, 2)) * 3
    searched, refined = index({"shape": shapes[1:].tolist()}, metric="hausdorff"), []
    refine = searched._space.refine
    monkeypatch.setattr(
        searched._space, "refine", lambda q, rows: refined.extend(rows) or refine(q, rows)
    )
    last = searched.nearest(shapes[0], 5)["distance"][-1]
    assert sorted(refined) == np.flatnonzero(searched._space.bounds(shapes[0]) <= last).tolist()
    assert len(refined) < 60


def test_bad_input():
    plane = index({"x": [0, 1], "y": [0, 1], "row": ["a", "b"]})
    assert plane.nearest({"Y": 1, "x": 2}).row(0) == (0, 1, 1, 1, 1, "b")
    for message, call in {
        "row 2, column 'x': the value is missing": lambda: index({"x": [1, None]}),
        "row 1, column 'column_1'": lambda: index(np.array([[1, np.nan]])),
        "no rows": lambda: index({"x": []}),
        "no column of numbers": lambda: index({"x": ["a"]}),
        "Did you mean 'edit'": lambda: index({"x": ["a"]}, metric="edits"),
        "one column": lambda: index({"x": ["a"], "y": ["b"]}, metric="edit"),
        "each of the 2 columns": lambda: plane.nearest([1, 2, 3]),
        "no column 'y' in the query": lambda: plane.nearest({"x": 1}),
        "top must": lambda: plane.nearest([1, 2], 0),
        "radius must": lambda: plane.within([1, 2], -1),
        "at least 1": lambda: Minkowski(0.5),
        "Each weight": lambda: index({"x": [1]}, metric=Minkowski(2, [-1])),
        "2 characters": lambda: distance("ab", "abc", metric="hamming"),
        "a shape is": lambda: distance([(0, 0)], [(0, 0, 0)], metric="hausdorff"),
        "both ways": lambda: distance("a", "b", metric=DistanceMatrix("ab", [[0, 1], [2, 0]])),
        "lacks this": lambda: distance("a", "c", metric=DistanceMatrix("ab", [[0, 1], [1, 0]])),
        "over 10,000": lambda: distance("a" * 10_001, "", metric="edit"),
    }.items():
        with pytest.raises(rt.InputError, match=message):
            call()


def test_an_index_in_a_plan(tmp_path):
    source = rt.source(pl.DataFrame({"x": [1, 5, 9]}), one_row_per_person=True)
    index = source.pipe(rt.explore.index)
    assert index.pipe(rt.explore.Index.within, 8, 3).run()["x"].to_list() == [9, 5]
    nearest = index.pipe(rt.explore.Index.nearest, source, 1)
    assert nearest.run()["row"].to_list() == [0, 1, 2]
    with pytest.raises(rt.PrivacyError):
        nearest.share(tmp_path / "out")


def test_the_distance_between_long_vectors():
    one, other = np.random.default_rng(3).normal(size=(2, 4_000))
    assert rt.explore.distance(one, list(other)) == pytest.approx(np.linalg.norm(one - other))
    with pytest.raises(rt.InputError, match="missing"):
        rt.explore.distance([1, np.nan], [1, 2])
