"""Means, shares and coefficients with 95% intervals, allowing for weights and repeated people."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from reticent.core.arrays import Codes, Floats, Mask
from reticent.core.grouping import group
from reticent.report.blocks import Estimate

Estimates = list[Estimate | None]
_SEPARATED = 20
"""A variance, in log odds per standard deviation, that takes a perfectly predicted outcome."""


@dataclass(frozen=True, eq=False)
class Design:
    """How the rows were sampled: whose they are, and what they weigh."""

    people: Codes
    weights: Floats

    def only(self, rows: Mask) -> Self:
        return type(self)(self.people[rows], self.weights[rows])

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.people)))

    @property
    def clustered(self) -> bool:
        return self.count < len(self.people)

    @property
    def simple(self) -> bool:
        return not self.clustered and bool(np.ptp(self.weights) == 0)


class Domains:
    """Groups of rows within which means are taken, with variances by linearization."""

    def __init__(self, groups: Codes, size: int, design: Design) -> None:
        self.groups, self.size, self.design = groups, size, design
        self.totals = np.bincount(groups, design.weights, size)
        self._pairs = group([design.people, groups], [int(design.people.max()) + 1, size])
        self._group_of_pair = groups[self._pairs.first]
        self.people = np.bincount(self._group_of_pair, minlength=size)

    def moments(self, values: Floats | Mask) -> tuple[Floats, Floats]:
        """Each group's mean, and the variance of that mean."""
        means, influence = self._influence(values)
        squares = np.bincount(self._pairs.ids, influence) ** 2
        return means, np.bincount(self._group_of_pair, squares, self.size).astype(np.float64)

    def means(self, values: Floats) -> Estimates:
        means, variances = self.moments(values)
        return list(map(_interval, means, np.sqrt(variances), self.people - 1))

    def gap(self, values: Floats, high: int, low: int) -> Estimate | None:
        """The difference of two groups' means. One person may be in both."""
        means, influence = self._influence(values)
        signs = (self.groups == high).astype(np.float64) - (self.groups == low)
        error = np.linalg.norm(np.bincount(self.design.people, signs * influence))
        return _interval(means[high] - means[low], float(error), self.people[[high, low]].min() - 1)

    def shares(self, chosen: Mask) -> Estimates:
        """Wilson intervals on the effective sample size, which stay between 0 and 1."""
        shares, variances = self.moments(chosen)
        shares, sizes = shares.clip(0, 1), np.maximum(self.people, 1.0)
        if not self.design.simple:
            np.divide(shares * (1 - shares), variances, out=sizes, where=variances > 1e-20)
        pull = 1.959964**2 / sizes
        middle = (shares + pull / 2) / (1 + pull)
        half = np.sqrt(pull * shares * (1 - shares) + pull**2 / 4) / (1 + pull)
        ends = zip(shares, (middle - half).clip(0), (middle + half).clip(max=1), strict=True)
        return [
            Estimate(*map(float, found)) if people > 1 else None
            for found, people in zip(ends, self.people, strict=True)
        ]

    def _influence(self, values: Floats | Mask) -> tuple[Floats, Floats]:
        totals = np.where(self.totals > 0, self.totals, 1)
        means = np.bincount(self.groups, self.design.weights * values, self.size) / totals
        scale = np.sqrt(self.people / np.maximum(self.people - 1, 1)) / totals
        return means, self.design.weights * (values - means[self.groups]) * scale[self.groups]


def association(first: Codes, second: Codes, design: Design) -> tuple[float, float]:
    """Cramér's V, and the p of Pearson's test with Rao and Scott's first-order correction."""
    from scipy.special import chdtrc

    (rows, first_), (columns, second_) = (
        np.unique(c, return_inverse=True) for c in (first, second)
    )
    if min(len(rows), len(columns)) < 2:
        return 0.0, 1.0
    cells = first_ * len(columns) + second_
    shares = np.bincount(cells, design.weights, len(rows) * len(columns)) / design.weights.sum()
    down, across = (shares.reshape(len(rows), -1).sum(axis) for axis in (1, 0))
    expected = np.outer(down, across).ravel()
    contingency = float(((shares - expected) ** 2 / expected).sum())
    freedom = (len(rows) - 1) * (len(columns) - 1)
    size = float(len(cells))
    if not design.simple:
        spread = _spread(cells, expected, design)
        spread -= _spread(first_, down, design) + _spread(second_, across, design)
        size = freedom / spread if spread > 1e-15 else design.count
    strength = (contingency / (min(len(rows), len(columns)) - 1)) ** 0.5
    return strength, float(chdtrc(freedom, size * contingency))


def _spread(cells: np.ndarray, expected: Floats, design: Design) -> float:
    """The sum, over cells, of the variance of a cell's share divided by its expected share."""
    size, weights = len(expected), design.weights / design.weights.sum()
    pairs = group([design.people, cells.astype(np.int32)], [int(design.people.max()) + 1, size])
    in_cell, whole = np.bincount(pairs.ids, weights), np.bincount(design.people, weights)
    shares, cell = np.bincount(cells, weights, size), cells[pairs.first]
    own = in_cell * (in_cell - 2 * shares[cell] * whole[design.people[pairs.first]])
    return float(((np.bincount(cell, own, size) + shares**2 * (whole @ whole)) / expected).sum())


def coefficients(outcome: Floats, terms: list[Floats], design: Design, logistic: bool) -> Estimates:
    """Each term's coefficient; None if it is constant, repeats others or predicts perfectly."""
    found: Estimates = [None] * len(terms)
    if not terms or np.ptp(outcome) == 0:
        return found
    scales = np.array([np.ptp(term) or 1 for term in terms])
    matrix = np.array([(term - term.min()) for term in terms]).T / scales
    matrix -= matrix.mean(axis=0)
    usable = _independent(matrix.T @ matrix)
    if not usable or design.count <= len(usable) + 1:
        return found
    matrix = np.column_stack([matrix[:, usable], np.ones(len(outcome))])
    unit = 1.0 if logistic else float(outcome.std())
    fitted = _fit(outcome / unit, matrix, design, logistic)
    for term, estimate in zip(usable, fitted, strict=False):
        # Rounding keeps a perfect fit's noise from passing for an effect.
        ends = np.round(estimate, 10) * unit / scales[term]
        found[term] = Estimate(*map(float, ends)) if np.isfinite(ends).all() else None
    return found


def _fit(outcome: Floats, matrix: Floats, design: Design, logistic: bool) -> Floats:
    """A row of estimate, low and high for each column."""
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import WLS

    weights = design.weights / design.weights.mean()
    errors: dict[str, object] = {} if design.simple else {"cov_type": "HC1"}
    if design.clustered:
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": design.people}}
    with warnings.catch_warnings(action="ignore"):  # Separation is recognised below.
        try:
            if logistic:
                fit = GLM(outcome, matrix, Binomial(), var_weights=weights).fit(
                    maxiter=40, **errors
                )
            else:
                fit = WLS(outcome, matrix, weights).fit(**errors)
        except np.linalg.LinAlgError:
            return np.full((matrix.shape[1], 3), np.nan)
        found = np.column_stack([fit.params, fit.conf_int()])
    if logistic:
        # Robust errors stay small under separation; the model's own do not.
        found[np.diag(fit.normalized_cov_params) * matrix.var(axis=0) > _SEPARATED] = np.nan
    return found


def _independent(gram: Floats) -> list[int]:
    """The columns that the ones before them do not determine."""
    rest, kept = gram.copy(), []
    for at in range(len(gram)):
        if rest[at, at] > 1e-9 * gram[at, at] > 0:
            kept.append(at)
            rest -= np.outer(rest[at], rest[at]) / rest[at, at]
    return kept


def _interval(value: float, error: float, freedom: int) -> Estimate | None:
    from scipy.special import stdtrit

    if freedom < 1:
        return None
    half = float(stdtrit(freedom, 0.975) * error)
    return Estimate(float(value), float(value) - half, float(value) + half)
