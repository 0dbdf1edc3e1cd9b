"""The kernel of `frequency`."""

import numpy as np

from reticent.core.arrays import Codes, Ints
from reticent.core.grouping import KEY_SPACE, number_keys
from reticent.core.jit import kernel


@kernel
def classify(values: Codes, label_of: Codes, starts: Ints, sizes: Ints) -> tuple[Codes, Codes]:
    """Group cells by label. Column j has `sizes[j]` labels, found from `label_of[starts[j]]` on."""
    keys = np.zeros(values.shape[1], np.int64)
    space = 1
    for column in range(len(sizes)):
        size = sizes[column]
        if size == 1:
            continue
        if space >= KEY_SPACE // size:
            ids, first = number_keys(keys, space)
            for cell in range(len(keys)):
                keys[cell] = ids[cell]
            space = len(first)
        labels, codes = label_of[starts[column] :], values[column]
        for cell in range(len(keys)):
            keys[cell] = keys[cell] * size + labels[np.uint32(codes[cell])]
        space *= size
    return number_keys(keys, space)


@kernel
def best_source(stored: Ints, sizes: Ints, levels: Ints, nested: Ints) -> int:
    """The smallest stored set whose classes all lie within those of `levels`."""
    best = 0
    for candidate in range(1, len(sizes)):
        if sizes[candidate] < sizes[best]:
            usable = True
            for column in range(len(levels)):
                held, wanted = stored[candidate, column], levels[column]
                usable &= (held == 0) | (held == wanted) | ((held < wanted) & (nested[column] > 0))
            if usable:
                best = candidate
    return best
