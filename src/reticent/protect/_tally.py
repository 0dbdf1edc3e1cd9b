"""Kernels of `tally`. Unsigned indices spare Numba's test for negative ones."""

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.jit import kernel


@kernel
def add_up(amounts: Ints, group_of: Codes, groups: int) -> Ints:
    totals = np.zeros(groups, np.int64)
    for at in range(len(amounts)):
        totals[np.uint32(group_of[at])] += amounts[at]
    return totals


@kernel
def merge(
    groups: Codes, items: Codes, weights: Floats, group_of: Codes, new_groups: int
) -> tuple[Codes, Codes, Floats]:
    """Renumber the groups and add up entries that meet. Entries stay sorted by item."""
    merged_groups = np.empty(len(groups), np.int32)
    merged_items = np.empty(len(groups), np.int32)
    merged_weights = np.zeros(len(groups), np.float64)
    # One past each group's latest entry; it is for this item if it lies after the item's start.
    latest = np.zeros(new_groups, np.int32)
    size = start = 0
    item = -1
    for at in range(len(groups)):
        if items[at] != item:
            item, start = items[at], size
        group = np.uint32(group_of[np.uint32(groups[at])])
        new = latest[group] <= start
        size += new
        end = latest[group] + new * (size - latest[group])
        latest[group] = end
        slot = np.uint32(end - 1)
        merged_groups[slot] = group
        merged_items[slot] = item
        merged_weights[slot] += weights[at]
    return merged_groups[:size], merged_items[:size], merged_weights[:size]


@kernel
def summarize(groups: Codes, weights: Floats, size: int) -> tuple[Floats, Floats, Floats]:
    distinct, total, largest = np.zeros(size), np.zeros(size), np.zeros(size)
    for at in range(len(groups)):
        group = np.uint32(groups[at])
        distinct[group] += 1
        total[group] += weights[at]
        largest[group] = max(largest[group], weights[at])
    return distinct, total, largest


@kernel
def heaviest(groups: Codes, weights: Floats, size: int, how_many: int) -> Floats:
    top = np.zeros((size, how_many))
    totals = np.zeros(size)
    for at in range(len(groups)):
        group, weight = np.uint32(groups[at]), weights[at]
        totals[group] += weight
        for rank in range(how_many):
            held = top[group, rank]
            top[group, rank] = max(held, weight)
            weight = min(held, weight)
        totals[group] -= weight
    return totals


@kernel
def surplus(groups: Codes, items: Codes, weights: Floats, total: Floats, shares: Floats) -> Floats:
    extra = np.zeros(len(total))
    for at in range(len(groups)):
        group = np.uint32(groups[at])
        extra[group] += max(0.0, weights[at] - total[group] * shares[np.uint32(items[at])])
    return extra


@kernel
def _gap(height: float, start: int, stop: int, cumulative: Floats, area: Floats) -> float:
    """The sum of |height - cumulative[i]| for i from start up to stop."""
    low, high = start, stop
    while low < high:
        middle = (low + high) // 2
        if cumulative[middle] < height:
            low = middle + 1
        else:
            high = middle
    below = height * (low - start) - (area[low] - area[start])
    return float(below + (area[stop] - area[low]) - height * (stop - low))


@kernel
def displacement(
    groups: Codes, items: Codes, weights: Floats, total: Floats, cumulative: Floats, area: Floats
) -> Floats:
    moved, height = np.zeros(len(total)), np.zeros(len(total))
    reached = np.zeros(len(total), np.int64)
    for at in range(len(groups)):
        group, item = groups[at], int(items[at])
        moved[group] += _gap(height[group], reached[group], item, cumulative, area)
        height[group] += weights[at] / total[group]
        reached[group] = item
    for group in range(len(total)):
        if total[group] > 0:
            moved[group] += _gap(height[group], reached[group], len(cumulative), cumulative, area)
    return moved
