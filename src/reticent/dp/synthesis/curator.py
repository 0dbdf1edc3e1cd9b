"""The only door from the private rows to a synthetic table.

A person has at most `most_rows` rows, and a row lies in one cell of a marginal. So one person
moves a marginal by at most `most_rows`, in L1 and, with all rows in one cell, in L2 as well. By
the triangle inequality they move its L1 distance from any public table by no more.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.dp.mechanisms import Allowance

# Less noise than this is nearly always 0, and its inverse would swamp the fit.
_LEAST_DEVIATION = 0.05


@dataclass(frozen=True)
class Curator:
    allowance: Allowance
    most_rows: int

    def deviation(self, share: float) -> float:
        """Of the noise that `measure` would add to each cell."""
        noise = self.allowance.noise(share=share, l1=self.most_rows, l2=self.most_rows)
        return max(noise.deviation, _LEAST_DEVIATION)

    def measure(self, counts: Ints, share: float) -> Floats:
        """Counts in which each row is counted at most once, with noise."""
        noisy = self.allowance.measure(counts, share=share, l1=self.most_rows, l2=self.most_rows)
        return noisy.astype(np.float64)

    def worst(
        self, gaps: Sequence[int], excused: Sequence[float], weights: Sequence[int], share: float
    ) -> int:
        """The place of a high `weight * (gap - excused)`. Only the gaps are private."""
        scores = (np.array(gaps) - np.rint(excused).clip(0, 2**40)) * weights
        return self.allowance.select(scores, share=share, sensitivity=max(weights) * self.most_rows)


def gap(counts: Ints, expected: Floats) -> int:
    """The L1 distance from a public guess, in whole numbers, so that no rounding adds to it."""
    return int(np.abs(counts - np.rint(expected.clip(0, 2**32)).astype(np.int64)).sum())
