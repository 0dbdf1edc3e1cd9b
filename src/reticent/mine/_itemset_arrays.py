"""Into the form that the search reads, and out of the records that it writes."""

import numpy as np

from reticent.core.arrays import Codes, Ints
from reticent.core.bits import Words
from reticent.core.jit import kernel
from reticent.mine._itemset_dense import Unsigned

_ONE = np.uint64(1)


@kernel
def mark_baskets(starts: Ints, codes: Unsigned, offsets: Ints, bits: Words) -> None:
    """Set each basket's bit in the set at each of its items' offsets."""
    for basket in range(len(starts) - 1):
        word, bit = np.uint64(basket >> 6), _ONE << np.uint64(basket & 63)
        for place in range(starts[basket], starts[basket + 1]):
            bits[np.uint64(offsets[codes[np.uint64(place)]]) + word] |= bit


@kernel
def lay_out(
    basket_starts: Ints,
    codes: Unsigned,
    ranks: Unsigned,
    starts: Ints,
    db: Unsigned,
    occurrences: Unsigned,
    cursors: Unsigned,
    ends: Unsigned,
) -> None:
    """Fill `db` and each rank's positions in it. Sorting is done by transposing twice.

    Items of rank 0 are left out; `occurrences[0]` is spare, and `cursors` a copy of `starts`.
    """
    used = 1
    db[0] = 0
    for basket in range(len(ends)):
        ends[basket] = used
        for place in range(basket_starts[basket], basket_starts[basket + 1]):
            rank = ranks[codes[np.uint64(place)]]
            occurrences[cursors[rank]] = basket
            cursors[rank] += rank > 0
            used += rank > 0
        db[used] = 0
        used += 1
    for rank in range(1, len(starts) - 1):
        for place in range(starts[rank], starts[rank + 1]):
            basket = occurrences[np.uint64(place)]
            at = ends[basket]
            db[at], occurrences[np.uint64(place)], ends[basket] = rank, at, at + 1


@kernel
def expand(
    stream: Codes,
    places: Codes,
    labels: Codes,
    shortest: int,
    longest: int,
    rows: Ints,
    cells: Ints,
    items: Codes,
    counts: Ints,
    room: Ints,
) -> None:
    """Write out every itemset of the records, its items in order.

    `places` gives each rank's place in that order, and `labels` what to write for a place. An
    itemset goes where `rows` and `cells` point for its length.
    """
    path, ordered, written, taken, choices, picks = (
        room[0], room[1], room[2], room[3], room[4], room[5],
    )  # fmt: skip
    at = length = optional = 0
    while at < len(stream):
        count, kept, added = stream[at], stream[at + 1], stream[at + 2]
        while length > kept:
            length -= 1
            gone = path[length]
            optional -= gone & 1
            for place in range(np.uint64(length)):
                ordered[place] = ordered[place + np.uint64(ordered[place] >= gone)]
        for source in range(at + 3, at + 3 + added):
            entry = stream[np.uint64(source)]
            new = path[length] = 2 * places[np.uint64(entry >> 1)] + (entry & 1)
            for place in range(np.uint64(length)):
                old = ordered[place]
                ordered[place], new = min(old, new), max(old, new)
            ordered[length] = new
            length, optional = length + 1, optional + (entry & 1)
        at += 3 + added
        if not optional:
            row, cell = np.uint64(rows[length]), np.uint64(cells[length])
            for place in range(np.uint64(length)):
                items[cell + place] = labels[np.uint64(ordered[place] >> 1)]
            counts[row] = count
            rows[length], cells[length] = rows[length] + 1, cells[length] + length
            continue

        chosen = core_end = 0
        for place in range(length):
            entry = ordered[place]
            written[place] = labels[np.uint64(entry >> 1)]
            taken[place] = 1 - (entry & 1)
            choices[np.uint64(chosen)] = place
            chosen += entry & 1
            core_end = core_end if entry & 1 else place + 1
        core = length - optional
        for size in range(max(0, shortest - core), min(optional, longest - core) + 1):
            row, cell = np.uint64(rows[core + size]), np.uint64(cells[core + size])
            # Each combination of `size` optional items, in turn.
            moving, pick = 0, 0
            while True:
                for later in range(moving, size):
                    picks[later] = pick + later - moving
                    taken[choices[picks[later]]] = 1
                # Ending on a taken item keeps the writes inside this itemset.
                end = max(core_end, choices[picks[size - 1]] + 1) if size else core_end
                for place in range(np.uint64(end)):
                    items[cell] = written[place]
                    cell += np.uint64(taken[place])
                counts[row] = count
                row += _ONE
                moving = size - 1
                while moving >= 0:
                    taken[choices[picks[moving]]] = 0
                    if picks[moving] < optional - size + moving:
                        break
                    moving -= 1
                if moving < 0:
                    break
                pick = picks[moving] + 1
            rows[core + size], cells[core + size] = row, cell
