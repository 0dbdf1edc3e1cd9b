"""What some beliefs give away of a secret, by four measures."""

import math
from collections.abc import Callable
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
from reticent.surprise.value_model import Location, ValueBeliefs

Measure: TypeAlias = Literal["gain", "surprise", "uncertainty", "belief"]
WORDS = {
    "gain": "knowledge gained about",
    "surprise": "surprise left in",
    "uncertainty": "uncertainty about",
    "belief": "belief in",
}


class Exposure(NamedTuple):
    """Each is a number, or one for each person who has the secret."""

    surprise: Floats | float
    """Minus log2 of the probability of the truth."""
    uncertainty: Floats | float
    belief: Floats | float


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

    def allows(self, reading: float) -> bool:
        return reading <= self.bound if self.is_ceiling else reading >= self.bound

    def promise(self, aspect: str) -> str:
        side, unit = (
            "at most" if self.is_ceiling else "at least",
            " bits" * (self.measure != "belief"),
        )
        return f"The reader's {WORDS[self.measure]} {aspect} is {side} {self.bound:g}{unit}."


def count_secret(
    count_under: Callable[[Any], Count], truth: int, within: tuple[float, float] | None
) -> Secret:
    """A count. Belief is that it lies `within` a range: by default, the true count or more."""
    if within is not None:
        if not isinstance(within, tuple | list) or len(within) != 2:
            raise InputError("within must be two counts: the least and the most.")
        require_number("The start of within", within[0], least=0)
        require_number("The end of within", within[1], least=within[0])

    def exposure(beliefs: Any) -> Exposure:
        count = count_under(beliefs)
        entropy = float(entr(count.distribution()[1]).sum()) / BIT
        belief = 2 ** -count.surprise(*(within or (truth, math.inf)))
        return Exposure(count.surprise(truth, truth), entropy, belief)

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
            return Exposure(-np.log2(chances), (entr(chances) + entr(1 - chances)) / BIT, chances)

    return exposure


def cluster_secret(truth: Location, prior: ValueBeliefs) -> Secret:
    """The mean of some rows. Belief is that it lies at least as far out as it does."""
    true = prior.standard(truth.mean)
    away = true - prior.mean_of(truth.rows)[0]

    def exposure(beliefs: ValueBeliefs) -> Exposure:
        expected, covariance = beliefs.mean_of(truth.rows)
        entropy = np.linalg.slogdet(2 * np.pi * np.e * covariance)[1] / (2 * BIT)
        deviation = math.sqrt(away @ covariance @ away) or 1
        belief = ndtr(away @ (expected - true) / deviation)
        return Exposure(beliefs.information(truth), float(entropy), float(belief))

    return exposure


def _chances(beliefs: MatrixBeliefs, items: Ints) -> Floats:
    return np.asarray(beliefs.probability(np.arange(beliefs.shape[0])[:, None], items).prod(axis=1))
