"""The kernel of `diversity`. Unsigned indices spare Numba's test for negative ones."""

import numpy as np

from reticent.core.arrays import Codes, Floats, Mask
from reticent.core.jit import kernel


@kernel
def widest_held(
    groups: Codes, holders: Codes, rows: Floats, size: int, value_of: Codes, pooled: Mask
) -> tuple[Floats, Floats]:
    """Each group's rows, and the most people in it who have one value. Entries come by value."""
    total, most, people = np.zeros(size), np.zeros(size), np.zeros(size)
    latest = np.full(size, -1, np.int32)
    for at in range(len(groups)):
        group, holder = np.uint32(groups[at]), np.uint32(holders[at])
        so_far = people[group] * (latest[group] == value_of[holder])
        people[group] = so_far + (rows[at] if pooled[holder] else 1.0)
        latest[group] = value_of[holder]
        most[group] = max(most[group], people[group])
        total[group] += rows[at]
    return total, most
