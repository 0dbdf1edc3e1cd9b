"""How much additive noise hides: interval privacy and entropy-based privacy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.report.words import number, percent
from reticent.risk.matrices import some_rows
from reticent.risk.randomizers import Noise

_STEPS_PER_REACH = 100
_ENTROPY_SAMPLE = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class IntervalPrivacy(Result):
    """`table` has, for each `observed` value, the `low` and `high` end and the `width`."""

    table: pl.DataFrame
    confidence: float
    nominal: float
    """The width for a reader who knows nothing but the noise."""
    narrowest: float

    def summary(self) -> str:
        text = (
            f"With {percent(self.confidence)} confidence, a true value lies in an interval of "
            f"{number(self.nominal)}"
        )
        if self.narrowest < self.nominal * 0.99:
            text += f"; knowing the range narrows some to {number(self.narrowest)}"
        return text + "."


def interval_privacy(
    observed: float | Sequence[float] | Floats,
    *,
    noise: Noise,
    confidence: float = 0.95,
    bounds: tuple[float, float] | None = None,
) -> IntervalPrivacy:
    """The shortest interval that holds the true value behind each noisy one.

    Args:
        observed: One or more noisy values.
        noise: The noise that was added.
        confidence: How sure the reader wants to be.
        bounds: The range of the true values, if the reader knows it. Within it, all are taken
            to be equally likely.
    """
    require_number("confidence", confidence, above=0, most=1)
    low, high = (-np.inf, np.inf) if bounds is None else checked_bounds(bounds)
    seen = _present(observed)

    def radii(seen: Floats, low: float, high: float) -> Floats:
        if confidence == 1:
            return np.full(len(seen), noise.reach if noise.distribution == "uniform" else np.inf)
        wanted = confidence * (noise.cdf(high - seen) - noise.cdf(low - seen))
        short, long = np.zeros(len(seen)), np.full(len(seen), noise.reach)
        for _ in range(40):
            radius = (short + long) / 2
            held = noise.cdf(np.minimum(radius, high - seen))
            enough = held - noise.cdf(np.maximum(-radius, low - seen)) >= wanted
            short, long = np.where(enough, short, radius), np.where(enough, radius, long)
        return long

    radius = radii(seen, low, high)
    starts, ends = np.clip(seen - radius, low, high), np.clip(seen + radius, low, high)
    table = pl.DataFrame({"observed": seen, "low": starts, "high": ends, "width": ends - starts})
    nominal = 2 * float(radii(np.zeros(1), -np.inf, np.inf)[0])
    return IntervalPrivacy(table, confidence, nominal, float((ends - starts).min()))


@dataclass(frozen=True, eq=False, repr=False)
class EntropyPrivacy(Result):
    """How uncertain a value is, before and after its noisy copy is seen."""

    table: pl.DataFrame
    privacy: float
    """2^h(X): the width of an even spread that is as uncertain as the true values."""
    conditional_privacy: float
    """2^h(X|Z): the same, once the noisy value is seen."""
    information: float
    """I(X; Z), in bits."""
    loss: float
    """1 - 2^-I(X; Z)."""

    def summary(self) -> str:
        return (
            f"A noisy value tells {self.information:.2f} bits: the uncertainty falls from a width "
            f"of {number(self.privacy)} to {number(self.conditional_privacy)}, a privacy loss of "
            f"{percent(self.loss)} on average."
        )


def entropy_privacy(values: Sequence[float] | Floats, *, noise: Noise) -> EntropyPrivacy:
    """Agrawal and Aggarwal's privacy and privacy loss, estimated from the true `values`."""
    true = _present(values)
    true = true[some_rows(len(true), _ENTROPY_SAMPLE)]
    step = noise.reach / _STEPS_PER_REACH
    chances = np.diff(noise.cdf((np.arange(-_STEPS_PER_REACH, _STEPS_PER_REACH + 2) - 0.5) * step))
    cells, counts = np.unique(np.round(true / step), return_counts=True)
    # Values further apart than the noise reaches cannot be confused, so long gaps are closed.
    places = np.minimum(np.diff(cells, prepend=cells[0]), len(chances)).cumsum().astype(np.int64)
    noisy = np.convolve(np.bincount(places, counts / len(true)), chances)
    information = max(_bits(noisy) - _bits(chances), 0.0)
    privacy = _even_width(true)
    figures = {
        "privacy": privacy,
        "conditional_privacy": privacy * 2**-information,
        "information": information,
        "loss": 1 - 2**-information,
    }
    return EntropyPrivacy(pl.DataFrame([figures]), **figures)


def checked_bounds(bounds: tuple[float, float]) -> tuple[float, float]:
    if np.shape(bounds) != (2,):
        raise InputError("bounds are two numbers: (lowest, highest).")
    require_number("The lower bound", bounds[0])
    require_number("The upper bound", bounds[1], least=bounds[0])
    return float(bounds[0]), float(bounds[1])


def _present(values: float | Sequence[float] | Floats) -> Floats:
    try:
        numbers = np.asarray(values, np.float64).ravel()
    except (TypeError, ValueError):
        raise InputError("The values must be numbers.") from None
    if not np.isfinite(numbers).any():
        raise InputError("There is no number to measure.")
    return numbers[np.isfinite(numbers)]


def _bits(chances: Floats) -> float:
    chances = chances[chances > 0]
    return float(-chances @ np.log2(chances))


def _even_width(values: Floats) -> float:
    """2^h, from a histogram whose bins hold about equally many values."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 2:
        return 0.0
    bins = (counts.cumsum() - counts) // math.isqrt(len(values) // 4 + 1)
    shares = np.bincount(bins, counts) / len(values)
    widths = np.bincount(bins, np.gradient(distinct))
    held = shares > 0
    return float(2 ** (shares[held] @ np.log2(widths[held] / shares[held])))
