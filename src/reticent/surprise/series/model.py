"""Beliefs about a time series: Gaussian, with a known level, spread and size of steps."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded, solve_banded

from reticent.core.arrays import Floats, Ints, Mask
from reticent.surprise.beliefs import BIT, Beliefs, generator
from reticent.surprise.views.similarity import smoothness

_FLOOR = 0.05
"""A template's least variance, as a share of that of a point given the one before."""


@dataclass(frozen=True, eq=False)
class Motif:
    """Windows that do not overlap. Their mean and variance at each offset are the template."""

    starts: Ints
    windows: Floats

    @property
    def places(self) -> Ints:
        return self.starts[:, None] + np.arange(self.windows.shape[1])


@dataclass(frozen=True, eq=False, repr=False)
class SeriesBeliefs(Beliefs[Motif, Floats]):
    """The precision is `level` I + `step` D'D, where D takes differences.

    Points in known motifs follow their templates, and the others follow the prior given those.
    """

    count: int
    mean: float
    level: float
    step: float

    @property
    def chain(self) -> tuple[float, float]:
        """Far from the ends: a point's slope on the one before, and its variance given that."""
        middle = self.level + 2 * self.step
        precision = (middle + math.sqrt(self.level * (self.level + 4 * self.step))) / 2
        return self.step / precision, 1 / precision

    @property
    def least_variance(self) -> float:
        return _FLOOR * self.chain[1]

    def template(self, windows: Floats) -> tuple[Floats, Floats]:
        return windows.mean(axis=0), windows.var(axis=0) + self.least_variance

    def covered(self) -> Mask:
        covered = np.zeros(self.count, np.bool_)
        for motif in self.known:
            covered[motif.places] = True
        return covered

    def information(self, pattern: Motif) -> float:
        """The rise in the series' log density."""
        return (self.update(pattern)._gain() - self._gain()) / BIT

    def update(self, pattern: Motif) -> Self:
        return replace(self, known=(*self.known, pattern))

    def sample(self, *, seed: int = 0) -> Floats:
        random, series = generator(seed), np.zeros(self.count)
        for motif in self.known:
            means, variances = self.template(motif.windows)
            series[motif.places] = random.normal(
                means - self.mean, variances**0.5, motif.windows.shape
            )
        free = ~self.covered()
        factor = self._fill(series, free)
        series[free] += solve_banded((0, 1), factor, random.standard_normal(factor.shape[1]))
        return series + self.mean

    def _gain(self) -> float:
        """The log density of the covered points by their templates, less that by the prior."""
        series, own = np.zeros(self.count), np.zeros(self.count)
        for motif in self.known:
            means, variances = self.template(motif.windows)
            series[motif.places] = motif.windows - self.mean
            own[motif.places] = -(np.log(variances) + (motif.windows - means) ** 2 / variances) / 2
        factor = self._fill(series, ~self.covered())
        energy = self.level * series @ series + self.step * np.square(np.diff(series)).sum()
        whole = np.log(self.level + self.step * _spectrum(self.count)).sum()
        return float(own.sum() + energy / 2 - whole / 2 + np.log(factor[1]).sum())

    def _fill(self, series: Floats, free: Mask) -> Floats:
        """Set the free points, now 0, to their expectations. Gives their precision's factor."""
        places, padded = np.flatnonzero(free), np.pad(series, 1)
        beside = (places > 0).astype(float) + (places < self.count - 1)
        above = -self.step * (np.diff(places, prepend=-2) == 1)
        factor = cholesky_banded([above, self.level + self.step * beside])
        pulls = self.step * (padded[places] + padded[places + 2])
        series[places] = cho_solve_banded((factor, False), pulls)
        return np.asarray(factor)


def series_beliefs(series: Floats) -> SeriesBeliefs:
    centred = series - series.mean()
    squares, steps = float(centred @ centred), float(np.square(np.diff(centred)).sum())
    weight = max(smoothness(_spectrum(len(series)), steps / squares), 0)
    level = len(series) / (squares + weight * steps)
    words = "an analyst who knows the series' mean, variance and mean squared step"
    return SeriesBeliefs(words, (), len(series), float(series.mean()), level, level * weight)


def _spectrum(count: int) -> Floats:
    """The eigenvalues of D'D."""
    return np.asarray(4 * np.sin(np.pi * np.arange(count) / (2 * count)) ** 2)
