"""Intervals cover 95%. Each group is a trial; the bounds allow five standard errors.

At a coverage of just 95%, the binomial tails of all of them add up to less than 6e-5.
"""

import numpy as np
import polars as pl
import pytest

from reticent import InputError, dp
from reticent.dp.intervals import fraction
from reticent.dp.mechanisms import Allowance


def coverage(table, name, truth):
    low, high = (table[f"{name}_{end}"].to_numpy() for end in ("low", "high"))
    return np.mean((low <= truth) & (truth <= high))


def slack(trials):
    return 5 * np.sqrt(0.95 * 0.05 / trials)


def repeated(values, trials):
    return {"g": np.arange(trials).repeat(len(values)), "v": np.tile(values, trials)}


@pytest.mark.parametrize(
    "values", [np.linspace(-30, 100, 201), np.full(300, 95.0), np.array([3.0])]
)
def test_totals_and_means(ledger_for, values):
    ledger = ledger_for({"g": {"values": list(range(2500))}, "v": {"bounds": [-30, 100]}})
    ask = {"ledger": ledger, "epsilon": 0.5, "by": "g", "sum": "v"}
    table = dp.query(repeated(values, 2500), count=True, mean="v", **ask).table
    alone = dp.query(repeated(values, 2500), **ask).table
    found = [coverage(t, "v_sum", values.sum()) for t in (table, alone)]
    found += [coverage(table, "count", len(values)), coverage(table, "v_mean", values.mean())]
    assert min(found) >= 0.95 - slack(2500)
    # They are no wider than they need be, but for the mean of a tiny group.
    assert max(found[: 4 if len(values) > 1 else 3]) <= 0.96 + slack(2500)


@pytest.mark.parametrize("values", [np.arange(801) % 150 / 2, np.repeat([0.0, 41.0], [90, 711])])
def test_variances_and_quantiles(ledger_for, values):
    ledger = ledger_for({"g": {"values": list(range(200))}, "v": {"bounds": [0, 99], "step": 0.5}})
    ask = {"ledger": ledger, "epsilon": 4, "by": "g"}
    table = dp.query(repeated(values, 200), variance="v", quantiles={"v": 0.9}, **ask).table
    assert coverage(table, "v_variance", values.var()) >= 0.95 - slack(200)
    assert coverage(table, "v_p90", np.quantile(values, 0.9)) >= 0.95 - slack(200)
    assert (table["v_variance_high"] - table["v_variance_low"]).median() < 200
    assert (table["v_p90_high"] - table["v_p90_low"]).median() < 15


def test_gaussian_intervals():
    allowance = Allowance(dp.Cost.of(1, 1e-6))
    noise = allowance.noise(share=1, l1=1000)
    pairs = allowance.measure(np.tile([30_000, 170_000], (2500, 1)), share=1, l1=1000)
    _, low, high = fraction(pairs * 1.0, noise)
    for covered in (
        np.abs(pairs[:, 0] - 30_000) <= noise.half_width(),
        (low < 0.15) & (high > 0.15),
    ):
        assert covered.mean() == pytest.approx(0.95, abs=slack(2500))


@pytest.mark.parametrize("epsilon", [1, 7])
def test_local_frequencies(epsilon):
    values = np.random.default_rng(0).zipf(1.3, 30_000)
    question = dp.Frequencies("v", values=range(1500), epsilon=epsilon)
    assert question.response.direct == (epsilon == 7)
    table = dp.estimate(
        dp.randomize({"v": values}, question=question, one_row_per_person=True)
    ).table
    truth = np.bincount(values.clip(0, 1500), minlength=1501)
    assert coverage(table, "count", truth) >= 0.95 - slack(1501)
    assert table["count"][1] == pytest.approx(truth[1], rel=0.3)


def test_local_means():
    question = dp.Mean("v", bounds=(10, 50), epsilon=2)
    values = np.random.default_rng(0).uniform(0, 30, 200_000)
    reports = dp.randomize({"v": values}, question=question, one_row_per_person=True)
    parts = reports.table["report"].to_numpy().reshape(500, -1)
    table = pl.concat(question.table(part) for part in parts)
    assert coverage(table, "mean", values.clip(10).mean()) == pytest.approx(0.95, abs=slack(500))


def test_local_reports_travel_as_files_one_to_a_person(tmp_path):
    question = dp.Locations("x", "y", x_bounds=(0, 4), y_bounds=(50, 52), cells=2, epsilon=30)
    places = {"id": [1, 1, 2, 3, 4], "x": [1, 1, 9, 3, None], "y": [51.5, 51.5, 50, 50.2, 51]}
    table = dp.randomize(places, question=question, person="id").table
    forged = table[:2].with_columns(report=pl.Series([-1, 10**9]))
    pl.concat([table, forged]).write_csv(tmp_path / "reports.csv")
    found = dp.estimate(tmp_path / "reports.csv", question=question)
    assert (found.reports, found.rejected, found.epsilon) == (4, 2, 30)
    counts = [(0, 50, 0), (0, 51, 1), (2, 50, 2), (2, 51, 0), (None, None, 1)]
    assert found.table.select("x_from", "y_from", "count").rows() == counts
    with pytest.raises(InputError, match="no report on this question"):
        dp.estimate(table, question=dp.Mean("x", bounds=(0, 4), epsilon=30))
    with pytest.raises(InputError, match="who the rows are about"):
        dp.randomize(places, question=question)
