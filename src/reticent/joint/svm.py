"""A support vector machine with the squared hinge loss, learned on shares."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from reticent.core.arrays import Floats
from reticent.core.errors import InputError
from reticent.joint.job import Job
from reticent.joint.newton import dense, examples, fitted, opened, squared_hinge
from reticent.joint.party import Party
from reticent.joint.reading import Holding
from reticent.joint.results import Outcome, Play
from reticent.mine.totals.design import Design
from reticent.mine.totals.models import TotalsModel
from reticent.mine.totals.records import (
    Records,
    require_features,
    require_two_classes,
)

_ROUNDS = 200


@dataclass(frozen=True, eq=False)
class Terms:
    """What the machine is linear in: a design's terms, or random waves over them."""

    job: Job
    design: Design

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


@dataclass(frozen=True, eq=False, repr=False)
class SupportVectorMachine(TotalsModel):
    """`table` has each `term` and its `coefficient`. A score above 0 means the last class."""

    title = "Support vector machine"
    keys = ("term",)

    terms: Terms
    weights: Floats

    def _predict(self, records: Records) -> np.ndarray:
        return (self.terms.rows(records) @ self.weights > 0).astype(np.int64)


def svm(holding: Holding) -> Play:
    """Minimize half the squared weights plus c times the squared shortfalls from the margin."""
    job, features = holding.job, holding.features
    require_features(features, target := require_two_classes(holding.target, "an SVM"))
    terms, linear = Terms(job, Design(tuple(features))), job.kernel == "linear"
    gather = examples(holding, target, features, None if linear else terms.rows)

    def play(party: Party) -> Outcome:
        rounds = job.rounds or _ROUNDS
        hidden, settled = fitted(gather(party), squared_hinge, rounds=rounds, ridge=0.5 / job.c)
        if not settled:
            raise InputError("The SVM did not settle. Raise the job's `rounds`, or lower its `c`.")
        weights, warnings = opened(hidden)
        if linear:
            table = terms.design.coefficients(weights)
        else:
            names = ["intercept", *(f"wave {at}" for at in range(1, terms.width))]
            table = pl.DataFrame({"term": names, "coefficient": weights})
        model = SupportVectorMachine(table, target, tuple(features), terms, weights)
        return Outcome.of(model, warnings)

    return play
