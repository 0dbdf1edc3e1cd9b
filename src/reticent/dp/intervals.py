"""Intervals for what is worked out from two noisy totals."""

from functools import cache
from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Floats
from reticent.dp.mechanisms import CONFIDENCE, Noise

_WEIGHTS = np.linspace(1e-9, 0.4999, 65)


class Estimate(NamedTuple):
    value: Floats
    low: Floats
    high: Floats


def around(value: Floats, half_width: float | Floats) -> Estimate:
    return Estimate(value, value - half_width, value + half_width)


def mixed_width(noise: Noise, weight: Floats | float, confidence: float = CONFIDENCE) -> Floats:
    """The half-width of weight x one draw + (1 - weight) x another. It is least at 1/2."""
    if noise.gaussian:
        return np.asarray(noise.half_width(confidence) * np.hypot(weight, 1 - weight))
    lesser = np.minimum(weight, 1 - weight)
    return np.asarray(noise.scale * np.interp(lesser, _WEIGHTS, _laplace_widths(confidence)))


@cache
def _laplace_widths(confidence: float) -> Floats:
    a, b = 1 - _WEIGHTS, _WEIGHTS
    low, high = np.zeros_like(a), np.full_like(a, 50.0)
    for _ in range(40):
        middle = (low + high) / 2
        beyond = (a**2 * np.exp(-middle / a) - b**2 * np.exp(-middle / b)) / (a**2 - b**2)
        wide = beyond < 1 - confidence
        low, high = np.where(wide, low, middle), np.where(wide, middle, high)
    return high


def fraction(pairs: Floats, noise: Noise, confidence: float = CONFIDENCE) -> Estimate:
    """a / (a + b), from noisy rows of (a, b), neither of which is truly below 0.

    At the true p, (1 - p) a - p b is pure noise. The interval holds every p at which it is small.
    """
    part, whole = pairs[:, 0], pairs.sum(axis=1)
    known = whole > 0
    whole = np.where(known, whole, 1)
    value = np.where(known, part / whole, 0.5)
    low, high = np.zeros_like(value), np.ones_like(value)
    for _ in range(4):
        widest = np.maximum(*(mixed_width(noise, end, confidence) for end in (low, high)))
        low, high = ((value + sign * widest / whole).clip(0, 1) for sign in (-1, 1))
    return Estimate(value.clip(0, 1), np.where(known, low, 0), np.where(known, high, 1))
