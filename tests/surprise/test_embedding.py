"""Conditional network embedding."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.stats import halfnorm
from sklearn.metrics import roc_auc_score

import reticent as rt
from benchmarks.suites.embedding import split
from reticent.surprise.embedding.fitting import DECAY, sampled_gradient

SIDES = np.arange(120) % 2


@pytest.fixture(scope="module")
def edges():
    chances = np.where(SIDES[:, None] == SIDES, 0.3, 0.02)
    return np.argwhere(np.triu(np.random.default_rng(0).random(chances.shape) < chances, 1))


def separation(found):
    first, second = np.triu_indices(len(SIDES), 1)
    distances = np.linalg.norm(found.points[first] - found.points[second], axis=1)
    return roc_auc_score(SIDES[first] != SIDES[second], distances)


@pytest.mark.parametrize("prior", ["degrees", "density"])
def test_planted_blocks_are_found_until_they_are_known(edges, prior):
    assert separation(rt.surprise.embed(edges, dimensions=2, prior=prior)) > 0.95
    blocks = dict(enumerate(SIDES.tolist()))
    assert separation(rt.surprise.embed(edges, dimensions=2, prior=prior, blocks=blocks)) < 0.62


def test_chances_follow_bayes_rule_and_the_gradient_is_unbiased(edges):
    found = rt.surprise.embed(edges, dimensions=3, rounds=2)
    nodes, points = np.arange(120), found.points
    gaps = points[:, None] - points
    distances = np.linalg.norm(gaps, axis=2)
    prior = found.beliefs.probability(nodes[:, None], nodes)
    linked, apart = prior * halfnorm.pdf(distances), (1 - prior) * halfnorm.pdf(distances, scale=2)
    chances = linked / (linked + apart)
    pairs = np.argwhere(np.ones((120, 120)))
    assert found.link_probability(pairs) == pytest.approx(chances.ravel())

    def likelihood(moved):
        squares = np.square(moved[:, None] - moved).sum(axis=2)
        odds = prior / (1 - prior) * 2 * np.exp(-3 / 8 * squares)
        return np.log(odds[tuple(edges.T)]).sum() - np.log1p(odds).sum() / 2

    with ThreadPoolExecutor(1) as threads:
        sample = sampled_gradient(found.graph, found.beliefs, np.random.default_rng(0), threads)
        mean = 2 * DECAY * np.mean([sample(points) for _ in range(1000)], axis=0)
    for node in range(0, 120, 17):
        nudge = np.zeros_like(points)
        nudge[node, 0] = 1e-5
        slope = (likelihood(points + nudge) - likelihood(points - nudge)) / 2e-5
        assert mean[node, 0] == pytest.approx(slope, abs=0.1)


def test_ids_are_not_positions(edges):
    plain, spaced = (rt.surprise.embed(each, rounds=20) for each in (edges, 7 * edges + 3))
    assert np.array_equal(plain.link_probability(edges), spaced.link_probability(7 * edges + 3))
    assert 0 < spaced.link_probability([(3, 4)])[0] < 1
    assert spaced.link_probability([]).shape == (0,)
    likely = plain.likely_links(0, top=3)["id"]
    assert not likely.is_in([0, *edges[edges[:, 0] == 0, 1].tolist()]).any()
    assert plain.plot(by=dict(enumerate(SIDES.tolist()))).svg()


def test_odd_networks_and_bad_input():
    star = rt.surprise.embed([("hub", "a"), ("hub", "b"), ("hub", "c"), ("d", "d")], dimensions=1)
    assert np.isfinite(star.points).all()
    assert star.link_probability([("a", "hub")])[0] > 0.9
    for message, call in {
        "no node 'z'": lambda: star.link_probability([("a", "z")]),
        "two nodes": lambda: star.link_probability(np.arange(6)),
        "dimensions": lambda: rt.surprise.embed([(1, 2)], dimensions=0),
        "degrees": lambda: rt.surprise.embed([(1, 2)], prior="degree"),
    }.items():
        with pytest.raises(rt.InputError, match=message):
            call()


def test_held_out_protein_interactions_are_predicted(public_data):
    train, pairs, truth = split(rt.surprise.read_graph(public_data / "graphs/ppi.txt").pairs, 7)
    chances = rt.surprise.embed(train, dimensions=8, prior="degrees").link_probability(pairs)
    assert roc_auc_score(truth, chances) > 0.915
