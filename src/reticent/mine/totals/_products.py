"""Sums of rounded products over rows that are mostly zeros."""

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import kernel


@kernel
def outer_sums(places: Ints, values: Floats, weights: Floats, width: int) -> Ints:
    """The upper triangle of the sum of weight x row x row. A row's `places` never fall."""
    totals = np.zeros((width, width), np.int64)
    for row in range(len(values)):
        for left in range(values.shape[1]):
            factor = weights[row] * values[row, left]
            line = totals[places[row, left]]
            for right in range(left, values.shape[1]):
                line[places[row, right]] += np.int64(np.rint(factor * values[row, right]))
    return totals
