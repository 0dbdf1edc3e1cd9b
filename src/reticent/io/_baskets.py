"""Making sets of baskets."""

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Codes, Ints
from reticent.core.jit import kernel


@kernel
def tidy(
    lengths: Ints,
    cells: NDArray[np.uint32],
    meanings: Codes,
    starts: Ints,
    counts: Ints,
    last_seen: Codes,
) -> None:
    """Replace cells by their meanings in place, without repeats and without negative ones."""
    read = used = np.uint64(0)
    starts[0] = 0
    for basket in range(len(lengths)):
        for _ in range(lengths[basket]):
            meaning = meanings[cells[read]]
            read += np.uint64(1)
            code = np.uint32(meaning)
            if meaning >= 0 and last_seen[code] != basket + 1:
                last_seen[code] = basket + 1
                counts[code] += 1
                cells[used] = code
                used += np.uint64(1)
        starts[basket + 1] = used
