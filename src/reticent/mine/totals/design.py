"""Features as the terms of a linear model, each between -1 and 1."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.mine.totals._products import outer_sums
from reticent.mine.totals.records import Numeric, Records, Variable
from reticent.mine.totals.source import ONE, Request, Totals, summing


@dataclass(frozen=True, eq=False)
class Design:
    """An intercept, a term for each number, and one for each value of a category but its first."""

    features: tuple[Variable, ...]

    @cached_property
    def terms(self) -> list[list[str]]:
        return [["intercept"]] + [
            [f.name] if isinstance(f, Numeric) else [f"{f.name}={value}" for value in f.values[1:]]
            for f in self.features
        ]

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum([0, *map(len, self.terms)])

    @property
    def width(self) -> int:
        return int(self.starts[-1])

    @property
    def filled(self) -> int:
        """The most terms of one row that are not 0."""
        return 1 + len(self.features)

    def rows(self, records: Records) -> tuple[Codes, Floats]:
        """For each feature and row, a term and its value. What is missing is 0."""
        return records.kept(self, lambda: self._rows(records))

    def _rows(self, records: Records) -> tuple[Codes, Floats]:
        places = np.zeros((self.filled, records.count), np.int32)
        values = np.empty((self.filled, records.count))
        values[0] = 1
        for at, feature in enumerate(self.features, 1):
            if isinstance(feature, Numeric):
                places[at], values[at] = self.starts[at], records.scaled(feature)
                values[at, ~records.present(feature)] = 0
            else:
                codes = records.codes(feature)
                places[at], values[at] = self.starts[at] - 1 + codes.clip(0), codes > 0
        return places, values

    @cached_property
    def _varies(self) -> Mask:
        return np.array([False, *(not isinstance(feature, Numeric) for feature in self.features)])

    def scores(self, records: Records, weights: Floats) -> Floats:
        scores = np.zeros(records.count)
        for varies, places, values in zip(self._varies, *self.rows(records), strict=True):
            scores += weights.take(places if varies else places[:1]) * values
        return scores

    def sums(self, records: Records, weights: Floats) -> Ints:
        """The weighted sum of each term."""
        return np.asarray(self._outer(records, weights, 1, 1)[0])

    def products(self, records: Records, weights: Floats) -> Ints:
        """The weighted sum of the products of every two terms."""
        return self._outer(records, weights, self.filled, self.width)[np.triu_indices(self.width)]

    def _outer(self, records: Records, weights: Floats, firsts: int, lines: int) -> Ints:
        totals = np.zeros((lines, self.width), np.int64)
        outer_sums(*self.rows(records), self._varies, weights * ONE, firsts, totals)
        return totals

    def request(
        self, name: str, tally: Callable[[Records], Ints], *, weight: float, share: float
    ) -> Request[Records]:
        """A request for `products` whose weights are at most `weight`."""
        size, filled = (n * (n + 1) // 2 for n in (self.width, self.filled))
        return summing(
            name,
            size,
            partial(Records.total, tally=tally, size=size),
            l1=weight * filled,
            l2=weight * math.sqrt(filled),
            share=share,
        )

    def matrix(self, totals: Totals) -> Floats:
        """The symmetric matrix of an answer to `request`."""
        upper = np.zeros((self.width, self.width))
        upper[np.triu_indices(self.width)] = totals.values / ONE
        return upper + np.triu(upper, 1).T

    def coefficients(self, weights: Floats) -> pl.DataFrame:
        """Weights as coefficients of the columns in their own units."""
        plain = weights.copy()
        for start, feature in zip(self.starts[1:], self.features, strict=False):
            if isinstance(feature, Numeric):
                plain[start] /= feature.radius
                plain[0] -= plain[start] * feature.middle
        return pl.DataFrame(
            {"term": [t for terms in self.terms for t in terms], "coefficient": plain}
        )


def solve(matrix: Floats, vector: Floats, error: float) -> Floats:
    """Solve a positive semi-definite system whose entries may each be off by `error`.

    Directions that the errors could account for are damped; those that the data lacks get 0.
    """
    sizes, axes = np.linalg.eigh(matrix)
    sizes = sizes.clip(0)
    if error:
        sizes = np.hypot(sizes, 2 * error * math.sqrt(len(sizes)))
    # Each row's products are rounded, by far less than this in all.
    known = sizes > sizes.max() / ONE
    return np.asarray(axes[:, known] @ (axes[:, known].T @ vector / sizes[known]))
