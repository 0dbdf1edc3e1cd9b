"""Features as the terms of a linear model, each between -1 and 1."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints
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

    def rows(self, records: Records) -> tuple[Ints, Floats]:
        """For each row and feature, a term and its value. What is missing is 0."""
        places = np.zeros((records.count, self.filled), np.int64)
        values = np.ones((records.count, self.filled))
        for at, feature in enumerate(self.features, 1):
            if isinstance(feature, Numeric):
                places[:, at], values[:, at] = (
                    self.starts[at],
                    np.nan_to_num(records.scaled(feature)),
                )
            else:
                codes = records.codes(feature)
                places[:, at], values[:, at] = self.starts[at] - 1 + codes.clip(0), codes > 0
        return places, values

    def scores(self, records: Records, weights: Floats) -> Floats:
        places, values = self.rows(records)
        return np.asarray(np.einsum("ij,ij->i", weights[places], values))

    def products(self, records: Records, weights: Floats) -> Ints:
        """The weighted sum of the products of every two terms."""
        return outer_sums(*self.rows(records), weights * ONE, self.width)[
            np.triu_indices(self.width)
        ]

    def request(
        self, name: str, tally: Callable[[Records], Ints], *, weight: float, share: float
    ) -> Request[Records]:
        """A request for `products` whose weights are at most `weight`."""
        size, filled = (n * (n + 1) // 2 for n in (self.width, self.filled))
        return summing(
            name, size, tally, l1=weight * filled, l2=weight * math.sqrt(filled), share=share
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
