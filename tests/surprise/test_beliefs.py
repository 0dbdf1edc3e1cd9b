"""The models of beliefs, against their definitions and enumeration."""

import itertools
import json
import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import stats
from scipy.special import expit

import reticent as rt
from reticent import surprise
from reticent.io.graphs import Network
from reticent.surprise import Location, Spread, Subgraph, Tile
from reticent.surprise.counts import Count
from reticent.surprise.margins import fit_margins


def all_chances(beliefs):
    height, width = getattr(beliefs, "shape", None) or (len(beliefs.ids),) * 2
    return beliefs.probability(np.arange(height)[:, None], np.arange(width))


def network(matrix, directed, **attributes):
    source, target = np.nonzero(matrix)
    nodes = pl.DataFrame({"id": np.arange(len(matrix)), **attributes})
    edges = pl.DataFrame({"source": source, "target": target})
    return surprise.read_graph(Network(nodes, edges, directed))


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9), fill=st.nothing()))
def test_margins_are_met_however_degenerate(matrix):
    rows, columns, logits = fit_margins(matrix.sum(axis=1), matrix.sum(axis=0))
    chances = expit(logits)[rows][:, columns]
    for axis in (0, 1):
        assert np.abs(chances.sum(axis) - matrix.sum(axis)).max() < 1e-8


def test_a_cell_is_certain_just_where_every_matrix_with_the_margins_agrees():
    matrices = np.array(list(itertools.product([0, 1], repeat=12))).reshape(-1, 3, 4)
    sums = np.hstack([matrices.sum(axis=2), matrices.sum(axis=1)])
    for margins in np.unique(sums, axis=0)[::7]:
        alike = matrices[(sums == margins).all(axis=1)]
        rows, columns, logits = fit_margins(margins[:3], margins[3:])
        assert (np.isinf(logits)[rows][:, columns] == (np.ptp(alike, axis=0) == 0)).all()


def test_the_margins_of_retail(public_data):
    baskets = rt.mine.read_baskets(public_data / "baskets/retail.dat")
    beliefs = surprise.matrix_beliefs(baskets)
    chances, rows, columns = expit(beliefs.group_logits), beliefs.row_groups, beliefs.column_groups
    assert np.abs((chances @ np.bincount(columns))[rows] - baskets.lengths).max() < 1e-8
    assert np.abs((np.bincount(rows) @ chances)[columns] - baskets.counts).max() < 1e-8


def test_stated_expectations():
    baskets = [["a", "b"], ["a"], ["c"]]
    beliefs = surprise.matrix_beliefs(baskets, margins=([1.5, 1, 0.5], [2, 0.75, 0.25]))
    assert all_chances(beliefs).sum(axis=0) == pytest.approx([2, 0.75, 0.25])
    flat = surprise.matrix_beliefs(baskets, prior="density", density=0.25)
    assert flat.information(Tile([0], [0, 1])) == pytest.approx(4)
    graph = surprise.graph_beliefs([(1, 2), (2, 3)], prior="density", density=0.5)
    assert graph.information(Subgraph([0, 1, 2], 3)) == pytest.approx(3)
    for impossible in ([3, 0, 0], [3, 0, 0]), ([1, 1, 1], [1, 1, 2]), ([1], [1]):
        with pytest.raises(rt.InputError):
            surprise.matrix_beliefs(baskets, margins=impossible)


def test_a_tile_informs_and_updates_as_conditioning_does():
    beliefs = surprise.matrix_beliefs([["a", "b"], ["a", "c"], ["b"], ["a"]])
    worlds = np.array(list(itertools.product([0, 1], repeat=12))).reshape(-1, 4, 3)
    chances = all_chances(beliefs)
    weights = np.where(worlds, chances, 1 - chances).prod(axis=(1, 2))
    for tile, cells in (
        (Tile([0, 1], [0]), {(0, 0): 1, (1, 0): 1}),
        (Tile([0, 1], [0, 1], [[1, 1]]), {(0, 0): 1, (1, 0): 1, (0, 1): 1, (1, 1): 0}),
    ):
        holds = np.all([worlds[:, i, j] == one for (i, j), one in cells.items()], axis=0)
        assert beliefs.information(tile) == pytest.approx(-math.log2(weights[holds].sum()))
        weights, beliefs = weights * holds / weights[holds].sum(), beliefs.update(tile)
        assert all_chances(beliefs) == pytest.approx(np.tensordot(weights, worlds, 1))
        assert beliefs.information(tile) == 0


@given(st.integers(2, 9), st.integers(0, 10**6), st.booleans(), st.booleans(), st.booleans())
def test_a_graph_prior_meets_every_expectation(size, seed, directed, degrees, attributes):
    random = np.random.default_rng(seed)
    matrix = random.random((size, size)) < random.random()
    matrix[0, 1] = True
    block, age = random.integers(2, size=size), random.integers(3, size=size)
    graph = network(matrix, directed, block=block, age=age)
    named = {"blocks": "block", "assortative": "age"} if attributes else {}
    beliefs = surprise.graph_beliefs(graph, prior="degrees" if degrees else "density", **named)
    error = all_chances(beliefs) - graph.adjacency.toarray()
    gaps = [*error.sum(axis=0), *error.sum(axis=1)] if degrees else [error.sum()]
    if attributes:
        for feature in 2 * block[:, None] + block, abs(age[:, None] - age):
            gaps += list(np.bincount(feature.ravel(), error.ravel()))
    assert np.abs(gaps).max() < 1e-8


@pytest.mark.parametrize("directed", [False, True])
def test_a_subgraph_informs_as_enumeration_says(directed):
    graph = network(np.random.default_rng(3).random((9, 9)) < 0.3, directed)
    beliefs = surprise.graph_beliefs(graph, known=[[0, 1, 2, 5]])
    pairs = (itertools.permutations if directed else itertools.combinations)(range(4), 2)
    chances = beliefs.probability(*np.array(list(pairs)).T)
    worlds = np.array(list(itertools.product([0, 1], repeat=len(chances))))
    weights, ones = np.where(worlds, chances, 1 - chances).prod(axis=1), worlds.sum(axis=1)
    for edges, dense in itertools.product(range(len(chances) + 1), (True, False)):
        chance = weights[ones >= edges if dense else ones <= edges].sum()
        told = beliefs.information(Subgraph(np.arange(4), edges, dense))
        assert 2**-told == pytest.approx(chance, rel=1e-8, abs=1e-30)


def test_far_tails_are_exact():
    count = Count.of(np.array([math.log(0.01 / 0.99)]), np.array([100_000]))
    for ones in 0, 700, 1000, 5000, 100_000:
        expected = -stats.binom.logpmf(ones, 100_000, 0.01) / math.log(2)
        assert count.surprise(ones, ones) == pytest.approx(expected, rel=1e-8)


def test_overlapping_subgraphs_hold_together():
    beliefs = surprise.graph_beliefs([(at, at + 1) for at in range(11)], prior="density")
    told = [Subgraph(np.arange(6), 12), Subgraph(np.arange(3, 9), 2, False)]
    for pattern in told:
        beliefs = beliefs.update(pattern)
    for pattern in told:
        assert beliefs.edge_count(pattern.nodes).mean == pytest.approx(pattern.edges, abs=1e-4)


@pytest.fixture
def gaussian():
    values = np.random.default_rng(0).normal(size=(40, 2)) @ [[2, 1], [0, 3]] + 5
    return surprise.value_beliefs({"x": values[:, 0], "y": values[:, 1]}), values


def test_moments_inform_by_their_densities(gaussian):
    beliefs, values = gaussian
    rows, along = np.arange(10), np.array([1.0, 0])
    density = stats.multivariate_normal([0, 0], np.corrcoef(values.T) / 10)
    expected = -density.logpdf(beliefs.standard(values[rows].mean(axis=0))) / math.log(2)
    assert beliefs.information(Location(rows, values[rows].mean(axis=0))) == pytest.approx(expected)
    expected = -stats.chi2(10, scale=0.1).logpdf(0.3) / math.log(2)
    assert beliefs.information(Spread(rows, beliefs.centre, along, 0.3)) == pytest.approx(expected)
    assert np.cov(beliefs.whiten(values).T, bias=True) == pytest.approx(np.eye(2))


def test_samples_show_what_is_known(gaussian):
    beliefs, _ = gaussian
    first, second, along = np.arange(20), np.arange(10, 30), np.array([0.6, 0.8])
    centre = np.array([7.0, 2])
    beliefs = beliefs.update(Location(first, centre)).update(Spread(second, centre, along, 0.2))
    draws = np.array([beliefs.sample(seed=seed) for seed in range(400)])
    assert draws[:, first].mean(axis=(0, 1)) == pytest.approx(centre, abs=0.1)
    distances = (draws[:, second] - centre) / beliefs.scale @ along
    assert (distances**2).mean() == pytest.approx(0.2, rel=0.06)


def binary_models():
    yield surprise.matrix_beliefs([["a", "b"], ["a", "c"], ["b"], ["a"], []], known=[["a", "b"]])
    for directed in False, True:
        edges = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (5, 1)]
        yield surprise.graph_beliefs(edges, known=[[0, 1, 2]], directed=directed)


def test_cells_are_drawn_at_their_chances():
    for beliefs in binary_models():
        chances = all_chances(beliefs)
        seen = np.zeros_like(chances)
        for seed in range(400):
            seen[tuple(beliefs.sample(seed=seed).T)] += 1 / 400
        if not getattr(beliefs, "directed", True):
            seen += seen.T
        assert seen == pytest.approx(chances, abs=0.1)


def test_saved_beliefs_come_back(gaussian, tmp_path):
    values = gaussian[0].update(Location(np.arange(5), np.ones(2)))
    for beliefs in *binary_models(), values:
        beliefs.save(file := tmp_path / "beliefs.json", force=True)
        loaded = surprise.Beliefs.read(file)
        assert repr(loaded) == repr(beliefs)
        assert (loaded.sample(seed=1) == beliefs.sample(seed=1)).all()
    stored = json.loads(file.read_text())
    for text, message in {
        json.dumps(stored | {"format_version": 9}): "Upgrade",
        json.dumps(stored | {"sha256": ""}): "does not hold",
        "[1": "does not hold",
        "[]": "does not hold",
    }.items():
        file.write_text(text)
        with pytest.raises(rt.InputError, match=message):
            surprise.Beliefs.read(file)
