"""The inner loop of a search among boxes."""

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.jit import kernel

Singles = NDArray[np.float32]
BLOCK = 128
"""Rows in a block."""
STRIDE = 8
"""Coordinates that are added between two looks at whether a block can be given up."""
_ROUNDING = 1e-6
_SEEDS = 4


@kernel
def nearest_in_blocks(
    blocks: Singles,
    boxes: Singles,
    members: Codes,
    points: Floats,
    weights: Floats,
    unit: float,
    queries: Floats,
    turned: Singles,
    radius: float,
    found: Ints,
    squares: Floats,
) -> None:
    """Fill each query's row of `found` and `squares`, a heap that starts full of infinities.

    `blocks` and `turned` are points and queries on the principal axes, in units of `unit`. Any
    leading part of them bounds a distance from below. Survivors are measured on `points`.
    """
    count, wanted = blocks.shape[0], len(queries)
    gaps = np.zeros((wanted, count), np.float32)
    slack, limits = np.zeros(wanted), np.empty(wanted)
    sums = np.empty(BLOCK, np.float32)
    for query in range(wanted):
        for axis in range(turned.shape[1]):
            slack[query] += np.float64(turned[query, axis]) ** 2
        slack[query] = _ROUNDING * np.sqrt(slack[query]) + 1e-14
        limits[query] = _limit(radius, unit, slack[query])
        gap = gaps[query]
        for axis in range(boxes.shape[1]):
            at, low, high = turned[query, axis], boxes[0, axis], boxes[1, axis]
            for block in range(count):
                outside = max(max(low[block] - at, at - high[block]), np.float32(0))
                gap[block] += outside * outside
    # A query's nearest blocks come first and set its limit. After that, each block is read from
    # memory once for all queries.
    seeds = min(count, _SEEDS + found.shape[1] // BLOCK) if radius == np.inf else 0
    for step in range(seeds + count):
        for query in range(wanted):
            block = step - seeds
            if block < 0:
                block, least = 0, np.float32(np.inf)
                for other in range(count):
                    if gaps[query, other] < least:
                        block, least = other, gaps[query, other]
            if not gaps[query, block] <= limits[query]:
                continue
            gaps[query, block] = np.nan
            if not _any_within(blocks[block], turned[query], np.float32(limits[query]), sums):
                continue
            for place in range(BLOCK):
                row = members[block, place]
                if row >= 0 and sums[place] <= limits[query]:
                    square = 0.0
                    for axis in range(len(weights)):
                        square += weights[axis] * (points[row, axis] - queries[query, axis]) ** 2
                    _offer(squares[query], found[query], square, row)
                    reach = min(radius, np.sqrt(squares[query, 0]))
                    limits[query] = _limit(reach, unit, slack[query])


@kernel
def _limit(reach: float, unit: float, slack: float) -> float:
    """The most that single precision can make of the square of a distance within reach."""
    square = (reach / unit * 1.001 + slack) ** 2
    return square if square < 1e37 else np.inf


@kernel
def _any_within(block: Singles, query: Singles, limit: np.float32, sums: Singles) -> bool:
    for place in range(BLOCK):
        sums[place] = 0
    for start in range(0, len(query), STRIDE):
        part, at = block[start : start + STRIDE], query[start : start + STRIDE]
        a, b, c, d, e, f, g, h = at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7]
        within = np.int32(0)
        for place in range(len(sums)):
            # Written out, so that the loop over rows is the one that the compiler vectorizes.
            p, q = part[0, place] - a, part[1, place] - b
            r, s = part[2, place] - c, part[3, place] - d
            t, u = part[4, place] - e, part[5, place] - f
            v, w = part[6, place] - g, part[7, place] - h
            total = sums[place] + ((p * p + q * q) + (r * r + s * s))
            total += (t * t + u * u) + (v * v + w * w)
            sums[place] = total
            within = np.int32(within | np.int32(total <= limit))
        if not within:
            return False
    return True


@kernel
def _offer(squares: Floats, rows: Ints, square: float, row: int) -> None:
    """Replace the worst of a heap, if this is nearer, or as near and an earlier row."""
    if square > squares[0] or (square == squares[0] and row > rows[0]):
        return
    at = 0
    while 2 * at + 1 < len(rows):
        child = 2 * at + 1
        other = min(child + 1, len(rows) - 1)
        if squares[other] > squares[child] or (
            squares[other] == squares[child] and rows[other] > rows[child]
        ):
            child = other
        if squares[child] < square or (squares[child] == square and rows[child] < row):
            break
        squares[at], rows[at], at = squares[child], rows[child], child
    squares[at], rows[at] = square, row
