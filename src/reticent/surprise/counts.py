"""The number of ones among independent cells: the Poisson-binomial distribution."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_expit

from reticent.core.arrays import Floats, Ints
from reticent.surprise.beliefs import BIT

CERTAIN = 100.0
"""A shift of the log odds that leaves no doubt."""


@dataclass(frozen=True, eq=False)
class Count:
    """`sure` ones, and `sizes` more cells at each of the finite `logits`."""

    logits: Floats
    sizes: Floats
    sure: int

    @classmethod
    def of(cls, logits: Floats, sizes: Floats | Ints) -> Self:
        free = np.isfinite(logits) & (sizes > 0)
        return cls(logits[free], sizes[free].astype(float), int(sizes[logits == np.inf].sum()))

    @property
    def mean(self) -> float:
        return self.mean_after(0)

    def mean_after(self, shift: float) -> float:
        return self.sure + float(self.sizes @ expit(self.logits + shift))

    def shift_to(self, ones: float) -> float:
        """What to add to every cell's log odds, for so many ones to be expected."""
        reach = CERTAIN + float(np.abs(self.logits).max(initial=0))
        if self.mean_after(reach) <= ones:
            return CERTAIN - min(0, float(self.logits.min(initial=0)))
        if self.mean_after(-reach) >= ones or ones <= self.sure:
            return -CERTAIN - max(0, float(self.logits.max(initial=0)))
        return float(brentq(lambda by: self.mean_after(by) - ones, -reach, reach, maxiter=500))

    def distribution(self) -> tuple[Ints, Floats]:
        """The counts that hold all but 1e-20 of the probability, and the chance of each."""
        chances = expit(self.logits)
        variance = float(self.sizes @ (chances * (1 - chances)))
        points = 2 * int(10 * math.sqrt(variance) + 24)
        angles = 2 * np.pi * np.arange(points // 2 + 1) / points
        # The characteristic function is below exp(-variance (1 - cos)): few angles matter.
        spectrum = np.zeros(len(angles), complex)
        for at in np.flatnonzero(variance * (1 - np.cos(angles)) < 45):
            cells = 1 + chances * np.expm1(-1j * angles[at])
            size = self.sizes @ np.log(np.maximum(np.abs(cells), 1e-300))
            spectrum[at] = np.exp(size + 1j * (self.sizes @ np.angle(cells)))
        middle = round(float(self.sizes @ chances))
        ones = np.arange(middle - points // 2, middle + points // 2)
        ones = ones[(ones >= 0) & (ones <= self.sizes.sum())]
        return ones + self.sure, np.fft.irfft(spectrum, points)[ones % points].clip(0)

    def surprise(self, least: float, most: float) -> float:
        """-log2 of the chance of a count in this range, exact however far out it lies."""
        least = math.ceil(max(least, self.sure))
        most = math.floor(min(most, self.sure + self.sizes.sum()))
        if least > most:
            return math.inf
        # Move the mean to the range's nearest count, sum there, and undo the move.
        nearest = min(max(self.mean, least), most)
        shift = 0.0 if nearest == self.mean else self.shift_to(nearest)
        moved = self.logits + shift
        ones, chances = type(self)(moved, self.sizes, self.sure).distribution()
        inside = (ones >= least) & (ones <= most)
        share = chances[inside] @ np.exp(-shift * (ones[inside] - nearest))
        scale = self.sizes @ (log_expit(-self.logits) - log_expit(-moved))
        return max(0.0, float(shift * (nearest - self.sure) - scale - np.log(share)) / BIT)
