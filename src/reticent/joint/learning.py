"""The learners over totals, fed by secure sums over rows or by shares of joined columns."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from reticent.core.arrays import Ints
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.joint import columns
from reticent.joint.clustering import hidden_kmeans
from reticent.joint.reading import Holding
from reticent.joint.results import Outcome, Play
from reticent.joint.summed import Counted, Summed, all_counts, no_counts
from reticent.joint.svm import Terms, svm
from reticent.mine.totals import bayes, regression, tree
from reticent.mine.totals import kmeans as lloyd
from reticent.mine.totals.design import Design
from reticent.mine.totals.records import (
    Numeric,
    Records,
    Variable,
    require_classes,
    require_features,
)
from reticent.mine.totals.source import ONE, Source

Learner: TypeAlias = Callable[[Source[Records]], Result]

# Every round takes a share of the budget, so with noise few are best.
_KMEANS_ROUNDS, _NOISY_KMEANS_ROUNDS = 100, 6
_NEWTON_ROUNDS, _NOISY_NEWTON_ROUNDS = 25, 4


def _over_rows(
    holding: Holding, used: Sequence[Variable], learn: Learner, counted: Counted = all_counts
) -> Play:
    own = holding.records(used)
    return lambda party: Outcome.of(learn(Summed(party, holding.job, own, counted)))


def _classifier(holding: Holding, learn: Callable[..., Result]) -> Play:
    target, features = require_classes(holding.target), holding.features
    require_features(features, target)
    learner = partial(learn, target=target, features=features)
    if not holding.job.holds:
        return _over_rows(holding, [*features, target], learner)
    source = columns.class_counts(holding, target, features)
    return lambda party: Outcome.of(learner(source(party)))


def naive_bayes(holding: Holding) -> Play:
    return _classifier(holding, bayes.naive_bayes)


def decision_tree(holding: Holding) -> Play:
    job = holding.job
    learn = partial(tree.decision_tree, max_depth=job.max_depth, min_count=job.min_count or 2)
    return _classifier(holding, learn)


def linear_regression(holding: Holding) -> Play:
    target, features = holding.target, holding.features
    learn = partial(regression.linear_regression, target=target, features=features)
    used = [*features, target]
    counts = _counting_products(Design(tuple(used)))
    return _over_rows(holding, used, learn, lambda totals: totals[counts] // ONE)


def logistic_regression(holding: Holding) -> Play:
    job, target, features = holding.job, holding.target, holding.features
    rounds = job.rounds or (_NOISY_NEWTON_ROUNDS if job.noise else _NEWTON_ROUNDS)
    design, answers = Design(tuple(features)), []

    def counted(totals: Ints) -> Ints:
        # In the first round each row weighs 1/4, so curvatures tell counts, and slopes by class.
        answers.append(totals)
        if len(answers) != 2:
            return totals[:0]
        slopes, curvatures = sorted(answers, key=len)
        counts = 4 * curvatures // ONE
        sizes, excess = counts[: design.width], 2 * slopes // ONE
        classes = np.stack([sizes + excess, sizes - excess])[:, _counting_terms(design)] // 2
        return np.concatenate([counts[_counting_products(design)], classes], axis=None)

    learn = partial(regression.logistic_regression, target=target, features=features, rounds=rounds)
    return _over_rows(holding, [*features, target], learn, counted)


def _counting_terms(design: Design) -> np.ndarray:
    """Which terms are 0 or 1."""
    kinds = [True, *(not isinstance(feature, Numeric) for feature in design.features)]
    return np.repeat(kinds, np.diff(design.starts))


def _counting_products(design: Design) -> np.ndarray:
    terms = _counting_terms(design)
    return np.outer(terms, terms)[np.triu_indices(design.width)]


def kmeans(holding: Holding) -> Play:
    job, features = holding.job, holding.features
    numeric = [feature for feature in features if isinstance(feature, Numeric)]
    if len(numeric) < len(features):
        raise InputError("k-means needs numbers with `bounds`. Name only those in `columns`.")

    most = job.rounds or (_NOISY_KMEANS_ROUNDS if job.noise else _KMEANS_ROUNDS)
    learn = partial(
        lloyd.kmeans,
        features=features,
        k=job.clusters or 0,
        rounds=most,
        scale=job.scale,
        start=job.start,
        seed=job.seed,
    )
    if job.dealer:
        return hidden_kmeans(holding, numeric, learn, most)
    return _over_rows(holding, features, learn)


def support_vectors(holding: Holding) -> Play:
    job, target, features = holding.job, holding.target, holding.features
    terms = Terms.of(job, target, features)
    if job.holds:
        source = columns.slopes(holding, terms)
        return lambda party: Outcome.of(svm(source(party), terms))
    own = terms.signed(holding.records([*features, target]))
    return lambda party: Outcome.of(svm(Summed(party, job, own, no_counts), terms))
