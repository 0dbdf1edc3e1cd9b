"""Positions in arrays, by group and by run."""

import numpy as np

from reticent.core.arrays import Ints


def members_of(groups: Ints) -> list[Ints]:
    """The positions that hold 0, then those that hold 1, and so on."""
    sizes = np.bincount(groups)
    # Narrow numbers are sorted by radix.
    order = np.argsort(groups.astype(np.min_scalar_type(len(sizes))), stable=True)
    return np.split(order, sizes.cumsum()[:-1])


def runs_of(starts: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """The positions from `starts[i]` up to `starts[i + 1]` for each chosen i, and their numbers."""
    ends = starts[chosen + 1]
    sizes = ends - starts[chosen]
    return (ends - sizes.cumsum()).repeat(sizes) + np.arange(sizes.sum()), sizes
