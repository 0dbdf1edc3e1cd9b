"""The learners over totals, fed by secure sums over rows or by shares of joined columns."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from reticent.core.arrays import Ints
from reticent.core.errors import InputError, listed
from reticent.core.result import Result
from reticent.joint import columns, newton
from reticent.joint.branching import hidden_level
from reticent.joint.clustering import hidden_kmeans
from reticent.joint.errors import RunError
from reticent.joint.job import Job
from reticent.joint.keys import Words
from reticent.joint.party import Party
from reticent.joint.reading import Holding
from reticent.joint.results import Outcome, Play
from reticent.joint.shares import Shares, words
from reticent.joint.summed import Summed
from reticent.joint.sums import add_up, as_share
from reticent.mine.totals import bayes, regression, tree
from reticent.mine.totals import kmeans as lloyd
from reticent.mine.totals.contingency import ClassCounts
from reticent.mine.totals.design import Design
from reticent.mine.totals.records import (
    Categorical,
    Numeric,
    Records,
    Variable,
    require_bounds,
    require_classes,
    require_features,
    require_two_classes,
)
from reticent.mine.totals.source import ONE, Request, Source

Learner: TypeAlias = Callable[[Source[Records]], Result]

# Every round takes a share of the budget, so with noise few are best.
_KMEANS_ROUNDS, _NOISY_KMEANS_ROUNDS = 100, 6
_NEWTON_ROUNDS, _NOISY_NEWTON_ROUNDS, _SQUARES_ROUNDS = 25, 4, 8
_MOVING = (
    "Warning: some weights had not settled. Either `rounds` is too low, or a column or value "
    "tells the class without fail, and then the size of its coefficient means nothing."
)


def _over_rows(holding: Holding, used: Sequence[Variable], learn: Learner) -> Play:
    own = holding.records(used)
    return lambda party: Outcome.of(learn(Summed(party, holding, own)))


def naive_bayes(holding: Holding) -> Play:
    target, features = require_classes(holding.target), holding.features
    require_features(features, target)
    learn = partial(bayes.naive_bayes, target=target, features=features)
    if not holding.job.holds:
        return _over_rows(holding, [*features, target], learn)
    counter = columns.class_counts(holding, target, features)

    def play(party: Party) -> Outcome:
        counts, shares = counter(party), Shares(party)
        source = columns.Shared(party, holding.job.k, lambda a: shares.open_numbers(counts(a)))
        return Outcome.of(learn(source))

    return play


def decision_tree(holding: Holding) -> Play:
    job, target, features = holding.job, require_classes(holding.target), holding.features
    require_features(features, target)
    settings: dict[str, Any] = {"target": target, "features": features, "max_depth": job.max_depth}
    settings["min_count"] = job.min_count or job.k
    if not job.dealer:
        return _over_rows(holding, [*features, target], partial(tree.decision_tree, **settings))
    counter = (columns.class_counts if job.holds else _own_counts)(holding, target, features)

    def play(party: Party) -> Outcome:
        counts, shares = counter(party), Shares(party)

        def level(asked: ClassCounts, _: Request[Records]) -> tree.Level:
            return hidden_level(shares, asked, counts(asked), job.k, settings["min_count"])

        return Outcome.of(tree.grown(level, **settings))

    return play


def _own_counts(
    holding: Holding, target: Categorical, features: Sequence[Variable]
) -> Callable[[Party], Callable[[ClassCounts], Words]]:
    """Over rows, a holder's own counts under masks are its share of the totals."""
    own = holding.records([*features, target])
    return lambda party: lambda asked: as_share(party, words(asked(own)))


def linear_regression(holding: Holding) -> Play:
    job, target, features = holding.job, require_bounds(holding.target), holding.features
    require_features(features, target)
    if job.dealer:
        return _on_shares(holding, regression.LinearRegression, newton.squares)
    learn = partial(regression.linear_regression, target=target, features=features)
    if job.noise:
        return _over_rows(holding, [*features, target], learn)
    own = holding.records(used := [*features, target]).complete(used)
    counting = _counting_products(Design(tuple(used)))

    def play(party: Party) -> Outcome:
        _require_no_rare_value(party, job, own, used)
        return Outcome.of(learn(Summed(party, holding, own, lambda sums: sums[counting] // ONE)))

    return play


def _require_no_rare_value(
    party: Party, job: Job, own: Records, features: Sequence[Variable]
) -> None:
    """The sums of products with a term that only one row has would be that row."""

    def counts(feature: Variable) -> Ints:
        if isinstance(feature, Categorical):
            return np.bincount(own.codes(feature), minlength=len(feature.values))
        cells = own.cells[feature.name]
        alike = [np.unique(cells, return_counts=True)[1].max() if own.count >= job.k else 0]
        # Holders of few rows cannot tell the commonest number, so the usual ones are tried too.
        alike += [(cells == usual).sum() for usual in (feature.low, feature.high, 0)]
        return np.array([min(job.k, own.count - each) for each in alike])

    parts = list(map(counts, features))
    what = "the count of rows with each value, or with another number than a usual one"
    totals = add_up(party, np.concatenate(parts), what, protocol=job.protocol)
    party.note(what, len(totals), totals, job.k)
    names = np.repeat([feature.name for feature in features], list(map(len, parts)))
    if rare := names[(totals > 0) & (totals < job.k)].tolist():
        raise RunError(
            f"Fewer than k = {job.k} complete rows stand out in {listed(dict.fromkeys(rare))}, "
            "and their sums could show them. Add a `dealer` or `[noise]`, or use other `columns`."
        )


def logistic_regression(holding: Holding) -> Play:
    job, features = holding.job, holding.features
    require_features(features, target := require_two_classes(holding.target, "logistic regression"))
    if job.dealer:
        return _on_shares(holding, regression.LogisticRegression, newton.likelihood)
    rounds = job.rounds or _NOISY_NEWTON_ROUNDS
    learn = partial(regression.logistic_regression, target=target, features=features, rounds=rounds)
    return _over_rows(holding, [*features, target], learn)


def _on_shares(
    holding: Holding,
    kind: type[regression.LinearRegression | regression.LogisticRegression],
    pull: newton.Pull,
) -> Play:
    target, features = holding.target, holding.features
    gather, rounds = newton.examples(holding, target, features), holding.job.rounds

    def play(party: Party) -> Outcome:
        rows = gather(party)
        hidden, settled = newton.fitted(rows, pull, rounds=rounds or _NEWTON_ROUNDS)
        # Least squares always has an optimum, so it is slow only if a term hardly varies.
        if not settled and (
            pull is newton.squares
            or not newton.fitted(rows, newton.squares, rounds=_SQUARES_ROUNDS)[1]
        ):
            raise RunError(
                "The weights did not settle: a column fills only a sliver of its `bounds`, or "
                "nearly repeats others. Narrow its bounds, or leave it out of `columns`."
            )
        weights, warnings = newton.opened(hidden)
        return Outcome.of(kind.of(target, features, weights), warnings if settled else (_MOVING,))

    return play


def _counting_products(design: Design) -> np.ndarray:
    """Which products are of two terms that are 0 or 1."""
    kinds = [True, *(not isinstance(feature, Numeric) for feature in design.features)]
    terms = np.repeat(kinds, np.diff(design.starts))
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
