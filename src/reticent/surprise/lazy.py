"""Finding the best candidates while scoring few of them again."""

from collections.abc import Callable

import numpy as np

from reticent.core.arrays import Floats, Ints

_FIRST_BATCH = 4


def leaders(bounds: Floats, rescore: Callable[[Ints], Floats], count: int) -> Ints:
    """The `count` best candidates, best first, given upper bounds, which are lowered in place."""
    fresh, batch = np.zeros(len(bounds), np.bool_), max(_FIRST_BATCH, count)
    stale = np.arange(len(bounds))
    while len(stale):
        chosen = stale[np.argpartition(-bounds[stale], min(batch, len(stale)) - 1)[:batch]]
        bounds[chosen], fresh[chosen] = rescore(chosen), True
        bar = np.sort(bounds[fresh])[-count:][0]
        stale, batch = stale[(bounds[stale] > bar) & ~fresh[stale]], 4 * batch
    scored = np.flatnonzero(fresh)
    return scored[np.argsort(-bounds[scored], stable=True)[:count]]
