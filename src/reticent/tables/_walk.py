"""The hot loop of combining known changes."""

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import kernel

MOST_STEPS = 600
_FINE = 10.0
Lists = tuple[Ints, Ints, Floats]
"""The rows of a sparse matrix: their starts, their columns and their entries."""


@kernel
def walk(
    moves: Lists,
    through: Lists,
    least: Floats,
    most: Floats,
    prices: Floats,
    start: int,
    change: Floats,
) -> int:
    """Add `moves` to `change`, or take them off, until each cell lies from `least` to `most`.

    `through` is their transpose. At first, only the cell `start` is out of bounds. Each step mends
    one cell, and makes that cell dearer to break again, so that the walk does not go in circles.
    Returns the number of steps, or 0 if it did not get there.
    """
    starts, cells, amounts = moves
    fines = np.full(len(change), _FINE)
    broken, count = np.empty(len(change), np.int64), 1
    listed = np.zeros(len(change), np.bool_)
    broken[0], listed[start] = start, True
    last, last_sign = -1, 0.0
    for step in range(MOST_STEPS):
        cell = broken[step % count]
        fines[cell] += _FINE
        best, best_sign, lowest = -1, 0.0, np.inf
        for at in range(through[0][cell], through[0][cell + 1]):
            move = through[1][at]
            sign = 1.0 if (through[2][at] > 0) == (change[cell] < least[cell]) else -1.0
            cost = 1e9 if move == last and sign != last_sign else 0.0
            for entry in range(starts[move], starts[move + 1]):
                other = cells[entry]
                old = change[other]
                new = old + sign * amounts[entry]
                beyond = max(least[other] - new, new - most[other], 0.0)
                beyond -= max(least[other] - old, old - most[other], 0.0)
                cost += fines[other] * beyond + prices[other] * (abs(new) - abs(old))
            if cost < lowest:
                best, best_sign, lowest = move, sign, cost
        if best < 0:
            return 0
        last, last_sign = best, best_sign
        for entry in range(starts[best], starts[best + 1]):
            other = cells[entry]
            change[other] += best_sign * amounts[entry]
            if not listed[other]:
                broken[count], listed[other] = other, True
                count += 1
        left = 0
        for at in range(count):
            other = broken[at]
            listed[other] = not least[other] <= change[other] <= most[other]
            broken[left] = other
            left += listed[other]
        count = left
        if count == 0:
            return step + 1
    return 0
