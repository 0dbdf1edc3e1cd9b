"""Linear regression from one round of products, and logistic regression by Newton's rounds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats, Ints
from reticent.mine.totals.design import Design, solve
from reticent.mine.totals.models import TotalsModel
from reticent.mine.totals.records import (
    Categorical,
    Numeric,
    Records,
    Variable,
    require_bounds,
    require_features,
    require_two_classes,
)
from reticent.mine.totals.source import ONE, Source, summing

_SETTLED = 1e-7
_SLOPE_SHARE = 0.6


@dataclass(frozen=True, eq=False, repr=False)
class _Linear(TotalsModel):
    keys = ("term",)

    weights: Floats
    """Of the terms of `Design`."""

    @classmethod
    def of(cls, target: Variable, features: Sequence[Variable], weights: Floats) -> Self:
        """From weights that predict a number scaled to its bounds, or a class."""
        if isinstance(target, Numeric):
            weights = weights * target.radius
            weights[0] += target.middle
        return cls(Design(tuple(features)).coefficients(weights), target, tuple(features), weights)

    def _scores(self, records: Records) -> Floats:
        return Design(self.features).scores(records, self.weights)


class LinearRegression(_Linear):
    """`table` has each `term` and its `coefficient`, in the columns' own units."""

    title = "Linear regression"

    def _predict(self, records: Records) -> np.ndarray:
        return self._scores(records)


class LogisticRegression(_Linear):
    """`table` has each `term` and its `coefficient` in the log odds of the target's last value."""

    title = "Logistic regression"

    def _predict(self, records: Records) -> np.ndarray:
        return (self._scores(records) > 0).astype(np.int64)


def linear_regression(
    source: Source[Records], *, target: Variable, features: Sequence[Variable]
) -> LinearRegression:
    """Least squares on the rows that have every value."""
    require_features(features, target)
    target = require_bounds(target)
    both = Design((*features, target))

    def tally(records: Records) -> Ints:
        records = records.complete(both.features)
        return both.products(records, np.ones(records.count))

    totals = source.total(both.request("sums of products of the terms", tally, weight=1, share=1))
    matrix = both.matrix(totals)
    weights = solve(matrix[:-1, :-1], matrix[-1, :-1], totals.error / ONE)
    return LinearRegression.of(target, features, weights)


def logistic_regression(
    source: Source[Records], *, target: Variable, features: Sequence[Variable], rounds: int = 25
) -> LogisticRegression:
    """Maximum likelihood on the rows that have every value, in at most so many `rounds`."""
    require_features(features, target)
    require_number("rounds", rounds, least=1, whole=True)
    target = require_two_classes(target, "logistic regression")
    design = Design(tuple(features))
    weights = np.zeros(design.width)
    for done in range(1, int(rounds) + 1):
        # The larger request goes first: if it is refused, nothing has been spent.
        curvature = source.total(
            design.request(
                f"curvatures of the likelihood in round {done}",
                partial(_curvature, design, target, weights),
                weight=1 / 4,
                share=(1 - _SLOPE_SHARE) / rounds,
            )
        )
        slope = source.total(
            summing(
                f"slopes of the likelihood in round {done}",
                design.width,
                partial(
                    Records.total, tally=partial(_slope, design, target, weights), size=design.width
                ),
                l1=design.filled,
                l2=math.sqrt(design.filled),
                share=_SLOPE_SHARE / rounds,
            )
        )
        step = solve(design.matrix(curvature), slope.values / ONE, curvature.error / ONE)
        weights = weights + step
        if np.abs(step).max() < _SETTLED:
            break
    return LogisticRegression.of(target, features, weights)


def _chances(design: Design, weights: Floats, records: Records) -> Floats:
    return np.asarray((1 + np.tanh(design.scores(records, weights) / 2)) / 2)


def _slope(design: Design, target: Categorical, weights: Floats, records: Records) -> Ints:
    records = records.complete((*design.features, target))
    return design.sums(records, records.codes(target) - _chances(design, weights, records))


def _curvature(design: Design, target: Categorical, weights: Floats, records: Records) -> Ints:
    records = records.complete((*design.features, target))
    chances = _chances(design, weights, records)
    return design.products(records, chances * (1 - chances))
