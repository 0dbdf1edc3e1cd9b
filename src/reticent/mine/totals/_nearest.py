"""Each row's nearest centre."""

import math

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import kernel


@kernel
def nearest_centres(points: Floats, centres: Floats, weights: Floats) -> Ints:
    """The first of the nearest. NaN counts for nothing in a distance.

    A matrix product rounds a row by its place in the table, so one row could break others' ties.
    """
    nearest = np.zeros(len(points), np.int64)
    for row in range(len(points)):
        least = math.inf
        for centre in range(len(centres)):
            distance = 0.0
            for at in range(len(weights)):
                offset = (points[row, at] - centres[centre, at]) * weights[at]
                distance += 0.0 if math.isnan(offset) else offset * offset
            if distance < least:
                least, nearest[row] = distance, centre
    return nearest
