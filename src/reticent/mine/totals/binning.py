"""Which bin each number is in."""

import numpy as np

from reticent.core.arrays import Codes

_FEW_EDGES = 64


def binned(starts: np.ndarray, cells: np.ndarray) -> Codes:
    """The last of the rising `starts` that each cell reaches, or -1. NaN reaches none."""
    if len(starts) > _FEW_EDGES:
        reached = np.searchsorted(starts, cells, side="right") * (cells >= starts[0])
    else:
        # Comparing with every edge beats a search, whose branches cannot be foreseen.
        reached = np.zeros(len(cells), np.uint8)
        for start in starts.tolist():
            reached += (cells >= start).view(np.uint8)
    return np.asarray(np.subtract(reached, 1, dtype=np.int32, casting="unsafe"))
