"""Local regression. statsmodels fits only lines, and cannot weigh binned rows."""

import numpy as np

from reticent.core.arrays import Floats, Ints

_POINTS = 100
_EXACT_ROWS = 2_000


def loess(x: Floats, y: Floats, smoothing: float, degree: int) -> tuple[Floats, Floats]:
    """A curve of polynomials, each fitted with tricube weights to the nearest share of rows."""
    neighbours = min(len(x), max(int(smoothing * len(x) + 1e-9), degree + 2))
    x, y, rows = _condensed(x, y)
    grid = np.unique(np.quantile(x, np.linspace(0, 1, _POINTS)))
    curve = np.empty(len(grid))
    for place, at in enumerate(grid):
        gaps = np.abs(x - at)
        order = np.argsort(gaps)
        reach = gaps[order[np.searchsorted(np.cumsum(rows[order]), neighbours)]]
        near = gaps < reach
        if not near.any():
            curve[place] = np.average(y[gaps <= reach], weights=rows[gaps <= reach])
            continue
        roots = np.sqrt(rows[near] * (1 - (gaps[near] / reach) ** 3) ** 3)
        terms = min(degree + 1, len(np.unique(x[near])))
        powers = np.vander((x[near] - at) / reach, terms, increasing=True)
        curve[place] = np.linalg.lstsq(powers * roots[:, None], y[near] * roots)[0][0]
    return grid, curve


def _condensed(x: Floats, y: Floats) -> tuple[Floats, Floats, Ints]:
    """Runs of rows with neighbouring x as their means, with the rows in each. Ties stay whole."""
    order = np.argsort(x)
    x, y = x[order], y[order]
    starts = np.unique(np.searchsorted(x, x[:: len(x) // _EXACT_ROWS + 1]))
    rows = np.diff(starts, append=len(x))
    return np.add.reduceat(x, starts) / rows, np.add.reduceat(y, starts) / rows, rows
