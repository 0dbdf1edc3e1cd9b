"""Projections and conditional t-SNE."""

from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from sklearn.neighbors import NearestNeighbors

import reticent as rt
from reticent.surprise.views import descent
from reticent.surprise.views.similarity import smoothness
from reticent.surprise.views.tsne import affinities


@pytest.fixture(scope="module")
def data():
    """Three far clusters in columns a and b, two nearer ones in c and d, and noise."""
    random = np.random.default_rng(0)
    big, small = random.integers(3, size=300), random.integers(2, size=300)
    values = random.normal(size=(300, 6))
    values[:, :2] += np.array([[0, 0], [20, 0], [10, 18]])[big]
    values[:, 2:4] += 4 * small[:, None]
    return pl.DataFrame(values, [*"abcdef"]).with_columns(
        big=np.array([*"xyz"])[big], small=np.array([*"uv"])[small]
    )


def purity(view, column):
    """How often a point's neighbours share its label."""
    labels = view.table[column].to_numpy()
    near = NearestNeighbors(n_neighbors=10).fit(view.coordinates).kneighbors()[1]
    return (labels[near] == labels[:, None]).mean()


def test_each_view_shows_what_is_not_yet_known(data):
    first = rt.surprise.projection(data, method="ica", prior="covariances")
    assert purity(first, "big") > 0.95
    second = first.mark(*(pl.col("big") == label for label in "xyz"))
    assert purity(second, "small") > 0.95
    assert purity(rt.surprise.projection(data, known="big"), "small") > 0.95
    last = second.mark_clusters(data["big"] + data["small"])
    assert last.information < first.information / 8
    assert "<img" in second._repr_html_()


def test_a_view_that_was_seen_is_not_shown_again(data):
    first = rt.surprise.projection(data, method="ica", prior="covariances")
    second = first.mark_view()
    assert purity(second, "big") < 0.45 < 0.95 < purity(second, "small")
    assert np.abs(np.corrcoef(first.coordinates.T, second.coordinates.T)[:2, 2:]).max() < 1e-6
    with pytest.raises(rt.InputError, match="has been seen"):
        second.mark_view().mark_view()
    assert rt.surprise.projection(data, columns=[*"abc"]).mark_view().coordinates.shape == (300, 2)


def test_rows_with_gaps_keep_their_places(data):
    gappy = data.with_columns(pl.when(pl.int_range(300) >= 5).then("a").alias("a"), same=1)
    view = rt.surprise.projection(gappy, columns=[*"abcdef", "same"])
    assert view.table["view_x"].is_null().arg_true().to_list() == [*range(5)]
    assert view.mark(range(10)).beliefs.known[0].rows.tolist() == [*range(5)]
    assert np.isfinite(view.mark([7]).mark([7, 8]).coordinates).all()


def test_expected_similarity_is_looked_past(data):
    data = data[:120].with_columns(g=pl.col("a") + pl.col("e"), h=pl.col("b") + pl.col("f"))
    view = rt.surprise.graph_projection(data, groups="big")
    assert purity(view, "big") < 0.5 < 0.9 < purity(view, "small")
    pairs = [(i, j) for i, j in combinations(range(120), 2) if data["big"][i] == data["big"][j]]
    same = rt.surprise.graph_projection(data, similar=pairs)
    assert np.abs(same.coordinates) == pytest.approx(np.abs(view.coordinates), abs=1e-4)


def test_smoothness_is_the_maximum_of_the_likelihood():
    series = np.random.default_rng(0).normal(size=40).cumsum()
    steps = np.diff(np.eye(40), axis=0)
    rough = steps.T @ steps

    def loss(logs):
        precision = np.exp(logs[0]) * np.eye(40) + np.exp(logs[1]) * rough
        return series @ precision @ series - np.linalg.slogdet(precision)[1]

    level, step = np.exp(minimize(loss, [0, 0]).x)
    ours = smoothness(np.linalg.eigvalsh(rough), series @ rough @ series / (series @ series))
    assert ours == pytest.approx(step / level, rel=1e-3)


def test_tsne_shows_clusters_until_they_are_known(data):
    assert purity(rt.surprise.conditional_tsne(data), "big") > 0.95
    view = rt.surprise.conditional_tsne(data, known="big")
    assert purity(view, "big") < 0.45 < 0.9 < purity(view, "small")
    assert view.plot(by="small").svg()


@pytest.mark.parametrize(
    ("count", "angle", "error"), [(20, 0, 1e-5), (900, 0, 1e-5), (900, 0.4, 0.03)]
)
def test_the_gradient_of_tsne_is_the_slope_of_its_divergence(monkeypatch, count, angle, error):
    monkeypatch.setattr(descent, "_ANGLE", angle)
    random = np.random.default_rng(0)
    pairs = affinities(random.normal(size=(count, 3)), np.arange(count) % 2, 5)
    pairs.indptr, pairs.indices = pairs.indptr.astype(np.int64), pairs.indices.astype(np.int64)
    places = 5 * random.normal(size=(count, 2))

    def divergence(moved):
        near = 1 / (1 + np.square(moved[:, None] - moved).sum(axis=2)) - np.eye(count)
        return -pairs.data @ np.log(near[pairs.tocoo().coords] / near.sum())

    with ThreadPoolExecutor(1) as threads:
        ours = descent.gradient(pairs, places, descent.tree_order(places), 1, threads)
    nudge = ours / np.abs(ours).max() + random.normal(0, 0.1, places.shape)
    slope = (divergence(places + 1e-5 * nudge) - divergence(places - 1e-5 * nudge)) / 2e-5
    assert (ours * nudge).sum() == pytest.approx(slope, rel=error)


@pytest.mark.parametrize(
    ("function", "options"),
    [("projection", {"known": "big"}), ("graph_projection", {"similar": [(0, 1), (1, 2)]})],
)
def test_a_view_runs_in_a_plan(data, function, options):
    function = getattr(rt.surprise, function)
    planned = rt.source(data).pipe(function, **options).run()
    assert planned.coordinates == pytest.approx(function(data, **options).coordinates)
    drawn = rt.source(data).pipe(function, **options).pipe(rt.surprise.plot, by="big")
    assert drawn.run().legends
    with pytest.raises(rt.InputError, match="takes no step"):
        rt.surprise.plot(planned, step=1)


def test_bad_input_is_refused(data):
    view, find = rt.surprise.projection(data, method="pca"), rt.surprise
    for message, call in {
        "two columns": lambda: find.projection(data, columns="a"),
        "300 labels": lambda: find.projection(data, known=[1, 2]),
        "other rows": lambda: find.projection(data[:9], beliefs=view.beliefs),
        "does not fit": lambda: view.mark(pl.col("z") > 0),
        "one or more positions": lambda: view.mark(pl.col("view_x") > 99),
        "either similar": lambda: find.graph_projection(data),
        "from 0 to 299": lambda: find.graph_projection(data, similar=[(0, 300)]),
        "explain every number": lambda: find.conditional_tsne(data, known=np.arange(300)),
        "perplexity": lambda: find.conditional_tsne(data, perplexity=0),
    }.items():
        with pytest.raises(rt.InputError, match=message):
            call()
