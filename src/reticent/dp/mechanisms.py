"""Dividing one charge among measurements and selections.

With delta 0 the parts are Laplace noise and their epsilons add up. Otherwise they are Gaussian,
and add up more tightly as the rho of zero-concentrated privacy.
"""

import math
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import PrivacyError
from reticent.dp import samplers
from reticent.dp.cost import Cost

CONFIDENCE = 0.95
# Noise is this much larger than the formulas say, which outweighs all rounding in them.
_MARGIN = 1 + 1e-8
_ROUNDING = 1e-10


@cache
def rho_for(epsilon: float, delta: float) -> float:
    """A rho that implies (epsilon, delta), by the conversion from Renyi privacy of any order."""
    excess = np.geomspace(1e-6, 1e9, 4000)
    order = 1 + excess
    slack = (math.log(1 / delta) - np.log(order)) / excess + np.log(excess / order)
    return float(((epsilon - slack) / order).max())


@dataclass(frozen=True)
class Noise:
    """The public law of the noise on each total."""

    scale: float
    gaussian: bool

    @property
    def deviation(self) -> float:
        return self.scale if self.gaussian else self.scale * math.sqrt(2)

    def half_width(self, confidence: float = CONFIDENCE) -> float:
        """A whole number that the noise stays within, with at least this probability."""
        if self.gaussian:
            return float(math.ceil(self.scale * NormalDist().inv_cdf((1 + confidence) / 2)))
        return float(self.exceeded((1 - confidence) / 2) - 1)

    def exceeded(self, chance: float) -> int:
        """The least positive whole number that Laplace noise reaches with at most this chance."""
        tail = chance * (1 + math.exp(-1 / self.scale))
        return max(1, math.ceil(-self.scale * math.log(tail)))


class Allowance:
    """What one charge pays for. Make it only after `Ledger.charge`, or to preview noise.

    A `share` is a part of the whole, and the shares that are used may add up to 1. They may be
    chosen in the light of earlier answers. Sensitivities are for adding or removing one person.
    """

    def __init__(self, cost: Cost) -> None:
        self.gaussian = cost.delta > 0
        epsilon = float(cost.epsilon)
        self.total = rho_for(epsilon, float(cost.delta)) if self.gaussian else epsilon
        """Rho if `gaussian`, else epsilon."""
        self.left = 1.0

    def noise(self, *, share: float, l1: float, l2: float | None = None) -> Noise:
        """The noise that `measure` would add. Asking is free. `l2` is at most `l1`."""
        if self.gaussian:
            return Noise(_MARGIN * (l2 or l1) / math.sqrt(2 * share * self.total), True)
        return Noise(_MARGIN * l1 / (share * self.total), False)

    def measure(self, totals: Ints, *, share: float, l1: float, l2: float | None = None) -> Ints:
        """Noisy totals, of any shape. One person moves them by at most `l1` and `l2` in all."""
        self._use(share)
        scale = self.noise(share=share, l1=l1, l2=l2).scale
        return samplers.add_noise(totals, scale, gaussian=self.gaussian)

    def selection_scale(self, *, share: float, sensitivity: float) -> float:
        """A score that is t below the best is chosen with a chance of at most exp(-t / scale)."""
        budget = share * self.total
        return _MARGIN * 2 * sensitivity / (math.sqrt(8 * budget) if self.gaussian else budget)

    def select(self, scores: Floats, *, share: float, sensitivity: float) -> int:
        """The place of a high score. One person moves each score by at most `sensitivity`."""
        return int(self.select_each(scores[None], share=share, sensitivity=sensitivity)[0])

    def select_each(self, scores: Floats, *, share: float, sensitivity: float) -> Ints:
        """As `select` in each row, where `sensitivity` bounds the sum of the rows' own."""
        self._use(share)
        scale = self.selection_scale(share=share, sensitivity=sensitivity)
        return samplers.noisy_best(scores, scale, gumbel=self.gaussian)

    def _use(self, share: float) -> None:
        if not 0 < share <= self.left + _ROUNDING:
            raise PrivacyError("A mechanism asked for more than was charged. Please report this.")
        self.left -= share
