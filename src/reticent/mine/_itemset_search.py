"""The depth-first search for itemsets.

Baskets lie end to end in `db`, each with its items' ranks rising (rare items first) and a 0 on
both sides. A node of the search is an itemset, with the positions of its last item. What follows
those positions can extend it; what precedes them belongs to other branches, and matters only to
whether the set is closed or maximal. A node whose baskets are sparse is split by dealing its
positions out to its extensions. One whose baskets are dense has them turned into a bit set per
extension, and is finished by intersecting those.
"""

from typing import Any

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.bits import BLOCK_BITS, BLOCK_WORDS, Words
from reticent.core.jit import kernel
from reticent.mine._itemset_dense import (
    BEGIN,
    CURSOR,
    END,
    LENGTH,
    OPTIONAL,
    TOP,
    Unsigned,
    finish_dense,
    insert,
    precedes,
)
from reticent.mine._itemset_records import (
    CLOSED,
    FREQUENT,
    KEPT,
    KIND,
    LONGEST,
    MAXIMAL,
    MIN_COUNT,
    NEEDS_ARENA,
    NEEDS_BITS,
    NEEDS_ENTRIES,
    SHORTEST,
    STATUS,
    record,
    stopped,
)
from reticent.mine._prefetch import prefetch

_ONE = np.uint64(1)
# How many baskets ahead memory is asked for.
_AHEAD = 8
# With fewer extensions a basket than this, a few baskets show that a set is closed.
_THIN = 5
# A cast that keeps each kernel to one compiled signature.
_int: Any = np.int64


@kernel
def _count(db: Unsigned, positions: Unsigned, step: int, counts: Codes, met: Unsigned) -> int:
    """Count the items after (step 1) or before (-1) the positions, and list them in `met`."""
    found = np.uint64(0)
    for place in range(len(positions)):
        prefetch(db, positions[np.uint64(min(place + _AHEAD, len(positions) - 1))])
        at = np.uint64(positions[place]) + np.uint64(step)
        while db[at]:
            item = db[at]
            met[found] = item
            found += np.uint64(counts[item] == 0)
            counts[item] += 1
            at += np.uint64(step)
    return _int(found)  # type: ignore[no-any-return]


@kernel
def _set_bits(db: Unsigned, positions: Unsigned, step: int, slots: Ints, bits: Words) -> None:
    """Items without a slot go to the spare set at 0, which saves a branch."""
    for place in range(len(positions)):
        word, bit = np.uint64(place >> 6), _ONE << np.uint64(place & 63)
        at = np.uint64(positions[place]) + np.uint64(step)
        while db[at]:
            bits[np.uint64(slots[db[at]]) + word] |= bit
            at += np.uint64(step)


@kernel
def search(
    db: Unsigned,
    starts: Ints,
    occurrences: Unsigned,
    first: int,
    last: int,
    path: Ints,
    root_length: int,
    root_optional: int,
    state: Ints,
    stream: Codes,
    sizes: Floats,
    spent: Floats,
    arena: Unsigned,
    bits: Words,
    entries: Ints,
    frames: Ints,
    pending: Ints,
    counts: Codes,
    met: Unsigned,
    slots: Ints,
    tally: Ints,
    on_path: Mask,
) -> None:
    """Record the itemsets whose rarest item, beyond the root's, has a rank in [first, last).

    Everything from `arena` on is working room, and from `counts` on starts as zeros. If some
    room runs out, `state[STATUS]` says which.
    """
    kind, min_count, longest = state[KIND], state[MIN_COUNT], state[LONGEST]
    forward, backward, everyone = _int(1), _int(-1), _int(-1)
    waiting, length = 0, root_length
    while (waiting or first < last) and not stopped(state, sizes, spent):
        if waiting:
            waiting -= 1
            item, begin, free = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]
            parent, optional = pending[waiting, 3], pending[waiting, 4]
            positions = arena[begin:free]
        else:
            item, parent, optional, free = first, root_length, root_optional, 1
            positions = occurrences[starts[first] : starts[first + 1]]
            first += 1
        count = len(positions)
        for place in range(parent, length):
            on_path[path[place] >> 1] = False
        state[KEPT] = min(state[KEPT], parent)
        path[parent], on_path[item], length = 2 * item, True, parent + 1
        if kind == FREQUENT and length - optional >= longest:
            record(path, length, optional, count, state, stream, sizes)
            continue
        if kind != FREQUENT and precedes(
            db, positions, bits, everyone, count, count, on_path, tally, state
        ):
            continue

        extensions = cells = 0
        for place in range(_count(db, positions, forward, counts, met)):
            item = met[place]
            if counts[item] >= min_count and counts[item] < count:
                met[extensions] = item
                extensions += 1
                cells += counts[item]
                continue
            if counts[item] == count and not on_path[item]:
                path[length], on_path[item] = 2 * item + (kind == FREQUENT), True
                length += 1
                optional += kind == FREQUENT
            counts[item] = 0
        if kind != MAXIMAL or not (
            extensions
            or precedes(db, positions, bits, everyone, count, min_count, on_path, tally, state)
        ):
            record(path, length, optional, count, state, stream, sizes)

        listed = extensions
        width = (count + BLOCK_BITS - 1) // BLOCK_BITS * BLOCK_WORDS
        # The cost of trying every pair of bit sets, against that of reading on from each cell.
        dense = extensions**2 * (width + 24.0) < 32.0 * cells * (4 + cells / count)
        if not extensions or length - optional >= longest or length + extensions < state[SHORTEST]:
            pass
        elif kind == FREQUENT and (extensions == 1 or length - optional + 1 == longest):
            for item in met[:extensions]:
                state[KEPT] = min(state[KEPT], length)
                path[length] = 2 * item
                record(path, length + 1, optional, _int(counts[item]), state, stream, sizes)
        elif dense and (kind == FREQUENT or extensions > 2):
            unlisted = 0
            if kind == CLOSED and cells < _THIN * count:
                unlisted = count
            elif kind != FREQUENT:
                for place in range(_count(db, positions, backward, counts, met[extensions:])):
                    item = met[extensions + place]
                    # A bit set for a rare item would take more room than its positions.
                    if not on_path[item] and counts[item] >= max(min_count, count >> 4):
                        met[listed] = item
                        listed += 1
                        continue
                    if not on_path[item]:
                        unlisted = max(unlisted, counts[item])
                    counts[item] = 0
            top, others = (listed + 1) * width, listed - extensions
            if top > len(bits):
                state[STATUS] = NEEDS_BITS
                return
            for place in range(width, top):
                bits[place] = 0
            for place in range(listed):
                item = met[listed - 1 - place]
                slots[item] = (place + 1) * width
                sorted_from = others if place >= others else place
                insert(entries, sorted_from, place, _int(item), _int(counts[item]), slots[item])
            _set_bits(db, positions, forward, slots, bits)
            if others:
                _set_bits(db, positions, backward, slots, bits)
            frames[0, BEGIN], frames[0, CURSOR], frames[0, END] = 0, others, listed
            frames[0, LENGTH], frames[0, OPTIONAL], frames[0, TOP] = length, optional, top
            finish_dense(
                db, positions, bits, entries, frames, _int(listed), _int(unlisted), path,
                on_path, tally, state, stream, sizes, spent,
            )  # fmt: skip
        else:
            if free + cells > len(arena):
                state[STATUS] = NEEDS_ARENA
                return
            if waiting + extensions > len(pending):
                state[STATUS] = NEEDS_ENTRIES
                return
            for item in met[:extensions]:
                slots[item] = free
                pending[waiting, 0], pending[waiting, 1] = item, free
                free += counts[item]
                pending[waiting, 2] = free
                pending[waiting, 3], pending[waiting, 4] = length, optional
                waiting += 1
            for place in range(count):
                prefetch(db, positions[np.uint64(min(place + _AHEAD, count - 1))])
                at = np.uint64(positions[place]) + _ONE
                while db[at]:
                    slot = slots[db[at]]
                    arena[np.uint64(slot)] = at
                    slots[db[at]] = slot + (slot > 0)
                    at += _ONE
        for item in met[:listed]:
            counts[item] = slots[item] = 0
