"""Kernels of `frequency`. Unsigned indices spare Numba's test for negative ones."""

import numpy as np

from reticent.core.arrays import Codes, Ints
from reticent.core.grouping import KEY_SPACE, number_keys
from reticent.core.jit import kernel


@kernel
def classify(
    values: Codes, levels: Ints, label_of: Codes, starts: Ints, sizes: Ints
) -> tuple[Codes, Codes]:
    """Group cells by label. `starts` and `sizes` say, by column and level, where the values'
    labels begin in `label_of` and how many different ones there are."""
    keys = np.zeros(values.shape[1], np.int64)
    space = 1
    for column in range(len(levels)):
        size = sizes[column, levels[column]]
        if size == 1:
            continue
        if space >= KEY_SPACE // size:
            ids, first = number_keys(keys, space)
            for cell in range(len(keys)):
                keys[cell] = ids[cell]
            space = len(first)
        start, codes = starts[column, levels[column]], values[column]
        if size == starts[column, levels[column] + 1] - start:
            # Every value is its own label, so there is nothing to look up.
            for cell in range(len(keys)):
                keys[cell] = keys[cell] * size + codes[cell]
        else:
            labels = label_of[start:]
            for cell in range(len(keys)):
                keys[cell] = keys[cell] * size + labels[np.uint32(codes[cell])]
        space *= size
    return number_keys(keys, space)


@kernel
def members(values: Codes, cells: Codes) -> Codes:
    chosen = np.empty((len(values), len(cells)), np.int32)
    for column in range(len(values)):
        source, target = values[column], chosen[column]
        for at in range(len(cells)):
            target[at] = source[np.uint32(cells[at])]
    return chosen


@kernel
def best_source(stored: Ints, sizes: Ints, levels: Ints, nested: Ints) -> int:
    """The smallest stored set whose classes all lie within those of `levels`."""
    best = 0
    for candidate in range(1, len(sizes)):
        if sizes[candidate] < sizes[best]:
            for column in range(len(levels)):
                held, wanted = stored[candidate, column], levels[column]
                if held > wanted or (0 < held < wanted and not nested[column]):
                    break
            else:
                best = candidate
    return best
