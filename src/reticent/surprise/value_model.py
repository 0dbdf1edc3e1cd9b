"""Beliefs about a table of numbers: its rows are independent and Gaussian."""

import math
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.surprise.beliefs import BIT, Beliefs, generator, positions
from reticent.surprise.indexing import members_of

LEAST_VARIANCE = 1e-6
"""In standard units: equal values are taken to differ by this much."""
_MOST_CYCLES = 200


@dataclass(frozen=True, eq=False)
class Location:
    """The mean of some rows, in the data's units; or only its part along a `direction`."""

    rows: Ints
    mean: Floats
    direction: Floats | None = None
    """A unit vector, in standard units."""


@dataclass(frozen=True, eq=False)
class Spread:
    """The mean squared distance of some rows from a `centre`, along a `direction`.

    The centre is in the data's units. The direction, of length 1, and the `variance` are in
    standard units.
    """

    rows: Ints
    centre: Floats
    direction: Floats
    variance: float


Moment: TypeAlias = Location | Spread


@dataclass(frozen=True, eq=False, repr=False)
class ValueBeliefs(Beliefs[Moment, Floats]):
    """Row i has `means[classes[i]]` and `covariances[classes[i]]`, in standard units.

    Information is minus the logarithm of a density, so it is negative for what is well known.
    """

    columns: tuple[str, ...]
    centre: Floats
    scale: Floats
    classes: Ints
    means: Floats
    covariances: Floats

    def standard(self, values: Floats) -> Floats:
        """From the data's units to standard ones."""
        return (values - self.centre) / self.scale

    def whiten(self, values: Floats) -> Floats:
        """The data with all that is expected taken out: standard normal, if nothing is new."""
        return self._times_power(self.standard(values) - self.means[self.classes], -0.5)

    def mean_of(self, rows: Ints) -> tuple[Floats, Floats]:
        """The expectation and covariance of some rows' mean, in standard units."""
        counts = self._counts(rows)
        shares = counts / counts.sum()
        return shares @ self.means, np.tensordot(shares, self.covariances, 1) / counts.sum()

    def information(self, pattern: Moment) -> float:
        self._require_fit(pattern)
        if isinstance(pattern, Location):
            axes, gap, covariance = self._gap(pattern)
            return float(gaussian_surprise(axes @ gap, axes @ covariance @ axes.T))
        counts, (variances, offsets) = self._counts(pattern.rows), self._along(pattern)
        mean = counts @ (variances + offsets**2) / counts.sum()
        wobble = counts @ (2 * variances**2 + 4 * variances * offsets**2) / counts.sum() ** 2
        return float(gamma_surprise(np.asarray(pattern.variance), mean, mean**2 / wobble))

    def update(self, pattern: Moment) -> Self:
        return self.update_all([pattern])

    def update_all(self, patterns: list[Moment]) -> Self:
        """The nearest beliefs under which these and all earlier patterns hold in expectation."""
        keys, origins, last = self.classes, np.arange(len(self.means)), None
        for pattern in patterns:
            self._require_fit(pattern)
            if pattern.rows is not last:
                keys, last = 2 * keys, pattern.rows
                keys[positions("rows", pattern.rows, len(keys))] += 1
                used = np.bincount(keys) > 0
                keys, origins = (used.cumsum() - 1)[keys], origins[np.flatnonzero(used) // 2]
        after = replace(
            self,
            known=(*self.known, *patterns),
            classes=keys,
            means=self.means[origins],
            covariances=self.covariances[origins],
        )
        counts = [after._counts(pattern.rows) for pattern in after.known]
        for _ in range(_MOST_CYCLES):
            if max(map(after._revise, after.known, counts), default=0) < 1e-9:
                break
        return after

    def sample(self, *, seed: int = 0) -> Floats:
        """A row for each of the data's, in its units."""
        noise = generator(seed).standard_normal((len(self.classes), len(self.columns)))
        return (self.means[self.classes] + self._times_power(noise, 0.5)) * self.scale + self.centre

    def _require_fit(self, pattern: Moment) -> None:
        point = pattern.mean if isinstance(pattern, Location) else pattern.centre
        for vector in (point, point if pattern.direction is None else pattern.direction):
            if np.shape(vector) != self.centre.shape or not np.isfinite(vector).all():
                raise InputError(f"A mean or direction must be {len(self.centre)} numbers.")

    def _counts(self, rows: Ints) -> Ints:
        rows = positions("rows", rows, len(self.classes))
        return np.bincount(self.classes[rows], minlength=len(self.means))

    def _times_power(self, rows: Floats, power: float) -> Floats:
        """Each row times a power of its covariance."""
        sizes, axes = np.linalg.eigh(self.covariances)
        powers = (axes * sizes.clip(1e-12)[:, None] ** power) @ axes.mT
        if len(powers) == 1:
            return np.asarray(rows @ powers[0])
        result = np.empty_like(rows)
        for held, own in zip(members_of(self.classes), powers, strict=True):
            result[held] = rows[held] @ own
        return result

    def _axes(self, pattern: Location) -> Floats:
        along = pattern.direction
        return np.eye(len(self.centre)) if along is None else np.reshape(along, (1, -1))

    def _gap(self, pattern: Location) -> tuple[Floats, Floats, Floats]:
        expected, covariance = self.mean_of(pattern.rows)
        return self._axes(pattern), self.standard(pattern.mean) - expected, covariance

    def _along(self, pattern: Spread) -> tuple[Floats, Floats]:
        """Each class's variance in the direction, and its mean's distance from the centre."""
        offsets = (self.means - self.standard(pattern.centre)) @ pattern.direction
        return self.covariances @ pattern.direction @ pattern.direction, offsets

    def _revise(self, pattern: Moment, counts: Ints) -> float:
        """Make one pattern hold, while the beliefs are being built. Gives how far off it was."""
        inside = counts > 0
        shares, covariances = counts[inside] / counts.sum(), self.covariances[inside]
        if isinstance(pattern, Location):
            axes = self._axes(pattern)
            gap = axes @ (self.standard(pattern.mean) - shares @ self.means[inside])
            pooled = axes @ np.tensordot(shares, covariances, 1) @ axes.T
            self.means[inside] += covariances @ (axes.T @ np.linalg.solve(pooled, gap))
            return float(np.abs(gap).max())
        variances, offsets = (part[inside] for part in self._along(pattern))
        wanted, widest = max(pattern.variance, LEAST_VARIANCE), variances.max()

        def shrinking(level: float) -> Floats:
            # The precision grows by expm1(level) / widest, which keeps it positive at any level.
            return np.asarray(1 / (1 + math.expm1(level) * variances / widest))

        def excess(level: float) -> float:
            by = shrinking(level)
            return math.log(shares @ (variances * by + (offsets * by) ** 2) / wanted)

        if (error := abs(excess(0))) > 1e-10:
            level = brentq(excess, -30, 60)
            gains = math.expm1(level) / widest * shrinking(level)
            pulls = covariances @ pattern.direction
            self.means[inside] -= (gains * offsets)[:, None] * pulls
            self.covariances[inside] -= gains[:, None, None] * pulls[:, :, None] * pulls[:, None]
        return error


def gaussian_surprise(gaps: Floats, covariances: Floats) -> Floats:
    """-log2 of the density at so far from the mean, for one point or a stack of them."""
    distances = (gaps * np.linalg.solve(covariances, gaps[..., None])[..., 0]).sum(axis=-1)
    return np.asarray((np.linalg.slogdet(2 * np.pi * covariances)[1] + distances) / (2 * BIT))


def gamma_surprise(variance: Floats, mean: Floats, shape: Floats) -> Floats:
    """-log2 of a variance's density, by the gamma distribution with its first two moments."""
    variance = np.maximum(variance, LEAST_VARIANCE)
    scaled = shape * variance / mean
    return np.asarray((gammaln(shape) + np.log(variance) + scaled - shape * np.log(scaled)) / BIT)
