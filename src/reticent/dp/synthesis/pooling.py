"""Pooling a column's cells by their noisy counts, so that marginals have few empty cells.

The model knows only the pools. A cell is drawn within its pool from the column's own counts.
"""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from reticent.core.arrays import Codes, Floats
from reticent.dp.synthesis.marginals import Measured
from reticent.dp.synthesis.model import dealt

Layout: TypeAlias = Literal["categories", "bins", "scale"]
"""Cells with no order; the holder's bins; or fine cells that may be pooled freely."""

_SEEN = 3
"""A count of this many deviations is not just noise."""
_SEEN_MISSING = 5
_MOST_POOLS = 300
_SCALE_POOLS = 4, 32


@dataclass(frozen=True, eq=False)
class Pools:
    of_cell: Codes
    weights: Floats
    """Each cell's weight within its pool."""

    def measured(self, column: int, noisy: Floats, deviation: float) -> Measured:
        variance = np.bincount(self.of_cell).astype(np.float64) * deviation**2
        return Measured((column,), np.bincount(self.of_cell, noisy).astype(np.float64), variance)

    def cells(self, pools: Codes) -> Codes:
        """Draw a cell in each row's pool."""
        weights = np.zeros((self.of_cell.max() + 1, len(self.of_cell)))
        weights[self.of_cell, np.arange(len(self.of_cell))] = self.weights
        return dealt(pools.astype(np.int64), weights)


def pooled(noisy: Floats, deviation: float, rows: float, layout: Layout) -> Pools:
    """The last cell is the missing value. Noise alone must not put blanks in a full column."""
    counts = noisy[:-1]
    if layout == "categories":
        pools, weights = _rare_together(counts, deviation)
    else:
        most = np.clip(0.7 * math.sqrt(rows / deviation), *_SCALE_POOLS)
        weights = _shared_out(counts, max(counts.sum(), 1), deviation)
        least = max(_SEEN * deviation, rows / (most if layout == "scale" else 3 * _MOST_POOLS))
        pools = _neighbours_together(weights, least)
    seen = noisy[-1] >= _SEEN_MISSING * deviation
    missing = pools.max() + 1 if seen else np.bincount(pools, weights).argmax()
    return Pools(np.append(pools, missing).astype(np.int32), np.append(weights, float(seen)))


def _rare_together(counts: Floats, deviation: float) -> tuple[Codes, Floats]:
    rare = counts < _SEEN * deviation
    rare[np.argsort(-counts)[_MOST_POOLS:]] = True
    weights = counts.copy()
    if rare.any():
        # The nearest counts that are not negative and have the same sum.
        falling = np.sort(counts[rare])[::-1]
        total = max(falling.sum(), deviation)
        cut = ((falling.cumsum() - total) / np.arange(1, len(falling) + 1)).max()
        weights[rare] = np.maximum(counts[rare] - cut, 0)
    return np.where(rare, (~rare).sum(), (~rare).cumsum() - 1).astype(np.int32), weights


def _shared_out(counts: Floats, total: float, deviation: float) -> Floats:
    """Divide a total between halves, and so on down, so that empty stretches stay empty."""
    if len(counts) == 1 or not total:
        return np.full(len(counts), total)
    halves = np.array_split(counts, 2)
    sums = np.array([half.sum() for half in halves])
    if sums.min() < deviation * math.sqrt(len(counts) / 2):
        sums = (np.arange(2) == sums.argmax()).astype(np.float64)
    shares = zip(halves, total * sums / sums.sum(), strict=True)
    return np.concatenate([_shared_out(half, part, deviation) for half, part in shares])


def _neighbours_together(weights: Floats, least: float) -> Codes:
    """Runs of about `least` rows. A cell with that many alone, such as 0, gets its own."""
    pools, pool, held = np.empty(len(weights), np.int32), 0, 0.0
    for cell, weight in enumerate(weights):
        if weight and held and max(held, weight) >= least:
            pool, held = pool + 1, 0.0
        pools[cell] = pool
        held += weight
    return pools
