"""Motifs in time series."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import multivariate_normal, norm

import reticent as rt

WAVE, RAMP = [100, 420, 800, 1210, 1500, 1900], [250, 600, 1000, 1350, 1700]


def planted(seed):
    random = np.random.default_rng(seed)
    series = lfilter([1], [1, -0.8], random.normal(size=2000))
    for starts, shape in ((WAVE, 4 * np.sin(np.arange(30) / 2)), (RAMP, np.arange(30) % 10 - 4.5)):
        for start in starts:
            series[start : start + 30] = shape + random.normal(0, 0.2, 30)
    return series


@pytest.mark.parametrize("seed", range(3))
def test_planted_motifs_are_found_until_they_are_known(seed, tmp_path):
    found = rt.surprise.series_motifs(series := planted(seed), length=30, top=2)
    # The jump at a planted window's end is itself improbable, and may shift all by one point.
    for starts, wanted in zip(sorted(found.table["starts"].to_list()), (WAVE, RAMP), strict=True):
        assert starts == pytest.approx(wanted, abs=1)
    found.beliefs.save(tmp_path / "told.json")
    told = rt.surprise.Beliefs.read(tmp_path / "told.json")
    again = rt.surprise.series_motifs(series, length=30, top=1, beliefs=told)
    assert not any(told.covered()[motif.places].any() for motif in again.patterns)
    assert again.table["information"].sum() < found.table["information"].min() / 3
    assert np.median(np.abs(told.sample() - series)[told.covered()]) < 0.5


def test_information_is_the_rise_in_log_density():
    found = rt.surprise.series_motifs(series := planted(0)[:200], length=6, top=2)
    beliefs, steps = found.beliefs, np.diff(np.eye(200), axis=0)
    covariance = np.linalg.inv(beliefs.level * np.eye(200) + beliefs.step * steps.T @ steps)
    held = beliefs.covered()
    before = multivariate_normal(cov=covariance[held][:, held]).logpdf(series[held] - series.mean())
    after = sum(
        norm.logpdf(series[start : start + 6], mean, np.sqrt(variance)).sum()
        for starts, mean, variance in found.table.select("starts", "mean", "variance").rows()
        for start in starts
    )
    assert found.table["information"].sum() == pytest.approx((after - before) / np.log(2))
    assert found.plot().svg()


def test_no_window_covers_a_gap():
    (series := planted(0))[430] = np.nan
    starts = rt.surprise.series_motifs({"level": series}, length=30, top=2).table["starts"]
    assert min(starts.to_list()) == pytest.approx([100, *WAVE[2:]], abs=1)


def test_bad_input_is_refused():
    for message, (data, length) in {
        "not all the same": (np.ones(50), 5),
        "at most 12": (np.arange(50.0), 20),
        "column=": ({"a": [1, 2], "b": [3, 4]}, 2),
    }.items():
        with pytest.raises(rt.InputError, match=message):
            rt.surprise.series_motifs(data, length=length)
