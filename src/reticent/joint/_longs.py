"""Products of numbers of two words."""

import numpy as np

from reticent.core.jit import kernel
from reticent.joint.keys import Words


@kernel
def long_products(left: Words, right: Words) -> Words:
    """For each pair of matrices, every row of the one times every row of the other.

    The last axis holds the low word and the high word of each number in turn.
    """
    out = np.empty((len(left), left.shape[1], 2 * right.shape[1]), np.uint64)
    half, lower = np.uint64(32), np.uint64(2**32 - 1)
    for pair in range(len(left)):
        for row in range(left.shape[1]):
            for column in range(right.shape[1]):
                # The low word is added up in halves, so that its carries can wait until the end.
                bottom = middle = high = np.uint64(0)
                for at in range(left.shape[2] // 2):
                    a, b = left[pair, row, 2 * at], right[pair, column, 2 * at]
                    small = (a & lower) * (b & lower)
                    one, other = (a >> half) * (b & lower), (a & lower) * (b >> half)
                    bottom += small & lower
                    middle += (small >> half) + (one & lower) + (other & lower)
                    high += (a >> half) * (b >> half) + (one >> half) + (other >> half)
                    high += a * right[pair, column, 2 * at + 1] + left[pair, row, 2 * at + 1] * b
                middle += bottom >> half
                out[pair, row, 2 * column] = (middle << half) | (bottom & lower)
                out[pair, row, 2 * column + 1] = high + (middle >> half)
    return out
