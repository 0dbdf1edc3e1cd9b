"""Scoring itemsets by the surprise of their cells."""

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.jit import kernel


@kernel
def sum_cells(
    ends: Ints,
    holders: Ints,
    costs: Floats,
    shelves: Ints,
    entries: Codes,
    starts: Ints,
    items: Codes,
    chosen: Ints,
    order: Ints,
    baskets: Ints,
    sums: Floats,
    totals: Floats,
) -> None:
    """Add up, for each chosen itemset, the costs of its cells in the baskets that hold it.

    Item j is in the baskets `holders[ends[j] : ends[j + 1]]`, in rising order. If it is common,
    `entries[shelves[j]]` has each basket's place there, or -1.
    """
    for place in range(len(chosen)):
        first, length = starts[chosen[place]], starts[chosen[place] + 1] - starts[chosen[place]]
        for at in range(length):
            item, slot = items[first + at], at
            size = ends[item + 1] - ends[item]
            while slot > 0 and ends[order[slot - 1] + 1] - ends[order[slot - 1]] > size:
                order[slot], slot = order[slot - 1], slot - 1
            order[slot] = item
        # Start with the rarest item's baskets, and keep those that hold each next one.
        left = ends[order[0] + 1] - ends[order[0]]
        for at in range(left):
            baskets[at], sums[at] = holders[ends[order[0]] + at], costs[ends[order[0]] + at]
        for rank in range(1, length):
            shelf, low, end, kept = (
                shelves[order[rank]],
                ends[order[rank]],
                ends[order[rank] + 1],
                0,
            )
            for at in range(left):
                basket = baskets[at]
                if shelf >= 0:
                    entry = entries[shelf, basket]
                    baskets[kept], sums[kept] = basket, sums[at] + costs[max(entry, 0)]
                    kept += entry >= 0
                else:
                    while low + 16 < end and holders[low + 16] <= basket:
                        low += 16
                    while low + 1 < end and holders[low] < basket:
                        low += 1
                    baskets[kept], sums[kept] = basket, sums[at] + costs[low]
                    kept += holders[low] == basket
            left = kept
        totals[place] = 0
        for at in range(left):
            totals[place] += sums[at]
