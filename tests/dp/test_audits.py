"""Audits on neighbouring inputs. Each passes as the code is, and fails with half the noise.

The noise cannot be seeded, so every statistical bound here has five standard errors to spare. By
the exact binomial and chi-squared laws, they fail by chance less than 2e-5 of the time in all.
"""

import math

import numpy as np
import polars as pl
import pytest
from opendp import combinators, domains, measurements, metrics

from reticent import PrivacyError, dp
from reticent.dp import samplers
from reticent.dp.mechanisms import Allowance, rho_for
from reticent.dp.noisy_totals import NoisyTotals
from reticent.mine.totals.source import counting

TRIALS = 3000
GROUPS = {"g": {"values": list(range(TRIALS))}, "v": {"bounds": [0, 100]}}


@pytest.fixture(params=[False, True], ids=["as it is", "halved"])
def halved(request, monkeypatch):
    add_noise, noisy_best, coins = samplers.add_noise, samplers.noisy_best, samplers.coins
    if request.param:
        monkeypatch.setattr(samplers, "add_noise", lambda t, s, **k: add_noise(t, s / 2, **k))
        monkeypatch.setattr(samplers, "noisy_best", lambda t, s, **k: noisy_best(t, s / 2, **k))
        monkeypatch.setattr(samplers, "coins", lambda count, chance: coins(count, chance / 2))
    return request.param


def proven_epsilon(likelier, rarer):
    """A lower bound on epsilon, from whether an event came up in trials on two neighbours."""
    a, b = np.mean(likelier), max(np.mean(rarer), 1 / len(rarer))
    spread = math.sqrt((1 - a) / (a * len(likelier)) + (1 - b) / (b * len(rarer)))
    return math.log(a / b) - 5 * spread


@pytest.mark.parametrize(
    ("asked", "column", "moved"),
    [
        ({"count": True}, "count", 2),
        ({"sum": "v"}, "v_sum", 200),
        ({"sum": "v", "mean": "v"}, "v_sum", 200),
    ],
    ids=["count", "sum", "mean"],
)
def test_totals(ledger_for, halved, asked, column, moved):
    """Each group is a trial: empty, or with a person of too many rows of too high a value."""
    ledger, who = ledger_for(GROUPS, most=2), np.arange(TRIALS).repeat(5)
    table = pl.DataFrame({"pid": who, "g": who}).with_columns(v=1e12)
    events = (
        dp.query(data, ledger=ledger, epsilon=1, by="g", **asked).table[column].to_numpy() >= moved
        for data in (table, table[:0])
    )
    assert (proven_epsilon(*events) > 1) == halved


def test_people(ledger_for, halved):
    """Each pair of groups is a trial, with a person in both."""
    groups = np.arange(3 * TRIALS)
    ledger = ledger_for({"g": {"values": groups.tolist()}}, most=2)
    table = pl.DataFrame({"pid": groups // 2, "g": groups})
    answers = (
        dp.query(d, ledger=ledger, epsilon=1, by="g", people=True) for d in (table, table[:0])
    )
    events = ((a.table["people"].to_numpy() >= 1).reshape(-1, 2).all(axis=1) for a in answers)
    assert (proven_epsilon(*events) > 1) == halved


def test_thresholding(ledger_for, halved):
    """Half of epsilon decides whether a group at the threshold is shown."""
    columns = {"g": {"values": "unknown"}}
    ask = {"epsilon": 2, "delta": 1e-3, "by": "g", "count": True}

    def shown(people):
        answer = dp.query(
            {"g": np.arange(TRIALS).repeat(people)}, ledger=ledger_for(columns), **ask
        )
        return np.arange(TRIALS) < answer.table.height

    assert "about 8 people" in dp.preview(ledger_for(columns), **ask).summary()
    assert (proven_epsilon(shown(8), shown(7)) > 1) == halved
    assert shown(1).sum() <= 14


def test_selection(halved):
    events = (
        Allowance(dp.Cost.of(1)).select_each(np.tile(scores, (TRIALS, 1)), share=1, sensitivity=1)
        for scores in ([0.0, 0.0], [1.0, -1.0])
    )
    assert (proven_epsilon(*events) > 1) == halved


def test_selection_under_a_delta(halved):
    """The exponential mechanism has rho = range squared / 8, the range being that of log odds."""
    allowance = Allowance(dp.Cost.of(2, 1e-3))
    second = allowance.select_each(np.tile([1.0, -1.0], (TRIALS, 1)), share=1, sensitivity=1)
    assert (proven_epsilon(1 - second, second) ** 2 / 8 > allowance.total) == halved


@pytest.mark.parametrize("delta", [0, 1e-6])
def test_the_source_of_learners(ledger_for, halved, delta):
    def trials(rows):
        source = NoisyTotals(ledger_for(GROUPS), dp.Cost.of(1, delta), "audit", lambda: rows, 3)
        return source.total(
            counting("rows", TRIALS, lambda n: np.full(TRIALS, n), per_row=1)
        ).values

    if delta:
        least_rho = 3**2 / (2 * trials(0).var() * (1 + 5 * math.sqrt(2 / TRIALS)))
        assert (least_rho > rho_for(1, delta)) == halved
    else:
        assert (proven_epsilon(trials(3) >= 3, trials(0) >= 3) > 1) == halved


@pytest.mark.parametrize(
    ("question", "one", "other", "event"),
    [
        (dp.Frequencies("x", values=[0, 1, 2], epsilon=1), 1, 2, lambda r: r == 1),
        (dp.Frequencies("x", values=range(99), epsilon=1), 0, 1, lambda r: r % 4 == 2),
        (dp.Mean("x", bounds=(0, 1), epsilon=1), 9, -9, lambda r: r == 1),
        (
            dp.Locations("x", "y", x_bounds=(0, 1), y_bounds=(0, 1), cells=2, epsilon=1),
            0,
            1,
            lambda r: r == 0,
        ),
    ],
    ids=["direct", "parity", "mean", "location"],
)
def test_local_reports(halved, question, one, other, event):
    tables = ({"x": np.full(20_000, value), "y": np.zeros(20_000)} for value in (one, other))
    reports = (dp.randomize(t, question=question, one_row_per_person=True) for t in tables)
    assert (proven_epsilon(*(event(r.table["report"].to_numpy()) for r in reports)) > 1) == halved


class Replay:
    """Gives a second run the first one's answers, and adds up how far its exact inputs differ."""

    def __init__(self, monkeypatch):
        self.calls, self.again, self.loss = [], None, 0.0
        for name in ("add_noise", "noisy_best"):
            monkeypatch.setattr(samplers, name, self.wrapped(getattr(samplers, name)))

    def wrapped(self, sampler):
        def call(inputs, scale, **kind):
            if self.again is None:
                self.calls.append((inputs, scale, sampler(inputs, scale, **kind)))
                return self.calls[-1][2]
            before, same_scale, answer = next(self.again)
            assert (before.shape, same_scale) == (inputs.shape, scale)
            moved = (inputs - before) / scale
            if "gumbel" in kind:
                ranges = np.ptp(moved, axis=1)
                self.loss += (ranges**2).sum() / 8 if kind["gumbel"] else ranges.sum()
            else:
                self.loss += (moved**2).sum() / 2 if kind["gaussian"] else np.abs(moved).sum()
            return answer

        return call


COLUMNS = {
    "a": {"values": ["p", "q"]},
    "c": {"values": [0, 1]},
    "x": {"bounds": [-5, 20], "bins": 2},
    "y": {"bounds": [0, 8], "step": 1, "bins": 2},
}
# Each release, and the least part of its budget that the person below is sure to use.
RELEASES = {
    "variance": (dp.query, {"by": "a", "count": True, "sum": "x", "variance": "y"}, 0.99),
    "quantile": (dp.query, {"median": "y"}, 0.3),
    "bayes": (dp.naive_bayes, {"target": "c"}, 0.99),
    "tree": (dp.decision_tree, {"target": "c", "max_depth": 2}, 0.49),
    "kmeans": (dp.kmeans, {"k": 2, "rounds": 3}, 0.99),
    "linear": (dp.linear_regression, {"target": "y"}, 0.99),
    "logistic": (dp.logistic_regression, {"target": "c", "rounds": 1}, 0.4),
    "logistic rounds": (dp.logistic_regression, {"target": "c"}, 0.1),
    "itemsets": (dp.itemsets, {"top": 200, "max_length": 2}, 0.6),
    "baskets": (dp.itemsets, {"top": 9, "item": "a"}, 0.25),
}


@pytest.mark.parametrize("delta", [0, 1e-6])
@pytest.mark.parametrize("name", RELEASES)
@pytest.mark.usefixtures("seeded")
def test_the_exact_loss_of_one_extreme_person_is_within_the_charge(
    ledger_for, monkeypatch, name, delta
):
    release, asked, least = RELEASES[name]
    random = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "pid": np.arange(3000) // 2,
            "a": random.choice(["p", "q"], 3000),
            "c": random.integers(0, 2, 3000),
            "x": random.uniform(-5, 20, 3000),
            "y": random.integers(0, 9, 3000),
        }
    )
    person = pl.DataFrame([(-1, "q", 1, 1e9, 99)] * 7, table.schema, orient="row")
    ask = {"ledger": ledger_for(COLUMNS, most=3), "epsilon": 5, "delta": delta} | asked
    replay = Replay(monkeypatch)
    result = release(table, **ask)
    replay.again = iter(replay.calls)
    assert release(pl.concat([person, table]), **ask).table.equals(result.table)
    budget = rho_for(5, delta) if result.delta else 5
    assert least * budget <= replay.loss <= budget


@pytest.mark.parametrize(("epsilon", "delta"), [(0.01, 1e-9), (1, 1e-9), (1, 1e-3), (20, 1e-6)])
def test_gaussian_noise_is_what_opendp_would_account(epsilon, delta):
    scale = Allowance(dp.Cost.of(epsilon, delta)).noise(share=1, l1=9, l2=3).scale
    space = domains.vector_domain(domains.atom_domain(T="i64")), metrics.l2_distance(T="f64")
    accounted = combinators.make_zCDP_to_approxDP(measurements.make_gaussian(*space, scale))
    assert 0.999 * epsilon < accounted.map(3.0).epsilon(delta) <= epsilon


def test_an_allowance_cannot_be_overdrawn_or_given_floats():
    allowance = Allowance(dp.Cost.of(1))
    with pytest.raises(TypeError):
        allowance.measure(np.zeros(1), share=0.6, l1=1)
    with pytest.raises(PrivacyError):
        allowance.select(np.zeros(2), share=0.6, sensitivity=1)
