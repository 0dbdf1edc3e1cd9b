"""Scoring itemsets by the surprise of their cells."""

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.jit import kernel


@kernel
def sum_cells(
    ends: Ints,
    holders: Ints,
    costs: Floats,
    starts: Ints,
    items: Codes,
    chosen: Ints,
    cursors: Ints,
    totals: Floats,
) -> None:
    """Add up, for each chosen itemset, the costs of its cells in the baskets that hold it.

    Item j is in the baskets `holders[ends[j] : ends[j + 1]]`, in rising order.
    """
    for place in range(len(chosen)):
        first, length = starts[chosen[place]], starts[chosen[place] + 1] - starts[chosen[place]]
        rarest = items[first]
        for at in range(length):
            item = items[first + at]
            cursors[at] = ends[item]
            if ends[item + 1] - ends[item] < ends[rarest + 1] - ends[rarest]:
                rarest = item
        total = 0.0
        for entry in range(ends[rarest], ends[rarest + 1]):
            basket, cost, held = holders[entry], 0.0, True
            for at in range(length):
                low, end, leap = cursors[at], ends[items[first + at] + 1], 1
                while low + leap < end and holders[low + leap] <= basket:
                    low, leap = low + leap, 2 * leap
                while leap > 1:
                    leap //= 2
                    if low + leap < end and holders[low + leap] <= basket:
                        low += leap
                cursors[at] = low
                if holders[low] != basket:
                    held = False
                    break
                cost += costs[low]
            if held:
                total += cost
        totals[place] = total
