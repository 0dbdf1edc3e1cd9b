"""The inner loops of the search for minimal uniques."""

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Codes, Ints
from reticent.core.jit import kernel

SEVERAL = -1
"""The owner of a combination or a group that more than one person holds."""


@kernel
def extend_keys(rows: Codes, ids: Codes, codes: Codes, size: int) -> Ints:
    keys = np.empty(len(rows), np.int64)
    for at in range(len(rows)):
        keys[at] = np.int64(ids[at]) * size + codes[np.uint32(rows[at])]
    return keys


@kernel
def split_off(
    rows: Codes, ids: Codes, count: int, owners: Codes, go_on: bool
) -> tuple[Codes, Codes, Codes]:
    """The rows whose group has one owner; if `go_on`, also the open ones, with their groups.

    A group is closed, too, when all its rows are shared, as no further column can part them.
    """
    # One owner holds a group if its least and greatest owners are the same person.
    least, greatest = np.full(count, 2**31 - 1, np.int32), np.full(count, SEVERAL, np.int32)
    for at in range(len(rows)):
        own, owner = np.uint32(ids[at]), owners[np.uint32(rows[at])]
        least[own], greatest[own] = min(least[own], owner), max(greatest[own], owner)
    alone, open_rows, open_ids = np.empty_like(rows), np.empty_like(rows), np.empty_like(ids)
    found = kept = 0
    for at in range(len(rows)):
        # No branch on the row: where it goes cannot be predicted.
        own = np.uint32(ids[at])
        owned, single = greatest[own] != SEVERAL, least[own] == greatest[own]
        alone[np.uint32(found)] = rows[at]
        found += owned & single
        if go_on:
            open_rows[np.uint32(kept)], open_ids[np.uint32(kept)] = rows[at], ids[at]
            kept += owned & (not single)
    return alone[:found], open_rows[:kept], open_ids[:kept]


@kernel
def credit(
    alone: Codes,
    unique: NDArray[np.uint8],
    size: int,
    smallest: Codes,
    owners: Codes,
    credited: Codes,
    turn: int,
) -> int:
    """Count the people of the rows that are not yet flagged in the bits of `unique`, and flag them.

    `credited` holds the last turn at which each person was counted.
    """
    people = 0
    for row in alone:
        bit = np.uint8(1 << (row & 7))
        if not unique[row >> 3] & bit:
            unique[row >> 3] |= bit
            if smallest[row] == 0 or smallest[row] > size:
                smallest[row] = size
            people += credited[owners[row]] != turn
            credited[owners[row]] = turn
    return people
