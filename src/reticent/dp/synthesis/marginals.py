"""Counts of rows by a few columns."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints
from reticent.dp.synthesis._kernels import tally

Clique: TypeAlias = tuple[int, ...]
"""The places of some columns."""


@dataclass(frozen=True, eq=False)
class Coded:
    """A table in which each column holds codes from 0 up to its size."""

    columns: list[Codes]
    sizes: tuple[int, ...]

    @property
    def height(self) -> int:
        return len(self.columns[0])

    def cells(self, clique: Clique) -> int:
        return math.prod(self.sizes[column] for column in clique)

    def counts(self, clique: Clique) -> Ints:
        """The marginal of one to three columns, flat, with the last column changing fastest."""
        strides = np.zeros(3, np.int64)
        strides[: len(clique)] = [self.cells(clique[at + 1 :]) for at in range(len(clique))]
        counts = np.zeros(self.cells(clique), np.int64)
        first, second, third = (self.columns[column] for column in (clique * 3)[:3])
        tally(first, second, third, strides, counts)
        return counts

    def keys(self, clique: Clique) -> Ints:
        """Each row's cell in a marginal of any number of columns."""
        keys = np.zeros(self.height, np.int64)
        for column in clique:
            keys *= self.sizes[column]
            keys += self.columns[column]
        return keys


@dataclass(frozen=True, eq=False)
class Measured:
    """A noisy marginal, and the variance of the noise in each cell. It is safe to show."""

    clique: Clique
    counts: Floats
    variance: Floats

    def pooled_with(self, other: "Measured") -> "Measured":
        variance = 1 / (1 / self.variance + 1 / other.variance)
        weighted = self.counts / self.variance + other.counts / other.variance
        return Measured(self.clique, weighted * variance, variance)


def estimated_rows(measured: list[Measured]) -> tuple[float, float]:
    """The best linear estimate of the number of rows, at least 1, and its standard error."""
    weights = np.array([1 / each.variance.sum() for each in measured])
    total = np.average([each.counts.sum() for each in measured], weights=weights)
    return max(float(total), 1.0), float(weights.sum() ** -0.5)
