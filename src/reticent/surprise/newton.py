"""Newton's method for the convex duals of maximum-entropy problems."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Floats
from reticent.core.errors import InputError

_TOLERANCE, _MOST_STEPS, _LONGEST_STEP = 1e-9, 300, 8.0


class Slope(NamedTuple):
    gradient: Floats
    error: float
    """The largest distance of an expectation from its target."""
    direction: Callable[[], Floats]


def minimize(start: Floats, slope_at: Callable[[Floats], Slope]) -> Floats:
    """The multipliers under which every expectation is met."""
    point, slope = start, slope_at(start)
    for _ in range(_MOST_STEPS):
        if slope.error <= _TOLERANCE:
            return point
        step = slope.direction()
        if not np.isfinite(step).all() or not step.any():
            break
        step *= min(1, _LONGEST_STEP / np.abs(step).max())
        for _ in range(30):
            # The function is convex, so it has fallen if it is still falling. Near the
            # minimum its own values differ by less than their rounding.
            ahead = slope_at(point + step)
            if ahead.gradient @ step <= 0 or ahead.error < slope.error / 2:
                break
            step /= 2
        point, slope = point + step, ahead
    raise InputError("No data could meet all of these expectations. Check that they agree.")
