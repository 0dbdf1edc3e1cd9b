"""Sums of rounded products over rows that are mostly zeros."""

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.jit import kernel

# Adding this rounds a number, and leaves the whole number in the low bits of the sum.
_ROUNDER = 1.5 * 2**52
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))


@kernel
def outer_sums(
    places: Codes, values: Floats, varies: Mask, weights: Floats, firsts: int, totals: Ints
) -> None:
    """Add weight x row x row to the upper triangle, for the `firsts` features times all later ones.

    `places` and `values` have a line for each feature. Its place is fixed unless it `varies`.
    """
    for left in range(firsts if len(weights) else 0):
        factors = values[left].copy()
        for row in range(len(weights)):
            factors[row] *= weights[row]
        for right in range(left, len(values)):
            others, lines, columns = values[right], places[left], places[right]
            if varies[left] or varies[right]:
                for row in range(len(weights)):
                    term = np.int64(np.rint(factors[row] * others[row]))
                    totals[np.uint32(lines[row]), np.uint32(columns[row])] += term
            else:
                total = np.int64(0)
                for row in range(len(weights)):
                    rounded = np.float64(factors[row] * others[row] + _ROUNDER)
                    total += rounded.view(np.int64) - _ROUNDER_BITS
                totals[lines[0], columns[0]] += total
