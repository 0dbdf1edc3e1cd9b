"""Dividing baskets by which items of a set they hold."""

import numpy as np

from reticent.core.arrays import Codes, Ints
from reticent.core.jit import kernel


@kernel
def small_parts(
    holder_starts: Ints,
    holders: Codes,
    starts: Ints,
    codes: Codes,
    people: Codes,
    k: int,
    room: Ints,
    found: Ints,
) -> int:
    """List the parts with fewer than k people as rows: the list, one of the baskets, the people.

    Baskets are in order of `people`. Stop when `found` is full, and give the number of rows.
    """
    part_of, halves, sizes, seen = room[0], room[1], room[2], room[3]
    used = 0
    for row in range(len(starts) - 1):
        parts = 1
        part_of[: len(people)] = 0
        sizes[0] = len(people)
        for item in codes[starts[row] : starts[row + 1]]:
            own = holders[holder_starts[item] : holder_starts[item + 1]]
            for part in range(parts):
                seen[part] = 0
            for basket in own:
                seen[part_of[np.uint32(basket)]] += 1
            # A part that holds the item throughout stays whole, so there are never empty ones.
            for part in range(parts):
                halves[part] = part
                if 0 < seen[part] < sizes[part]:
                    halves[part], sizes[parts] = parts, seen[part]
                    sizes[part] -= seen[part]
                    parts += 1
            for basket in own:
                part_of[np.uint32(basket)] = halves[part_of[np.uint32(basket)]]
        for part in range(parts):
            sizes[part], seen[part] = 0, -1
        for basket in range(len(people)):
            part = part_of[basket]
            if sizes[part] < k and seen[part] != people[basket]:
                sizes[part], seen[part], halves[part] = sizes[part] + 1, people[basket], basket
        for part in range(parts):
            if 0 < sizes[part] < k:
                found[used, 0], found[used, 1], found[used, 2] = row, halves[part], sizes[part]
                used += 1
                if used == len(found):
                    return used
    return used
