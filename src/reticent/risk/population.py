"""Risk in the population that a weighted sample was drawn from.

Two models estimate how many people in the population share a class, and the one that gives the
higher risk is used. The negative binomial (Benedetti and Franconi) follows each class's own
weights, but however many columns are known, it gives a sample unique of weight 100 a 1% chance of
being unique in the population. Pitman's model sees that in the sizes of all the classes together,
but ignores unequal weights.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.io.numbers import parse_numbers
from reticent.risk.classes import Classes

# The models all but agree on larger classes.
_PITMAN_UP_TO = 10
_LARGEST_WEIGHT = 1e10
# Weights scaled to average 1 say nothing about the population.
_LEAST_MEAN_WEIGHT = 0.999


@dataclass(frozen=True)
class Population:
    """Estimates of the risk from someone who does not know who is in the sample."""

    size: float
    """The sum of the people's weights."""
    expected_uniques: float
    """How many of the classes that hold one person are expected to hold nobody else at large."""
    people_at_risk: int
    highest_risk: float
    average_risk: float
    weights_below_one: int
    """People whose weight was raised to 1, as everyone stands at least for themselves."""


def population_risk(classes: Classes, weight: Encoded, k: int) -> tuple[Population, Floats]:
    """Estimate the risk overall, and the mean of 1 / (people in the population) for each class."""
    # A person whose rows differ in weight gets the smallest, which gives the higher risk.
    given = np.full(classes.people.count, np.inf)
    np.minimum.at(given, classes.people.codes, _read_weights(weight))
    present = classes.people.rows > 0
    if given[present].mean() < _LEAST_MEAN_WEIGHT:
        raise InputError(
            f"The weights in column {weight.name!r} average less than 1. A weight must be the "
            "number of people that a row stands for: scale them to add up to the population."
        )
    weights = np.maximum(given, 1)
    size = float(weights[present].sum())
    heads = classes.heads
    sampled = heads / np.bincount(classes.member_class, weights.take(classes.member_person))
    pitman_unique, pitman_risks = _pitman(heads, size / np.count_nonzero(present))
    chance = np.maximum(
        _negative_binomial(heads, sampled), pitman_risks.take(np.minimum(heads, _PITMAN_UP_TO + 1))
    )
    in_sample = (chance * heads).take(classes.member_class)
    risks = classes.worst_by_person(np.minimum(in_sample, 1) * classes.member_shares)
    overall = Population(
        size=size,
        expected_uniques=float(np.maximum(sampled[heads == 1], pitman_unique).sum()),
        people_at_risk=int(np.count_nonzero(risks * k > 1 + 1e-9)),
        highest_risk=float(risks.max()),
        average_risk=float(risks.mean()),
        weights_below_one=int(np.count_nonzero(given < 1)),
    )
    return overall, chance


def _read_weights(column: Encoded) -> Floats:
    numbers = parse_numbers(column.values).cast(float).fill_null(-1).to_numpy()
    wrong = (numbers < 0) | (numbers > _LARGEST_WEIGHT)
    if wrong.any():
        raise InputError(
            f"{column.where(int(np.argmax(wrong)))}: a weight must be a number from 0 to "
            f"{_LARGEST_WEIGHT:,.0f}. Correct the cell or remove the row."
        )
    return numbers.take(column.codes)


def _negative_binomial(heads: Ints, sampled: Floats) -> Floats:
    """The mean of 1/F, where F is the trials that it takes to sample `heads` at rate `sampled`."""
    term, series = np.ones(len(heads)), np.ones(len(heads))
    for step in range(1, 50):
        term *= (1 - sampled) * step / (heads + step)
        series += term
    risks = sampled / heads * series
    # The series is slow for small classes at low rates, just where this recurrence is stable.
    slow = np.flatnonzero((sampled < 0.5) & (heads < 20))
    odds = sampled[slow] / (1 - sampled[slow])
    risk = -odds * np.log(sampled[slow])
    for size in range(1, 20):
        reached = heads[slow] == size
        risks[slow[reached]] = risk[reached]
        risk = odds * (1 / size - risk)
    return np.asarray(risks)


def _pitman(heads: Ints, mean_weight: float) -> tuple[float, Floats]:
    """The chance that a sample unique stays unique, and the mean of 1/F by size in the sample.

    Given the sample, the unseen people who join a class follow a beta-binomial law.
    """
    seen = int(heads.sum())
    unseen = round(seen * (mean_weight - 1))
    risks = np.zeros(_PITMAN_UP_TO + 2)
    if unseen == 0 or len(heads) == 1:
        return 0, risks
    alpha, theta = _fit_pitman(heads)
    # The law is smooth away from its ends, so a grid that is dense near both of them will do.
    steps = np.geomspace(1, unseen, 400).round()
    joining = np.unique(np.concatenate([[0, unseen], steps, unseen - steps]))
    widths = np.gradient(joining)
    rising = np.vectorize(_log_rising)
    for size in np.unique(heads[heads <= _PITMAN_UP_TO]):
        own, others = size - alpha, theta + seen - size + alpha
        logs = rising(joining + 1, own - 1) + rising(unseen - joining + 1, others - 1)
        mass = np.exp(logs - logs.max()) * widths
        risks[size] = (mass / (size + joining)).sum() / mass.sum()
    start = theta + seen - 1 + alpha
    return math.exp(_log_rising(start, 1 - alpha) - _log_rising(start + unseen, 1 - alpha)), risks


def _fit_pitman(heads: Ints) -> tuple[float, float]:
    """The most likely alpha (between 0 and 1) and theta (above -alpha)."""
    seen = int(heads.sum())
    sizes, with_size = (found.tolist() for found in np.unique(heads, return_counts=True))

    def profile(alpha: float) -> tuple[float, float]:
        def likelihood(log_sum: float) -> float:
            theta = math.exp(log_sum) - alpha
            opened = _log_rising(theta / alpha + 1, len(heads) - 1)
            return opened - _log_rising(theta + 1, seen - 1)

        best = _peak(likelihood, -10, math.log(1000 * seen))
        joined = sum(
            n * _log_rising(1 - alpha, s - 1) for s, n in zip(sizes, with_size, strict=True)
        )
        return likelihood(best) + (len(heads) - 1) * math.log(alpha) + joined, math.exp(
            best
        ) - alpha

    if len(heads) == seen:  # All are unique: the likelihood is flat, and the worst case stands.
        return 1 - 1e-9, 1
    alpha = _peak(lambda alpha: profile(alpha)[0], 1e-6, 1 - 1e-9)
    return alpha, profile(alpha)[1]


def _peak(function: Callable[[float], float], low: float, high: float) -> float:
    """Where a function with one peak has it."""
    for _ in range(40):
        left, right = low + (high - low) * 0.45, high - (high - low) * 0.45
        low, high = (left, high) if function(left) < function(right) else (low, right)
    return (low + high) / 2


def _log_rising(start: float, steps: float) -> float:
    """ln Gamma(start + steps) - ln Gamma(start), which keeps its digits when `start` is huge."""
    if start < 1e6:
        return math.lgamma(start + steps) - math.lgamma(start)
    return (start - 0.5) * math.log1p(steps / start) + steps * (math.log(start + steps) - 1)
