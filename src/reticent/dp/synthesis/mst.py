"""MST: measure the pairs of columns along a spanning tree."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from reticent.dp.synthesis.curator import Curator, gap
from reticent.dp.synthesis.marginals import Coded, Measured
from reticent.dp.synthesis.model import Model

SINGLES_SHARE = 0.3
_SELECTING = 0.15
_EXCUSED = 0.2
"""The part of the noise's deviation that a fitted cell is expected to keep."""
_STEPS = 150


def mst(table: Coded, model: Model, curator: Curator, show: Callable[[str], None]) -> None:
    """Spend what is left on a tree of pairs that independent columns would describe badly."""
    count = len(table.sizes)
    each = curator.allowance.left / (count - 1)
    selecting, measuring = each * _SELECTING, each * (1 - _SELECTING)
    deviation = curator.deviation(measuring)
    shares = [model.shares((column,)) for column in range(count)]
    gaps = {
        (a, b): gap(table.counts((a, b)), model.rows * np.outer(shares[a], shares[b]).ravel())
        for a, b in combinations(range(count), 2)
    }
    part = list(range(count))
    for done in range(count - 1):
        show(f"{done} of {count - 1} pairs")
        pairs = [(a, b) for a, b in gaps if part[a] != part[b]]
        excused = [_EXCUSED * deviation * table.cells(pair) for pair in pairs]
        pair = pairs[curator.worst([gaps[p] for p in pairs], excused, [1] * len(pairs), selecting)]
        noisy = curator.measure(table.counts(pair), measuring)
        model.add(Measured(pair, noisy, np.full(len(noisy), deviation**2)))
        part = [part[pair[0]] if own == part[pair[1]] else own for own in part]
    model.fit(_STEPS)
