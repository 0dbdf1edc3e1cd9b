"""A support vector machine with the squared hinge loss, learned from totals of its slope alone.

Newton's method would take fewer rounds, but two of its matrices that differ by one row's crossing
the margin would spell that row out. Slopes tell less: a row adds nothing to one as it crosses.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_FEATURE_CELLS, MAX_SVM_TERMS
from reticent.joint.job import Job
from reticent.mine.totals.design import Design
from reticent.mine.totals.models import TotalsModel
from reticent.mine.totals.records import Categorical, Records, Variable, require_features
from reticent.mine.totals.source import ONE, Source, fixed, summing

ROUNDS = 5000
_SETTLED = 1e-8
_FLAT = 0.2
_MOST_TRIES = 30


def dense(design: Design, records: Records) -> Floats:
    if records.count * design.width > MAX_FEATURE_CELLS:
        raise InputError("There are too many rows times terms for an SVM. Use fewer columns.")
    places, values = design.rows(records)
    terms = np.zeros((records.count, design.width))
    for place, value in zip(places.T, values.T, strict=True):
        terms[np.arange(records.count), place] += value
    return terms


@dataclass(frozen=True, eq=False)
class Terms:
    """What the machine is linear in: a design's terms, or random waves over them."""

    job: Job
    target: Categorical
    design: Design

    @classmethod
    def of(cls, job: Job, target: Variable, features: list[Variable]) -> "Terms":
        require_features(features, target)
        if not isinstance(target, Categorical) or len(target.values) != 2:
            raise InputError(f"For an SVM, {target.name!r} needs exactly two `values`.")
        if (design := Design(tuple(features))).width > MAX_SVM_TERMS:
            raise InputError(f"An SVM takes at most {MAX_SVM_TERMS:,} terms. Use fewer values.")
        return cls(job, target, design)

    @property
    def width(self) -> int:
        return self.design.width if self.job.kernel == "linear" else 1 + self.job.random_features

    @cached_property
    def _waves(self) -> Floats:
        # Every holder needs the same waves, and this generator alone is fixed across versions.
        random, waves = np.random.RandomState(self.job.seed), self.width - 1
        frequencies = random.normal(0, (2 * self.job.gamma) ** 0.5, (self.design.width - 1, waves))
        return np.vstack([random.uniform(0, 2 * np.pi, waves), frequencies])

    def rows(self, records: Records) -> Floats:
        terms = dense(self.design, records)
        if self.job.kernel == "linear":
            return terms
        return np.hstack(
            [terms[:, :1], np.cos(terms @ self._waves) * (2 / (self.width - 1)) ** 0.5]
        )

    def signed(self, records: Records) -> Floats:
        """The terms of the complete rows, negated for the first class."""
        records = records.complete([*self.design.features, self.target])
        return np.asarray(self.rows(records) * (2 * records.codes(self.target) - 1)[:, None])


@dataclass(frozen=True, eq=False, repr=False)
class SupportVectorMachine(TotalsModel):
    """`table` has each `term` and its `coefficient`. A score above 0 means the last class."""

    title = "Support vector machine"
    keys = ("term",)

    terms: Terms
    weights: Floats

    def _predict(self, records: Records) -> np.ndarray:
        return (self.terms.rows(records) @ self.weights > 0).astype(np.int64)


def svm(source: Source[Floats], terms: Terms) -> SupportVectorMachine:
    """Minimize half the squared weights plus c times the squared shortfalls from the margin."""
    job, rounds = terms.job, count(1)
    # Totals are scaled before they are rounded, or a large c would magnify the rounding.
    gain = max(1.0, job.c)

    def slope(weights: Floats) -> Floats:
        if (done := next(rounds)) > (job.rounds or ROUNDS):
            raise InputError("The SVM did not settle. Raise the job's `rounds`, or lower its `c`.")
        most = gain * terms.width * (1 + np.abs(weights).sum())
        name, tally = f"slopes of the loss in round {done}", partial(_pull, weights, gain)
        request = summing(name, terms.width, tally, l1=most, l2=most)
        return np.asarray(weights - 2 * job.c / gain * source.total(request).values / ONE)

    weights = _minimized(slope, terms.width, _SETTLED * max(1, job.c / 10))
    if job.kernel == "linear":
        table = terms.design.coefficients(weights)
    else:
        names = ["intercept", *(f"wave {at}" for at in range(1, terms.width))]
        table = pl.DataFrame({"term": names, "coefficient": weights})
    return SupportVectorMachine(table, terms.target, terms.design.features, terms, weights)


def _pull(weights: Floats, gain: float, signed: Floats) -> Ints:
    return fixed((1 - signed @ weights).clip(0) @ signed * gain)


def _minimized(slope: Callable[[Floats], Floats], width: int, settled: float) -> Floats:
    """BFGS. SciPy's needs the loss itself, which would be one more total to open."""
    weights, inverse = np.zeros(width), np.eye(width)
    here = slope(weights)
    while np.abs(direction := -inverse @ here).max() > settled:
        step, there = _searched(slope, weights, direction, float(here @ direction))
        change = there - here
        if (curve := step @ change) > 0:
            bent = inverse @ change
            inverse += np.outer(step, (1 + change @ bent / curve) * step - bent) / curve
            inverse -= np.outer(bent, step) / curve
        weights, here = weights + step, there
    return np.asarray(weights + direction)


def _searched(
    slope: Callable[[Floats], Floats], weights: Floats, direction: Floats, start: float
) -> tuple[Floats, Floats]:
    """A step to where the loss is nearly flat along a direction, and the slope there."""
    low, high = (0.0, start), None
    length = min(1.0, (1 + np.abs(weights).max()) / np.abs(direction).max())
    for tries in range(_MOST_TRIES):
        there = slope(weights + (step := length * direction))
        if abs(along := float(there @ direction)) <= _FLAT * -start:
            break
        low, high = ((length, along), high) if along < 0 else (low, (length, along))
        if high is None:
            length *= 2
        else:
            part = 0.5 if tries % 2 else low[1] / (low[1] - high[1])
            length = low[0] + part * (high[0] - low[0])
    return step, there
