"""Quantiles and their intervals, each end chosen privately among public candidates."""

import math
from dataclasses import dataclass

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints
from reticent.dp.columns import Bounded
from reticent.dp.intervals import Estimate
from reticent.dp.mechanisms import CONFIDENCE, Allowance
from reticent.dp.request import RANK_UNITS

_MOST_CANDIDATES = 2000
_FEWEST_CANDIDATES = 20
_MOST_SCORES = 2_000_000
_END_SHARE = 0.3


@dataclass(frozen=True)
class Quantile:
    column: Bounded
    rank: int
    groups: int
    most_rows: int
    share: float

    @property
    def stride(self) -> int:
        """The steps between candidates: a round number, larger where there are many groups."""
        most = min(_MOST_CANDIDATES, max(_FEWEST_CANDIDATES, _MOST_SCORES // max(self.groups, 1)))
        strides = (digit * int(10**power) for power in range(10) for digit in (1, 2, 5))
        return next(stride for stride in strides if stride * most >= self.column.span)

    @property
    def candidates(self) -> int:
        return -(-self.column.span // self.stride) + 1

    @property
    def sensitivity(self) -> int:
        """A row moves the target rank by q, and the rows below a candidate by 0 or 1."""
        return self.most_rows * max(self.rank, RANK_UNITS - self.rank)

    def margin(self, allowance: Allowance) -> int:
        """How far from its target an end of the interval may land, in `RANK_UNITS` of a row."""
        share = self.share * _END_SHARE
        scale = allowance.selection_scale(share=share, sensitivity=self.sensitivity)
        return math.ceil(scale * math.log(2 * self.candidates / (1 - CONFIDENCE)))

    def counts(self, ids: Codes, codes: Codes) -> Ints:
        """The rows of each group that lie nearest to each candidate."""
        stride, width, known = self.stride, self.candidates, codes >= 0
        cells = (
            ids[known].astype(np.int64) * width
            + (codes[known].astype(np.int64) + stride // 2) // stride
        )
        return np.bincount(cells, minlength=self.groups * width).reshape(-1, width)

    def estimate(self, allowance: Allowance, counts: Ints) -> Estimate:
        """The ends aim a margin below and above the rank, so that they seldom land past it."""
        stride = self.stride
        target = counts.sum(axis=1, keepdims=True) * self.rank
        through = counts.cumsum(axis=1) * RANK_UNITS
        # Positive where a candidate is too high, and where it is too low. A bound is never past.
        over, under = (through - counts * RANK_UNITS - target) * 1.0, (target - through) * 1.0
        over[:, 0] = under[:, -1] = -np.inf

        def chosen(shift: int, share: float) -> Ints:
            scores: Floats = -np.maximum(over - shift, under + shift).clip(0)
            share *= self.share
            return stride * allowance.select_each(scores, share=share, sensitivity=self.sensitivity)

        margin = self.margin(allowance)
        value = chosen(0, 1 - 2 * _END_SHARE)
        low = chosen(-margin, _END_SHARE) - stride // 2
        high = chosen(margin, _END_SHARE) + stride // 2
        low, high = np.minimum(low, high), np.maximum(low, high)
        ends = (value.clip(low, high), low, high)
        return Estimate(*(self.column.value(end.clip(0, self.column.span)) for end in ends))
