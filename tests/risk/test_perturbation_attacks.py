import math
from itertools import permutations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent as rt
from reticent.risk import Noise, Transition


def test_knowing_the_range_narrows_the_interval_of_the_dagstuhl_example():
    found = rt.risk.interval_privacy(1.1, noise=Noise.uniform(0.25), confidence=1, bounds=(0, 1))
    assert found.nominal == pytest.approx(0.5)
    assert found.table.row(0) == pytest.approx((1.1, 0.85, 1, 0.15))


@pytest.mark.parametrize(
    ("noise", "width"),
    [(Noise(1), 3.92), (Noise.uniform(1), 1.9), (Noise(2**0.5, "laplace"), 2 * math.log(20))],
)
def test_interval_widths_are_the_textbook_ones(noise, width):
    assert rt.risk.interval_privacy(0, noise=noise).nominal == pytest.approx(width, abs=1e-3)


def test_entropy_privacy_matches_closed_forms():
    rng = np.random.default_rng(1)
    normal = rt.risk.entropy_privacy(rng.normal(0, 2, 20_000), noise=Noise(1))
    assert normal.information == pytest.approx(math.log2(5) / 2, abs=0.03)
    assert normal.privacy == pytest.approx(2 * math.sqrt(2 * math.pi * math.e), rel=0.05)
    # Two separate unit intervals: each becomes a trapezium of 1 + 1 / (4 ln 2) bits.
    apart = rng.random(20_000) + 4 * rng.integers(0, 2, 20_000)
    found = rt.risk.entropy_privacy(apart, noise=Noise.uniform(1))
    assert found.privacy == pytest.approx(2, rel=0.08)
    assert found.loss == pytest.approx(1 - 2 ** -(1 + 1 / (4 * math.log(2))), abs=0.01)
    assert rt.risk.entropy_privacy([3, 3, None], noise=Noise(1)).loss == 0


def test_a_rare_value_is_breached_by_a_mostly_true_answer():
    found = rt.risk.breaches(Transition.response(["y", "n"], 0.9), prior={"y": 1, "n": 9})
    assert found.amplification == pytest.approx(19)
    assert not found.ruled_out
    assert found.table.row(0) == ("y", "y", pytest.approx(0.1), pytest.approx(0.095 / 0.14))
    certain = Transition.of({0: {0: 1}, 1: {0: 0.5, 1: 0.5}})
    assert rt.risk.amplification(certain) == math.inf


@given(st.floats(0, 0.99), st.lists(st.integers(1, 1000), min_size=2, max_size=5))
def test_no_prior_breaches_what_the_amplification_rules_out(truth, weights):
    transition = Transition.response(range(len(weights)), truth)
    found = rt.risk.breaches(transition, prior=dict(enumerate(weights)))
    assert not (found.ruled_out and found.table.height)


def test_spectral_filtering_strips_independent_noise_from_correlated_data():
    rng = np.random.default_rng(2)
    true = rng.normal(size=(3000, 1)) * rng.uniform(1, 3, 12)
    noise = rng.normal(size=true.shape)
    found = rt.risk.spectral_filter(true, true + noise, sd=1)
    assert found.components == 1
    assert found.noise_removed == pytest.approx(11 / 12, abs=0.02)
    unrelated = rng.normal(0, 3, true.shape)
    assert rt.risk.spectral_filter(unrelated, unrelated + noise, sd=1).noise_removed < 0.15


def test_a_few_known_rows_undo_a_projection_but_not_unrelated_output():
    rng = np.random.default_rng(3)
    true = rng.normal(size=(2000, 3)) @ rng.normal(size=(3, 8))
    projected = true @ rng.normal(size=(8, 4))
    assert rt.risk.known_sample_attack(true, projected, known=9).table["recovered"].min() > 0.99
    assert rt.risk.known_sample_attack(true, rng.normal(size=(2000, 4)), known=9).recovered < 0.02


@given(st.integers(0, 2**32), st.integers(1, 40), st.integers(1, 3))
def test_linkage_matches_brute_force(seed, rows, width):
    rng = np.random.default_rng(seed)
    true = rng.integers(0, 5, (rows, width)).astype(float)
    shown = true + rng.integers(-1, 2, true.shape)
    people = rng.integers(0, rows, rows)
    found = rt.risk.distance_linkage(true, shown, person=people)
    named = {"id": [f"{person:05}" for person in people], **pl.DataFrame(true).to_dict()}
    assert rt.risk.distance_linkage(named, shown, person="ID").rate == pytest.approx(found.rate)
    spread = np.where(true.std(axis=0) > 0, true.std(axis=0), 1)
    assert found.table.height == len(set(people))
    for row, chance in found.table.iter_rows():
        distances = (((shown - true[row]) / spread) ** 2).sum(axis=1)
        nearest = np.isclose(distances, distances.min(), rtol=1e-9, atol=1e-15)
        assert chance == pytest.approx((people[nearest] == people[row]).mean())


def test_linkage_compares_texts_and_guesses_among_ties():
    true = pl.DataFrame({"job": ["a", "a", "b", None], "same": [1, 1, 1, 1]})
    assert rt.risk.distance_linkage(true, true).rate == pytest.approx(3 / 4)
    with pytest.raises(rt.InputError, match="4 rows and the release 3"):
        rt.risk.distance_linkage(true, true.head(3))


@pytest.mark.parametrize("sizes", [(1,), (3, 2), (2, 2, 1), (4, 1)])
def test_shapley_values_match_all_orders_of_arrival(sizes):
    players = [None, *(group for group, size in enumerate(sizes) for _ in range(size))]
    earned = dict.fromkeys(players, 0.0)
    for order in permutations(players):
        worth = 0
        for at, player in enumerate(order):
            present = order[: at + 1]
            now = max(map(present.count, range(len(sizes)))) if None in present else 0
            earned[player] += (now - worth) / math.factorial(len(players)) / players.count(player)
            worth = now
    found = rt.risk.shapley_values(dict(enumerate(sizes)))
    assert found.server == pytest.approx(earned.pop(None))
    assert found.table["value"].to_list() == pytest.approx(list(earned.values()))


def test_in_a_large_game_only_the_majority_is_paid():
    found = rt.risk.shapley_values({"tea": 60_000, "coffee": 40_000})
    assert found.table["value"].to_list() == pytest.approx([0.5, 0], abs=1e-3)
