import numpy as np
import polars as pl
import pytest
from scipy import stats

from reticent.core.errors import InputError
from reticent.risk import assess, population


@pytest.mark.parametrize("rate", [0.001, 0.2, 0.499, 0.5, 0.9, 1])
def test_negative_binomial_against_scipy(rate):
    heads = np.array([1, 2, 3, 19, 20, 60])
    unseen = np.arange(150_000)
    expected = [(stats.nbinom.pmf(unseen, f, rate) / (f + unseen)).sum() for f in heads]
    assert population._negative_binomial(heads, np.full(6, float(rate))) == pytest.approx(expected)


@pytest.mark.parametrize("weight", [1.01, 3, 200])
def test_pitman_against_scipy(weight):
    heads = np.array([1] * 300 + [2] * 60 + [3] * 20 + [40] * 3)
    alpha, theta = population._fit_pitman(heads)
    unique, risks = population._pitman(heads, weight)
    unseen = np.arange(round(600 * (weight - 1)) + 1)
    laws = {f: stats.betabinom(unseen[-1], f - alpha, theta + 600 - f + alpha) for f in (1, 2, 3)}
    assert unique == pytest.approx(laws[1].pmf(0))
    for f, law in laws.items():
        assert risks[f] == pytest.approx((law.pmf(unseen) / (f + unseen)).sum(), rel=0.01)


@pytest.mark.parametrize("width", [6, 10, 20])
def test_estimates_are_near_the_truth_of_a_known_population(width):
    random = np.random.default_rng(width)
    everyone = pl.DataFrame(random.geometric(0.6, (100_000, width)))
    quasi = everyone.columns
    sample = everyone.with_columns(alike=pl.len().over(quasi), w=50).head(2000)
    result = assess(sample, quasi=quasi, weight="w", max_set_size=1)
    assert result.population.size == 100_000
    assert 0.6 < result.marketer_risk / (1 / sample["alike"]).mean() < 3
    assert 0.6 < result.population.expected_uniques / (sample["alike"] == 1).sum() < 4


def test_a_census_has_the_prosecutors_risk():
    frame = pl.DataFrame({"id": [1, 1, 2, 3, 4, 5, 6], "a": list("xxxyzzz"), "w": 1})
    result = assess(frame, quasi="a", person="id", weight="w", k=3)
    assert result.population.size == 6
    assert result.population.expected_uniques == 1
    assert result.population.people_at_risk == 2
    assert result.marketer_risk == pytest.approx(result.exposure.average_risk)


@pytest.mark.parametrize("cell", ["secret", None, "-1", "1e300"])
def test_a_bad_weight_is_located_but_not_quoted(cell):
    with pytest.raises(InputError, match="row 2, column 'w'") as caught:
        assess(pl.DataFrame({"a": "x", "w": ["5", cell]}), quasi="a", weight="w")
    assert "secret" not in str(caught.value)


def test_weights_that_are_shares_are_refused():
    with pytest.raises(InputError, match="add up to the population"):
        assess(pl.DataFrame({"a": "x", "w": [0.5, 0.5]}), quasi="a", weight="w")
