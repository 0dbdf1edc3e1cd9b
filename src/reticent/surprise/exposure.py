"""What some beliefs give away of a secret, by four measures."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.special import entr, logit, ndtr

from reticent.core.arguments import require_choice, require_number
from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.errors import InputError
from reticent.surprise.beliefs import BIT
from reticent.surprise.counts import Count
from reticent.surprise.matrix_model import MatrixBeliefs
from reticent.surprise.value_model import Location, ValueBeliefs, gaussian_surprise

Measure: TypeAlias = Literal["gain", "surprise", "uncertainty", "belief"]
WORDS = {
    "gain": "knowledge gained about",
    "surprise": "surprise left in",
    "uncertainty": "uncertainty about",
    "belief": "belief in",
}
_SURE = 1e-3
"""The bits of surprise below which nothing is left of a secret."""
_NOTHING_LEFT = 1e-9
"""The same for a mean, as a share of its variance."""


class Exposure(NamedTuple):
    """Each is a number, or one for each person who has the secret."""

    surprise: Floats | float
    """Minus log2 of the probability of the truth."""
    uncertainty: Floats | float
    belief: Floats | float
    settled: Mask | bool
    """Whether the reader is all but sure of the truth."""


Secret: TypeAlias = Callable[[Any], Exposure]


@dataclass(frozen=True)
class Limit:
    measure: Measure
    bound: float

    def __post_init__(self) -> None:
        require_choice("measure", self.measure, WORDS)
        require_number("bound", self.bound, least=0, most=1 if self.measure == "belief" else 1e9)

    @property
    def is_ceiling(self) -> bool:
        return self.measure in ("gain", "belief")

    def reading(self, before: Exposure, after: Exposure) -> float:
        """The measure, for the person who is worst off."""
        if self.measure == "gain":
            return float(np.max(np.subtract(before.surprise, after.surprise)))
        values = getattr(after, self.measure)
        return float(np.max(values) if self.is_ceiling else np.min(values))

    def worst(self, readings: Iterable[float]) -> float:
        return (max if self.is_ceiling else min)(readings)

    def allows(self, reading: float) -> bool:
        return reading <= self.bound if self.is_ceiling else reading >= self.bound

    def promise(self, aspect: str) -> str:
        side, unit = (
            "at most" if self.is_ceiling else "at least",
            " bits" * (self.measure != "belief"),
        )
        return f"The reader's {WORDS[self.measure]} {aspect} is {side} {self.bound:g}{unit}."


def count_secret(
    count_under: Callable[[Any], Count],
    truth: int,
    within: tuple[float, float] | None,
    limit: Limit,
) -> Secret:
    """A count. Belief is that it lies `within` a range: by default, the true count or more."""
    if within is not None:
        if limit.measure != "belief":
            raise InputError('within goes with measure="belief".')
        if not isinstance(within, tuple | list) or len(within) != 2:
            raise InputError("within must be two counts: the least and the most.")
        require_number("The start of within", within[0], least=0)
        require_number("The end of within", within[1], least=within[0])

    def exposure(beliefs: Any) -> Exposure:
        count = count_under(beliefs)
        entropy = float(entr(count.distribution()[1]).sum()) / BIT
        belief = 2 ** -count.surprise(*(within or (truth, math.inf)))
        surprise = count.surprise(truth, truth)
        return Exposure(surprise, entropy, belief, surprise < _SURE)

    return exposure


def frequency(beliefs: MatrixBeliefs, items: Ints) -> Count:
    """The number of baskets that hold all these items."""
    chances, sizes = np.unique(_chances(beliefs, items), return_counts=True)
    return Count.of(logit(chances), sizes)


def holders_secret(items: Ints, held: Mask, people: Codes) -> Secret:
    """That a person has a basket with all these items, for each person who has."""
    holders = np.unique(people[held])

    def exposure(beliefs: MatrixBeliefs) -> Exposure:
        with np.errstate(divide="ignore"):
            chances = -np.expm1(np.bincount(people, np.log1p(-_chances(beliefs, items)))[holders])
            surprise = -np.log2(chances)
        entropy = (entr(chances) + entr(1 - chances)) / BIT
        return Exposure(surprise, entropy, chances, surprise < _SURE)

    return exposure


def cluster_secrets(truth: Location, prior: ValueBeliefs, values: Floats) -> list[Secret]:
    """The mean of some rows, to a reader who takes means as expectations, and one who reckons.

    Belief is that it lies at least as far out as it does.
    """
    true = prior.standard(truth.mean)
    away = true - prior.mean_of(truth.rows)[0]
    overall = Location(np.arange(len(values)), values.mean(axis=0))
    totals = [overall] if np.allclose(prior.standard(overall.mean), 0) else []

    def exposure(expected: Floats, covariance: Floats, settled: bool = False) -> Exposure:
        entropy = np.linalg.slogdet(2 * np.pi * np.e * covariance)[1] / (2 * BIT)
        deviation = math.sqrt(away @ covariance @ away) or 1
        belief = ndtr(away @ (expected - true) / deviation)
        surprise = gaussian_surprise(true - expected, covariance)
        return Exposure(float(surprise), float(entropy), float(belief), settled)

    def reckoned(beliefs: ValueBeliefs) -> Exposure:
        """Conditioned on the means: the secret's rows are projected on the sets that are known."""
        means = [p for p in beliefs.known if isinstance(p, Location) and p.direction is None]
        means += totals
        inside = np.zeros((len(means), len(beliefs.means)))
        sums = np.zeros((len(means), len(true)))
        for at, mean in enumerate(means):
            inside[at, beliefs.classes[mean.rows]] = 1
            sums[at] = beliefs.standard(mean.mean) * len(mean.rows)
        sizes, secret = (
            np.bincount(classes, minlength=len(beliefs.means))
            for classes in (beliefs.classes, beliefs.classes[truth.rows])
        )
        shared = inside @ secret / len(truth.rows)
        weights = np.linalg.lstsq((inside * sizes) @ inside.T, shared)[0]
        left = 1 - float(weights @ shared) * len(truth.rows)
        covariance = beliefs.mean_of(truth.rows)[1] * max(left, _NOTHING_LEFT)
        return exposure(weights @ sums, covariance, left < _NOTHING_LEFT)

    return [lambda beliefs: exposure(*beliefs.mean_of(truth.rows)), reckoned]


def _chances(beliefs: MatrixBeliefs, items: Ints) -> Floats:
    return np.asarray(beliefs.probability(np.arange(beliefs.shape[0])[:, None], items).prod(axis=1))
