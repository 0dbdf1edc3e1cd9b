"""Beliefs about a matrix of numbers: independent Gaussian cells, given its rows and columns."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.surprise.beliefs import BIT, Beliefs, generator

_MOST_ROUNDS, _FLOOR = 200, 0.01
"""The floor is added to each cell's square, so that no row or column has no variance."""


@dataclass(frozen=True, eq=False)
class Bicluster:
    """The cells of these rows and columns have this `total`, in standard units."""

    rows: Ints
    columns: Ints
    total: float


@dataclass(frozen=True, eq=False, repr=False)
class CellBeliefs(Beliefs[Bicluster, Floats]):
    """Each cell's mean and variance, with every column in its standard units."""

    columns: tuple[str, ...]
    means: Floats
    variances: Floats

    def information(self, pattern: Bicluster) -> float:
        cells = np.ix_(pattern.rows, pattern.columns)
        return float(
            sum_surprise(pattern.total - self.means[cells].sum(), self.variances[cells].sum())
        )

    def update(self, pattern: Bicluster) -> Self:
        """The nearest beliefs that expect this and all earlier totals."""
        after = replace(self, known=(*self.known, pattern), means=self.means.copy())
        for _ in range(_MOST_ROUNDS):
            if max(map(after._revise, after.known)) < 1e-9:
                break
        return after

    def sample(self, *, seed: int = 0) -> Floats:
        """A matrix in standard units."""
        return generator(seed).normal(self.means, np.sqrt(self.variances))

    def _revise(self, pattern: Bicluster) -> float:
        cells = np.ix_(pattern.rows, pattern.columns)
        shift = (pattern.total - self.means[cells].sum()) / self.variances[cells].sum()
        self.means[cells] += shift * self.variances[cells]
        return float(abs(shift))


def sum_surprise(gap: Floats, variance: Floats) -> Floats:
    """-log2 of the density of a Gaussian sum at so far from its mean."""
    return np.asarray((np.log(2 * math.pi * variance) + gap**2 / variance) / (2 * BIT))


def cell_beliefs(values: Floats, columns: tuple[str, ...]) -> CellBeliefs:
    """A cell's precision, and its precision times its mean, each add a row's to a column's term."""
    precisions, pulls, squares = np.ones_like(values), np.zeros_like(values), values**2 + _FLOOR
    for _ in range(_MOST_ROUNDS):
        steps = [
            _step(values, squares, precisions, pulls),
            _step(values.T, squares.T, precisions.T, pulls.T),
        ]
        if max(steps) < 1e-6:
            break
    words = "an analyst who knows every row's and every column's mean and variance"
    return CellBeliefs(words, (), columns, pulls / precisions, 1 / precisions)


def _step(values: Floats, squares: Floats, precisions: Floats, pulls: Floats) -> float:
    """A damped Newton step on each row's two terms, in place. Gives the largest error before it."""
    variances = 1 / precisions
    means = pulls * variances
    first = (values - means).sum(axis=1)
    second = (variances + means**2 - squares).sum(axis=1) / 2
    plain, crossed = variances.sum(axis=1), -(means * variances).sum(axis=1)
    curved = (variances * (variances / 2 + means**2)).sum(axis=1)
    determinant = plain * curved - crossed**2
    pull = (curved * first - crossed * second) / determinant
    precision = (plain * second - crossed * first) / determinant
    damping = 1 / np.maximum(1, -2 * precision / precisions.min(axis=1))
    pulls += (damping * pull)[:, None]
    precisions += (damping * precision)[:, None]
    return float(np.abs([first, second]).max() / values.shape[1])
