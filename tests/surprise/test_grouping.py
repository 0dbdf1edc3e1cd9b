"""Alternative clusterings and biclusters."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm
from sklearn.metrics import adjusted_rand_score as agreement

import reticent as rt
from reticent.surprise.grouping.cell_model import cell_beliefs


def test_each_clustering_adds_to_the_last():
    random = np.random.default_rng(0)
    first, second = random.integers(2, size=(2, 600))
    values = random.normal(size=(600, 7))
    values[:, :4] += 6 * first[:, None]
    values[:, 4:6] += 6 * second[:, None]
    data = pl.DataFrame(values)
    found = rt.surprise.alternative_clusters(data, k=2)
    assert agreement(found.labels, first) > 0.98
    for told in ({"beliefs": found.beliefs}, {"known": first}):
        other = rt.surprise.alternative_clusters(data, k=2, **told)
        assert agreement(other.labels, second) > 0.98
    last = rt.surprise.alternative_clusters(
        other.table.with_columns(f=first), k=2, known=["f", "cluster"]
    )
    assert last.labels.name == "cluster_2"
    assert max(agreement(last.labels, first), agreement(last.labels, second)) < 0.05
    assert other.plot().svg()


@pytest.mark.parametrize("seed", range(4))
def test_a_tiny_clustering_is_the_best_of_all(seed):
    values, known = np.random.default_rng(seed).normal(size=(8, 2)), np.arange(8) % 2
    standard = (values - values.mean(axis=0)) / values.std(axis=0)

    def explained(*labellings):
        design = np.hstack([np.eye(2)[list(labels)] for labels in labellings])
        return np.square(design @ np.linalg.lstsq(design, standard)[0]).sum() / (2 * np.log(2))

    best = max(explained(known, labels) for labels in product((0, 1), repeat=8)) - explained(known)
    found = rt.surprise.alternative_clusters(pl.DataFrame(values), k=2, known=known)
    assert found.information == pytest.approx(best)


def test_planted_biclusters_are_found_until_they_are_known(tmp_path):
    values = np.random.default_rng(0).normal(size=(150, 40))
    values[10:30, :6] += 4
    values[60:75, 20:25] -= 4
    values[0, 0] = np.nan
    data = pl.DataFrame(values, [f"c{n}" for n in range(40)])
    found = rt.surprise.biclusters(data, top=2)
    high, low = found.table.sort("mean", descending=True).select("rows", "columns").rows()
    assert (high[1], low[1]) == (data.columns[:6], data.columns[20:25])
    assert len(set(high[0]) ^ set(range(10, 30))) + len(set(low[0]) ^ set(range(60, 75))) <= 2
    found.beliefs.save(tmp_path / "told.json")
    told = rt.surprise.Beliefs.read(tmp_path / "told.json")
    again = rt.surprise.biclusters(data, top=1, beliefs=told).table
    assert again["interestingness"][0] < found.table["interestingness"].min()
    assert not any(
        agreement(*(np.isin(range(150), r) for r in (rows, again["rows"][0]))) > 0.5
        for rows in found.table["rows"]
    )
    assert told.sample().shape == (149, 40)
    assert found.plot().svg()


def test_cells_meet_their_moments_and_a_tiny_bicluster_is_the_best_of_all():
    values = np.random.default_rng(1).normal(size=(6, 5))
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    beliefs = cell_beliefs(values, tuple("abcde"))
    for axis in (0, 1):
        assert beliefs.means.sum(axis) == pytest.approx(values.sum(axis), abs=1e-4)
        squares = beliefs.variances + beliefs.means**2
        assert squares.mean(axis) == pytest.approx((values**2).mean(axis) + 0.01, abs=1e-4)
    scores = []
    for rows, columns in product(*(product((False, True), repeat=n) for n in values.shape)):
        if (cells := np.outer(rows, columns)).any():
            mean, spread = beliefs.means[cells].sum(), beliefs.variances[cells].sum() ** 0.5
            length = -np.log(np.where(rows + columns, 0.1, 0.9)).sum()
            scores.append(-norm.logpdf(values[cells].sum(), mean, spread) / length)
    found = rt.surprise.biclusters(pl.DataFrame(values), top=1)
    assert found.table["interestingness"][0] == pytest.approx(max(scores))


def test_bad_input_is_refused():
    data = {"a": [1.0, 2, 4], "b": [2.0, 1, 7]}
    with pytest.raises(rt.InputError, match="at most 3"):
        rt.surprise.alternative_clusters(data, k=4)
    with pytest.raises(rt.InputError, match="explain every number"):
        rt.surprise.alternative_clusters(data, k=2, known=[0, 1, 2])
    with pytest.raises(rt.InputError, match="3 or more"):
        rt.surprise.biclusters(data)
