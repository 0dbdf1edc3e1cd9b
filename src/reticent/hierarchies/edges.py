"""Choosing round, nested edges that suit the spread of a column of numbers."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Floats, Ints

_MOST_BANDS = 48
_STEPS = 5
_FEWEST_TO_SPLIT = 12
_SKEW = 6
"""Normal data spread over 4 times their middle half; beyond this, even bands serve badly."""


class Cuts(NamedTuple):
    edges: Floats
    """Sorted. Each band holds its lower edge; the first and last bands are open."""
    description: str


def even(points: Floats, widths: Sequence[float], low: float, high: float) -> list[Cuts]:
    """Bands of each width, with open ends that take in all below `low` and from `high` up."""
    return [_even(points, width, low, high) for width in widths]


def _even(points: Floats, width: float, low: float, high: float) -> Cuts:
    # Multiples of a fraction, because 3 * 0.1 is not the 0.3 that a file holds.
    step = Fraction(str(width))
    first = math.ceil(Fraction(str(low)) / step)
    last = math.floor(Fraction(str(high)) / step)
    multiples: Iterable[int] = range(first, last + 1)
    if last - first > 4 * len(points):
        near = np.unique(np.unique(np.floor(points / width))[:, None] + np.arange(-1, 3))
        multiples = [first, *map(int, near[(near > first) & (near < last)]), last]
    times, over = step.as_integer_ratio()
    edges = np.unique([multiple * times / over for multiple in multiples])
    return Cuts(edges, f"bands of {width:,.15g}")


def suited(points: Floats, rows: Ints, whole: bool, widths: Sequence[float] | None) -> list[Cuts]:
    """Levels for sorted points that the given numbers of rows hold."""
    total = int(rows.sum())
    # The open ends take in a few rows each, so that no extreme value moves an edge.
    tail = min(max(total // 200, 10), total // 10)
    low, lower, upper, high = _at(points, rows, [tail, total // 4, total * 3 // 4, -1 - tail])
    if widths is None and total >= 50 and high - low >= _SKEW * (upper - lower):
        return _halvings(points, rows, whole)
    if low == high:
        low, high = points[0], points[-1]
    if low == high:
        return []
    widths = widths or _widths(high - low, min(_MOST_BANDS, max(total // 2, 4)), whole)
    return even(points, widths, float(np.nextafter(low, np.inf)), float(high))


def _at(points: Floats, rows: Ints, positions: Sequence[int]) -> Floats:
    """The values at some positions in the sorted rows."""
    passed = rows.cumsum()
    found: Floats = points[np.searchsorted(passed, np.mod(positions, passed[-1]), "right")]
    return found


def _widths(spread: float, bands: int, whole: bool) -> list[float]:
    """5, 10, 20, 40, 80 or 25, 50, 100, 200, 400, times a power of ten."""
    if whole and spread <= min(32, 2 * bands):
        return [2, 4, 8, 16]
    finest = max(spread / bands, 5 if whole else 1e-300)
    power = Fraction(10) ** math.floor(math.log10(finest))
    start = next(power * m for m in (Fraction(5, 2), 5, 25) if power * m >= finest)
    return [float(start * 2**step) for step in range(_STEPS)]


def _halvings(points: Floats, rows: Ints, whole: bool) -> list[Cuts]:
    """Split each band near its middle row, at the roundest number there, again and again."""
    edges: list[float] = []
    levels = []
    for _ in range(_STEPS):
        bounds = [0, *np.searchsorted(points, edges), len(points)]
        splits = [_split(points[a:b], rows[a:b], whole) for a, b in pairwise(bounds)]
        edges = sorted(edges + [edge for edge in splits if edge is not None])
        levels.append(Cuts(np.array(edges), "bands of uneven width"))
    return levels[::-1]


def _split(points: Floats, rows: Ints, whole: bool) -> float | None:
    total = int(rows.sum())
    if total < _FEWEST_TO_SPLIT:
        return None
    low, high = _at(points, rows, [total // 3, total * 2 // 3])
    if low == high:
        # One value, often 0, fills the middle: cut beside it, on the side with more rows.
        below, above = int(rows[points < low].sum()), int(rows[points > low].sum())
        if max(below, above) < _FEWEST_TO_SPLIT // 2:
            return None
        if above >= below:
            high = _at(points, rows, [total - above + above // 3])[0]
        else:
            low = _at(points, rows, [below * 2 // 3])[0]
    return _roundest(Fraction(str(low)), Fraction(str(high)), whole)


def _roundest(low: Fraction, high: Fraction, whole: bool) -> float:
    """The number above `low` and up to `high` that is a multiple of the largest round step."""
    power = Fraction(10) ** math.ceil(math.log10(max(abs(low), abs(high))))
    while True:
        for step in (power, power / 2, power / 5):
            edge = high // step * step
            if edge > low and not (whole and step % 1):
                return float(edge)
        power /= 10
