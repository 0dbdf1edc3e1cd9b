"""The accounting, recounted at the samplers, and audits on neighbouring tables."""

import math

import numpy as np
import polars as pl
import pytest
from opendp import combinators, domains, measurements, metrics

import reticent as rt
from reticent.dp import samplers
from reticent.dp.mechanisms import rho_for
from reticent.dp.synthesis import model

ADD_NOISE, NOISY_BEST = samplers.add_noise, samplers.noisy_best
BINARY = {"a": {"values": [0, 1]}, "b": {"values": [0, 1]}}
DELTA = 1e-9


class Transcript:
    """Records what reaches the samplers. Given an earlier one, it repeats that one's answers."""

    def __init__(self, patch, earlier=None, factor=1.0):
        self.calls, self.earlier, self.factor = [], earlier, factor
        patch.setattr(samplers, "add_noise", lambda *a, **k: self._ask(ADD_NOISE, *a, **k))
        patch.setattr(samplers, "noisy_best", lambda *a, **k: self._ask(NOISY_BEST, *a, **k))

    def _ask(self, sampler, private, scale, **law):
        if self.earlier:
            answer = self.earlier.calls[len(self.calls)][-1]
        else:
            answer = sampler(private, scale * self.factor, **law)
        self.calls.append((sampler, private.copy(), scale, answer))
        return answer


def neighbours(frame, row, copies):
    """A table of people with one row each, and the same with someone who has many."""
    frame = frame.with_row_index("id").cast({"id": pl.Int64})
    added = pl.DataFrame([{"id": frame.height, **row}] * copies, schema=frame.schema)
    return frame, pl.concat([frame, added])


def loss(sampler, moved, scale, gaussian):
    """Rho if `gaussian`, else epsilon."""
    if sampler is NOISY_BEST:
        epsilon = np.ptp(moved) / scale
        return epsilon**2 / 8 if gaussian else epsilon
    return (moved**2).sum() / (2 * scale**2) if gaussian else np.abs(moved).sum() / scale


def epsilon_of(rho):
    """By OpenDP's own conversion."""
    space = domains.atom_domain(T=float, nan=False), metrics.absolute_distance(T=float)
    gaussian = measurements.make_gaussian(*space, (2 * rho) ** -0.5)
    return combinators.make_zCDP_to_approxDP(gaussian).map(1.0).epsilon(DELTA)


@pytest.mark.parametrize("delta", [0, DELTA])
@pytest.mark.parametrize("most", [1, 5])
@pytest.mark.parametrize("method", ["mst", "aim"])
def test_one_person_costs_no_more_than_the_charge(
    monkeypatch, ledger_for, visits, declared, method, most, delta
):
    ledger = ledger_for(declared, person="id", max_rows_per_person=most)
    outlier = {"age": 109, "ward": "unused", "cost": 1e12, "day": None}
    runs, tables = [None], []
    for frame in neighbours(visits(3000), outlier, 40):
        monkeypatch.setattr(model, "random_words", np.arange)
        runs.append(Transcript(monkeypatch, runs[-1]))
        tables.append(rt.dp.synthesize(frame, ledger=ledger, epsilon=4, delta=delta, method=method))
    # The same noisy answers give the same table: the rows reach it by no other way.
    assert tables[0].table.equals(tables[1].table)
    actual = worst = 0.0
    for (sampler, first, scale, _), (_, second, same, _) in zip(
        runs[1].calls, runs[2].calls, strict=True
    ):
        assert scale == same
        reach = most * (1 if method == "mst" else np.abs(second - first).max() / most)
        extreme = np.array([most] if sampler is ADD_NOISE else [-reach, reach])
        here, bound = (loss(sampler, moved, scale, delta) for moved in (second - first, extreme))
        assert here <= bound * (1 + 1e-12)
        actual, worst = actual + here, worst + bound
    actual, worst = (epsilon_of(total) if delta else total for total in (actual, worst))
    assert 0.8 * 4 < actual <= worst <= 4
    assert worst > (0.999 if method == "mst" else 0.9) * 4
    assert ledger.statement().table["epsilon"].to_list() == [4, 4]


def separation(samples):
    """A lower confidence bound on how many deviations lie between two samples' means."""
    first, second = samples
    gap = (np.mean(second) - np.mean(first)) / math.sqrt(np.mean(np.var(samples, 1, ddof=1)))
    return gap - 3.5 * math.sqrt((2 + gap**2 / 4) / len(first))


@pytest.fixture
def audited(ledger_for, monkeypatch):
    monkeypatch.setattr(rt.dp.Ledger, "charge", lambda *_: None)  # Flushing is most of a trial.
    rows = [(0, 0)] * 300 + [(1, 1)] * 300 + [(0, 1), (1, 0)] * 100
    frames = neighbours(pl.DataFrame(rows, ["a", "b"], orient="row"), {"a": 1, "b": 1}, 30)
    return frames, ledger_for(BINARY, person="id", max_rows_per_person=10)


@pytest.mark.parametrize("factor", [1, 0.5])
def test_an_audit_of_the_rows_passes_and_fails_with_half_the_noise(monkeypatch, audited, factor):
    frames, ledger = audited
    Transcript(monkeypatch, factor=factor)

    def in_cell(frame):
        table = rt.dp.synthesize(frame, ledger=ledger, epsilon=25, delta=DELTA).table
        return table.filter(a=1, b=1).height

    found = separation([[in_cell(frame) for _ in range(100)] for frame in frames])
    assert (found > math.sqrt(2 * rho_for(25, DELTA))) == (factor < 1)


@pytest.mark.parametrize("factor", [1, 0.5])
def test_an_audit_of_aim_passes_and_fails_with_half_the_noise(monkeypatch, audited, factor):
    """The auditor sees every noisy marginal, which is more than the rows can tell."""
    frames, ledger = audited
    monkeypatch.setattr("reticent.dp.synthesis.aim._SAMPLE_ROWS", (800, 800))

    def evidence(frame):
        seen = Transcript(monkeypatch, factor=factor)
        rt.dp.synthesize(frame, ledger=ledger, epsilon=40, delta=DELTA, method="aim")
        without = {2: (1, 400), 3: (1, 400), 4: (3, 300)}
        return sum(
            (answer[without[len(answer)][0]] - without[len(answer)][1]) / scale**2
            for sampler, _, scale, answer in seen.calls
            if sampler is ADD_NOISE
        )

    found = separation([[evidence(frame) for _ in range(40)] for frame in frames])
    assert (found > math.sqrt(2 * rho_for(40, DELTA))) == (factor < 1)


def test_the_charge_comes_before_any_noise(monkeypatch, ledger_for):
    ledger = ledger_for(BINARY, epsilon=1)

    def killed(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(samplers, "add_noise", killed)
    with pytest.raises(KeyboardInterrupt):
        rt.dp.synthesize(pl.DataFrame({"a": [0], "b": [1]}), ledger=ledger, epsilon=1)
    with pytest.raises(rt.PrivacyError, match="does not cover"):
        rt.dp.synthesize(pl.DataFrame({"a": [0], "b": [1]}), ledger=ledger, epsilon=0.1)


def test_one_row_changes_no_type_or_label_and_order_does_not_follow(ledger_for, visits, declared):
    frame = visits(5000).sort("age").cast({"age": pl.String})
    frame[0, "age"], frame[1, "age"], frame[2, "ward"] = "3.14159", "n/a", "a private word"
    table = rt.dp.synthesize(frame, ledger=ledger_for(declared), epsilon=3, delta=DELTA).table
    assert table["age"].dtype == pl.Int64
    assert set(table["ward"]) <= set(declared["ward"]["values"])
    assert abs(np.corrcoef(table["age"], np.arange(table.height))[0, 1]) < 0.08
